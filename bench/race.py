#!/usr/bin/env python3
"""Time sqlmoat beside other SQLite MCP servers, in turns, in one run.

No statement text is sent twice, so a result cache cannot help. sqlmoat runs with its defaults,
the audit log included.
"""
import argparse
import contextlib
import pathlib
import random
import statistics
import tempfile
from collections.abc import Iterable
from typing import NamedTuple

from mcp_stdio import Client, memory_mib

HERE = pathlib.Path(__file__).resolve().parent
ONE_ROW, PAGE, RATE = "one-row query, ms", "200 rows, ms", "calls a second, 32 in flight"

Figures = dict[str, dict[str, float]]


class Server(NamedTuple):
    command: list[str]
    tool: str = "query"
    env: dict[str, str] = {}


def dbhub(peers: pathlib.Path, dsn: str, scratch: str) -> Server:
    config = pathlib.Path(scratch, "dbhub.toml")
    config.write_text(f'[[sources]]\nid = "db"\ndsn = "{dsn}"\n'
                      '[[tools]]\nname = "execute_sql"\nsource = "db"\nreadonly = true\n')
    return Server([f"{peers}/env/bin/node", f"{peers}/node_modules/.bin/dbhub",
                   f"--config={config}"], "execute_sql")


def sqlite_servers(peers: pathlib.Path, db: str, scratch: str) -> dict[str, Server]:
    node, modules = f"{peers}/env/bin/node", f"{peers}/node_modules"
    return {
        "baseline": Server([node, f"{peers}/baseline.mjs", db]),
        "dbhub": dbhub(peers, f"sqlite://{db}", scratch),
        "toolbox": Server([f"{modules}/@toolbox-sdk/server-linux-x64/bin/toolbox", "--stdio",
                           "--prebuilt=sqlite", "--disable-version-check"], "execute_sql",
                          {"SQLITE_DATABASE": db}),
        "mcp-sqlite": Server([node, f"{modules}/.bin/mcp-sqlite-server", db]),
    }


def point_queries(first: int, count: int) -> list[str]:
    return [f"SELECT * FROM orders WHERE id = {i * 7 + 1}" for i in range(first, first + count)]


def pages(count: int) -> list[str]:
    return [f"SELECT * FROM orders WHERE id > {i * 99} LIMIT 200" for i in range(count)]


class Race:
    def __init__(self, servers: dict[str, Server], stack: contextlib.ExitStack) -> None:
        self.servers = servers
        self.order = random.Random(1)
        self.figures: Figures = {}
        self.clients: dict[str, Client] = {}
        for name, server in servers.items():
            starts = []
            for _ in range(9):
                with Client(server.command, server.env) as client:
                    starts.append(client.startup_s * 1000)
            client = self.clients[name] = stack.enter_context(Client(server.command, server.env))
            client.call(server.tool, sql="SELECT 1")
            self.note("start to tool list, ms", name, statistics.median(starts))
            self.note("memory, all processes, MiB", name, memory_mib(client.process.pid))

    def note(self, figure: str, name: str, value: float) -> None:
        self.figures.setdefault(figure, {})[name] = value

    def in_turns(self, statements: Iterable[str]) -> dict[str, list[float]]:
        """The order changes, since what ran just before decides how warm the processor is."""
        runs: dict[str, list[float]] = {name: [] for name in self.clients}
        for sql in statements:
            for name, client in self.order.sample(list(self.clients.items()), len(runs)):
                client.call(self.servers[name].tool, sql=sql)
                runs[name].append(client.last_s * 1000)
        return runs

    def time_small_queries(self, count: int) -> None:
        """The median of the later half, when each server is warm."""
        first_page, *other_pages = pages(400)
        for figure, statements in [(ONE_ROW, point_queries(0, count)), (PAGE, other_pages)]:
            for name, runs in self.in_turns(statements).items():
                self.note(figure, name, statistics.median(runs[len(runs) // 2:]))
        for name, client in self.clients.items():
            tool = self.servers[name].tool
            text = client.call(tool, sql=first_page)
            self.note("text for those rows, kB", name, len(text.encode()) / 1000)
            self.note(RATE, name, statistics.median(
                client.calls_a_second(tool, point_queries(count * n, count), 32)
                for n in (1, 2, 3)))

    def time_queries(self, figure: str, path: pathlib.Path) -> None:
        """The geometric mean of each query's better run of two."""
        runs = [self.in_turns([sql.rstrip(";"), sql.rstrip(";") + " "])
                for sql in path.read_text().splitlines()]
        for name in self.clients:
            self.note(figure, name, statistics.geometric_mean(min(run[name]) for run in runs))


def print_table(figures: Figures) -> None:
    """The last column has a ratio for each server whose name starts with sqlmoat."""
    names = next(iter(figures.values()))
    print("| figure | " + " | ".join(names) + " | against the best peer |")
    print("|---" + "|--:" * (len(names) + 1) + "|")
    for figure, values in figures.items():
        ours = [v for name, v in values.items() if name.startswith("sqlmoat")]
        peers = [v for name, v in values.items() if not name.startswith("sqlmoat")]
        cells = [f"{v:,.0f}" if v >= 100 else f"{v:.3g}" for v in values.values()]
        cells.append(", ".join(f"{v / max(peers) if figure.endswith(RATE) else min(peers) / v:.2f}x"
                               for v in ours if peers))
        print(f"| {figure} | " + " | ".join(cells) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sqlmoat")
    parser.add_argument("peers", type=pathlib.Path, help="from install-peers")
    parser.add_argument("db", type=pathlib.Path, help="from make_shop.py")
    parser.add_argument("--only", help="the peers to run, comma-separated")
    parser.add_argument("--quick", action="store_true", help="leave out the analytical queries")
    parser.add_argument("--sqlite", help="a folder with another libsqlite3 to run sqlmoat on too")
    args = parser.parse_args()
    db = str(args.db.resolve())
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        peers = sqlite_servers(args.peers.resolve(), db, scratch)
        ours = {"sqlmoat": Server([args.sqlmoat, db])}
        if args.sqlite:
            ours["sqlmoat, other SQLite"] = Server([args.sqlmoat, db],
                                                   env={"LD_LIBRARY_PATH": args.sqlite})
        race = Race(ours | {name: server for name, server in peers.items()
                            if not args.only or name in args.only.split(",")}, stack)
        race.time_small_queries(5000)
        if not args.quick:
            race.time_queries("analytical queries, ms", HERE / "analytics.sql")
            race.time_queries("other analytical queries, ms", HERE / "other_queries.sql")
        print_table(race.figures)


if __name__ == "__main__":
    main()
