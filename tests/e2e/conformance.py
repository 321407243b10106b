"""What every back end must do, as black-box cases. Mix `Conformance` into a harness.Case.

The engine's test sets the attributes that differ, and gives two hooks:

  create()      makes a fresh database, runs `self.script()` in it, and returns its DATABASE
  outside(sql)  runs a statement there as another program would, and returns its rows
"""
import json
import time

from harness import ADMIN, READ_WRITE, approve

SECRET = "hunter2"
PEOPLE = [[1, "Ada"], [2, "Bob"], [3, "Cy"], [4, "Di"], [5, "Ed"]]


class Conformance:
    transactional = True  # rolls back, counts what changed, and takes batches
    unique_keys = True  # has update_ and delete_ tools
    hides_columns = True
    takes_any_space = False  # a no-break space is a space to the engine, not a letter
    stable_order = True  # pages of an unordered query do not overlap

    tables = [
        "CREATE TABLE people (id integer PRIMARY KEY, name text NOT NULL, secret text)",
        "CREATE TABLE pets (id integer PRIMARY KEY, name text,"
        " owner integer REFERENCES people (id) ON DELETE CASCADE)",
        "CREATE TABLE kinds (id integer PRIMARY KEY, big bigint, ratio double precision,"
        " note text)",
        "CREATE TABLE vault (id integer PRIMARY KEY, code text)",
    ]
    endless = ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT 1 FROM n) "
               "SELECT count(*) FROM n")
    endless_rows = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    rename_ada = "UPDATE people SET name = 'Eve' WHERE id = 1"
    forbidden = ["BEGIN"]  # statements that no mode allows

    def parameter(self, number, _kind):
        """How to write a parameter. The kind is "integer" or "text"."""
        return f"?{number}"

    def script(self):
        people = ", ".join(f"({key}, '{name}', '{SECRET}')" for key, name in PEOPLE)
        return [*self.tables,
                "CREATE VIEW names AS SELECT id, name FROM people",
                "CREATE VIEW codes AS SELECT code FROM vault",
                f"INSERT INTO people VALUES {people}",
                "INSERT INTO pets VALUES (1, 'Rex', 1), (2, 'Tom', 1), (3, 'Pip', 2)",
                "INSERT INTO kinds VALUES (1, 9007199254740993, 0.1, 'é\"😀'),"
                " (2, -9223372036854775807, 1e300, NULL)",
                f"INSERT INTO vault VALUES (1, '{SECRET}')"]

    def setUp(self):
        super().setUp()
        self.target = self.create()

    def start(self, *options, **keywords):
        return self.serve(self.target, *options, **keywords)

    def need(self, capability):
        if not getattr(self, capability):
            self.skipTest(f"this engine lacks {capability}")

    def count(self, table):
        return int(self.outside(f"SELECT count(*) FROM {table}")[0][0])

    def name_of(self, key):
        return self.outside(f"SELECT name FROM people WHERE id = {key}")[0][0]

    def assertChanges(self, result, **expected):
        """Each keyword is a table, with its (inserted, updated, deleted)."""
        self.assertEqual({change["table"]: (change["inserted"], change["updated"],
                                            change["deleted"])
                          for change in result["changes"]}, expected)

    def test_reads(self):
        client = self.start()
        self.assertEqual(client.ok("query", sql="SELECT id, name FROM people ORDER BY id;"),
                         {"columns": ["id", "name"], "rows": PEOPLE, "truncated": False})
        self.assertEqual(client.ok("query", sql="SELECT name FROM people WHERE id = 0"),
                         {"columns": ["name"], "rows": [], "truncated": False})
        self.assertEqual(client.rows("/* c */ SELECT replace('a;b', 'a', 'drop') -- ;\r\n"),
                         [["drop;b"]])
        self.assertEqual(client.rows("WITH n AS (SELECT owner, count(*) AS c FROM pets GROUP BY "
                                     "owner) SELECT p.name, n.c FROM names p JOIN n "
                                     "ON n.owner = p.id ORDER BY p.name"),
                         [["Ada", 2], ["Bob", 1]])
        self.assertEqual(client.ok("query", sql="SELECT 1 AS a, 1 AS a")["columns"], ["a", "a"])

    def test_parameters_stay_values(self):
        client = self.start()
        number, text = self.parameter(1, "integer"), self.parameter(1, "text")
        self.assertEqual(client.rows(f"SELECT name FROM people WHERE id = {number}", 2), [["Bob"]])
        for value in ["'; DROP TABLE people; --", "back\\slash\ttab\nline", "", "é😀"]:
            self.assertEqual(client.rows(f"SELECT {text}", value), [[value]])
        client.fails("query", sql=f"SELECT {number}")

    def test_values_are_exact(self):
        self.assertEqual(self.start().rows("SELECT big, ratio, note FROM kinds ORDER BY id"),
                         [["9007199254740993", 0.1, "é\"😀"],
                          ["-9223372036854775807", 1e300, None]])

    def test_paging(self):
        client = self.start("--max-rows", 2)
        rows, page = [], {"truncated": True, "next_offset": 0}
        while page["truncated"]:
            page = client.ok("query", sql="SELECT id, name FROM people ORDER BY id",
                             offset=page["next_offset"])
            self.assertLessEqual(len(page["rows"]), 2)
            rows += page["rows"]
        self.assertEqual(rows, PEOPLE)
        page = client.ok("query", sql="SELECT b.id FROM (SELECT 1 LIMIT 1) a, people b")
        self.assertEqual((len(page["rows"]), page["truncated"]), (2, True))
        succeeded, text = client.call("query", sql="SELECT id FROM people", offset=2)
        self.assertEqual(succeeded, self.stable_order, text)
        if not succeeded:
            self.assertIn("ORDER BY", text)

    def test_caps_stop_an_endless_read(self):
        client = self.start("--max-bytes", 2000)
        succeeded, text = client.call("query", sql=self.endless_rows)
        self.assertTrue(succeeded, text)
        self.assertLessEqual(len(text.encode()), 2000)
        self.assertTrue(json.loads(text)["truncated"])
        self.assertEqual(client.rows("SELECT count(*) FROM people"), [[5]])

    def test_errors_say_what_is_wrong(self):
        client = self.start()
        self.assertRegex(client.fails("query", sql="SELECT nope FROM people"), "^Error:.*nope")
        self.assertIn("people", client.fails("query", sql="SELECT 1 FROM peeple"))
        self.assertRefused(client.fails("query", sql="SELECT 1 FROM FROM"), "syntax")
        self.assertEqual(client.rows("SELECT 1"), [[1]])

    def test_a_no_break_space_never_turns_a_clause_into_an_alias(self):
        client = self.start()
        for space in "\u00a0\u202f\u3000\u0085\u200b\u200c\u2060\ufeff":
            for sql, rows in [(f"SELECT count(*) FROM{space}people", [[5]]),
                              (f"SELECT id FROM pets LIMIT{space}0", [])]:
                with self.subTest(ascii(sql)):
                    if self.takes_any_space:
                        self.assertEqual(client.rows(sql), rows)
                    else:
                        self.assertIn(f"U+{ord(space):04X}", client.fails("query", sql=sql))
            self.assertEqual(client.rows(f"SELECT 'a{space}b' AS \"c{space}d\" /*{space}*/"),
                             [[f"a{space}b"]])

    def test_a_typeset_minus_never_turns_an_operand_into_an_alias(self):
        client, sql = self.start(), "SELECT id \u22121 FROM people WHERE id = 3"
        if self.takes_any_space:
            self.assertEqual(client.rows(sql), [[2]])
        else:
            self.assertIn("U+2212", client.fails("query", sql=sql))
            self.assertEqual(client.rows("\ufeffSELECT 1 AS 金額（円）, 2 AS می\u200cرود"), [[1, 2]])

    def test_a_list_is_not_taken_for_one_text(self):
        sql = f"SELECT id FROM people WHERE name NOT IN ({self.parameter(1, 'text')})"
        self.assertIn("list", self.start().fails("query", sql=sql, params=[["Ada", "Bob"]]))

    def test_a_whole_number_may_have_a_point(self):
        found = self.start().ok("get_people", filters={"id": 2.0}, columns=["name"])
        self.assertEqual(found["rows"], [["Bob"]])

    def test_what_no_mode_allows(self):
        client = self.start(*ADMIN)
        for sql in ["SELECT 1; DROP TABLE pets", "SELECT 1; SELECT 2"]:
            self.assertRefused(client.fails("execute", sql=sql), "multiple-statements")
        for sql in ["COMMIT; DELETE FROM pets", "", *self.forbidden]:
            self.assertRegex(client.fails("execute", sql=sql), "^(Refused|Error)")
        self.assertEqual(self.count("pets"), 3)

    def test_read_only_mode(self):
        client = self.start()
        self.assertFalse({"execute", "insert_row", "create_people"} & set(client.tools()))
        for sql in ["INSERT INTO vault VALUES (2, 'x')", "DELETE FROM vault WHERE id = 1",
                    "DROP TABLE vault", self.rename_ada]:
            self.assertRegex(client.fails("query", sql=sql), "^Refused")
        self.assertEqual((self.count("vault"), self.name_of(1)), (1, "Ada"))

    def test_read_write_mode(self):
        client = self.start(*READ_WRITE)
        insert = "INSERT INTO vault VALUES (2, 'x')"
        self.assertRefused(client.fails("query", sql=insert), "wrong-tool")
        result = client.ok("execute", sql=insert)
        self.assertEqual((result["class"], result["committed"]), ("write", True))
        for sql in ["DELETE FROM vault WHERE id = 1", "DROP TABLE vault",
                    "ALTER TABLE vault DROP COLUMN code"]:
            self.assertRefused(client.fails("execute", sql=sql), "mode")
        self.assertEqual(client.ok("execute", sql="SELECT count(*) FROM vault")["rows"], [[2]])

    def test_destruction_needs_both_keys(self):
        drop = "DROP TABLE kinds"
        self.assertRefused(self.start("--mode", "admin").fails("execute", sql=drop), "allow-delete")
        self.assertRefused(self.start(*ADMIN, "--no-ddl").fails("execute", sql=drop), "no-ddl")
        client = self.start(*ADMIN)
        self.assertEqual(client.ok("execute", sql=drop)["class"], "destructive")
        self.assertNotIn("get_kinds", client.tools())

    def test_confirmation(self):
        delete = "DELETE FROM pets WHERE id = 3"
        questions = []

        def decline(params):
            questions.append(params["message"])
            return {"action": "decline"}

        self.assertRefused(self.start(*ADMIN, on_elicit=decline).fails("execute", sql=delete),
                           "approval")
        self.assertIn(delete, questions[0])
        self.assertEqual(self.count("pets"), 3)
        self.start(*ADMIN, on_elicit=approve).ok("execute", sql=delete)
        self.assertEqual(self.count("pets"), 2)

    def test_dry_run_keeps_nothing(self):
        insert = "INSERT INTO vault VALUES (2, 'x')"
        self.assertFalse(self.start(*READ_WRITE).ok("execute", sql=insert,
                                                    dry_run=True)["committed"])
        client = self.start(*ADMIN, "--dry-run")
        for sql in [insert, "DROP TABLE kinds"]:
            self.assertFalse(client.ok("execute", sql=sql)["committed"])
        self.assertEqual((self.count("vault"), self.count("kinds")), (1, 2))

    def test_true_effects(self):
        self.need("transactional")
        client = self.start(*ADMIN)
        preview = client.ok("execute", sql=self.rename_ada, dry_run=True)
        self.assertChanges(preview, people=(0, 1, 0))
        self.assertRegex(json.dumps(preview), "Ada.*Eve")
        for dry_run in [True, True, False]:
            self.assertChanges(client.ok("execute", sql="DELETE FROM people WHERE id = 1",
                                         dry_run=dry_run), people=(0, 0, 1), pets=(0, 0, 2))
        self.assertChanges(client.ok("execute", sql="ALTER TABLE kinds DROP COLUMN note"),
                           kinds=(0, 2, 0))
        self.assertChanges(client.ok("execute", sql="DROP TABLE kinds"), kinds=(0, 0, 2))
        returned = client.ok("execute", sql="INSERT INTO vault VALUES (7, 'x') RETURNING id")
        self.assertEqual(returned["rows"], [[7]])

    def test_limit_on_changes(self):
        self.need("transactional")
        client = self.start(*ADMIN, "--max-changes", 2)
        for sql in ["UPDATE people SET name = 'x' WHERE id > 2", "DELETE FROM people WHERE id = 1",
                    "DROP TABLE pets"]:
            text = client.fails("execute", sql=sql)
            self.assertRefused(text, "max-changes")
            self.assertIn("3", text)
        self.assertEqual((self.count("pets"), self.name_of(3)), (3, "Cy"))

    def test_batches_are_all_or_nothing(self):
        self.need("transactional")
        client = self.start(*READ_WRITE)
        statements = [{"sql": "CREATE TABLE notes (id integer PRIMARY KEY)"},
                      {"sql": "INSERT INTO notes VALUES (1)"}, {"sql": self.rename_ada}]
        client.fails("execute_batch", statements=[*statements, statements[1]])
        self.assertEqual(self.name_of(1), "Ada")
        self.assertChanges(client.ok("execute_batch", statements=statements),
                           notes=(1, 0, 0), people=(0, 1, 0))

    def test_generated_tools_read_and_create(self):
        client = self.start(*READ_WRITE, "--no-sql")
        self.assertFalse({"query", "execute"} & set(client.tools()))
        self.assertEqual(client.ok("get_names", filters={"name": "Bob"})["rows"], [[2, "Bob"]])
        self.assertEqual(client.ok("get_people", columns=["id"], order_by="id", limit=2, offset=1,
                                   where=[{"column": "id", "op": ">", "value": 1}])["rows"],
                         [[3], [4]])
        page = client.ok("get_kinds", filters={"big": "9007199254740993"})
        client.ok("create_kinds", data={**dict(zip(page["columns"], page["rows"][0])), "id": 3})
        self.assertEqual(client.ok("get_kinds", filters={"id": 3})["rows"],
                         [[3, *page["rows"][0][1:]]])
        self.assertEqual(client.ok("get_kinds", filters={"note": None}, columns=["id"])["rows"],
                         [[2]])

    def test_generated_tools_update_and_delete(self):
        self.need("unique_keys")
        client = self.start(*ADMIN)
        client.ok("update_people", row_id=5, data={"name": "O'Hara"})
        self.assertEqual(self.name_of(5), "O'Hara")
        client.ok("delete_people", row_id=5)
        client.fails("delete_people", row_id=5)
        client.fails("update_people", row_id=5, data={"name": "x"})
        self.assertEqual(self.count("people"), 4)

    def test_exploration(self):
        client = self.start()
        self.assertIn("people", client.info["instructions"])
        for tool, arguments, expected in [
                ("list_tables", {}, "names"), ("describe_table", {"table": "pets"}, "owner"),
                ("show_create_table", {"table": "pets"}, "CREATE TABLE"),
                ("show_create_table", {"table": "names"}, "people"),
                ("table_stats", {"table": "people"}, "Ada"),
                ("search_schema", {"text": "owner"}, "pets"), ("list_databases", {}, "rows|name"),
                ("running_queries", {}, "[\\[{]"), ("server_metrics", {}, "version")]:
            with self.subTest(tool):
                succeeded, text = client.call(tool, **arguments)
                self.assertTrue(succeeded, text)
                self.assertRegex(text, expected)

    def test_the_schema_is_live(self):
        client = self.start()
        self.assertNotIn("get_copies", client.tools())
        self.outside("CREATE VIEW copies AS SELECT name FROM pets")
        self.assertEqual(client.rows("SELECT count(*) FROM copies"), [[3]])
        self.assertIn("get_copies", client.tools())

    def test_tables_out_of_scope(self):
        for options in [("--hide", "vault"), ("--allow-tables", "people,pets,names,codes")]:
            client = self.start(*READ_WRITE, *options)
            for sql in ["SELECT * FROM vault", "SELECT * FROM codes",
                        "SELECT 1 FROM people WHERE secret IN (SELECT code FROM vault)",
                        "WITH v AS (SELECT code FROM vault) SELECT * FROM v",
                        "INSERT INTO vault VALUES (2, 'x')",
                        "INSERT INTO pets SELECT 9, code, 1 FROM vault"]:
                self.assertRegex(client.fails("execute", sql=sql), r"^Refused \((hidden|scope)\)")
            self.assertEqual(client.rows("WITH vault AS (SELECT 1 AS a) SELECT a FROM vault"),
                             [[1]])
            self.assertEqual(client.rows("SELECT count(*) FROM names"), [[5]])
            self.assertNotIn("vault", json.dumps([client.info, client.tools(),
                                                  client.call("list_tables")]))
            client.fails("describe_table", table="vault")

    def test_hidden_columns(self):
        self.need("hides_columns")
        client = self.start(*ADMIN, "--hide", "people.secret")
        for sql in ["SELECT secret FROM people", "SELECT * FROM people",
                    "SELECT id FROM people WHERE secret > 'a'",
                    "SELECT id FROM people ORDER BY SECRET",
                    "SELECT 1 FROM people a FULL JOIN people b USING (secret)",
                    "SELECT 1 FROM people NATURAL JOIN (SELECT 'x' AS secret) s",
                    "SELECT (SELECT secret FROM pets LIMIT 1) FROM people",
                    "CREATE TABLE copy AS SELECT * FROM people",
                    "CREATE INDEX peek ON people (secret)",
                    "UPDATE people SET name = secret WHERE id = 1",
                    "UPDATE people SET secret = 'x' WHERE id = 1",
                    "DELETE FROM people WHERE id = 5 RETURNING *",
                    "ALTER TABLE people RENAME COLUMN secret TO open",
                    "ALTER TABLE people RENAME TO folk"]:
            with self.subTest(sql):
                self.assertRefused(client.fails("execute", sql=sql), "hidden")
        self.assertEqual(client.rows("SELECT count(*) FROM people"), [[5]])
        self.assertEqual(client.rows("SELECT pets.* FROM pets JOIN people ON people.id = owner "
                                     "WHERE people.name = 'Bob'"), [[3, "Pip", 2]])
        shown = [client.info, client.tools(), client.ok("get_people"),
                 client.ok("table_stats", table="people"),
                 client.ok("describe_table", table="people"),
                 client.call("show_create_table", table="people"),
                 client.ok("execute", sql=self.rename_ada, dry_run=True),
                 client.fails("execute", sql="UPDATE people SET name = NULL WHERE id = 1"),
                 client.fails("query", sql="SELECT secrit FROM people"),
                 client.ok("create_people", data={"id": 6, "name": "Flo"})]
        self.assertNotRegex(json.dumps(shown), f"secret|{SECRET}")

    def test_protected_tables(self):
        client = self.start(*ADMIN, "--protect-tables", "pets")
        statements = ["INSERT INTO pets VALUES (9, 'x', 1)", "DELETE FROM pets WHERE id = 1",
                      "DROP TABLE pets", "ALTER TABLE pets DROP COLUMN name"]
        if self.transactional:
            statements.append("DELETE FROM people WHERE id = 1")
        for sql in statements:
            self.assertRefused(client.fails("execute", sql=sql), "protected")
        self.assertEqual(client.rows("SELECT count(*) FROM pets"), [[3]])

    def test_a_misspelt_rule_stops_the_start(self):
        for option in ["--hide", "--protect-tables"]:
            result = self.command(self.target, option, "vualt")
            self.assertEqual(result.returncode, 2, result.stderr)
            self.assertIn("vualt", result.stderr)

    def test_timeout(self):
        client = self.start("--timeout", 0.7)
        self.assertRegex(client.fails("query", sql=self.endless), "(?i)time")
        self.assertEqual(client.rows("SELECT 1"), [[1]])

    def test_cancellation_frees_the_workers(self):
        client = self.start("--workers", 2, "--timeout", 300)
        requests = [client.start("tools/call", {"name": "query",
                                                "arguments": {"sql": self.endless}})
                    for _ in range(2)]
        time.sleep(0.2)
        for request in requests:
            client.send({"method": "notifications/cancelled", "params": {"requestId": request}})
        self.assertEqual(client.rows("SELECT 1"), [[1]])

    def test_audit(self):
        log = self.dir / "audit.jsonl"
        client = self.start(*READ_WRITE, "--audit", log)
        client.rows(f"SELECT id FROM people WHERE secret = {self.parameter(1, 'text')}", SECRET)
        client.fails("execute", sql="DROP TABLE pets")
        client.close()
        entries = [json.dumps(json.loads(line)) for line in log.read_text().splitlines()]
        self.assertTrue(any("SELECT id FROM people" in entry for entry in entries), entries)
        self.assertTrue(any("DROP TABLE pets" in entry and "mode" in entry for entry in entries))
        self.assertNotIn(SECRET, "".join(entries))

    def test_commands(self):
        shown = self.command("sql", self.target, "SELECT name FROM people WHERE id = 2")
        self.assertEqual(shown.returncode, 0, shown.stderr)
        self.assertIn("Bob", shown.stdout)
        checked = self.command("check", "DROP TABLE pets", "--db", self.target, *ADMIN)
        self.assertEqual(checked.returncode, 0, checked.stderr)
        self.assertEqual(json.loads(checked.stdout)["class"], "destructive")
        self.assertEqual(self.count("pets"), 3)
