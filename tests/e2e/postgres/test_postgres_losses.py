"""Lost workers, on PostgreSQL."""
import unittest

import cluster
import losses


class PostgresLosses(losses.Losses, cluster.Case):
    endless_read = "SELECT 1 FROM pg_sleep(600)"
    fate_of_a_write = "The change was rolled back"

    def setUp(self):
        super().setUp()
        self.load("CREATE TABLE t (id int)")

    def running(self):
        # A worker tells the front of a statement only once it has waited for a moment.
        return self.outside("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' "
                            "AND now() - query_start > '0.2 s'")[0][0]


if __name__ == "__main__":
    unittest.main()
