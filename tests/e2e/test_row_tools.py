"""The generated tools: their names, their schemas, and what they do to rows."""
import json
import unittest

from harness import ADMIN, READ_WRITE, Case, needs_shared, outside

KEYS = """
CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT NOT NULL, n INTEGER DEFAULT 7,
               twice INTEGER AS (n * 2), "first name" TEXT);
INSERT INTO t(name, n) VALUES ('ada', 1), ('bob', 2), ('cy', NULL), ('di', 2), ('ed', 5);
CREATE TABLE word(text TEXT PRIMARY KEY, n) WITHOUT ROWID;
CREATE TABLE pair(a INTEGER, b TEXT, n, PRIMARY KEY (a, b));
CREATE TABLE bare(rowid TEXT, n);
CREATE VIEW v AS SELECT name FROM t;
CREATE VIRTUAL TABLE notes USING fts5(body);
"""


def records(result):
    return [dict(zip(result["columns"], row)) for row in result["rows"]]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def tables(count):
    return "".join(f"CREATE TABLE t{i}(id INTEGER PRIMARY KEY);" for i in range(count))


class Listing(Case):
    def assertPortable(self, schema):
        self.assertLessEqual(set(schema), {"type", "anyOf", "items", "properties", "required",
                                           "description", "enum"})
        for choice in schema.get("anyOf", []):
            self.assertPortable(choice)
        if "anyOf" not in schema:
            self.assertIsInstance(schema["type"], str)
        if schema.get("type") == "array":
            self.assertPortable(schema["items"])
        for key, member in schema.get("properties", {}).items():
            self.assertRegex(key, r"\A[a-zA-Z0-9_.-]{1,64}\Z")
            self.assertPortable(member)
        self.assertLessEqual(set(schema.get("required", [])), set(schema.get("properties", [])))

    def test_any_name_gives_a_short_lasting_tool(self):
        names = ["Order Details", "Order_Details", "order", 'q"uo\'te', "名前", "住所", "rows", "row",
                 "", "a.b", "a\nb", "x" * 58, "x" * 100 + "1", "x" * 100 + "2"]
        path = self.database("".join(
            f"CREATE TABLE {quoted(name)}({quoted(name)} TEXT NOT NULL);" for name in names))
        client = self.serve(path, *ADMIN)
        tools = client.tools()
        for name, tool in tools.items():
            self.assertRegex(name, r"\A[A-Za-z0-9_-]{1,40}\Z")
            self.assertPortable(tool["inputSchema"])
        self.assertLessEqual({"get_Order_Details", "get_order", "get_row"}, set(tools))
        self.assertFalse({"get_rows", "update_row", "delete_row"} & set(tools))
        creators = [name for name in tools if name.startswith("create_")]
        self.assertEqual(len(creators), len(names))
        for name, tool in zip(names, creators):
            self.assertEqual(records(client.ok(tool, data={name: "x"})), [{"rowid": 1, name: "x"}])
        outside(path, "DROP TABLE Order_Details")
        self.assertEqual(set(tools) - set(client.tools()),
                         {verb + "_Order_Details" for verb in "get create update delete".split()})

    def test_schemas_are_typed_from_the_columns(self):
        tools = self.serve(self.database(KEYS), *ADMIN).tools()
        data = tools["create_t"]["inputSchema"]["properties"]["data"]
        self.assertEqual(list(data["properties"]), ["id", "name", "n"])
        self.assertEqual(data["required"], ["name"])
        self.assertEqual(data["properties"]["name"], {"type": "string"})
        self.assertIn("7", data["properties"]["n"]["description"])
        self.assertIn('"first name"', data["description"])
        filters = tools["get_t"]["inputSchema"]["properties"]["filters"]
        self.assertEqual(list(filters["properties"]), ["id", "name", "n", "twice"])
        self.assertEqual(filters["properties"]["n"],
                         {"anyOf": [{"type": "integer"}, {"type": "null"}]})
        self.assertNotIn("required", filters)
        self.assertEqual(tools["delete_pair"]["inputSchema"]["required"], ["key"])
        self.assertEqual(tools["delete_word"]["inputSchema"]["required"], ["row_id"])
        self.assertEqual([name for name in tools if name.endswith("_v")], ["get_v"])
        self.assertFalse([name for name in tools if "notes_" in name])

    def test_what_is_ruled_out_is_not_listed_and_is_refused(self):
        path = self.database(KEYS)
        for options, tool, arguments, rule in [
            ((), "execute", {"sql": "DELETE FROM t"}, "mode"),
            ((), "create_t", {}, "mode"),
            ((), "undo", {}, "mode"),
            (READ_WRITE, "delete_t", {"row_id": 1}, "mode"),
            (("--mode", "admin"), "delete_t", {"row_id": 1}, "allow-delete"),
            ((*ADMIN, "--no-sql"), "query", {"sql": "SELECT 1"}, "no-sql"),
            ((*ADMIN, "--no-sql"), "execute_batch", {}, "no-sql"),
            ((*ADMIN, "--no-undo"), "undo", {}, "undo"),
            ((*ADMIN, "--crud", "off"), "insert_row", {}, "wrong-tool"),
            (("--crud", "generic"), "get_t", {}, "wrong-tool"),
            ((*ADMIN, "--protect-tables", "t"), "delete_t", {"row_id": 1}, "protected"),
            ((), "cluster_info", {}, "wrong-tool"),
        ]:
            with self.subTest(tool=tool, options=options):
                client = self.serve(path, *options)
                self.assertNotIn(tool, client.tools())
                self.assertRefused(client.fails(tool, **arguments), rule)
        self.assertEqual(outside(path, "SELECT count(*) FROM t"), [(5,)])
        error = client.request("tools/call", {"name": "get_wodr"})["error"]
        self.assertIn('"get_word"', error["message"])

    def test_annotations_follow_the_mode(self):
        path = self.database(KEYS)
        for options, expected in [(READ_WRITE, set()), (ADMIN, {"execute", "delete_t"})]:
            hints = {name: tool["annotations"]
                     for name, tool in self.serve(path, *options).tools().items()}
            some = ["query", "execute", "get_t", "create_t", "delete_t"]
            for hint, names in ("destructiveHint", expected), ("readOnlyHint", {"query", "get_t"}):
                self.assertEqual({name for name in some if hints.get(name, {}).get(hint)}, names)

    def test_thirty_tables_get_generic_tools(self):
        path = self.database(tables(30))
        self.assertIn("get_t29", self.serve(path).tools())
        self.assertIn("delete_t29", self.serve(path, *ADMIN, "--crud", "per-table").tools())
        client = self.serve(path, *ADMIN)
        tools = client.tools()
        self.assertNotIn("get_t0", tools)
        self.assertIn("t29(id", tools["query"]["description"])
        client.ok("insert_row", table="t3", values={})
        client.ok("update_row", table="T3", row_id=1, data={"id": 2})
        self.assertEqual(client.ok("get_rows", table="main.t3")["rows"], [[2]])
        client.ok("delete_row", table="t3", row_id=2)
        self.assertIn("no table", client.fails("get_rows", table="sqlite_master"))


class Rows(Case):
    def setUp(self):
        super().setUp()
        self.path = self.database(KEYS)
        self.client = self.serve(self.path, *ADMIN)

    def ids(self, **arguments):
        return [row[0] for row in self.client.ok("get_t", columns=["id"], **arguments)["rows"]]

    def test_conditions(self):
        for op, value, expected in [
            ("=", 2, [2, 4]), ("=", None, [3]), ("!=", None, [1, 2, 4, 5]), (">=", 2, [2, 4, 5]),
            ("lt", 2, [1]), (" IN ", [1, None], [1, 3]), ("in", [], []), ("not_in", [2], [1, 5]),
            ("not in", [None], [1, 2, 4, 5]), ("between", [2, 4], [2, 4]), ("like", "5%", [5]),
            ("is null", None, [3]), ("=", "1 OR 1", []),
        ]:
            with self.subTest(op=op, value=value):
                self.assertEqual(self.ids(where=[{"column": "n", "op": op, "value": value}]),
                                 expected)
        self.assertEqual(self.ids(filters={"N": None}), [3])
        self.assertEqual(self.ids(filters='{"n": 2, "name": "di"}'), [4])
        self.assertEqual(self.ids(filters="", limit=None), [1, 2, 3, 4, 5])

    def test_order_and_pages(self):
        for order in "n desc", ["-n"], "n DESC, id asc", ['"n" desc', "id"]:
            self.assertEqual(self.ids(order_by=order), [5, 2, 4, 1, 3])
        self.assertEqual(self.client.ok("get_t", columns=["id"], order_by="n", limit=2, offset=2),
                         {"columns": ["id"], "rows": [[2], [4]], "truncated": True,
                          "next_offset": 4})
        self.assertFalse(self.client.ok("get_t", limit=2, offset=3)["truncated"])

    def test_bad_arguments_say_what_is_wrong_and_change_nothing(self):
        before = self.path.read_bytes()
        for tool, arguments, expected in [
            ("execute", {"sql": "DELETE FROM t", "dryrun": True}, 'mean "dry_run"'),
            ("execute", {"sql": "DELETE FROM t", "dry_run": "true"}, "true or false"),
            ("execute_batch", {"statements": [{"sql": "DELETE FROM t", "dry_run": True}]},
             "statements[0] has no argument"),
            ("query", {}, 'needs "sql"'),
            ("get_t", {"offset": -1}, "0 or more"),
            ("get_t", {"filters": {"nmae": 1}}, 'mean "name"'),
            ("get_t", {"filters": {"n": [1, 2]}}, "use where"),
            ("get_t", {"filters": "{"}, "invalid JSON"),
            ("get_t", {"where": [{"column": "n", "op": "= 1 --", "value": 1}]}, "no op"),
            ("get_t", {"where": [{"column": "n", "op": "="}]}, "give a value"),
            ("get_t", {"order_by": "id; DROP TABLE t"}, "no column"),
            ("create_t", {"data": {"name": "a", "NAME": "b"}}, "twice"),
            ("create_t", {"data": {"name": "a", "twice": 1}}, "generated"),
            ("update_t", {"row_id": 9, "data": {"n": 1}}, "no row"),
            ("update_t", {"row_id": 1, "data": {}}, "empty"),
            ("delete_t", {}, "no row is named"),
            ("delete_t", {"key": {}}, "not the table's key"),
            ("delete_t", {"key": {"n": 2}}, "not the table's key"),
            ("delete_pair", {"row_id": 1}, "several columns"),
            ("delete_pair", {"key": {"a": 1}}, "not the table's key"),
            ("insert_row", {"table": "v", "values": {}}, "is a view"),
            ("insert_row", {"table": "notes_data", "values": {}}, "storage"),
        ]:
            with self.subTest(tool=tool, arguments=arguments):
                self.assertIn(expected, self.client.fails(tool, **arguments))
        self.assertFalse(self.client.ok("delete_t", row_id=1, dry_run=True)["committed"])
        self.assertEqual(self.path.read_bytes(), before)

    def test_every_kind_of_key(self):
        for table, data, key, change in [
            ("word", {"text": "é"}, {"row_id": "é"}, {"n": 1}),
            ("pair", {"a": 1, "b": "x"}, {"key": {"b": "x", "a": 1}}, {"n": 1}),
            ("pair", {"a": 1}, {"key": {"a": 1, "b": None}}, {"n": 1}),
            ("bare", {"rowid": "mine"}, {"row_id": 1}, {"n": 1}),
            ("notes", {"body": "old"}, {"row_id": 1}, {"body": "new"}),
        ]:
            with self.subTest(table=table, key=key):
                self.client.ok(f"create_{table}", data=data)
                self.client.ok(f"update_{table}", data=change, **key)
                [row] = records(self.client.ok(f"get_{table}"))
                self.assertLessEqual({**data, **change}.items(), row.items())
                self.client.ok(f"delete_{table}", **key)
                self.assertEqual(self.client.ok(f"get_{table}")["rows"], [])
        self.assertEqual(self.client.ok("get_bare")["columns"], ["_rowid_", "rowid", "n"])

    def test_an_ignored_change_is_not_blamed_on_the_key_alone(self):
        outside(self.path, "CREATE TABLE shy(id INTEGER PRIMARY KEY, n UNIQUE ON CONFLICT IGNORE)")
        outside(self.path, "INSERT INTO shy VALUES (1, 1), (2, 2)")
        self.assertIn("ignored", self.client.fails("update_shy", row_id=1, data={"n": 2}))
        self.assertNotIn("ignored", self.client.fails("update_t", row_id=9, data={"n": 2}))

    def test_a_key_that_two_rows_share_changes_neither(self):
        outside(self.path, "INSERT INTO pair VALUES (1, NULL, 1), (1, NULL, 2)")
        self.assertIn("several", self.client.fails("delete_pair", key={"a": 1, "b": None}))
        self.client.ok("delete_pair", key={"rowid": 2})
        self.assertEqual(outside(self.path, "SELECT n FROM pair"), [(1,)])

    def test_every_kind_of_value_makes_the_round_trip(self):
        outside(self.path, "CREATE TABLE kinds(i INTEGER, r REAL, s TEXT, b BLOB, u)")
        text = ["", "a\0b", "🙂'\"\\", "007", {"text_base64": "/wA="}]
        real = [0.1 + 0.2, 1.0, 5e-324, 1e308, {"real": "-Infinity"}]
        blob = [{"base64": ""}, {"base64": "AP8="}]
        for column, values in {
            "i": [0, 2**53 - 1, str(2**63 - 1), str(-2**63)], "r": real, "s": text, "b": blob,
            "u": [1, {"int": str(2**63 - 1)}, str(2**63 - 1), *real, *text, *blob],
        }.items():
            for value in values:
                with self.subTest(column=column, value=value):
                    [made] = records(self.client.ok("create_kinds", data={column: value}))
                    self.assertEqual(json.dumps(made[column]), json.dumps(value))
                    found = self.client.ok("get_kinds", filters=made)
                    self.assertEqual(json.dumps(records(found)), json.dumps([made]))

    def test_a_string_meets_numbers_as_a_number_and_text_as_text(self):
        outside(self.path, "CREATE TABLE mixed(id INTEGER PRIMARY KEY, b BOOLEAN, u, d DATE)")
        outside(self.path, "INSERT INTO mixed VALUES (1, 1, 10, '2024-05-01'), "
                           "(2, 0, 3, '2025-05-01'), (3, 'true', '10', NULL)")
        outside(self.path, "CREATE VIEW sums AS SELECT id, id * 5 AS total, id > 2 AS big, "
                           "strftime('%Y', d) AS year FROM mixed")
        for table, column, op, value, ids in [
            ("mixed", "b", "=", "true", [1, 3]), ("mixed", "b", "=", "FALSE", [2]),
            ("mixed", "u", "<", "5", [2, 3]), ("mixed", "u", "=", "10", [1, 3]),
            ("mixed", "d", "<", "2025", [1]), ("sums", "year", "=", 2025, [2]),
            ("sums", "total", ">", 7, [2, 3]), ("sums", "big", "=", "true", [3]),
            ("sums", "total", "<", "7.5", [1]), ("sums", "total", "in", ["10", "15"], [2, 3]),
            ("sums", "total", "between", ["6", "10"], [2]), ("mixed", "b", "is", None, []),
        ]:
            with self.subTest(table=table, column=column, op=op, value=value):
                found = self.client.ok(f"get_{table}", columns=["id"], order_by=["id"],
                                       where=[{"column": column, "op": op, "value": value}])
                self.assertEqual(found["rows"], [[each] for each in ids])
        self.assertIn("quotes", self.client.fails("update_mixed", row_id=2, data={"b": "true"}))
        self.assertIn("quotes", self.client.fails("update_t", row_id=2, data={"n": "true"}))
        self.assertIn("give null", self.client.fails(
            "get_mixed", where=[{"column": "u", "op": "is not", "value": 3}]))

    def test_a_new_row_is_exact_when_the_first_column_is_real(self):
        outside(self.path, "CREATE TABLE place(latitude REAL, id INTEGER PRIMARY KEY, n INTEGER)")
        made = self.client.ok("create_place", data={"latitude": 2, "id": 2**62 + 1, "n": 3})
        self.assertEqual(json.dumps(made["rows"]), '[[2.0, "4611686018427387905", 3]]')
        outside(self.path, "CREATE TABLE spot(x REAL, k INT DEFAULT 1 PRIMARY KEY) WITHOUT ROWID")
        self.assertEqual(json.dumps(self.client.ok("create_spot", data={})["rows"]), "[[null, 1]]")

    def test_the_returned_row_is_the_stored_one(self):
        for table, key, options in [("a", "INTEGER", ""), ("b", "TEXT", ""),
                                    ("c", "TEXT", "WITHOUT ROWID")]:
            outside(self.path, f"CREATE TABLE {table}(k {key} PRIMARY KEY ON CONFLICT IGNORE, "
                               f"edits DEFAULT 0) {options}")
            for number, event in enumerate(("INSERT", "UPDATE OF k")):
                outside(self.path, f"""CREATE TRIGGER {table}{number} AFTER {event} ON {table} BEGIN
                    UPDATE {table} SET edits = edits + 1 WHERE k = new.k;
                    INSERT INTO bare VALUES (1, 1); END""")
            for verb, arguments, edits in [("create", {"data": {"k": 5}}, 1),
                                           ("update", {"row_id": 5, "data": {"k": 6}}, 2)]:
                with self.subTest(table=table, verb=verb):
                    rows = self.client.ok(f"{verb}_{table}", **arguments)["rows"]
                    self.assertEqual(rows, self.client.ok(f"get_{table}")["rows"])
                    self.assertEqual(rows[0][1], edits)
            self.assertEqual(self.client.ok(f"create_{table}", data={"k": 6})["rows"], [])
        self.assertEqual(records(self.client.ok("create_notes", data={"body": "x"})),
                         [{"rowid": 1, "body": "x"}])
        outside(self.path, "CREATE VIRTUAL TABLE terms USING fts5(body, content='', columnsize=0)")
        self.assertNotIn("rows", self.client.ok("create_terms", data={"rowid": 1, "body": "x"}))

    def test_the_widest_table_works(self):
        outside(self.path, f"CREATE TABLE wide({', '.join(f'c{i}' for i in range(2000))})")
        self.client.ok("create_wide", data={"c1999": 1})
        self.assertEqual(self.client.ok("get_wide")["rows"], [[None] * 1999 + [1]])
        self.client.ok("undo", undo_id=self.client.ok("update_wide", row_id=1,
                                                      data={"c0": 2})["undo_id"])
        moved = self.client.ok("update_wide", row_id=1, data={"rowid": 2})
        self.assertIn("too many columns", moved["undo_reason"])

    def test_hidden_columns_are_absent_and_rows_still_change(self):
        client = self.serve(self.path, *ADMIN, "--hide", "t.n", "--hide", "word")
        self.assertNotRegex(json.dumps(client.tools()), "twice|_word")
        self.assertEqual(client.ok("create_t", data={"name": "x"})["columns"],
                         ["id", "name", "first name"])
        client.ok("update_t", row_id=6, data={"name": "y"})
        self.assertIn("no column", client.fails("get_t", order_by="n"))
        client.ok("delete_t", row_id=6)


@needs_shared
class Samples(Case):
    def test_a_row_is_created_read_updated_and_deleted(self):
        for name, table, data, column in [
            ("chinook.sqlite", "Artist", {}, "Name"),
            ("northwind.sqlite", "Shippers", {}, "CompanyName"),
            ("sakila.sqlite", "language", {"language_id": 99, "last_update": "2020-01-01"}, "name"),
        ]:
            with self.subTest(name):
                client = self.serve(self.sample(name), *ADMIN, "--no-sql", "--crud", "per-table")
                key = client.ok(f"create_{table}", data={**data, column: "one"})["rows"][0][0]
                client.ok(f"update_{table}", row_id=key, data={column: "two"})
                self.assertEqual(client.ok(f"get_{table}", filters={column: "two"})["rows"][0][0],
                                 key)
                client.ok(f"delete_{table}", row_id=key)
                self.assertEqual(client.ok(f"get_{table}", filters={column: "two"})["rows"], [])


if __name__ == "__main__":
    unittest.main()
