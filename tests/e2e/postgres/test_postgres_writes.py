"""Writes on PostgreSQL: true effects, although the server's statistics mislead."""
import json
import unittest

import cluster
from harness import ADMIN, READ_WRITE

TABLES = """
CREATE TABLE t (id serial PRIMARY KEY, name text, secret text DEFAULT 'hunter2');
INSERT INTO t (name) SELECT 'n' || i FROM generate_series(1, 5) i;
CREATE TABLE log (id int); INSERT INTO log VALUES (1), (2), (3);
"""
PARTS = """
CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10);
CREATE TABLE high PARTITION OF parts FOR VALUES FROM (10) TO (99);
INSERT INTO parts VALUES (1), (2), (11);
"""
INSERT = "INSERT INTO t (name) VALUES ('x')"


def trigger(body, head="TRIGGER fired BEFORE INSERT ON t"):
    return (f"CREATE FUNCTION fired() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body}; "
            f"RETURN NEW; END$$; CREATE {head} FOR EACH ROW EXECUTE FUNCTION fired();")


def changes(result):
    return {change["table"]: (change["inserted"], change["updated"], change["deleted"])
            for change in result["changes"]}


class Writes(cluster.Case):
    def preview(self, client, *statements):
        return changes(client.ok("execute_batch", statements=[{"sql": s} for s in statements],
                                 dry_run=True))

    def test_what_the_statistics_miss(self):
        self.load(TABLES + PARTS + """
            CREATE TABLE child (t int REFERENCES t); INSERT INTO child VALUES (1);
            CREATE TYPE mood AS ENUM ('ok'); ALTER TABLE log ADD mood mood;
            CREATE MATERIALIZED VIEW stored AS SELECT id FROM log""")
        client = self.start(*ADMIN)
        for statements, expected in [
                (["TRUNCATE log"], {"log": (0, 0, 3)}),
                (["TRUNCATE t CASCADE"], {"t": (0, 0, 5), "child": (0, 0, 1)}),
                (["INSERT INTO log VALUES (4)", "TRUNCATE log", "INSERT INTO log VALUES (5)",
                  "TRUNCATE log", "INSERT INTO log VALUES (6)"], {"log": (3, 0, 5)}),
                (["ALTER TABLE t ALTER name TYPE text USING NULL"], {"t": (0, 5, 0)}),
                (["ALTER TABLE t DROP name, ADD name text"], {"t": (0, 5, 0)}),
                (["ALTER TABLE t ADD r float8 DEFAULT random()", "REINDEX TABLE t"], {}),
                (["DROP TYPE mood CASCADE"], {"log": (0, 3, 0)}),
                (["DROP TABLE log CASCADE"], {"log": (0, 0, 3), "stored": (0, 0, 3)}),
                (["DROP TABLE parts"], {"parts": (0, 0, 3)}),
                (["REFRESH MATERIALIZED VIEW stored"], {"stored": (3, 0, 3)}),
                (["CREATE TABLE copy AS TABLE t", "DROP TABLE t CASCADE",
                  "ALTER TABLE copy RENAME TO t"], {"copy": (5, 0, 0), "t": (0, 0, 5)}),
                (["MERGE INTO log USING t ON log.id = t.id WHEN MATCHED AND t.id = 1 THEN DELETE "
                  "WHEN MATCHED THEN UPDATE SET id = 0 WHEN NOT MATCHED THEN INSERT VALUES (0)"],
                 {"log": (2, 2, 1)}),
                (["DELETE FROM log"], {"log": (0, 0, 3)})]:
            with self.subTest(statements):
                self.assertEqual(self.preview(client, *statements), expected)
        self.assertEqual(changes(client.ok("execute", sql="DROP SCHEMA public CASCADE"))["parts"],
                         (0, 0, 3))

    def test_a_trigger_that_removes_rows_makes_a_write_destructive(self):
        deferred = "CONSTRAINT TRIGGER fired AFTER INSERT ON t INITIALLY DEFERRED"
        for script in [trigger("TRUNCATE log"), trigger("EXECUTE 'TRUNCATE log'"),
                       trigger("DELETE FROM log", deferred),
                       "CREATE RULE r AS ON INSERT TO t DO ALSO DELETE FROM log"]:
            with self.subTest(script):
                self.load(TABLES + script)
                self.assertRefused(self.start(*READ_WRITE).fails("execute", sql=INSERT), "mode")
                self.assertRefused(self.start(*ADMIN, "--protect-tables", "log").fails(
                    "execute", sql=INSERT), "protected")
                self.assertEqual(changes(self.start(*ADMIN).ok("execute", sql=INSERT)),
                                 {"t": (1, 0, 0), "log": (0, 0, 3)})

    def test_what_cannot_be_counted_is_refused(self):
        for script in [trigger("EXECUTE 'TRUN' || 'CATE log'"),
                       trigger("TRUNCATE log", "CONSTRAINT TRIGGER fired AFTER INSERT ON t "
                                               "INITIALLY DEFERRED"),
                       "ALTER DATABASE :DBNAME SET track_counts = off",
                       """DROP TABLE t; CREATE EXTENSION file_fdw;
                          CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
                          CREATE FOREIGN TABLE t (name text) SERVER files
                            OPTIONS (filename 'PG_VERSION')"""]:
            with self.subTest(script):
                self.load(TABLES + script)
                self.assertRefused(self.start(*ADMIN).fails("execute", sql=INSERT),
                                   "not-understood")
                self.assertEqual(self.outside("SELECT count(*) FROM log"), [[3]])

    def test_a_row_that_moves_between_partitions_is_updated(self):
        self.load(PARTS)
        result = self.start(*READ_WRITE).ok("execute", sql="UPDATE parts SET id = 12 WHERE id = 1")
        self.assertEqual((result["class"], changes(result)), ("write", {"parts": (0, 1, 0)}))

    def test_a_key_that_an_heir_repeats_changes_no_row(self):
        self.load("CREATE TABLE base(id int PRIMARY KEY, n int); CREATE TABLE heir() INHERITS "
                  "(base); INSERT INTO base VALUES (1, 1), (2, 2); INSERT INTO heir VALUES (1, 3)")
        client = self.start(*ADMIN)
        self.assertIn("several", client.fails("update_base", row_id=1, data={"n": 0}))
        self.assertIn("several", client.fails("delete_base", row_id=1))
        client.ok("delete_base", row_id=2)
        self.assertEqual(client.rows("SELECT n FROM base ORDER BY n"), [[1], [3]])

    def test_protection_holds_by_every_way(self):
        self.load(TABLES + PARTS + """
            CREATE VIEW names AS SELECT name FROM t; CREATE INDEX by_name ON t (name);
            CREATE TABLE child (t int REFERENCES t)""")
        for protected, statements in [
                ("t", ["INSERT INTO names VALUES ('x')", "DROP INDEX by_name", "TRUNCATE t CASCADE",
                       "ALTER SEQUENCE t_id_seq RESTART", "DROP SCHEMA public CASCADE"]),
                ("names", ["DROP TABLE t CASCADE", "ALTER TABLE t DROP name CASCADE"]),
                ("child", ["DROP TABLE t CASCADE", "ALTER TABLE t DROP CONSTRAINT t_pkey CASCADE",
                           "TRUNCATE t CASCADE"]),
                ("parts", ["INSERT INTO low VALUES (3)", "DROP TABLE low", "TRUNCATE low"]),
                ("low", ["INSERT INTO parts VALUES (3)", "ALTER TABLE parts ADD c int",
                         "TRUNCATE parts", "ALTER TABLE parts DETACH PARTITION low"])]:
            client = self.start(*ADMIN, "--protect-tables", protected)
            for sql in statements:
                with self.subTest(sql):
                    self.assertRefused(client.fails("execute", sql=sql), "protected")
        client.ok("execute", sql="INSERT INTO parts VALUES (12)")
        self.start(*ADMIN, "--protect-tables", "t").ok("execute", sql="DROP TABLE child")

    def test_triggers_and_errors_show_no_hidden_value(self):
        for script, expected in [
                (trigger("NEW.name := NEW.secret"), "Refused"),
                (trigger("RAISE '%', to_json(NEW)"), "Refused"),
                (trigger("NEW.name := (SELECT max(secret) FROM t)"), "Refused"),
                (trigger("EXECUTE 'SELECT 1'"), "Refused"),
                ("ALTER TABLE t ADD CHECK (name <> 'x')", "Error"),
                ("ALTER TABLE t ADD CHECK (name <> 'x' OR secret::int > 0)", "Error"),
                (trigger("NEW.name := upper(NEW.name); NEW.secret := 'new';"
                         "INSERT INTO log SELECT count(*) FROM t"), '{"class"')]:
            with self.subTest(script):
                self.load(TABLES + script)
                client = self.start(*READ_WRITE, "--hide", "t.secret")
                text = client.call("execute", sql=INSERT + " RETURNING name", dry_run=True)[1]
                self.assertTrue(text.startswith(expected), text)
                self.assertNotIn("hunter2", text)

    def test_usual_triggers_work_beside_a_hidden_column(self):
        head = "TRIGGER fired BEFORE UPDATE ON t"
        touch = "THEN NEW.name := 'touched'; END IF"
        for script, allowed in [
                (trigger(f"IF NEW IS DISTINCT FROM OLD {touch}", head), True),
                (trigger(f"IF ROW(NEW.*) IS DISTINCT FROM ROW(OLD.*) {touch}", head), True),
                (trigger("NEW.name := 'touched'; RETURN COALESCE(NEW, OLD)", head), True),
                (trigger("NEW.name := 'touched'", head).replace(
                    "ROW", "ROW WHEN (OLD.* IS DISTINCT FROM NEW.*)"), True),
                (trigger(f"IF NEW IS DISTINCT FROM (1, 'x', 'a')::t {touch}", head), False),
                (trigger("NEW.name := COALESCE(NEW, OLD)", head), False),
                (trigger("NULL", head).replace("ROW", "ROW WHEN (NEW::text > 'a')"), False),
                (trigger("NULL", head).replace("ROW", "ROW WHEN (NEW.secret > 'a')"), False)]:
            with self.subTest(script):
                self.load(TABLES + script)
                text = self.start(*READ_WRITE, "--hide", "t.secret").call(
                    "execute", sql="UPDATE t SET name = 'x' WHERE id = 1 RETURNING name")[1]
                self.assertIn("touched" if allowed else "Refused (hidden)", text)

    def test_a_preview_shows_rows_and_warns_of_sequences(self):
        self.load(TABLES)
        client = self.start(*ADMIN)
        result = client.ok("execute", sql=INSERT, dry_run=True)
        self.assertIn("sequences", result["warning"])
        self.assertEqual(result["changes"][0]["sample"]["after"], [[6, "x", "hunter2"]])
        sample = client.ok("execute", sql="DELETE FROM log WHERE id > 1",
                           dry_run=True)["changes"][0]["sample"]
        self.assertEqual((sample["before"], sample["after"]), ([[2], [3]], []))
        result = client.ok("execute", sql=INSERT)
        self.assertIsNone(result["undo_id"])
        self.assertIn("not available", json.dumps(result))

    def test_a_preview_gives_way_to_a_lock(self):
        self.load(TABLES)
        self.hold("TABLE t")
        text = self.start(*ADMIN, "--timeout", 300).fails("execute", sql="DROP TABLE t",
                                                          dry_run=True)
        self.assertIn("lock", text)

    def test_a_rolled_back_table_is_forgotten(self):
        self.load(TABLES + "CREATE SCHEMA first;"
                           "ALTER DATABASE :DBNAME SET search_path = first, public")
        client = self.start(*READ_WRITE, "--hide", "public.t.secret")
        self.preview(client, "CREATE TABLE t (secret text)", "SELECT secret FROM t")
        self.assertRefused(client.fails("execute", sql="SELECT secret FROM t"), "hidden")

    def test_a_trigger_cannot_change_how_the_next_statement_is_read(self):
        self.load(TABLES + trigger(
            "PERFORM set_config('standard_conforming_strings', 'off', false),"
            " set_config('search_path', '', false), pg_advisory_lock(1)"))
        client = self.start(*READ_WRITE)
        self.assertRefused(client.fails("execute_batch", statements=[{"sql": INSERT}] * 2),
                           "not-understood")
        client.ok("execute", sql=INSERT)
        self.assertEqual(client.ok("execute", sql=r"SELECT '\', count(*) FROM t")["rows"],
                         [["\\", 6]])
        self.assertEqual(self.outside("SELECT pg_try_advisory_lock(1)"), [[True]])

    def test_a_deferred_constraint_fails_a_dry_run(self):
        self.load(TABLES + "ALTER TABLE log ADD FOREIGN KEY (id) REFERENCES t INITIALLY DEFERRED")
        self.assertIn("foreign key", self.start(*READ_WRITE).fails(
            "execute", sql="INSERT INTO log VALUES (9)", dry_run=True))


if __name__ == "__main__":
    unittest.main()
