#!/usr/bin/env python3
"""What the undo journal costs: a one-row write with and without it, and large changes."""
import argparse
import contextlib
import json
import pathlib
import sqlite3
import statistics
import tempfile

from mcp_stdio import Client

ADMIN = ["--mode", "admin", "--allow-delete", "--max-changes", "100000000", "--audit", "off"]
WRITES = {"insert": "INSERT INTO t(name, amount) VALUES ('new', ?)",
          "update": "UPDATE t SET amount = amount + 1 WHERE id = ?"}


def serve(sqlmoat: str, scratch: str, journal_mode: str, rows: int, *options: str) -> Client:
    folder = pathlib.Path(tempfile.mkdtemp(dir=scratch))
    with contextlib.closing(sqlite3.connect(folder / "bench.db")) as connection:
        connection.executescript(f"""
            PRAGMA journal_mode = {journal_mode};
            CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT, amount REAL);
            WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
            INSERT INTO t SELECT i, hex(randomblob(20)), i FROM n;""")
    return Client([sqlmoat, folder / "bench.db", *ADMIN, "--state-dir", folder, *options])


def one_row(sqlmoat: str, scratch: str, journal_mode: str, repeats: int) -> None:
    with (serve(sqlmoat, scratch, journal_mode, repeats, "--no-undo") as without,
          serve(sqlmoat, scratch, journal_mode, repeats) as with_undo):
        for name, sql in WRITES.items():
            times: dict[Client, list[float]] = {without: [], with_undo: []}
            for number in range(1, repeats + 1):
                for client, taken in times.items():
                    client.call("execute", sql=sql, params=[number])
                    taken.append(client.last_s * 1000)
            bare, undoable = (statistics.median(taken) for taken in times.values())
            print(f"{journal_mode:6} one-row {name}: {bare:.2f} ms with --no-undo, "
                  f"{undoable:.2f} ms with undo, {undoable / bare:.2f}x")


def many_rows(sqlmoat: str, scratch: str, rows: int) -> None:
    with serve(sqlmoat, scratch, "WAL", rows) as client:
        for sql in ("UPDATE t SET amount = amount + 1", "DELETE FROM t", "DROP TABLE t"):
            undo_id = json.loads(client.call("execute", sql=sql))["undo_id"]
            change_s = client.last_s
            client.call("undo", undo_id=undo_id)
            print(f"{rows:9,} rows, {sql.split()[0]:6}: {change_s:.2f} s, "
                  f"undo {client.last_s:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sqlmoat", nargs="?", default="build/sqlmoat")
    parser.add_argument("--repeats", type=int, default=500)
    parser.add_argument("--dir", help="where the files go; syncing it is most of the time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.dir) as scratch:
        for journal_mode in ("DELETE", "WAL"):
            one_row(arguments.sqlmoat, scratch, journal_mode, arguments.repeats)
        for rows in (100_000, 1_000_000):
            many_rows(arguments.sqlmoat, scratch, rows)


if __name__ == "__main__":
    main()
