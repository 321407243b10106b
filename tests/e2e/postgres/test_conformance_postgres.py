"""The back-end conformance suite, on PostgreSQL."""
import unittest

import cluster
import conformance


class PostgresConformance(conformance.Conformance, cluster.Case):
    stable_order = False
    forbidden = ["BEGIN", "VACUUM", "SET search_path = pg_catalog", "DO $$BEGIN END$$",
                 "COPY pets TO STDOUT", "SELECT * FROM pg_ls_dir('.')"]

    def parameter(self, number, _kind):
        return f"${number}"

    def create(self):
        return self.load(";".join(self.script()))


if __name__ == "__main__":
    unittest.main()
