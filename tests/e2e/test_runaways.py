"""Statements that would run for ever, or fill the memory or the disk."""
import pathlib
import time
import unittest

from harness import SANITIZED, Case

ENDLESS = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) "
CHAINED = ("WITH c0(x) AS (SELECT random()), " + ", ".join(
    f"c{n + 1} AS (SELECT x+x+x+x x FROM c{n})" for n in range(13)) + " SELECT x FROM c13")
NEAR_MATCH = "printf('%.*c', 4000000, 'a'), printf('%.*c', 2000000, 'a') || 'b'"
DEADLINE, MEMORY_MIB = 0.4, 64


def peak_worker_mib(front):
    peaks = [0]
    for child in pathlib.Path(f"/proc/{front}/task/{front}/children").read_text().split():
        peaks += [int(line.split()[1]) / 1024
                  for line in pathlib.Path(f"/proc/{child}/status").read_text().splitlines()
                  if line.startswith("VmHWM")]
    return max(peaks)


class Runaways(Case):
    def setUp(self):
        super().setUp()
        self.path = self.database("CREATE TABLE t(x); INSERT INTO t VALUES (1);")

    def test_each_ends_at_the_deadline_within_the_caps(self):
        client = self.serve(self.path, "--timeout", DEADLINE, "--max-memory", MEMORY_MIB,
                            "--max-temp", 32)
        for sql in [
            ENDLESS + "SELECT count(*) FROM c",
            ENDLESS + "SELECT length(group_concat(x)) FROM c",
            ENDLESS + "SELECT x, zeroblob(10000) FROM c ORDER BY -x",
            "SELECT length(printf('%.*c', 1e9, 'x')) + abs(-9223372036854775808)",
            "SELECT length(randomblob(9e8))",
            "SELECT length(hex(zeroblob(2e8)))",
            "SELECT zeroblob(9e8)",
            f"SELECT instr({NEAR_MATCH})",
            f"SELECT replace({NEAR_MATCH}, '')",
            "SELECT printf('%.*c', 2000000, 'a') LIKE '%' || printf('%.*c', 40000, 'a') || 'b'",
            CHAINED,
        ]:
            with self.subTest(sql[:70]):
                started = time.monotonic()
                self.assertRegex(client.fails("query", sql=sql), "--timeout|--max-|overflow|big")
                self.assertLess(time.monotonic() - started, DEADLINE + 0.5 + SANITIZED)
                self.assertEqual(client.rows("SELECT x FROM t"), [[1]])
                if not SANITIZED:
                    self.assertLess(peak_worker_mib(client.process.pid), MEMORY_MIB + 24)

    def test_each_cap_is_named(self):
        client = self.serve(self.path, "--max-memory", MEMORY_MIB, "--max-temp", 8)
        self.assertIn("--max-memory", client.fails("query", sql="SELECT randomblob(1e8)"))
        for sql in ["SELECT x, randomblob(1000) FROM c ORDER BY 2",
                    "SELECT count(DISTINCT randomblob(1000)) FROM c"]:
            self.assertIn("--max-temp", client.fails("query", sql=ENDLESS + sql))
        sorted_on_disk = "SELECT count(*) FROM (SELECT randomblob(1000) FROM (SELECT x FROM c " \
                         "LIMIT 1500) GROUP BY 1)"
        self.assertEqual(client.rows(ENDLESS + sorted_on_disk), [[1500]])


if __name__ == "__main__":
    unittest.main()
