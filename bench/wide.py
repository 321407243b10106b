#!/usr/bin/env python3
"""Time each tool and command on a large input and on one a tenth of its size.

The last column is the growth of the time; about 10x is linear.
"""
import argparse
import contextlib
import json
import pathlib
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator

from make_shop import make_shop
from mcp_stdio import Client

ADMIN = ["--mode", "admin", "--allow-delete", "--max-changes", "100000000", "--timeout", "600"]
Timings = Iterator[tuple[str, float]]


class Bench:
    def __init__(self, sqlmoat: str, scratch: pathlib.Path, corpus: pathlib.Path | None) -> None:
        self.sqlmoat, self.scratch, self.corpus = sqlmoat, scratch, corpus

    def database(self, script: str = "") -> pathlib.Path:
        path = pathlib.Path(tempfile.mkdtemp(dir=self.scratch), "bench.db")
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.executescript(f"BEGIN; {script}; COMMIT")
        return path

    def serve(self, path: pathlib.Path, *options: str) -> Client:
        return Client([self.sqlmoat, path, "--state-dir", self.scratch / "state", *ADMIN, *options])

    def check(self, tenths: int) -> Timings:
        if self.corpus and self.corpus.exists():
            lines = self.corpus.read_bytes().splitlines(keepends=True)
            path = self.scratch / "statements.jsonl"
            path.write_bytes(b"".join(lines[i % len(lines)] for i in range(100_000 * tenths)))
            with open(path) as statements:
                started = time.perf_counter()
                subprocess.run([self.sqlmoat, "check", "--jsonl"], stdin=statements, check=True,
                               stdout=subprocess.DEVNULL)
                yield "`check --jsonl`, 1,000,000 statements", time.perf_counter() - started

    def long_statements(self, tenths: int) -> Timings:
        with self.serve(self.database("CREATE TABLE t(a, b)")) as client:
            client.call("execute", sql="INSERT INTO t VALUES (0, 0)")
            rows = ",".join(f"({i:06},'row {i:06}')" for i in range(4700 * tenths))
            yield "a 1 MiB INSERT", timed(client, "execute", sql=f"INSERT INTO t VALUES {rows}")
            insert = {"sql": "INSERT INTO t VALUES (?, ?)", "params": [1, "a"]}
            yield "a batch of 10,000 INSERTs", timed(client, "execute_batch",
                                                     statements=[insert] * 1000 * tenths)
            creates = [{"sql": f"CREATE TABLE n{i}(a, b, c)"} for i in range(30 * tenths)]
            yield "a batch of 300 CREATE TABLEs", timed(client, "execute_batch", statements=creates)

    def wide_table(self, tenths: int) -> Timings:
        columns = [f"c{i}" for i in range(200 * tenths - 1)]
        path = self.database(f"CREATE TABLE t(id INTEGER PRIMARY KEY, {' INT, '.join(columns)})")
        with self.serve(path) as client:
            yield "2,000 columns: start to tool list", client.startup_s
            client.call("create_t", data={"c1": 1})
            yield "2,000 columns: `create_`", timed(client, "create_t",
                                                    data=dict.fromkeys(columns, 1))
            yield "2,000 columns: `get_`", timed(client, "get_t")
            yield "2,000 columns: `describe_table`", timed(client, "describe_table", table="t")
            yield "2,000 columns: `table_stats`", timed(client, "table_stats", table="t")

    def many_tables(self, tenths: int) -> Timings:
        count = 2000 * tenths
        path = self.database(";".join(
            f"CREATE TABLE t{i}(id INTEGER PRIMARY KEY, name TEXT, secret TEXT, amount REAL, "
            f"parent INTEGER REFERENCES t{i // 2})" for i in range(count)))
        with self.serve(path, "--hide", "*.secret") as client:
            yield "20,000 tables: start to tool list, with `--hide`", client.startup_s
        with self.serve(path) as client:
            yield "20,000 tables: start to tool list", client.startup_s
            yield "20,000 tables: `query`", timed(client, "query", sql="SELECT * FROM t7")
            yield "20,000 tables: `list_tables`", timed(client, "list_tables")
            yield "20,000 tables: `search_schema`", timed(client, "search_schema", text="t77 amont")
            yield "20,000 tables: a join path", timed(client, "search_schema",
                                                      tables=[f"t{count - 1}", f"t{count // 3}"])

    def many_rows(self, tenths: int) -> Timings:
        rows = 1_000_000 * tenths
        path = self.database(
            "CREATE TABLE t(id INTEGER PRIMARY KEY, kind TEXT, amount REAL);"
            f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows}) "
            "INSERT INTO t SELECT i, 'kind ' || (i % 17), i * 0.25 FROM n")
        with self.serve(path) as client:
            yield "10,000,000 rows: `table_stats`", timed(client, "table_stats", table="t")
            yield "10,000,000 rows: the last page of `get_`", timed(client, "get_t",
                                                                    offset=rows - 100)
            yield "10,000,000 rows: the last page of `query`", timed(
                client, "query", sql="SELECT * FROM t", offset=rows - 100)
            change = f"UPDATE t SET amount = -amount WHERE id <= {rows // 100}"
            yield "a 100,000-row change, as a dry run", timed(client, "execute", sql=change,
                                                              dry_run=True)
            undo_id = json.loads(client.call("execute", sql=change))["undo_id"]
            yield "a 100,000-row change", client.last_s
            yield "its undo", timed(client, "undo", undo_id=undo_id)

    def shop(self, tenths: int) -> Timings:
        path = self.database()
        make_shop(str(path), 500_000 * tenths)
        queries = (pathlib.Path(__file__).parent / "analytics.sql").read_text().splitlines()
        with self.serve(path) as client:
            yield "the shop at ten times its size: eight analytical queries", sum(
                timed(client, "query", sql=sql) for sql in queries)


def timed(client: Client, tool: str, **arguments: object) -> float:
    client.call(tool, **arguments)
    return client.last_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sqlmoat")
    parser.add_argument("--corpus", type=pathlib.Path, help="JSON Lines for check --jsonl")
    parser.add_argument("--only", help="the groups to run, comma-separated")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.sqlmoat, pathlib.Path(scratch), args.corpus)
        groups: list[Callable[[int], Timings]] = [
            bench.check, bench.long_statements, bench.wide_table, bench.many_tables,
            bench.many_rows, bench.shop]
        print("| job | a tenth of the size, ms | full size, ms | growth |\n|---|--:|--:|--:|")
        for group in groups:
            if not args.only or group.__name__ in args.only.split(","):
                for (job, small), (_, full) in zip(list(group(1)), list(group(10))):
                    print(f"| {job} | {small * 1000:,.1f} | {full * 1000:,.1f} "
                          f"| {full / small:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
