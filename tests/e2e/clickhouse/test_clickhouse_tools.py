"""The generated tools on ClickHouse, whose keys are not unique."""
import unittest

from harness import ADMIN
from local_server import ClickHouseCase


class Tools(ClickHouseCase):
    def test_rows_that_share_a_key_are_paged_without_overlap(self):
        client = self.serve(self.new_database(
            "CREATE TABLE odd (k UInt8, a Array(UInt8), m Map(String, UInt8), d Date,"
            " s LowCardinality(Nullable(String))) ORDER BY (k, toYear(d))",
            "INSERT INTO odd SELECT number % 2, [number], map('n', number), toDate(number), 'x'"
            " FROM numbers(9)"), *ADMIN, "--max-rows", 3)
        self.assertEqual({name for name in client.tools() if name.endswith("_odd")},
                         {"get_odd", "create_odd"})
        rows = [row for at in (0, 3, 6) for row in client.ok("get_odd", offset=at)["rows"]]
        self.assertEqual(sorted(row[1] for row in rows), [[n] for n in range(9)])
        found = client.ok("get_odd", columns=["k"], where=[
            {"column": "d", "op": "in", "value": ["1970-01-02", "1971-01-01"]},
            {"column": "s", "op": "like", "value": "x%"}])
        self.assertEqual(found["rows"], [[1]])
        stats = client.ok("table_stats", table="odd")
        self.assertEqual((stats["rows"], stats["parts"]), (9, 1))

    def test_statistics_leave_out_deleted_rows(self):
        client = self.serve(self.new_database(
            "CREATE TABLE `a.b c` ORDER BY number AS SELECT * FROM numbers(300000)",
            "DELETE FROM `a.b c` WHERE number >= 10"))
        stats = client.ok("table_stats", table="a.b c")
        self.assertEqual((stats["rows"], stats["columns"][0]["max"]), (10, 9))

    def test_a_number_is_not_taken_for_a_string_in_a_dynamic_column(self):
        client = self.serve(self.new_database("CREATE TABLE d (k UInt8, v Dynamic) ORDER BY k"),
                            *ADMIN)
        self.assertIn("Send a string", client.fails("create_d", data={"k": 1, "v": 100}))


if __name__ == "__main__":
    unittest.main()
