"""The back-end conformance suite, on SQLite."""
import unittest

import conformance
import harness


class SQLiteConformance(conformance.Conformance, harness.Case):
    forbidden = ["BEGIN", "VACUUM", "PRAGMA user_version(7)", "ATTACH ':memory:' AS other"]

    def create(self):
        return self.database(";".join(self.script()))

    def outside(self, sql):
        return harness.outside(self.target, sql)


if __name__ == "__main__":
    unittest.main()
