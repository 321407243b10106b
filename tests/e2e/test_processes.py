"""The front and its workers: deadlines, kills, signals, pipes, the sandbox and the audit log.

MOAT_LONG=1 makes 200 kills and 100,000 calls of the few that are made otherwise.
"""
import collections
import contextlib
import ctypes
import json
import os
import pathlib
import random
import signal
import sqlite3
import stat
import subprocess
import sys
import threading
import time
import unittest

from harness import ADMIN, READ_WRITE, SANITIZED, SQLMOAT, Case, Client, approve, outside
from protocol import (ENDLESS, FIVE_ROWS, UNSTOPPABLE, cancel, eventually, is_alive, rows_of,
                      sql_call, status_of, text_of, workers_of)

LONG = os.environ.get("MOAT_LONG") == "1"
# It spills into the file, and then never ends.
BIG_WRITE = ("WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) INSERT INTO t(name) "
             f"SELECT iif(x < 80, zeroblob(1000000), ({UNSTOPPABLE} + x)) FROM c")
# Runs a command under a seccomp filter that answers landlock_create_ruleset (444) with ENOSYS.
WITHOUT_LANDLOCK = """
import ctypes, errno, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 | errno.ENOSYS),
         (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl, no_new_privileges, seccomp = ctypes.CDLL(None).prctl, 38, 22
assert prctl(no_new_privileges, *map(ctypes.c_long, (1, 0, 0, 0))) == 0
assert prctl(seccomp, ctypes.c_long(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


class Processes(Case):
    def setUp(self):
        super().setUp()
        self.path = self.database(FIVE_ROWS)
        self.env["TMPDIR"] = str(self.dir)

    def start_running(self, client, sql, tool="query"):
        request = client.start("tools/call", sql_call(sql, tool))
        eventually(lambda: '"running"' in client.call("running_queries")[1])
        return request

    def start_big_write(self, client):
        size = self.path.stat().st_size
        request = client.start("tools/call", sql_call(BIG_WRITE, "execute"))
        eventually(lambda: self.path.stat().st_size > size)
        return request

    def assert_unchanged(self):
        self.assertEqual([file.name for file in self.path.parent.iterdir()], [self.path.name])
        self.assertEqual(outside(self.path, "SELECT count(*) FROM t"), [(5,)])

    def audit(self):
        return [json.loads(line) for line in self.stderr().splitlines()]


class Workers(Processes):
    def test_lists_and_status_are_answered_while_all_are_busy(self):
        client = self.serve(self.path, "--workers", 1)
        running = self.start_running(client, ENDLESS)
        queued = client.start("tools/call", sql_call("SELECT 42"))
        self.assertIn("query", client.tools())
        self.assertRegex(client.call("running_queries")[1], "RECURSIVE.*running.*42.*queued")
        self.assertEqual(client.early, {})
        cancel(client, running)
        self.assertEqual(rows_of(client.wait(queued)), [[42]])

    def test_a_cancelled_call_stops_and_gets_no_reply(self):
        client = self.serve(self.path, "--workers", 1, "--timeout", 600)
        for sql in ENDLESS, UNSTOPPABLE:
            cancel(client, self.start_running(client, sql))
            self.assertEqual(client.rows("SELECT 1"), [[1]])
        self.assertEqual(client.early, {})
        self.assertEqual([line["sql"] for line in self.audit() if line["outcome"] == "stopped"],
                         [ENDLESS, UNSTOPPABLE])

    def test_a_slow_call_strands_none_behind_it(self):
        client = self.serve(self.path, "--workers", 2, "--timeout", 600)
        for _ in range(5):
            requests = [client.start("tools/call", sql_call(ENDLESS if n == 150 else "SELECT 1"))
                        for n in range(200)]
            slow = requests.pop(150)
            for request in requests:
                self.assertEqual(rows_of(client.wait(request)), [[1]])
            cancel(client, slow)
        self.assertEqual(client.early, {})

    def test_the_deadline_holds_for_calls_that_wait(self):
        client = self.serve(self.path, "--workers", 1, "--timeout", 0.3)
        for request in [client.start("tools/call", sql_call(ENDLESS)) for _ in range(200)]:
            self.assertIn("--timeout", text_of(client.wait(request)))

    def test_a_long_line_of_calls_outlasts_the_deadline(self):
        client = self.serve(self.path, "--workers", 1, "--timeout", 0.4)
        slow = sql_call(ENDLESS.replace("FROM c)", "FROM c LIMIT 20000)"))
        for request in [client.start("tools/call", slow) for _ in range(200)]:
            self.assertEqual(rows_of(client.wait(request)), [[20000]])

    def test_a_cancellation_gets_past_a_stuck_queue(self):
        client = self.serve(self.path, "--workers", 1, "--timeout", 600)
        slow = client.start("tools/call", sql_call(ENDLESS))
        requests = [client.start("tools/call", sql_call("SELECT 1")) for _ in range(400)]
        cancel(client, slow)
        for request in requests:
            self.assertEqual(rows_of(client.wait(request)), [[1]])

    def test_a_killed_reader_costs_one_call_at_most(self):
        client = self.serve(self.path, "--workers", 1)
        request = self.start_running(client, ENDLESS)
        for pid in workers_of(client.process):
            os.kill(pid, signal.SIGKILL)
        self.assertIn("worker process ended", text_of(client.wait(request)))
        for _ in range(5):
            self.assertEqual(client.rows("SELECT 1"), [[1]])
            for pid in workers_of(client.process):
                os.kill(pid, signal.SIGKILL)

    def test_a_write_past_its_deadline_is_rolled_back_at_once(self):
        client = self.serve(self.path, *READ_WRITE, "--timeout", 0.7)
        self.assertRegex(client.fails("execute", sql=BIG_WRITE),
                         "timeout.*(rolled back|Nothing was changed)")
        self.assert_unchanged()
        self.assertEqual(client.rows("SELECT count(*) FROM t"), [[5]])

    def test_sigterm_rolls_back_and_leaves_nothing(self):
        client = self.serve(self.path, *READ_WRITE)
        request = self.start_big_write(client)
        workers = workers_of(client.process)
        client.process.terminate()
        self.assertIn("shutting down", text_of(client.wait(request)))
        self.assertEqual(client.process.wait(20), 0)
        self.assert_unchanged()
        self.assertFalse(any(map(is_alive, workers)) or list(self.dir.glob("sqlmoat-*")))

    def test_no_worker_outlives_the_front(self):
        client = self.serve(self.path, *READ_WRITE, "--workers", 2, "--timeout", 600)
        self.start_running(client, UNSTOPPABLE)
        client.start("tools/call", sql_call(f"INSERT INTO t(name) {UNSTOPPABLE}", "execute"))
        eventually(lambda: '"starting"' in self.stderr())
        workers = workers_of(client.process)
        client.process.kill()
        eventually(lambda: not any(map(is_alive, workers)))

    def test_a_worker_that_is_still_starting_ends_with_the_front(self):
        for _ in range(10):
            client = self.serve(self.path, "--workers", 8, "--timeout", 600)
            client.send_bytes(b"".join(
                json.dumps({"jsonrpc": "2.0", "id": n, "method": "tools/call",
                            "params": sql_call(ENDLESS)}).encode() + b"\n" for n in range(8)))
            workers = eventually(lambda: workers_of(client.process)[7:], pause=0)
            client.process.kill()
            try:
                eventually(lambda: not any(map(is_alive, workers)))
            finally:
                for pid in filter(is_alive, workers):
                    os.kill(pid, signal.SIGKILL)

    def test_a_server_that_may_write_starts_after_a_crash(self):
        client = self.serve(self.path, *READ_WRITE)
        self.start_big_write(client)
        workers = workers_of(client.process)
        client.process.send_signal(signal.SIGSTOP)
        for pid in [*workers, client.process.pid]:
            os.kill(pid, signal.SIGKILL)
        eventually(lambda: not any(map(is_alive, workers)))
        self.assertEqual(self.serve(self.path, *READ_WRITE).rows("SELECT count(*) FROM t"), [[5]])
        self.assert_unchanged()

    def test_a_cancelled_write_is_not_blamed_on_the_audit_log(self):
        client = self.serve(self.path, *READ_WRITE)
        for count in range(1, 101):
            request = client.start("tools/call", sql_call("UPDATE t SET name = 'z' WHERE id = 1",
                                                          "execute"))
            time.sleep(count % 10 / 20000)
            cancel(client, request)
            client.request("ping")
        client.close()
        self.assertEqual({line["rule"] for line in self.audit()}, {None})

    def test_replies_to_killed_writes_are_true(self):
        chance, client = random.Random(1), None
        insert = ("WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c LIMIT 300) "
                  "INSERT INTO t(name) SELECT '{}' FROM c")
        for turn in range(200 if LONG else 30):
            client = client or self.serve(self.path, *READ_WRITE)
            started = time.monotonic()
            client.ok("execute", sql=insert.format("warm"))
            started, usual = time.monotonic(), time.monotonic() - started
            client.ok("execute", sql=insert.format("warm"))
            usual, victims = min(usual, time.monotonic() - started), workers_of(client.process)
            whole_server = chance.random() < 0.3
            request = client.start("tools/call", sql_call(insert.format(turn), "execute"))
            time.sleep(chance.uniform(0, usual))
            for pid in victims + [client.process.pid] * whole_server:
                os.kill(pid, signal.SIGKILL)
            said = "unknown"
            with contextlib.suppress(EOFError):
                said = text_of(client.wait(request))
            ((kept,),) = outside(self.path, "SELECT count(*) FROM t WHERE name = ?", str(turn))
            self.assertIn(kept, [300] if '"committed":true' in said
                          else [0, 300] if "unknown" in said else [0], said)
            if whole_server:
                client.close()
                client = None
        self.assertEqual(outside(self.path, "PRAGMA integrity_check"), [("ok",)])

    def test_mixed_calls_are_answered_once_and_nothing_grows(self):
        client = self.serve(self.path, *READ_WRITE, "--audit", "off", "--workers", 2)
        chance, answers, owed, marks = random.Random(2), collections.Counter(), set(), []
        calls = [*map(sql_call, (ENDLESS, "SELECT * FROM t", "SELECT nope", "DROP TABLE t")),
                 {"name": "list_tables"}, {"name": "get_t"}, {"name": "server_metrics"},
                 {"name": "update_t", "arguments": {"row_id": 1, "data": {"name": "z"}}}]
        rounds = 1000 if LONG else 30
        for turn in range(rounds):
            for _ in range(100):
                (call,) = chance.choices(calls, [1, 30, 5, 5, 5, 5, 5, 1])
                request = client.start("tools/call", call)
                if call is calls[0] or chance.random() < 0.05:
                    cancel(client, request)
                else:
                    owed.add(request)
            outside(self.path, "UPDATE t SET name = ? WHERE id = 2", turn)
            while owed:
                reply = client.receive()
                answers[reply["id"]] += 1
                if reply["id"] in owed:
                    owed.remove(reply["id"])
                    self.assertNotRegex(text_of(reply), "cancelled|timeout")
            if turn in (rounds // 2, rounds - 1):
                pids = [client.process.pid, *workers_of(client.process)]
                marks.append((max(status_of(pid, "RssAnon") for pid in pids),
                              max(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids)))
        self.assertEqual(set(answers.values()), {1})
        self.assertLessEqual(marks[1][1], marks[0][1] + 3)
        self.assertTrue(SANITIZED or marks[1][0] < marks[0][0] + 3000, marks)

    def test_an_idle_server_never_wakes(self):
        client = self.serve(self.path)
        client.tools()
        client.rows("SELECT 1")

        def is_still():
            pids = [client.process.pid, *workers_of(client.process)]
            before = [status_of(pid, "voluntary_ctxt_switches") for pid in pids]
            time.sleep(0.4)
            return before == [status_of(pid, "voluntary_ctxt_switches") for pid in pids]
        eventually(is_still)


class Pipes(Processes):
    def test_a_client_that_stops_reading_loses_nothing(self):
        client = self.serve(self.path, "--timeout", 0.6, "--workers", 2)
        slow = client.start("tools/call", sql_call(ENDLESS))
        big, count = sql_call("SELECT hex(zeroblob(15000))"), 3000
        sender = threading.Thread(target=lambda: [client.start("tools/call", big)
                                                  for _ in range(count)])
        sender.start()
        eventually(lambda: '"stopped"' in self.stderr())
        self.assertTrue(SANITIZED or status_of(client.process.pid, "VmHWM") < 40 * 1024)
        self.assertEqual(sorted(client.receive()["id"] for _ in range(count + 1)),
                         list(range(slow, slow + count + 1)))
        sender.join()

    def test_a_closed_stdout_ends_the_server(self):
        client = self.serve(self.path, "--timeout", 600)
        self.start_running(client, ENDLESS)
        client.process.stdout.close()
        self.assertEqual(client.process.wait(20), 0)

    def test_an_unread_stderr_stops_changes_but_not_reads(self):
        client = Client([SQLMOAT, self.path, *READ_WRITE], self.env, subprocess.PIPE)
        self.addCleanup(client.process.stderr.close)
        self.addCleanup(client.close)
        for _ in range(300):
            self.assertEqual(client.rows("SELECT 1 --" + "x" * 100000), [[1]])
        self.assertTrue(SANITIZED or status_of(client.process.pid, "VmHWM") < 16 * 1024)
        self.assertRefused(client.fails("execute", sql="INSERT INTO t VALUES (6, 'f')"), "audit")
        self.assert_unchanged()

        lines = []
        reader = threading.Thread(target=lambda: lines.extend(client.process.stderr))
        reader.start()
        long_insert = "INSERT INTO t VALUES (6, 'f') --" + "x" * 500000
        eventually(lambda: client.call("execute", sql=long_insert)[0])
        client.close()
        reader.join()
        self.assertGreater(sum(json.loads(line).get("lines_lost", 0) for line in lines), 250)


class Audit(Processes):
    def test_each_call_has_its_line_and_each_change_one_before(self):
        client = self.serve(self.path, *ADMIN, on_elicit=approve)
        client.rows("SELECT id FROM t WHERE name <> ?\n", "hunter2")
        client.fails("query", sql="VACUUM")
        client.fails("nope", sql="SELECT 1")
        client.ok("execute", sql="DELETE FROM t")
        client.tools()
        fields = "tool", "sql", "class", "decision", "rule", "outcome", "rows"
        self.assertEqual([tuple(line[field] for field in fields) for line in self.audit()], [
            ("query", "SELECT id FROM t WHERE name <> ?\n", "read", "allow", None, "ok", 5),
            ("query", "VACUUM", "destructive", "refuse", "forbidden-statement", "refused", 0),
            ("nope", "SELECT 1", None, "refuse", "wrong-tool", "refused", 0),
            *[("execute", "DELETE FROM t", "destructive", "allow", None, "starting", None)] * 2,
            ("execute", "DELETE FROM t", "destructive", "allow", None, "committed", 5)])
        last = self.audit()[-1]
        self.assertTrue(last["approved"] and last["duration_ms"] > 0)
        self.assertRegex(last["time"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$")
        self.assertNotIn("hunter2", self.stderr())

    def test_a_file_is_private_and_appended_to(self):
        log = self.dir / "audit.jsonl"
        for count in 1, 2:
            self.serve(self.path, "--audit", log).rows("SELECT 1")
            self.assertEqual(len(log.read_text().splitlines()), count)
        self.assertEqual((stat.S_IMODE(log.stat().st_mode), self.stderr()), (0o600, ""))

    def test_a_full_disk_stops_changes_but_not_reads(self):
        client = self.serve(self.path, *READ_WRITE, "--audit", "/dev/full")
        self.assertRefused(client.fails("execute", sql="INSERT INTO t VALUES (6, 'f')"), "audit")
        self.assertEqual(client.rows("SELECT count(*) FROM t"), [[5]])
        self.assertEqual(client.close(), 0)

    def test_a_bad_path_stops_the_start(self):
        for path, cause in [(self.dir / "no" / "log", "No such"), (self.path, "names a database"),
                            (f"{self.path}-wal", "names a database")]:
            done = self.command(self.path, "--audit", path)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)


class Sandbox(Processes):
    def test_a_worker_has_nothing_of_the_front(self):
        client = self.serve(self.path, env={"API_KEY": "hunter2"})
        (pid,) = workers_of(client.process)
        self.assertNotIn(b"hunter2", pathlib.Path(f"/proc/{pid}/environ").read_bytes())
        held = [os.readlink(link) for link in pathlib.Path(f"/proc/{pid}/fd").iterdir()]
        others = [name for name in held if name not in (
            "/dev/null", str(self.path), SANITIZED and str(self.stderr_path))]
        self.assertEqual([name.split(":")[0] for name in others], ["socket"])
        self.assertEqual((status_of(pid, "NoNewPrivs"), status_of(pid, "Seccomp")), (1, 2))

    def test_the_metrics_tell_whether_it_is_on(self):
        create_ruleset, version_flag = 444, 1
        has_landlock = ctypes.CDLL(None).syscall(create_ruleset, 0, 0, version_flag) > 0
        self.assertRegex(self.serve(self.path).call("server_metrics")[1],
                         f'"sandbox"[,:]{json.dumps(has_landlock)}')

    def test_all_else_works_without_landlock(self):
        with open(self.stderr_path, "ab") as stderr:
            client = Client([sys.executable, "-c", WITHOUT_LANDLOCK, SQLMOAT, self.path, *ADMIN],
                            self.env, stderr)
        self.addCleanup(client.close)
        self.assertRegex(client.call("server_metrics")[1], '"sandbox"[,:]false')
        client.ok("undo", undo_id=client.ok("execute", sql="DELETE FROM t")["undo_id"])
        self.assertEqual(client.rows("SELECT count(*) FROM t"), [[5]])

    @unittest.skipUnless(os.path.exists("/usr/share/zoneinfo/Asia/Tokyo"), "there is no tzdata")
    def test_local_time_is_right(self):
        client = self.serve(self.path, env={"TZ": "Asia/Tokyo"})
        self.assertEqual(client.rows("SELECT time('2024-03-01', 'localtime')"), [["09:00:00"]])

    def test_sorts_wal_files_and_the_journal_work_inside(self):
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
        client = self.serve(self.path, *READ_WRITE)
        self.assertEqual(client.rows(
            "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c LIMIT 20000) "
            "SELECT count(*) FROM (SELECT DISTINCT x || hex(zeroblob(200)) FROM c)"), [[20000]])
        self.assertTrue(client.ok("execute", sql="INSERT INTO t VALUES (6, 'f')")["undo_id"])
        self.assertEqual(stat.S_IMODE((self.dir / "state" / "sqlmoat").stat().st_mode), 0o700)


if __name__ == "__main__":
    unittest.main()
