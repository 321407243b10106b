"""Lost workers, on a real ClickHouse."""
import unittest

import local_server
import losses


class ClickHouseLosses(losses.Losses, local_server.ClickHouseCase):
    endless_read = "SELECT count() AS endless FROM system.numbers WHERE sleep(0.01) = 0"
    fate_of_a_write = "Whether the change was committed is unknown"

    def setUp(self):
        super().setUp()
        self.target = self.new_database("CREATE TABLE t (id Int32) ORDER BY id")

    def running(self):
        return len(self.outside("SELECT 1 FROM system.processes WHERE query_id LIKE 'sqlmoat-%' "
                                "AND query LIKE '%AS endless%'"))


if __name__ == "__main__":
    unittest.main()
