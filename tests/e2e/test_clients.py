"""The official TypeScript clients, in both eras, and the inspector drive the program."""
import concurrent.futures
import json
import subprocess
import unittest

from harness import ADMIN, SQLMOAT, Case, needs_shared, outside
from protocol import CLIENTS, FIVE_ROWS, check_confirmation, drive_clients, needs_clients, sql_call

TOP_CUSTOMERS = """SELECT c.FirstName || ' ' || c.LastName, round(sum(i.Total), 2) AS spent
                   FROM Customer c JOIN Invoice i USING (CustomerId)
                   GROUP BY c.CustomerId ORDER BY spent DESC LIMIT 3"""
ODD_NAMES = f'''CREATE TABLE "order" ("select" TEXT PRIMARY KEY, "a b", "$ref" BLOB, "" REAL);
                CREATE TABLE "顧客 ""表""" ("名前" TEXT NOT NULL, "__proto__" INT);
                CREATE TABLE "{"x" * 100}" ("{"y" * 100}" INT, z, PRIMARY KEY (z, "{"y" * 100}"));
                CREATE VIEW "query" AS SELECT 1 AS "1 + 1";'''


@needs_clients
class OfficialClients(Case):
    @needs_shared
    def test_they_explore_chinook_and_cannot_change_it(self):
        path = self.sample("chinook.sqlite")
        before = path.read_bytes()
        calls = [{"name": "list_tables", "arguments": {}}, sql_call(TOP_CUSTOMERS),
                 sql_call("DELETE FROM InvoiceLine")]
        for name, seen in drive_clients(self, {"command": [SQLMOAT, str(path)]}, calls).items():
            with self.subTest(name):
                (_, tables), (_, top), (deleted, refusal) = seen["results"]
                for (table,) in outside(path, "SELECT name FROM sqlite_master WHERE type='table'"):
                    self.assertIn(f'"{table}"', tables)
                self.assertEqual(json.loads(top)["rows"], [
                    ["Helena Holý", 49.62], ["Richard Cunningham", 47.62], ["Luis Rojas", 46.62]])
                self.assertFalse(deleted)
                self.assertRefused(refusal, "mode")
                self.assertIn("Invoice", seen["instructions"])
                self.assertIn("Album", seen["resource"])
                self.assertNotIn("execute", seen["tools"])
        self.assertEqual(path.read_bytes(), before)

    def test_they_approve_and_decline(self):
        path = self.database(FIVE_ROWS)
        check_confirmation(self, {"command": [SQLMOAT, str(path), *ADMIN]}, path)

    def inspect(self, path, era):
        environment = {**self.env, "MCP_INSPECTOR_SECRET_STORE": "memory", "HOME": str(self.dir)}
        return subprocess.run(
            [CLIENTS / "node_modules/.bin/mcp-inspector", "--cli", SQLMOAT, path,
             "-e", "SQLMOAT_MODE=admin", "-e", "SQLMOAT_ALLOW_DELETE=true",
             "-e", "SQLMOAT_CRUD=per-table", "--protocol-era", era, "--method", "tools/list",
             "--strict"], env=environment, capture_output=True, text=True, timeout=120)

    @needs_shared
    def test_the_inspector_finds_every_schema_portable(self):
        paths = [self.database(ODD_NAMES), *(self.sample(f"{name}.sqlite") for name in (
            "chinook", "northwind", "datasette_fixtures"))]
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            for done in pool.map(self.inspect, paths, ["modern", "legacy"] * 2):
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertNotRegex(done.stderr, "(?i)warning: tool|portab")
                names = [tool["name"] for tool in json.loads(done.stdout)["tools"]]
                self.assertTrue(any(name.startswith("delete_") for name in names), names)


if __name__ == "__main__":
    unittest.main()
