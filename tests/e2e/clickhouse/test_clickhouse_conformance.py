"""The back-end conformance suite, on a real ClickHouse."""
import unittest

from conformance import Conformance
from local_server import ClickHouseCase


class ClickHouse(Conformance, ClickHouseCase):
    transactional = unique_keys = hides_columns = stable_order = False
    takes_any_space = True

    tables = [
        "CREATE TABLE people (id Int32, name String, secret Nullable(String)) ORDER BY id",
        "CREATE TABLE pets (id Int32, name String, owner Int32) ORDER BY id",
        "CREATE TABLE kinds (id Int32, big Int64, ratio Float64, note Nullable(String))"
        " ORDER BY id",
        "CREATE TABLE vault (id Int32, code String) ORDER BY id",
    ]
    endless = "SELECT count() FROM system.numbers WHERE sleep(0.01) = 0"
    endless_rows = "SELECT number FROM system.numbers"
    rename_ada = "ALTER TABLE people UPDATE name = 'Eve' WHERE id = 1"
    forbidden = ["SYSTEM STOP MERGES", "SET readonly = 0", "KILL QUERY WHERE 0",
                 "GRANT SELECT ON pets TO plain", "SELECT 1 INTO OUTFILE 'out.csv'"]

    def parameter(self, number, kind):
        return f"{{p{number}:{'Int32' if kind == 'integer' else 'String'}}}"

    def create(self):
        return self.new_database(*self.script())


if __name__ == "__main__":
    unittest.main()
