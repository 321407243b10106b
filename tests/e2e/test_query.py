"""Reads and single writes on SQLite: exact values, caps, errors and transactions."""
import collections
import json
import unittest

from harness import ADMIN, READ_WRITE, SHARED, Case, needs_shared, outside

SCHEMA = """
CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT, anything);
INSERT INTO t(name) VALUES ('a'), ('b'), ('c'), ('d'), ('e');
CREATE TABLE child(id INTEGER PRIMARY KEY, t_id REFERENCES t);
"""


class Reads(Case):
    def test_values_are_exact(self):
        client = self.serve(self.database(SCHEMA + "INSERT INTO t(id) VALUES (9007199254740993);"))
        for sql, text in [
            ("SELECT 9007199254740993", '[[{"int":"9007199254740993"}]]'),
            ("SELECT id FROM t WHERE id > 5", '[["9007199254740993"]]'),
            ("SELECT 9007199254740991, 0.1 + 0.2, 2.0",
             "[[9007199254740991,0.30000000000000004,2.0]]"),
            ("SELECT 'hi', x'00ff', zeroblob(2)", '[["hi",{"base64":"AP8="},{"base64":"AAA="}]]'),
            ("SELECT CAST(x'ff' AS TEXT), 'a' || char(0) || 'b'",
             '[[{"text_base64":"/w=="},"a\\u0000b"]]'),
            ("SELECT -9e999, NULL, '', x''", '[[{"real":"-Infinity"},null,"",{"base64":""}]]'),
        ]:
            with self.subTest(sql):
                self.assertIn(f'"rows":{text},', client.call("query", sql=sql)[1])
                values = json.loads(text)[0]
                marks = ", ".join("?" * len(values))
                self.assertEqual(client.rows(f"SELECT {marks}", *values), [values])

    def test_columns_of_one_name_are_all_kept(self):
        self.assertEqual(self.serve(self.database(SCHEMA)).ok("query", sql="SELECT 1 a, 2 a"),
                         {"columns": ["a", "a"], "rows": [[1, 2]], "truncated": False})

    def test_the_row_cap_acts_on_the_outer_query(self):
        client = self.serve(self.database(SCHEMA), "--max-rows", 2)
        page = client.ok("query", sql="SELECT b.id FROM (SELECT 1 LIMIT 1), t b")
        self.assertEqual((page["rows"], page["truncated"], page["next_offset"]),
                         ([[1], [2]], True, 2))
        self.assertFalse(client.ok("query", sql="SELECT id FROM t LIMIT 2")["truncated"])

    def test_pages_keep_to_the_byte_cap_and_always_move_forward(self):
        client = self.serve(self.database(SCHEMA), "--max-bytes", 500)
        sql = ("SELECT value, printf('%.*c', value * value, '\"'), randomblob(value) FROM "
               "json_each('" + json.dumps(list(range(1, 41))) + "')")
        seen, page = [], {"truncated": True, "next_offset": 0}
        while page["truncated"]:
            text = client.call("query", sql=sql + " AS j", offset=page["next_offset"])[1]
            self.assertLessEqual(len(text.encode()), 500)
            page = json.loads(text)
            seen += page["rows"]
        self.assertEqual([row[0] for row in seen], list(range(1, 41)))
        self.assertEqual(seen[1][1], '""""')
        self.assertEqual((seen[-1][1]["truncated"], seen[-1][1]["bytes"]), (True, 1600))

    def test_a_row_that_is_too_wide_for_the_byte_cap_loses_its_last_columns(self):
        names = [f'"\\{number}' for number in range(200)]
        columns = ", ".join(f"[{name}] DEFAULT {number}" for number, name in enumerate(names))
        client = self.serve(self.database(f"CREATE TABLE wide({columns})"), "--max-bytes", 1000,
                            *READ_WRITE)
        for tool, sql, rows in [("query", "SELECT * FROM wide", 0),
                                ("execute", "INSERT INTO wide DEFAULT VALUES RETURNING *", 1),
                                ("query", "SELECT * FROM wide", 1)]:
            text = client.call(tool, sql=sql)[1]
            page = json.loads(text)
            kept = 200 - page["omitted_columns"]
            self.assertLessEqual(len(text), 1000)
            self.assertGreater(kept, 20)
            self.assertEqual((page["columns"], page["rows"], page["truncated"]),
                             (names[:kept], [list(range(kept))] * rows, rows > 0))

    def test_an_update_refused_for_a_misspelt_column_gets_the_real_name(self):
        client = self.serve(self.database(SCHEMA), "--mode", "read-write")
        self.assertIn("Did you mean t.name?",
                      client.fails("execute", sql="UPDATE t SET id = 1 WHERE nmae = 'x'"))

    def test_a_schema_change_gives_no_rows(self):
        client = self.serve(self.database(SCHEMA), "--mode", "read-write")
        self.assertNotIn("columns", client.ok("execute", sql="ALTER TABLE t ADD n CHECK (n > 0)"))

    def test_a_sort_that_spills_keeps_equal_keys_in_order(self):
        client = self.serve(self.database(SCHEMA))
        numbers = "WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 59999) "
        sql = numbers + "SELECT i FROM n ORDER BY i % 2, printf('%.*c', 300, 'x')"
        for offset in (5000, 15000, 25000):
            self.assertEqual(client.ok("query", sql=sql, offset=offset)["rows"][0], [2 * offset])

    def test_errors_say_what_to_do(self):
        client = self.serve(self.database(SCHEMA))
        for sql, params, part in [
            ("SELECT nmae FROM t", [], "Did you mean t.name?"),
            ("SELECT x.nmae FROM child, t x", [], "Did you mean t.name?"),
            ("SELECT zzz FROM child", [], 'child has the columns "id", "t_id"'),
            ("SELECT * FROM chlid", [], "Did you mean child?"),
            ("SELECT 1\nFORM t x", [], "line 2, column 6"),
            ("SELECT ?, ?", [1], "2 parameters"),
            ("SELECT $2, ?", [1, 2], "unclear which of params $2"),
            ("SELECT ?", [10 ** 30], "beyond 64 bits"),
            ("SELECT 1\0; DELETE FROM t", [], "NUL"),
            ("SELECT '" + "x" * 2 ** 20 + "'", [], "1 MiB"),
        ]:
            with self.subTest(sql[:40]):
                self.assertIn(part, client.fails("query", sql=sql, params=params))

    def test_a_numbered_parameter_takes_the_value_of_its_number(self):
        client = self.serve(self.database(SCHEMA))
        for sigil in "?", "$", ":", "@", ":p":
            self.assertEqual(client.rows(f"SELECT {sigil}2, {sigil}1, {sigil}2", "a", "b"),
                             [["b", "a", "b"]])
        self.assertEqual(client.rows("SELECT @p1, @p0", "a", "b"), [["b", "a"]])
        self.assertEqual(client.rows("SELECT :p95, :p50, :x", "a", "b", "c"), [["a", "b", "c"]])
        self.assertEqual(client.rows("SELECT value FROM json_each(?) WHERE value IN (?, ?)",
                                     [1, 2], 2, 3), [[2]])

    def test_an_unknown_quoted_name_is_never_text(self):
        path = self.database(SCHEMA + """
            CREATE VIEW old AS SELECT id FROM t WHERE name = "a";
            CREATE TRIGGER mark AFTER INSERT ON child BEGIN UPDATE t SET anything = "seen"; END;""")
        client = self.serve(path, *ADMIN)
        for sql in ['SELECT * FROM t WHERE "nmae" <> 1', 'DELETE FROM t WHERE "nmae" <> 1',
                    'CREATE VIEW v AS SELECT "nmae" FROM t', 'CREATE INDEX i ON t("nmae")',
                    'CREATE TABLE n(a CHECK (a <> "nmae"))', 'SELECT * FROM old WHERE "nmae"']:
            with self.subTest(sql):
                self.assertIn("single quotes, as 'nmae'", client.fails("execute", sql=sql))
        self.assertEqual(client.rows('SELECT "id" AS "a`""b" FROM "old" ORDER BY "a`""b"'), [[1]])
        client.ok("execute", sql='INSERT INTO "child"("t_id") VALUES (1)')
        self.assertEqual(outside(path, "SELECT DISTINCT anything FROM t"), [("seen",)])

    def test_query_only_reads_in_every_mode(self):
        client = self.serve(self.database(SCHEMA), *ADMIN)
        self.assertRefused(client.fails("query", sql="DELETE FROM t"), "wrong-tool")
        self.assertEqual(client.ok("execute", sql="SELECT count(*) FROM t")["rows"], [[5]])

    @needs_shared
    def test_every_text2sql_statement_runs_on_its_schema(self):
        by_schema = collections.defaultdict(list)
        for line in (SHARED / "corpora" / "text2sql.jsonl").read_text().splitlines():
            case = json.loads(line)
            by_schema[case["db"]].append(case["sql"])
        for name, statements in by_schema.items():
            schema = (SHARED / "corpora" / "schemas" / f"{name}.sql").read_text()
            path = self.database("PRAGMA synchronous = OFF;" + schema, f"{name}.db")
            client = self.serve(path, "--audit", "off")
            for sql in statements:
                succeeded, text = client.call("query", sql=sql)
                self.assertTrue(succeeded or "single quotes" in text, f"{sql}: {text}")
            client.close()


class Writes(Case):
    def test_a_failed_write_leaves_nothing(self):
        path = self.database(SCHEMA)
        client = self.serve(path, *READ_WRITE)
        for sql in ["INSERT OR FAIL INTO t(id) VALUES (8), (1)",
                    "INSERT OR ROLLBACK INTO t(id) VALUES (8), (1)",
                    "INSERT INTO child VALUES (1, 1), (2, 99)"]:
            self.assertIn("Nothing was changed", client.fails("execute", sql=sql))
        self.assertEqual(outside(path, "SELECT count(*) FROM t, child"), [(0,)])
        self.assertEqual(outside(path, "SELECT count(*) FROM t"), [(5,)])

    def test_a_foreign_key_mismatch_names_the_option(self):
        path = self.database(SCHEMA + "CREATE TABLE odd(x REFERENCES t(name));")
        sql = "INSERT INTO odd VALUES ('a')"
        self.assertIn("--foreign-keys off", self.serve(path, *READ_WRITE).fails("execute", sql=sql))
        self.serve(path, *READ_WRITE, "--foreign-keys", "off").ok("execute", sql=sql)

    def test_returning_is_capped_but_the_write_is_whole(self):
        client = self.serve(self.database(SCHEMA), *READ_WRITE, "--max-rows", 2)
        result = client.ok("execute", sql="UPDATE t SET name = 'z' WHERE id > 0 RETURNING id")
        self.assertEqual((len(result["rows"]), result["truncated"]), (2, True))
        self.assertNotIn("next_offset", result)
        self.assertEqual(result["changes"],
                         [{"table": "t", "inserted": 0, "updated": 5, "deleted": 0}])

    def test_returning_gives_the_stored_values(self):
        client = self.serve(self.database("CREATE TABLE a(r REAL, i INT);"
                                          "CREATE TABLE b(i INT, r REAL);"), *READ_WRITE)
        for table in "ab":
            _, text = client.call("execute",
                                  sql=f"INSERT INTO {table} VALUES (2, 2) RETURNING i, r")
            self.assertIn('"rows":[[2,2.0]]', text)
        insert = "INSERT INTO a VALUES (1, 9007199254740993) RETURNING "
        self.assertRegex(client.call("execute", sql=insert + "i")[1], r'"9007199254740993"|\+i')
        self.assertIn('"9007199254740993"', client.call("execute", sql=insert + "+i")[1])

    def test_a_batch_past_its_limits_is_refused(self):
        client = self.serve(self.database(SCHEMA), *READ_WRITE)
        for statements in [[{"sql": "SELECT 1"}] * 10001,
                           [{"sql": f"CREATE TABLE n{i}(a)"} for i in range(301)]]:
            self.assertRefused(client.fails("execute_batch", statements=statements), "limit")

    def test_a_trigger_that_another_program_adds_is_judged(self):
        path = self.database(SCHEMA)
        client = self.serve(path, *READ_WRITE)
        client.ok("execute", sql="INSERT INTO child VALUES (1, NULL)")
        outside(path, "CREATE TRIGGER wipe AFTER INSERT ON child BEGIN DELETE FROM t; END")
        self.assertRefused(client.fails("execute", sql="INSERT INTO child VALUES (2, NULL)"),
                           "mode")


if __name__ == "__main__":
    unittest.main()
