"""Hidden means hidden, protected means unchanged, and the rest stays usable."""
import json
import random
import unittest

from harness import ADMIN, READ_WRITE, Case, approve, outside

SCHEMA = """
CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT, zsecret TEXT DEFAULT 'SECRET-default',
               initial AS (substr(zsecret, 1, 8)));
CREATE INDEX by_zsecret ON t(lower(zsecret));
CREATE TABLE plain(id INTEGER, name TEXT, zsecret TEXT);
CREATE TABLE twin(id INTEGER, name TEXT, zsecret TEXT);
CREATE TABLE u(id INTEGER PRIMARY KEY, t_id REFERENCES t, zsecret TEXT);
CREATE TABLE zvault(id INTEGER PRIMARY KEY, value);
CREATE TABLE copier(x);
CREATE TRIGGER copy AFTER INSERT ON copier BEGIN INSERT INTO twin SELECT * FROM plain; END;
CREATE VIEW shown AS SELECT id, name FROM t;
CREATE VIEW zwhole AS SELECT * FROM t;
CREATE VIEW zjoined AS SELECT zsecret AS v FROM t FULL JOIN (SELECT 1 zsecret) USING (zsecret);
CREATE VIEW zouter AS SELECT * FROM zjoined;
CREATE VIRTUAL TABLE zsearch USING fts5(name, zsecret, content=t, content_rowid=id);
CREATE VIRTUAL TABLE zterms USING fts5vocab(zsearch, row);
CREATE VIRTUAL TABLE zcopy USING fts5(body);
CREATE TRIGGER added AFTER INSERT ON t BEGIN
  INSERT INTO zsearch(rowid, name, zsecret) VALUES (new.id, new.name, new.zsecret);
  INSERT INTO zcopy(rowid, body) VALUES (new.id, new.zsecret);
END;
CREATE TRIGGER removed AFTER DELETE ON t BEGIN
  INSERT INTO zsearch(zsearch, rowid, name, zsecret)
  VALUES ('delete', old.id, old.name, old.zsecret);
  DELETE FROM zcopy WHERE rowid = old.id;
END;
CREATE VIRTUAL TABLE znotes USING fts5(title, zsecret);
INSERT INTO t VALUES (1, 'Ada', '{0}'), (2, 'Bo', '{1}'), (3, 'Cy', '{2}');
INSERT INTO plain SELECT id, name, zsecret FROM t;
INSERT INTO znotes SELECT name, zsecret FROM t;
INSERT INTO u VALUES (1, 1, 'open'), (2, 2, 'SECRET-b');
INSERT INTO zvault VALUES (1, '{1}');
ANALYZE;
"""
SECRETS = ("SECRET-a", "SECRET-b", "SECRET-c")
HIDE = ("--hide", "t.zsecret,plain.zsecret, zvault", "--hide", 'MAIN."znotes".ZSECRET')

LEAKS = """
SELECT zsecret FROM t
SELECT * FROM t
SELECT x.* FROM t x
SELECT id FROM t WHERE zsecret > 'S'
SELECT id FROM t ORDER BY "ZSECRET"
SELECT count(*) FROM t GROUP BY [zsecret]
SELECT (SELECT zsecret) FROM t
WITH k AS (SELECT * FROM main.t) SELECT id FROM k
SELECT (1, 'a', 'b') IN plain
SELECT zsecret FROM t FULL JOIN (SELECT 1 zsecret) USING (zsecret)
SELECT zsecret FROM (SELECT 1 zsecret) FULL JOIN t USING (zsecret)
SELECT id FROM t JOIN (SELECT 'SECRET-a' zsecret) USING (zsecret)
SELECT id FROM t NATURAL JOIN (SELECT 'SECRET-a' zsecret)
SELECT value FROM zvault FULL JOIN (SELECT 1 value) USING (value)
SELECT count(*) FROM zvault
SELECT initial FROM t
SELECT id FROM t INDEXED BY by_zsecret
SELECT name FROM zwhole
SELECT v FROM zjoined
SELECT v FROM zouter
SELECT rowid FROM zsearch WHERE zsearch MATCH 'secret'
SELECT * FROM zsearch_data
SELECT * FROM zterms
SELECT * FROM zcopy
SELECT * FROM zcopy_content
SELECT title FROM znotes('zsecret:secret')
SELECT highlight(znotes, 1, '', '') FROM znotes
SELECT c1 FROM znotes_content
SELECT * FROM sqlite_master
SELECT * FROM sqlite_stat1
SELECT * FROM sqlite_stat4
SELECT * FROM dbstat
SELECT * FROM sqlite_stmt
PRAGMA table_info(t)
PRAGMA table_list
PRAGMA index_xinfo(by_zsecret)
SELECT * FROM pragma_table_xinfo('t')
SELECT * FROM pragma_table_info('' || 't')
EXPLAIN INSERT INTO t(name) VALUES ('x')
INSERT INTO twin SELECT * FROM plain
INSERT INTO twin SELECT ALL * FROM (plain) AS z
INSERT INTO copier VALUES (1)
INSERT INTO plain VALUES (9, 'x', 'y')
INSERT INTO t(zsecret) VALUES ('x')
INSERT INTO t(id) VALUES (1) ON CONFLICT DO UPDATE SET name = t.zsecret
UPDATE t SET name = name WHERE id = 1 RETURNING zsecret
UPDATE t SET name = name WHERE id = 1 RETURNING *
UPDATE t SET zsecret = 'x' WHERE id = 1
DELETE FROM t WHERE zsecret IS NULL
CREATE TABLE n AS SELECT zsecret FROM t
CREATE TABLE n(guess REFERENCES t(zsecret))
CREATE VIEW n AS SELECT zsecret FROM t
CREATE INDEX n ON t(zsecret)
CREATE INDEX n ON t(name) WHERE zsecret > 'S'
CREATE VIRTUAL TABLE n USING fts5(zsecret, content='t')
CREATE VIRTUAL TABLE n USING fts5vocab(znotes, row)
CREATE TRIGGER n AFTER UPDATE ON t BEGIN UPDATE u SET zsecret = old.zsecret; END
ALTER TABLE t ADD c AS (zsecret)
ALTER TABLE t ADD c CHECK (zsecret <> 'guess')
ALTER TABLE t RENAME zsecret TO c
ALTER TABLE plain RENAME TO n
ALTER TABLE zvault RENAME TO n
ALTER TABLE plain DROP zsecret
DROP TABLE plain
DROP INDEX by_zsecret
""".strip().splitlines()


class Hidden(Case):
    def setUp(self):
        super().setUp()
        self.path = self.database(SCHEMA.format(*SECRETS))

    def test_every_way_to_a_hidden_value_is_refused(self):
        before = self.path.read_bytes()
        client = self.serve(self.path, *ADMIN, *HIDE)
        for sql in LEAKS:
            with self.subTest(sql):
                text = client.fails("execute", sql=sql)
                self.assertRegex(text, r"^Refused \((hidden|scope|system-table)\)")
                self.assertNotIn("SECRET", text)
        self.assertEqual(self.path.read_bytes(), before)

    def test_the_rest_stays_usable(self):
        client = self.serve(self.path, *HIDE)
        for sql, rows in [
            ("SELECT count(*) FROM t", [[3]]),
            ("SELECT u.*, name FROM t JOIN u ON t_id = t.id WHERE t.id = 1",
             [[1, 1, "open", "Ada"]]),
            ("SELECT zsecret FROM u WHERE t_id IN (SELECT min(id) FROM t)", [["open"]]),
            ("SELECT name AS zsecret FROM t ORDER BY zsecret LIMIT 1", [["Ada"]]),
            ("SELECT * FROM shown WHERE id = 2", [[2, "Bo"]]),
            ("SELECT count(*) FROM t JOIN u USING (id)", [[2]]),
            ("WITH t(zsecret) AS (SELECT 7) SELECT * FROM t", [[7]]),
            ("SELECT name FROM pragma_table_info('twin') WHERE cid = 0", [["id"]]),
            ("SELECT value FROM json_each('[5]')", [[5]]),
            ("SELECT last_insert_rowid()", [[0]]),
        ]:
            with self.subTest(sql):
                self.assertEqual(client.rows(sql), rows)
        self.assertIn('Use these columns: "id", "name"',
                      client.fails("query", sql="SELECT * FROM t"))
        self.assertEqual(client.ok("get_t")["columns"], ["id", "name"])

    def test_rows_can_still_be_changed_without_showing_values(self):
        asked = []
        client = self.serve(self.path, *ADMIN, *HIDE,
                            on_elicit=lambda params: asked.append(params) or approve(params))
        replies = [client.ok("execute", sql="DELETE FROM t WHERE id = 3", dry_run=True),
                   client.ok("create_t", data={"name": "Di"}),
                   client.ok("update_t", row_id=4, data={"name": "Dee"}),
                   client.ok("delete_t", row_id=3)]
        replies.append(client.ok("undo", undo_id=replies[-1]["undo_id"]))
        self.assertIn("Cy", json.dumps(replies[0]))
        self.assertNotRegex(json.dumps([replies, asked]), "SECRET|zsecret|zsearch|zcopy")
        self.assertEqual(outside(self.path, "SELECT zsecret FROM t WHERE id > 2"),
                         [("SECRET-c",), ("SECRET-default",)])

    def test_no_description_names_what_is_hidden(self):
        outside(self.path, "ALTER TABLE u RENAME zsecret TO note")
        outside(self.path, "UPDATE u SET note = NULL")
        outside(self.path, "ALTER TABLE twin RENAME zsecret TO note")
        client = self.serve(self.path, *ADMIN, *HIDE)
        seen = [client.info, client.tools(), client.call("list_tables"),
                client.call("search_schema", text="secret vault"),
                client.call("query", sql="SELECT secret FROM t"),
                client.call("query", sql="SELECT * FROM vault")]
        for tool in ["describe_table", "show_create_table", "table_stats"]:
            seen += [client.ok(tool, table=table) for table in ["t", "u", "plain", "copier"]]
        for resource in client.request("resources/list")["result"]["resources"]:
            seen += [resource, client.request("resources/read", {"uri": resource["uri"]})]
        self.assertNotRegex(json.dumps(seen), r"SECRET|\bz[a-z]{4}|_zsecret|initial")

    def test_a_rule_that_matches_nothing_stops_the_start(self):
        for rule, hint in [(("--hide", "t.zsecert"), "t.zsecret"), (("--hide", "zvalut"), "zvault"),
                           (("--protect-tables", "twim"), "twin"),
                           (("--protect-databases", "mian"), "main")]:
            done = self.command(self.path, *rule)
            self.assertEqual(done.returncode, 2)
            self.assertIn(f"Did you mean {hint}?", done.stderr)

    def test_later_tables_follow_the_rules(self):
        client = self.serve(self.path, "--hide", "*.zsecret")
        outside(self.path, "CREATE TABLE later AS SELECT id, zsecret FROM t")
        self.assertRefused(client.fails("query", sql="SELECT zsecret FROM later"), "hidden")
        self.assertEqual(client.ok("get_later")["columns"][-1], "id")

    def test_a_schema_change_cannot_turn_a_trigger_toward_hidden_values(self):
        client = self.serve(self.database("""
            CREATE TABLE t(zsecret); INSERT INTO t VALUES ('SECRET');
            CREATE TABLE near(a); CREATE TABLE lever(a);
            CREATE VIRTUAL TABLE f USING fts5(a);""", "turn.db"), *ADMIN, "--hide", "t.zsecret")
        added = client.ok("execute", sql="ALTER TABLE near ADD zsecret")
        client.ok("execute", sql="""CREATE TRIGGER fill AFTER INSERT ON lever BEGIN
                                    INSERT INTO f SELECT (SELECT zsecret FROM near) FROM t; END""")
        for sql in ["ALTER TABLE near DROP zsecret", "DROP TABLE near"]:
            self.assertRefused(client.fails("execute", sql=sql), "hidden")
        client.fails("undo", undo_id=added["undo_id"])
        client.ok("execute", sql="INSERT INTO lever VALUES (1)")
        self.assertEqual(client.rows("SELECT * FROM f"), [[None]])

    def test_a_hidden_key_hides_the_rowid(self):
        client = self.serve(self.path, "--hide", "u.id")
        self.assertRefused(client.fails("query", sql="SELECT last_insert_rowid()"), "hidden")
        self.assertRefused(client.fails("query", sql="SELECT _rowid_ FROM u"), "hidden")
        self.assertEqual(client.ok("get_u")["columns"], ["t_id", "zsecret"])

    def test_allow_tables_covers_discovery(self):
        client = self.serve(self.path, "--allow-tables", "U,twi*")
        self.assertEqual(sorted(row[0] for row in client.ok("list_tables")["rows"]), ["twin", "u"])
        self.assertEqual(client.ok("describe_table", table="u").get("foreign_keys", []), [])
        self.assertRefused(client.fails("query", sql="SELECT id FROM t"), "scope")

    def test_databases_that_differ_only_in_hidden_values_answer_alike(self):
        other = self.database(SCHEMA.format("zz top", "", "SECRET-b"), "other.db")
        clients = [self.serve(path, *HIDE, "--audit", "off") for path in (self.path, other)]
        reads, answered = Reads(random.Random(5)), 0
        for _ in range(3000):
            sql = reads.select(2)
            answers = [client.call("query", sql=sql) for client in clients]
            if answers[0][0]:
                answered += 1
                answers = [sorted(map(repr, json.loads(text)["rows"])) for _, text in answers]
            self.assertEqual(*answers, sql)
        self.assertGreater(answered, 300)


class Reads:
    """Random reads, many of which come close to the hidden columns."""

    def __init__(self, rng):
        self.pick = rng.choice

    def column(self):
        return self.pick(["", "", "a.", "a.", "b."]) + self.pick(
            ["id", "id", "id", "name", "name", "rowid", "zsecret", '"ZSecret"', "initial", "v"])

    def value(self, depth):
        return self.pick([self.column, self.column, self.column, lambda: "'SECRET-b'", lambda: "1",
                          lambda: f"length({self.column()})",
                          lambda: f"(SELECT count(*) FROM ({self.select(depth - 1)}))"
                          if depth else "2"])()

    def source(self, depth):
        if depth and self.pick([0, 0, 0, 1]):
            return f"({self.select(depth - 1)})"
        return self.pick(["t", "t", "main.T", "plain", "(plain)", "u", "u", "shown", "zwhole",
                          "zouter", "(SELECT 'SECRET-b' zsecret, 2 id)", "znotes", "zvault"])

    def select(self, depth):
        result = self.pick(["*", "a.*", "count(*)", self.value(depth), self.value(depth)])
        join = self.pick(["", "", "JOIN", "LEFT JOIN", "FULL JOIN", "RIGHT JOIN", "NATURAL JOIN",
                          "NATURAL FULL JOIN"])
        if join:
            condition = self.pick(["USING (id)", "USING (zsecret)", "USING (name)",
                                   f"ON {self.value(0)} = {self.value(0)}"])
            join += f" {self.source(depth)} b {'' if 'NATURAL' in join else condition}"
        where = self.pick(["", "", f"WHERE {self.value(depth)} >= {self.value(0)}"])
        start = self.pick(["", "", "", "WITH u AS (SELECT id, zsecret FROM main.t) ",
                           "WITH t AS (SELECT * FROM main.u) "])
        return f"{start}SELECT {result} FROM {self.source(depth)} a {join} {where}"


class Protected(Case):
    def test_no_path_changes_a_protected_table(self):
        path = self.database("""
            CREATE TABLE parent(id INTEGER PRIMARY KEY);
            CREATE TABLE kept(id INTEGER PRIMARY KEY, name,
                              parent_id REFERENCES parent ON DELETE CASCADE ON UPDATE SET NULL);
            CREATE INDEX kept_name ON kept(name);
            CREATE TABLE lever(x);
            CREATE TRIGGER pull AFTER INSERT ON lever BEGIN UPDATE kept SET name = 'x'; END;
            INSERT INTO parent VALUES (1);""")
        undo_id = self.serve(path, *READ_WRITE).ok(
            "execute", sql="INSERT INTO kept VALUES (1, 'a', 1)")["undo_id"]
        before = path.read_bytes()
        client = self.serve(path, *ADMIN, "--protect-tables", "KEPT")
        for sql in ["UPDATE kept SET name = 'b' WHERE id = 1", "INSERT INTO lever VALUES (1)",
                    "DELETE FROM parent", "REPLACE INTO parent VALUES (1)", "DROP TABLE parent",
                    "UPDATE parent SET id = 2 WHERE id = 1", "DROP TABLE kept",
                    "ALTER TABLE kept ADD x", "ALTER TABLE kept RENAME TO free",
                    "CREATE INDEX i ON kept(parent_id)", "DROP INDEX kept_name",
                    "CREATE TRIGGER g BEFORE UPDATE ON kept BEGIN SELECT 1; END",
                    "CREATE TRIGGER g AFTER INSERT ON parent BEGIN DELETE FROM kept; END"]:
            with self.subTest(sql):
                self.assertRefused(client.fails("execute", sql=sql), "protected")
        self.assertRefused(client.fails("undo", undo_id=undo_id), "protected")
        self.assertEqual(path.read_bytes(), before)
        self.assertEqual([name for name in client.tools() if name.endswith("_kept")], ["get_kept"])
        client.ok("execute", sql="INSERT INTO parent VALUES (2)")


class Attached(Case):
    def setUp(self):
        super().setUp()
        self.main = self.database("CREATE TABLE t(id, a); INSERT INTO t VALUES (1, 'main');")
        self.other = self.database("CREATE TABLE t(id, b, s); INSERT INTO t VALUES (1, 'x', 'y');",
                                   "other file.db")
        self.attach = (self.main, "--attach", f"crm={self.other}")

    def test_joins_cross_files_under_the_same_rules(self):
        client = self.serve(*self.attach, *READ_WRITE, "--hide", "crm.t.s",
                            "--protect-databases", "crm")
        self.assertEqual(client.rows("SELECT a, b FROM t JOIN crm.t USING (id)"), [["main", "x"]])
        self.assertRefused(client.fails("query", sql="SELECT s FROM CRM.t"), "hidden")
        self.assertRefused(client.fails("execute", sql="INSERT INTO crm.t(id) VALUES (2)"),
                           "protected")
        client.ok("execute", sql="INSERT INTO t(id) SELECT id + 1 FROM crm.t")

    def test_allow_databases(self):
        client = self.serve(*self.attach, "--allow-databases", "crm")
        self.assertRefused(client.fails("query", sql="SELECT * FROM t"), "scope")
        self.assertEqual([row[0] for row in client.ok("list_databases")["rows"]], ["crm"])

    def test_the_database_argument_never_lands_elsewhere(self):
        client = self.serve(*self.attach, *ADMIN)
        self.assertIn("crm.t", client.fails("execute", sql="DELETE FROM t", database="crm"))
        done = client.ok("execute", sql="DELETE FROM crm.t", database="crm")
        self.assertEqual(done["changes"][0]["table"], "crm.t")
        self.assertEqual(outside(self.main, "SELECT count(*) FROM t"), [(1,)])


if __name__ == "__main__":
    unittest.main()
