"""Database files as they are found: live, locked, crashed, replaced, read-only or oddly named."""
import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import time
import unittest

from harness import READ_WRITE, SQLMOAT, Case, Client, outside

SCHEMA = "CREATE TABLE t(x); INSERT INTO t VALUES (1);"
WAL = "PRAGMA journal_mode = WAL;"
NOBODY = 65534
needs_root = unittest.skipUnless(os.geteuid() == 0, "only root can act as another user")


class Files(Case):
    def connect(self, path):
        return self.enterContext(contextlib.closing(sqlite3.connect(path, isolation_level=None)))

    def serve_unprivileged(self, *arguments):
        """Root may write anywhere, so it runs a copy of the program as nobody."""
        if os.geteuid() != 0:
            return self.serve(*arguments)
        self.dir.chmod(0o755)
        program = shutil.copy(SQLMOAT, self.dir)
        become = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        with open(self.stderr_path, "ab") as stderr:
            client = Client([*become, program, *map(str, arguments)], self.env, stderr)
        self.addCleanup(client.close)
        return client

    def test_a_live_wal_is_read_up_to_its_last_commit(self):
        path = self.database(WAL + SCHEMA)
        client, writer = self.serve(path), self.connect(path)
        writer.execute("INSERT INTO t VALUES (2)")
        writer.execute("BEGIN")
        writer.execute("INSERT INTO t VALUES (3)")
        self.assertEqual(client.rows("SELECT sum(x) FROM t"), [[3]])

    def test_an_idle_server_holds_no_lock(self):
        for number, mode in enumerate(["", WAL]):
            path = self.database(mode + SCHEMA, f"{number}.db")
            client = self.serve(path, *READ_WRITE, "--max-rows", 1)
            client.ok("execute", sql="INSERT INTO t VALUES (2)")
            client.rows("SELECT * FROM t")
            time.sleep(0.3)
            other = self.connect(path)
            self.assertEqual(other.execute("PRAGMA journal_mode = DELETE").fetchall(),
                             [("delete",)])
            other.execute("BEGIN EXCLUSIVE")

    def test_a_lock_is_waited_for_and_then_named(self):
        path = self.database(SCHEMA)
        client, other = self.serve(path, "--timeout", 0.4), self.connect(path)
        other.execute("BEGIN EXCLUSIVE")
        self.assertIn("lock", client.fails("query", sql="SELECT * FROM t"))
        patient = client.start("tools/call", {"name": "query", "arguments": {"sql": "SELECT 7"}})
        other.execute("COMMIT")
        self.assertIn("[[7]]", client.wait(patient)["result"]["content"][0]["text"])

    def test_a_hot_journal_is_named_or_rolled_back(self):
        path = self.database(SCHEMA)
        reader, writer = self.serve(path), self.serve(path, *READ_WRITE)
        subprocess.run([sys.executable, "-c", "import os, sqlite3, sys\n"
                        "c = sqlite3.connect(sys.argv[1]); c.execute('PRAGMA cache_size = 1')\n"
                        "c.execute('UPDATE t SET x = zeroblob(500000)'); os._exit(0)", path])
        self.assertIn("hot journal", reader.fails("query", sql="SELECT x FROM t"))
        self.assertEqual(writer.rows("SELECT x FROM t"), [[1]])
        self.assertEqual(reader.rows("SELECT x FROM t"), [[1]])

    def test_a_replaced_file_is_followed(self):
        for number, (mode, replace) in enumerate(
                [("", os.replace), (WAL, os.replace), ("", shutil.copyfile)]):
            with self.subTest(mode=mode, replace=replace.__name__):
                path = self.database(mode + SCHEMA, f"{number}.db")
                new = self.database(mode + "CREATE TABLE t(y); INSERT INTO t VALUES (7);"
                                    "INSERT INTO t VALUES (8);", "new.db")
                client = self.serve(path, *READ_WRITE)
                client.ok("execute", sql="INSERT INTO t VALUES (2)")
                self.assertEqual(client.rows("SELECT sum(x) FROM t"), [[3]])
                replace(new, path)
                self.assertEqual(client.rows("SELECT sum(y) FROM t"), [[15]])
                client.ok("execute", sql="INSERT INTO t(y) VALUES (9)")
                self.assertEqual(outside(path, "SELECT sum(y) FROM t"), [(24,)])

    def test_a_truncated_or_removed_file_is_named(self):
        path = self.database(SCHEMA + "INSERT INTO t VALUES (zeroblob(100000));")
        client, whole = self.serve(path), path.read_bytes()
        sql = "SELECT length(hex(x)) FROM t"
        client.rows(sql)
        os.truncate(path, 20000)
        self.assertIn("truncated", client.fails("query", sql=sql))
        path.unlink()
        self.assertIn("no such file", client.fails("query", sql=sql))
        path.write_bytes(whole)
        self.assertEqual(client.rows(sql), [[2], [200000]])

    def test_a_read_only_file_is_read_and_a_write_names_the_cause(self):
        path = self.database(SCHEMA)
        path.chmod(0o444)
        client = self.serve_unprivileged(path, *READ_WRITE, "--no-undo")
        self.assertEqual(client.rows("SELECT x FROM t"), [[1]])
        self.assertIn("read-only", client.fails("execute", sql="INSERT INTO t VALUES (2)"))

    def test_a_wal_database_in_a_read_only_directory_is_never_stale(self):
        path = self.database(WAL + SCHEMA)
        self.addCleanup(path.parent.chmod, 0o755)
        path.parent.chmod(0o555)
        client = self.serve_unprivileged(path)
        self.assertEqual(client.rows("SELECT sum(x) FROM t"), [[1]])
        path.parent.chmod(0o755)
        outside(path, "INSERT INTO t VALUES (2)")
        path.parent.chmod(0o555)
        self.assertEqual(client.rows("SELECT sum(x) FROM t"), [[3]])
        path.parent.chmod(0o755)
        self.connect(path).execute("INSERT INTO t VALUES (4)")
        path.parent.chmod(0o555)
        self.assertEqual(client.rows("SELECT sum(x) FROM t"), [[7]])

    @needs_root
    def test_reading_the_wal_database_of_another_user_leaves_nothing(self):
        path = self.database(WAL + SCHEMA)
        path.parent.chmod(0o777)
        client = self.serve_unprivileged(path)
        self.assertEqual(client.rows("SELECT x FROM t"), [[1]])
        self.assertEqual(os.listdir(path.parent), [path.name])

    def test_utf16(self):
        path = self.database("PRAGMA encoding = 'UTF-16be'; CREATE TABLE é(ü);"
                             "INSERT INTO é VALUES ('東京😀');")
        client = self.serve(path, *READ_WRITE)
        client.ok("execute", sql="INSERT INTO é VALUES (?)", params=["ñ"])
        self.assertEqual(client.rows("SELECT ü FROM é"), [["東京😀"], ["ñ"]])

    def test_odd_paths(self):
        for name in ["my data é.db", "a?mode=rwc#b.db", "100%41.db", "file:x.db"]:
            path = self.database(SCHEMA).rename(self.dir / "data" / name)
            client = self.serve(path, *READ_WRITE)
            client.ok("execute", sql="INSERT INTO t VALUES (2)")
            self.assertEqual(client.rows("SELECT sum(x) FROM t"), [[3]])
        client = self.serve("~/data/my data é.db", env={"HOME": str(self.dir)})
        self.assertEqual(client.rows("SELECT sum(x) FROM t"), [[3]])

    def test_an_empty_file_is_an_empty_database(self):
        self.assertEqual(self.serve(self.database("")).ok("list_tables")["rows"], [])


if __name__ == "__main__":
    unittest.main()
