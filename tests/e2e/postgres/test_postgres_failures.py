"""PostgreSQL out of reach, restarted, or cut off; and workers that die."""
import contextlib
import os
import pathlib
import select
import signal
import socket
import threading
import time
import unittest

import cluster
from harness import READ_WRITE

INSERT = "INSERT INTO t VALUES (1)"
SLEEP = "SELECT pg_sleep(600)"


class Relay:
    """Passes bytes to the test's cluster, and cuts the connection at the first COMMIT."""

    def __init__(self, port, delivers_commit, stays):
        self.port, self.delivers_commit, self.stays = port, delivers_commit, stays
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.own_port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self):
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.pump, args=self.listener.accept()[:1],
                                 daemon=True).start()

    def pump(self, client):
        with client, socket.create_connection(("127.0.0.1", self.port)) as server:
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(65536)
                if not data or (source is client and b"\0COMMIT\0" in data):
                    break
                (server if source is client else client).sendall(data)
            if data and self.delivers_commit:
                server.sendall(data)
                server.recv(1)
            if data and not self.stays:
                self.close()


class Failures(cluster.Case):
    def setUp(self):
        super().setUp()
        self.load("CREATE TABLE t (id int)")

    def wait_for_sleepers(self, count):
        deadline = time.monotonic() + 20
        while self.outside("SELECT count(*) FROM pg_stat_activity "
                           "WHERE wait_event = 'PgSleep'") != [[count]]:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def test_errors_never_hold_the_password(self):
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            for user, port, expected in [
                    ("app:hunter2", None, "password authentication failed"),
                    ("app:hunter2", unused.getsockname()[1], "cannot connect"),
                    ("app:%zzhunter2", None, "malformed"), ("app:a@hunter2", None, "%40"),
                    ("app:hunter2/a", None, "%2F")]:
                result = self.command("sql", self.cluster.url(self.name, user, port), "SELECT 1")
                self.assertEqual(result.returncode, 2, result.stderr)
                self.assertIn(expected, result.stderr)
                self.assertNotIn("hunter2", result.stdout + result.stderr)

    def test_libpq_finds_its_own_settings(self):
        passwords = self.dir / ".pgpass"
        passwords.write_text(f"*:*:*:app:{cluster.PASSWORD}\n")
        passwords.chmod(0o600)
        place = {"PGHOST": "127.0.0.1", "PGPORT": str(self.cluster.port), "PGUSER": "app",
                 "PGDATABASE": self.name}
        for secret in [{"PGPASSWORD": cluster.PASSWORD}, {"PGPASSFILE": str(passwords)},
                       {"HOME": str(self.dir)}]:
            client = self.serve("postgresql://", env={**place, **secret})
            self.assertEqual(client.rows("SELECT current_user"), [["app"]])

    def test_a_restart_between_calls(self):
        client = self.start(*READ_WRITE)
        client.ok("execute", sql=INSERT)
        self.cluster.control("restart")
        client.ok("execute", sql=INSERT)
        self.cluster.control("stop")
        try:
            self.assertIn("cannot connect", client.fails("execute", sql=INSERT))
        finally:
            self.cluster.control("start")
        self.assertEqual(client.rows("SELECT count(*) FROM t"), [[2]])

    def test_a_write_that_is_cut_off_is_not_sent_again(self):
        client = self.start(*READ_WRITE)
        request = client.start("tools/call", {"name": "execute", "arguments": {
            "sql": "INSERT INTO t SELECT 1 FROM pg_sleep(600)"}})
        self.wait_for_sleepers(1)
        self.outside("SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                     "WHERE wait_event = 'PgSleep'")
        self.assertIn("Nothing was changed", client.wait(request)["result"]["content"][0]["text"])
        self.assertEqual(client.rows("SELECT count(*) FROM t"), [[0]])

    def test_the_outcome_of_a_commit_that_is_cut_off(self):
        for delivered, stays, expected, rows in [(False, True, "Nothing was changed", 0),
                                                 (True, True, '"committed":true', 1),
                                                 (True, False, "outcome is unknown", 2)]:
            relay = Relay(self.cluster.port, delivered, stays)
            self.addCleanup(relay.close)
            client = self.serve(self.cluster.url(self.name, port=relay.own_port), *READ_WRITE)
            self.assertIn(expected, client.call("execute", sql=INSERT)[1])
            self.assertEqual(self.outside("SELECT count(*) FROM t"), [[rows]])

    def test_cancellation_stops_the_query_on_the_server(self):
        client = self.start("--timeout", 600)
        request = client.start("tools/call", {"name": "query", "arguments": {"sql": SLEEP}})
        self.wait_for_sleepers(1)
        client.send({"method": "notifications/cancelled", "params": {"requestId": request}})
        self.wait_for_sleepers(0)

    def test_the_query_of_a_killed_worker_is_stopped(self):
        client = self.start("--timeout", 600)
        request = client.start("tools/call", {"name": "query", "arguments": {"sql": SLEEP}})
        self.wait_for_sleepers(1)
        time.sleep(0.2)
        front = client.process.pid
        for worker in pathlib.Path(f"/proc/{front}/task/{front}/children").read_text().split():
            os.kill(int(worker), signal.SIGKILL)
        self.assertTrue(client.wait(request)["result"]["isError"])
        self.wait_for_sleepers(0)


if __name__ == "__main__":
    unittest.main()
