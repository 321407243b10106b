"""The generated tools on PostgreSQL's own types and schemas."""
import unittest

from cluster import Case
from harness import ADMIN


class Tools(Case):
    def test_a_view_of_unordered_types_is_paged_without_overlap(self):
        self.load("""CREATE VIEW odd AS SELECT n % 2 AS n, to_json(n) AS j, point(n, 0) AS p,
                     ARRAY[n] AS a FROM generate_series(1, 9) n""")
        client = self.start("--max-rows", 3)
        rows = [row for at in (0, 3, 6) for row in client.ok("get_odd", offset=at)["rows"]]
        self.assertEqual(sorted(row[3] for row in rows), [[n] for n in range(1, 10)])

    def test_rows_and_joins_across_schemas(self):
        self.load("""CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE SCHEMA other;
            CREATE TABLE "user"("Id" int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, mood mood,
                                tags text[], cost numeric);
            CREATE TABLE other.post(id serial PRIMARY KEY, author int REFERENCES "user")""")
        client = self.start(*ADMIN)
        data = client.tools()["create_user"]["inputSchema"]["properties"]["data"]["properties"]
        self.assertEqual((list(data), data["mood"]["enum"]),
                         (["mood", "tags", "cost"], ["sad", "glad"]))
        row = {"mood": "glad", "tags": ["a,b"], "cost": "0.10000000000000000001"}
        self.assertEqual(client.ok("create_user", data=row)["rows"], [[1, *row.values()]])
        self.assertEqual(len(client.ok("get_user", filters=row)["rows"]), 1)
        client.ok("insert_row", table="post", database="other", values={"author": 1})
        path = client.ok("search_schema", tables=["user", "other.post"])
        [step] = path["joins"]
        self.assertEqual(
            client.rows(f"SELECT 1 FROM {path['from']} JOIN {step['join']} ON {step['on']}"), [[1]])
        ddl = client.ok("show_create_table", table="user")["sql"]
        self.outside(f'DROP TABLE "user" CASCADE; {ddl}')
        self.assertEqual(client.ok("show_create_table", table="user")["sql"], ddl)


if __name__ == "__main__":
    unittest.main()
