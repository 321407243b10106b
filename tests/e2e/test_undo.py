"""Undo, its conflicts, and the journal."""
import contextlib
import os
import shutil
import sqlite3
import stat
import unittest

from contents import batch, contents, counts
from harness import ADMIN, READ_WRITE, SOURCE, Case, outside

SCRIPT = """
CREATE TABLE parent(id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE ON CONFLICT REPLACE);
CREATE TABLE child(parent_id REFERENCES parent ON DELETE CASCADE, note);
CREATE INDEX by_parent ON child(parent_id);
CREATE TABLE log(what);
CREATE TRIGGER logged AFTER INSERT ON child BEGIN INSERT INTO log VALUES (1); END;
INSERT INTO parent(name) VALUES ('secret-a'), ('secret-b'), ('secret-c');
INSERT INTO child VALUES (1, 'x'), (2, 'y'), (77, 'orphan');
"""
SEARCH = """
CREATE TABLE doc(id INTEGER PRIMARY KEY, body);
CREATE VIRTUAL TABLE terms USING {module};
CREATE TRIGGER added AFTER INSERT ON doc BEGIN
  INSERT INTO terms(rowid, body) VALUES (new.id, new.body);
END;
"""


class Undo(Case):
    def start(self, *options, script=SCRIPT, name="test.db"):
        self.path = self.database("PRAGMA synchronous = OFF;" + script, name)
        self.before = contents(self.path)
        self.client = self.serve(self.path, *ADMIN, *options)

    def change(self, *statements):
        return self.client.ok("execute_batch", statements=batch(*statements))["undo_id"]

    def refused(self, undo_id, client=None, rule="undo"):
        before = contents(self.path)
        text = (client or self.client).fails("undo", undo_id=undo_id)
        self.assertRefused(text, rule)
        self.assertEqual(contents(self.path), before)
        return text

    def assertRestores(self, undo_id, client=None):
        (client or self.client).ok("undo", undo_id=undo_id)
        self.assertEqual(contents(self.path), self.before)

    def journal(self):
        (path,) = self.dir.glob("state/sqlmoat/undo/*.db")
        return path


class Reverting(Undo):
    def test_once_after_a_restart_in_read_write_mode(self):
        self.start()
        undo_id = self.change("DROP TABLE parent", "DROP TABLE child")
        self.client.close()
        client = self.serve(self.path, *READ_WRITE)
        self.serve(self.path, *READ_WRITE, "--dry-run").ok("undo", undo_id=undo_id)
        self.refused(undo_id[:-1] + "g", client)
        self.assertRestores(f" {undo_id.upper()}\n", client)
        self.assertIn("already been undone", self.refused(undo_id, client))

    def test_orphans_that_were_there_come_back(self):
        self.start()
        self.assertRestores(self.change("DELETE FROM child"))
        self.assertRestores(self.change("UPDATE child SET note = 0", "DROP TRIGGER logged"))

    def test_rows_that_broke_a_check_come_back_unless_the_check_is_newer(self):
        path = self.database("""PRAGMA ignore_check_constraints = ON;
            CREATE TABLE t(n CHECK (n > 0)); INSERT INTO t VALUES (-1)""")
        client = self.serve(path, *ADMIN)
        for sql in "DELETE FROM t", "DROP TABLE t":
            client.ok("undo", undo_id=client.ok("execute", sql=sql)["undo_id"])
            self.assertEqual(outside(path, "SELECT n FROM t"), [(-1,)])
        self.assertIn("CHECK", client.fails("execute", sql="INSERT INTO t VALUES (-2)"))
        undo_id = client.ok("execute", sql="DELETE FROM t")["undo_id"]
        client.ok("execute_batch",
                  statements=batch("DROP TABLE t", "CREATE TABLE t(n CHECK (n > 1))"))
        self.assertIn("break a constraint", client.fails("undo", undo_id=undo_id))

    def test_unrelated_changes_stay(self):
        self.start()
        undo_id = self.change("INSERT INTO parent(name) VALUES ('mine')")
        outside(self.path, "INSERT INTO parent(name) VALUES ('theirs')")
        self.assertEqual(counts(self.client.ok("undo", undo_id=undo_id)), {"parent": (0, 0, 1)})
        self.assertEqual(self.client.rows("SELECT * FROM parent WHERE id > 3"), [[5, "theirs"]])
        self.assertEqual(outside(self.path, "SELECT seq FROM sqlite_sequence"), [(5,)])

    def test_conflicts_are_named_without_values(self):
        rename = "UPDATE parent SET name = 'secret-z' WHERE id = 3"
        many = ("WITH n(i) AS (SELECT 4 UNION SELECT i + 1 FROM n WHERE i < 50) "
                "INSERT INTO parent(id) SELECT i FROM n")
        for number, (ours, theirs, conflict) in enumerate((
            (rename, "UPDATE parent SET name = 'secret-y' WHERE id = 3", "parent has been changed"),
            (rename, "DELETE FROM parent WHERE id = 3", "parent has been deleted"),
            (rename, "INSERT INTO parent(name) VALUES ('secret-c')", "a unique value"),
            (rename, "ALTER TABLE parent ADD age", "parent has been altered"),
            ("DELETE FROM parent WHERE id = 3", "INSERT INTO parent(id) VALUES (3)", "the key"),
            ("INSERT INTO parent(id) VALUES (4)", "INSERT INTO child VALUES (4, 0)", "of child"),
            (many, "INSERT INTO child VALUES (50, 0)", "rows of child"),
            ("DELETE FROM child WHERE note = 'x'", "DELETE FROM parent WHERE id = 1", "orphan"),
            ("DROP TABLE child", "CREATE TABLE child(a)", "name child has been taken"),
            ("CREATE TABLE t(a)", "INSERT INTO t VALUES (1)", "t holds newer data"),
            ("CREATE TABLE t(a)", "CREATE VIEW v AS SELECT * FROM t", "what depends on it"),
            ("ALTER TABLE log ADD age", "UPDATE log SET age = 1", "log holds newer data"),
        )):
            with self.subTest(theirs):
                self.start(name=f"{number}.db")
                undo_id = self.change(ours)
                outside(self.path, theirs)
                text = self.refused(undo_id)
                self.assertIn(conflict, text)
                self.assertNotIn("secret", text)

    def test_protected_and_hidden_tables(self):
        self.start()
        undo_id = self.change("DELETE FROM parent WHERE id = 1")
        guarded = self.serve(self.path, *ADMIN, "--protect-tables", "child")
        self.refused(undo_id, guarded, "protected")
        undo_id = self.change("INSERT INTO parent(id) VALUES (4)")
        outside(self.path, "INSERT INTO child VALUES (4, 0)")
        self.assertNotIn("child",
                         self.refused(undo_id, self.serve(self.path, *ADMIN, "--hide", "child")))

    def test_a_search_index_with_later_changes(self):
        for number, (module, can) in enumerate((
            ("fts5(body)", True), ("fts5(body, content=doc, content_rowid=id)", True),
            ("fts3(body)", True), ("fts4(body)", True), ("fts4(body, content=doc)", True),
            ("fts5(body, content='')", False), ("fts4(body, content='')", False),
        )):
            with self.subTest(module):
                self.start(script=SEARCH.format(module=module), name=f"{number}.db")
                first, second = (self.change(f"INSERT INTO doc(body) VALUES ('word {n}')")
                                 for n in "ab")
                if not can:
                    self.assertIn("search index terms", self.client.fails("undo", undo_id=first))
                    first, second = second, first
                for undo_id, left in ((first, [[2 if can else 1]]), (second, [])):
                    self.client.ok("undo", undo_id=undo_id)
                    self.assertEqual(
                        self.client.rows("SELECT rowid FROM terms WHERE terms MATCH 'word'"), left)
                self.change("INSERT INTO doc(body) VALUES ('more')")
                if can:
                    outside(self.path, "INSERT INTO terms(terms) VALUES ('integrity-check')")

    def test_attached_databases(self):
        other = self.database(SCRIPT, "other.db")
        self.start("--attach", f"other={other}")
        undo_id = self.change("DELETE FROM log", "DROP TABLE other.child")
        self.assertIn("not attached", self.refused(undo_id, self.serve(self.path, *ADMIN)))
        self.assertRestores(undo_id)
        self.assertEqual(contents(other), self.before)

    def test_what_cannot_be_undone_says_so(self):
        path = self.database("""
            CREATE TABLE nameless(rowid, _rowid_, oid); INSERT INTO nameless VALUES (1, 2, 3);
            CREATE TABLE foreign_made(a COLLATE nocase); CREATE VIEW broken AS SELECT * FROM gone;
            CREATE TABLE t(a); CREATE INDEX sorted ON t(a COLLATE nocase);
            PRAGMA writable_schema = ON;
            UPDATE sqlite_master SET sql = replace(sql, 'nocase', 'localized');""")
        client = self.serve(path, *ADMIN)
        for sql, reason in (("DELETE FROM nameless", "no key"), ("ANALYZE nameless", "no row"),
                            ("DROP TABLE foreign_made", "could not create"),
                            ("DROP INDEX sorted", "could not create"),
                            ("ALTER TABLE t ADD b", "a view is broken")):
            result = client.ok("execute", sql=sql)
            self.assertIsNone(result["undo_id"])
            self.assertIn(reason, result["undo_reason"])

    def test_a_change_larger_than_its_memory(self):
        self.start("--max-changes", 99999, script="""CREATE TABLE t AS
            WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6000)
            SELECT i, randomblob(1000) AS b FROM n""")
        self.assertRestores(self.change("UPDATE t SET b = i WHERE i > 0"))


class Journal(Undo):
    def test_the_command_lists_reverts_and_purges(self):
        self.start()
        first, second = (self.change(f"DELETE FROM parent WHERE id = {n}") for n in (1, 3))
        self.assertRegex(self.command("undo", self.path).stdout, f"(?s){second}.*deleted.*{first}")
        self.assertEqual(self.command("undo", self.path, first).returncode, 0)
        self.assertEqual(self.command("undo", self.path, first).returncode, 1)
        folder = self.journal().parent
        self.assertEqual(stat.S_IMODE(folder.stat().st_mode), 0o700)
        self.assertEqual({stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()}, {0o600})
        self.assertIn(b"secret-c", b"".join(file.read_bytes() for file in folder.iterdir()))
        self.assertEqual(self.command("undo", self.path, "--purge").returncode, 0)
        self.assertNotIn(b"secret-", b"".join(file.read_bytes() for file in folder.iterdir()))
        self.refused(second)
        self.client.ok("undo", undo_id=self.change("DELETE FROM log"))

    def test_another_file_at_the_same_path(self):
        for put in (os.replace, shutil.copyfile):
            self.start(name=f"{put.__name__}.db")
            undo_id = self.change("DELETE FROM log")
            put(self.database(SCRIPT.replace("INSERT INTO child", "--"), "new.db"), self.path)
            self.assertIn("another file", self.refused(undo_id))

    def test_format_version_1_is_still_read(self):
        self.start(script=SCRIPT + """CREATE TABLE kinds(k PRIMARY KEY, v) WITHOUT ROWID;
            INSERT INTO kinds VALUES (-1, NULL), (0.5, 'text'), (x'00ff', 1e100);
            CREATE VIEW v AS SELECT 1; CREATE VIRTUAL TABLE boxes USING rtree(id, low, high)""")
        self.change(
            "INSERT INTO parent(name) VALUES ('d')", "UPDATE child SET rowid = 9 WHERE note = 'y'",
            "DELETE FROM parent WHERE id = 1", "DELETE FROM child WHERE note = 'orphan'",
            "DROP TABLE kinds", "DROP VIEW v", "DROP INDEX by_parent", "DROP TRIGGER logged",
            "DROP TABLE boxes", "CREATE TABLE t(a)", "CREATE TABLE copy AS SELECT 1 AS a",
            "CREATE VIRTUAL TABLE spans USING rtree(id, low, high)", "CREATE VIEW w AS SELECT 2",
            "CREATE INDEX i ON t(a)", "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END",
            "ALTER TABLE log ADD age", "ALTER TABLE log RENAME what TO event",
            "ALTER TABLE log RENAME TO events")
        self.client.close()
        path = self.journal()
        [(files,)] = outside(path, "SELECT files FROM changes")
        path.unlink()
        with contextlib.closing(sqlite3.connect(path)) as journal:
            journal.executescript((SOURCE / "tests" / "e2e" / "journal_1.sql").read_text())
        outside(path, "UPDATE changes SET files = ?, made = unixepoch()", files)
        self.assertRestores("1-0123456789abcdef01234567", self.serve(self.path, *READ_WRITE))

    def test_two_servers_share_it(self):
        self.start()
        clients = [self.client, self.serve(self.path, *ADMIN)]
        insert = {"name": "execute", "arguments": {"sql": "INSERT INTO log VALUES (2)"}}
        calls = [(client, client.start("tools/call", insert)) for client in clients * 10]
        for client, call in calls:
            self.assertFalse(client.wait(call)["result"].get("isError"))
        ids = outside(self.journal(), "SELECT number || '-' || secret FROM changes")
        for (undo_id,), client in zip(ids, clients * 10, strict=True):
            client.ok("undo", undo_id=undo_id)
        self.assertEqual(contents(self.path), self.before)

    def test_the_owner_undoes_any_entry_but_a_pending_one(self):
        self.start()
        undo_id = self.change("DELETE FROM log")
        outside(self.journal(), "UPDATE changes SET state = 'pending'")
        self.assertIn("never undone", self.refused(undo_id))
        outside(self.journal(), "UPDATE changes SET state = 'committed', caller = 'ada'")
        self.assertRestores(undo_id)

    def test_old_entries_go(self):
        self.start()
        old, large = self.change("DELETE FROM log"), self.change("DELETE FROM child")
        outside(self.journal(), "UPDATE changes SET made = made - 7 * 86400 - 9 WHERE number = 1")
        self.refused(old)
        self.change("DELETE FROM parent WHERE id = 1")
        self.assertEqual(outside(self.journal(), "SELECT number FROM changes"), [(2,), (3,)])
        with contextlib.closing(sqlite3.connect(self.journal())) as journal:
            journal.executescript("""PRAGMA synchronous = OFF; UPDATE parts SET bytes =
                zeroblob(256 << 20) WHERE number = (SELECT min(first_part) FROM changes)""")
        self.change("DELETE FROM parent WHERE id = 2")
        self.assertEqual(outside(self.journal(), "SELECT number FROM changes"), [(3,), (4,)])
        self.refused(large)

    def test_no_change_without_its_entry(self):
        self.start()
        self.change("INSERT INTO log VALUES (2)")
        self.client.close()
        outside(self.journal(), "PRAGMA user_version = 99")
        before = contents(self.path)
        for options, cause in (((), "version 99"), (("--state-dir", self.path), "directory")):
            text = self.serve(self.path, *ADMIN, *options).fails("execute", sql="DELETE FROM log")
            self.assertRegex(text, f"{cause}.*--no-undo")
        self.assertEqual(contents(self.path), before)
        result = self.serve(self.path, *ADMIN, "--no-undo").ok("execute", sql="DELETE FROM log")
        self.assertIn("--no-undo", result["undo_reason"])
        self.assertEqual(self.command("undo", self.path, "--purge").returncode, 0)
        self.client = self.serve(self.path, *ADMIN)
        self.assertTrue(self.change("DROP TABLE log"))


if __name__ == "__main__":
    unittest.main()
