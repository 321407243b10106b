"""What the front does on a database server when a worker, or the front itself, is lost."""
import json
import os
import signal

from harness import READ_WRITE
from protocol import eventually, sql_call, text_of, workers_of


class Losses:
    """Mix it into a case that has `target`, with an empty table t(id), and these members."""

    endless_read: str  # gives one integer
    fate_of_a_write: str  # what the reply says of one that was cut off

    def running(self):
        """How many statements that hold `endless_read` are at work on the server."""
        raise NotImplementedError

    def start_endless(self, start=""):
        client = self.serve(self.target, *READ_WRITE, "--timeout", 600)
        request = client.start("tools/call", sql_call(start + self.endless_read, "execute"))
        eventually(lambda: self.running() == 1)
        return client, request

    def lose_workers(self, start=""):
        """The reply, and the outcome in the audit log."""
        client, request = self.start_endless(start)
        for pid in workers_of(client.process):
            os.kill(pid, signal.SIGKILL)
        text = text_of(client.wait(request))
        outcome = json.loads(self.stderr().splitlines()[-1])["outcome"]
        eventually(lambda: self.running() == 0)
        self.assertEqual(client.rows("SELECT count(*) FROM t"), [[0]])
        return text, outcome

    def test_a_lost_read_is_no_change(self):
        text, outcome = self.lose_workers()
        self.assertIn("Nothing was changed", text)
        self.assertEqual(outcome, "error")

    def test_a_lost_write_is_not_sent_again(self):
        self.assertIn(self.fate_of_a_write, self.lose_workers("INSERT INTO t ")[0])

    def test_sigterm_stops_the_statement_on_the_server(self):
        client, request = self.start_endless("INSERT INTO t ")
        client.process.terminate()
        self.assertIn("shutting down", text_of(client.wait(request)))
        eventually(lambda: self.running() == 0)

    def test_sql_that_no_worker_parsed_gives_no_password_away(self):
        client = self.serve(self.target)
        for sql in ["SELECT * FROM f('host', 'user', 'hunter2')", "SELECT f($$hunter2$$)",
                    'ALTER USER u PASSWORD "hunter2"', "SELECT $1"]:
            client.fails("no_such_tool", sql=sql)
        self.assertEqual([json.loads(line)["sql"].split("…")[0]
                          for line in self.stderr().splitlines()],
                         ["SELECT * FROM f(", "SELECT f(", "ALTER USER u ", "SELECT $1"])
        self.assertNotIn("hunter2", self.stderr())
