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


if __name__ == "__main__":
    unittest.main()
