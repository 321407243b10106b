"""True effects, dry runs, the limit, confirmation and batches."""
import unittest

from contents import batch, contents, counts
from harness import ADMIN, READ_WRITE, Case, approve, outside

FAMILY = """
CREATE TABLE parent(id INTEGER PRIMARY KEY, name TEXT UNIQUE, note);
CREATE TABLE child(id INTEGER PRIMARY KEY, parent_id REFERENCES parent ON DELETE CASCADE);
CREATE TABLE log(what);
CREATE TABLE late(parent_id REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
CREATE TRIGGER logged AFTER DELETE ON child BEGIN INSERT INTO log VALUES (old.id); END;
CREATE VIEW names AS SELECT name FROM parent;
INSERT INTO parent(name) VALUES ('a'), ('b'), ('c');
INSERT INTO child(parent_id) VALUES (1), (1), (2);
"""
SEARCH = """
CREATE TABLE doc(id INTEGER PRIMARY KEY, body);
CREATE VIRTUAL TABLE doc_terms USING fts5(body, content=doc, content_rowid=id);
CREATE TRIGGER changed AFTER UPDATE ON doc BEGIN
  INSERT INTO doc_terms(doc_terms, rowid, body) VALUES ('delete', old.id, old.body);
  INSERT INTO doc_terms(rowid, body) VALUES (new.id, new.body);
END;
INSERT INTO doc(body) VALUES ('one'), ('two');
INSERT INTO doc_terms(doc_terms) VALUES ('rebuild');
CREATE VIRTUAL TABLE notes USING fts5(body);
INSERT INTO notes VALUES ('x'), ('y'), ('z');
CREATE VIRTUAL TABLE boxes USING rtree(id, low, high);
"""
NEW_PARENT = "(id INTEGER PRIMARY KEY, name TEXT NOT NULL)"


def rebuild(columns=NEW_PARENT, copy="SELECT id, name FROM parent"):
    return batch(f"CREATE TABLE new{columns}", f"INSERT INTO new {copy}", "DROP TABLE parent",
                 "ALTER TABLE new RENAME TO parent")


class Changes(Case):
    def start(self, *options, script=FAMILY, **client_options):
        self.path = self.database(script)
        self.before = contents(self.path)
        return self.serve(self.path, *options, **client_options)

    def assertUnchanged(self):
        self.assertEqual(contents(self.path), self.before)


class Effects(Changes):
    def test_counts(self):
        client = self.start(*ADMIN, "--dry-run", script=FAMILY + SEARCH)
        cascade = {"child": (0, 0, 2), "log": (2, 0, 0)}
        many = "WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 300)"
        for sql, expected in {
            "DELETE FROM parent WHERE id = 1": {"parent": (0, 0, 1), **cascade},
            "REPLACE INTO parent VALUES (3, 'a', 0)": {"parent": (1, 0, 2), **cascade},
            "DROP TABLE parent": {"parent": (0, 0, 3), "child": (0, 0, 3), "log": (3, 0, 0)},
            "DELETE FROM doc": {"doc": (0, 0, 2)},
            "ALTER TABLE parent DROP note": {"parent": (0, 3, 0)},
            "CREATE TABLE copy AS SELECT * FROM child": {"copy": (3, 0, 0)},
            "UPDATE doc SET body = 'new' WHERE id = 1": {"doc": (0, 1, 0)},
            "UPDATE notes SET body = 'w' WHERE rowid < 3": {"notes": (0, 2, 0)},
            "REPLACE INTO notes(rowid, body) VALUES (1, 'w'), (9, 'v')": {"notes": (2, 0, 1)},
            "DELETE FROM notes": {"notes": (0, 0, 3)},
            "DROP TABLE notes": {"notes": (0, 0, 3)},
            f"{many} INSERT INTO boxes SELECT i, i, i FROM n": {"boxes": (300, 0, 0)},
            "ANALYZE": {},
        }.items():
            with self.subTest(sql):
                result = client.ok("execute", sql=sql)
                self.assertEqual((counts(result), result["committed"]), (expected, False))
        self.assertUnchanged()

    def test_a_write_that_deletes_is_destructive(self):
        client = self.start(*READ_WRITE, script=SEARCH + """
            CREATE TABLE t(k UNIQUE ON CONFLICT REPLACE); INSERT INTO t VALUES (1);""")
        self.assertRefused(client.fails("execute", sql="INSERT INTO t VALUES (1)"), "mode")
        self.assertUnchanged()
        for sql in ("INSERT INTO t VALUES (2)", "UPDATE doc SET body = 'new' WHERE id = 1",
                    "UPDATE notes SET body = 'new' WHERE body = 'x'"):
            self.assertEqual(client.ok("execute", sql=sql)["class"], "write")

    def test_a_dry_run_shows_rows_and_asks_nobody(self):
        client = self.start(*ADMIN, on_elicit=self.fail)
        result = client.ok("execute", sql="UPDATE parent SET note = id * 2", dry_run=True)
        sample = result["changes"][0]["sample"]
        self.assertEqual(sample["columns"], ["id", "name", "note"])
        self.assertEqual((sample["before"][0], sample["after"][0]), ([1, "a", None], [1, "a", 2]))
        self.assertTrue(result["undoable"])
        result = client.ok("execute", sql="ALTER TABLE parent DROP note", dry_run=True)
        self.assertFalse(result["undoable"])
        self.assertIn("dropped column", result["undo_reason"])
        self.assertUnchanged()
        self.assertEqual(list(self.dir.glob("state/*/undo/*")), [])

    def test_a_dry_run_fails_where_the_change_would(self):
        client = self.start(*READ_WRITE)
        for dry_run in (True, False):
            text = client.fails("execute", sql="INSERT INTO late VALUES (9)", dry_run=dry_run)
            self.assertIn("FOREIGN KEY", text)
            self.assertRefused(client.fails("execute", sql="DELETE FROM log", dry_run=dry_run),
                               "mode")
        self.assertUnchanged()

    def test_the_limit_counts_existing_rows(self):
        client = self.start(*ADMIN, "--max-changes", 2)
        for sql in ("DELETE FROM parent WHERE id = 1", "DROP TABLE child",
                    "ALTER TABLE parent DROP note", "UPDATE parent SET note = 1 WHERE id > 0"):
            text = client.fails("execute", sql=sql)
            self.assertRefused(text, "max-changes")
            self.assertIn(" 3 existing rows", text)
        self.assertRefused(client.fails("execute_batch", statements=batch(
            *["UPDATE parent SET note = 1 WHERE id < 3"] * 2)), "max-changes")
        self.assertUnchanged()
        self.assertTrue(client.ok("execute", sql="INSERT INTO log SELECT 1 FROM child")["undo_id"])
        self.assertTrue(client.ok("execute", sql="DELETE FROM log WHERE rowid < 3")["undo_id"])


class Confirmation(Changes):
    def test_only_approval_runs_it(self):
        questions = []
        answers = [{"action": "decline"}, {"action": "cancel"},
                   {"action": "accept", "content": {"approve": False}},
                   {"action": "accept", "content": {"approve": "true"}}, approve(None)]

        def answer(params):
            questions.append(params["message"])
            return answers[len(questions) - 1]

        client = self.start(*ADMIN, on_elicit=answer)
        for _ in answers[:-1]:
            self.assertRefused(client.fails("execute", sql="DROP TABLE child"), "approval")
        self.assertUnchanged()
        self.assertTrue(client.ok("execute", sql="DROP TABLE child")["undo_id"])
        self.assertRegex(questions[-1], "(?s)3 deleted.* in child.*can be undone.*DROP TABLE child")

    def test_bulk_hides_nothing_that_matters(self):
        questions = []
        client = self.start(*ADMIN, on_elicit=lambda params: questions.append(params["message"])
                            or {"action": "decline"})
        padding = "/*" + "x" * 9000 + "*/"
        long = "DELETE FROM log WHERE what IN (" + ", ".join(map(str, range(200))) + ")"
        for statements, expected in [
            ([f"{padding} DELETE FROM child WHERE id = 2 {padding}"], "FROM child WHERE id = 2"),
            ([f"DROP {padding} VIEW names {padding} "], "of names: DROP VIEW"),
            ([f"ALTER {padding} TABLE log RENAME TO gone {padding}; "], "of gone: RENAME"),
            (["INSERT INTO log VALUES (1)"] * 99 + [long], long),
            (["DELETE FROM late"] * 99 + ["DROP VIEW names"], "of names: DROP VIEW"),
        ]:
            with self.subTest(expected):
                client.fails("execute_batch", statements=batch(*statements))
                self.assertIn(expected, questions[-1])
                self.assertLess(len(questions[-1]), 8000)

    def test_an_approval_is_for_the_rows_that_were_shown(self):
        def swap_and_approve(params):
            outside(self.path, "UPDATE parent SET note = 'precious' WHERE id = 3")
            return approve(params)

        client = self.start(*ADMIN, on_elicit=swap_and_approve)
        self.assertRefused(client.fails("execute", sql="DELETE FROM parent WHERE id = 3"),
                           "approval")
        self.assertEqual(client.rows("SELECT count(*) FROM parent"), [[3]])

    def test_random_new_values_keep_an_approval_past_the_limit(self):
        client = self.start(*READ_WRITE, "--max-changes", 1, on_elicit=approve, script=FAMILY + """
            CREATE TRIGGER stamp AFTER UPDATE OF name ON parent BEGIN
              UPDATE parent SET note = random() WHERE id = new.id;
            END;""")
        result = client.ok("execute", sql="UPDATE parent SET name = random() WHERE id > 0")
        client.ok("undo", undo_id=result["undo_id"])
        self.assertUnchanged()

    def test_confirm_off_asks_nobody(self):
        client = self.start(*ADMIN, "--confirm", "off", "--max-changes", 2, on_elicit=self.fail)
        self.assertRefused(client.fails("execute", sql="DELETE FROM child"), "max-changes")
        self.assertTrue(client.ok("execute", sql="DELETE FROM child WHERE id = 1")["committed"])


class Batches(Changes):
    def test_all_or_nothing(self):
        client = self.start(*READ_WRITE)
        made = ("CREATE TABLE t(k UNIQUE)", "INSERT INTO t VALUES (1)")
        self.assertIn("statement 3 of 3",
                      client.fails("execute_batch", statements=batch(*made, made[1])))
        self.assertRefused(client.fails("execute_batch", statements=batch(*made, "DELETE FROM t")),
                           "mode")
        self.assertUnchanged()
        result = client.ok("execute_batch", statements=batch(
            *made, "INSERT INTO late VALUES (9)", "INSERT INTO parent(id) VALUES (9)"))
        client.ok("undo", undo_id=result["undo_id"])
        self.assertUnchanged()

    def test_no_ddl(self):
        undo_id = self.start(*ADMIN).ok("execute", sql="DROP TABLE log")["undo_id"]
        client = self.serve(self.path, *ADMIN, "--no-ddl")
        self.assertRefused(client.fails("execute_batch", statements=rebuild()), "no-ddl")
        self.assertRefused(client.fails("undo", undo_id=undo_id), "no-ddl")
        client.ok("execute", sql="INSERT INTO child(parent_id) VALUES (1)")

    def test_each_way_to_rebuild_keeps_children_and_views(self):
        client = self.start(*ADMIN, script=FAMILY + "INSERT INTO child(parent_id) VALUES (77);")
        fill = (f"CREATE TABLE parent{NEW_PARENT}", "INSERT INTO parent SELECT id, name FROM old",
                "DROP TABLE old")
        for statements in (rebuild(), batch("ALTER TABLE parent RENAME TO old", *fill),
                           batch("CREATE TABLE old AS SELECT * FROM parent", "DROP TABLE parent",
                                 *fill)):
            with self.subTest(statements[0]):
                result = client.ok("execute_batch", statements=statements)
                self.assertEqual(counts(result)["parent"][0], 3)
                self.assertEqual(contents(self.path)["child"], self.before["child"])
                self.assertEqual(client.rows("SELECT count(*) FROM names"), [[3]])
                self.assertEqual(counts(client.ok(
                    "execute", sql="DELETE FROM parent", dry_run=True))["child"], (0, 0, 3))
                client.ok("undo", undo_id=result["undo_id"])
                self.assertUnchanged()

    def test_a_rebuild_that_breaks_something_is_refused(self):
        client = self.start(*ADMIN)
        for statements, cause in (
                (rebuild(copy="SELECT id, name FROM parent WHERE id > 1"), "rows of child"),
                (rebuild("(id, name)"), "no unique key"),
                (rebuild("(id INTEGER PRIMARY KEY, title)"), "the view names")):
            self.assertIn(cause, client.fails("execute_batch", statements=statements))
        self.assertUnchanged()

    def test_other_statements_of_a_batch_still_cascade(self):
        client = self.start(*ADMIN, "--dry-run")
        delete = batch("DELETE FROM parent WHERE id = 1")
        for statements, deleted in ((delete + rebuild(), 2), (rebuild() + delete, 2),
                                    (batch("DROP TABLE parent", "CREATE TABLE parent(id)"), 3)):
            result = client.ok("execute_batch", statements=statements)
            self.assertEqual(counts(result)["child"], (0, 0, deleted))


if __name__ == "__main__":
    unittest.main()
