#!/usr/bin/env python3
"""Time sqlmoat beside DBHub on PostgreSQL, on ClickHouse and over HTTP, all on loopback.

The database servers are the throw-away ones of the tests; scripts/test installs them.
"""
import argparse
import contextlib
import http.client
import importlib
import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

from race import ONE_ROW, PAGE, Figures, Race, Server, dbhub, pages, point_queries, print_table

TESTS = pathlib.Path(__file__).resolve().parents[1] / "tests" / "e2e"
COLUMNS = "n AS id, n % 5000 AS customer_id, 'paid' AS status, n / 4.0 AS total, 'gift' AS note"


def fixture(folder: str, name: str) -> Any:
    os.environ["PYTHONPATH"] = str(TESTS)
    sys.path += [str(TESTS), str(TESTS / folder)]
    return importlib.import_module(name)


def start_postgres() -> tuple[str, str]:
    """The database's URL for sqlmoat, and for DBHub."""
    cluster = fixture("postgres", "cluster").Cluster()
    cluster.sql("postgres", f"CREATE TABLE orders AS SELECT {COLUMNS} FROM generate_series(1, "
                            "200000) n; ALTER TABLE orders ADD PRIMARY KEY (id); ANALYZE")
    return cluster.url("postgres"), cluster.url("postgres") + "?sslmode=disable"


def start_clickhouse() -> tuple[str, str]:
    server = fixture("clickhouse", "local_server").Server()
    server.run(f"CREATE TABLE orders ENGINE = MergeTree ORDER BY id AS SELECT {COLUMNS} FROM "
               "(SELECT number + 1 AS n FROM numbers(200000))")
    return server.url, f"clickhouse://default@127.0.0.1:{server.port}/default?sslmode=disable"


class HttpClient:
    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        self.headers = {"Content-Type": "application/json",
                        "Accept": "application/json, text/event-stream"}
        for _ in range(200):
            with contextlib.suppress(ConnectionRefusedError):
                self.connection.connect()
                break
            time.sleep(0.05)
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {},
                                    "clientInfo": {"name": "bench", "version": "1"}})

    def request(self, method: str, params: object) -> float:
        """The milliseconds that it took."""
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        started = time.perf_counter()
        self.connection.request("POST", "/mcp", body, self.headers)
        reply = self.connection.getresponse()
        text = reply.read()
        elapsed = time.perf_counter() - started
        if b'"result"' not in text or b'"isError":true' in text:
            raise RuntimeError(text[:300])
        if session := reply.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session
        return elapsed * 1000


def race_http(sqlmoat: str, db: str, peer: Server, stack: contextlib.ExitStack) -> Figures:
    ours, theirs = fixture("clickhouse", "local_server").free_ports(2)
    for command in ([sqlmoat, db, "--http", str(ours), "--no-auth"],
                    [*peer.command, "--transport=http", "--host=127.0.0.1", f"--port={theirs}"]):
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(process.terminate)
    clients = {"sqlmoat": (HttpClient(ours), "query"), "dbhub": (HttpClient(theirs), peer.tool)}
    figures: Figures = {}
    for figure, statements in [(ONE_ROW, point_queries(0, 2000)), (PAGE, pages(400))]:
        runs = [[client.request("tools/call", {"name": tool, "arguments": {"sql": sql}})
                 for client, tool in clients.values()] for sql in statements]
        medians = [statistics.median(times) for times in zip(*runs[len(runs) // 2:])]
        figures[f"HTTP on SQLite: {figure}"] = dict(zip(clients, medians))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sqlmoat")
    parser.add_argument("peers", type=pathlib.Path, help="from install-peers")
    parser.add_argument("db", type=pathlib.Path, help="from make_shop.py")
    args = parser.parse_args()
    peers, db = args.peers.resolve(), str(args.db.resolve())
    figures: Figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        for engine, start in [("PostgreSQL", start_postgres), ("ClickHouse", start_clickhouse)]:
            url, dsn = start()
            with contextlib.ExitStack() as stack:
                race = Race({"sqlmoat": Server([args.sqlmoat, url]),
                             "dbhub": dbhub(peers, dsn, scratch)}, stack)
                race.time_small_queries(1000)
                figures.update((f"{engine}: {name}", row) for name, row in race.figures.items())
        with contextlib.ExitStack() as stack:
            figures |= race_http(args.sqlmoat, db, dbhub(peers, f"sqlite://{db}", scratch), stack)
    print_table(figures)


if __name__ == "__main__":
    main()
