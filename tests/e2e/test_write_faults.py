"""Writes that are killed, or run out of disk space."""
import contextlib
import os
import pathlib
import random
import resource
import signal
import subprocess
import time
import unittest

from contents import batch, contents
from harness import ADMIN, Case, outside

KILLS = int(os.environ.get("MOAT_KILLS", 200))
ROWS = 100
LEDGER = f"""
CREATE TABLE account AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})
SELECT i, 0 AS turn, randomblob(200) AS padding FROM n;
CREATE TABLE turns(turn);
"""
TURN = {"name": "execute_batch", "arguments": {"statements": batch(
    "UPDATE account SET turn = turn + 1", "INSERT INTO turns SELECT max(turn) FROM account")}}


def workers_of(client):
    pid = client.process.pid
    return [int(child) for child in
            pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def wait_for_end(pid):
    deadline = time.monotonic() + 20
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        while ") Z " not in pathlib.Path(f"/proc/{pid}/stat").read_text():
            assert time.monotonic() < deadline, "a worker lives on"
            time.sleep(0.001)


@unittest.skipUnless(pathlib.Path("/proc/thread-self/children").exists(), "needs Linux's /proc")
class Kills(Case):
    def turns_taken(self):
        self.assertEqual(outside(self.path, "PRAGMA integrity_check"), [("ok",)])
        ((turns,),) = outside(self.path, "SELECT count(*) FROM turns")
        self.assertEqual(outside(self.path, "SELECT turn, count(*) FROM account GROUP BY 1"),
                         [(turns, ROWS)])
        return turns

    def kill_worker(self, client, call):
        """What the reply says of the change: kept, not kept, or None for unknown."""
        for pid in workers_of(client):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            wait_for_end(pid)
        result = client.wait(call)["result"]
        text = result["content"][0]["text"]
        return None if "unknown" in text else not result.get("isError")

    def kill_server(self, client):
        workers = workers_of(client)
        client.process.kill()
        for pid in workers:
            wait_for_end(pid)
        acknowledged = b'committed\\":true' in client.process.stdout.read()
        client.close()
        return acknowledged or None

    def start(self):
        return self.serve(self.path, *ADMIN, "--audit", "off")

    def check_kills(self, journal_mode):
        rng = random.Random(journal_mode)
        self.path = self.database(f"PRAGMA journal_mode = {journal_mode};" + LEDGER)
        client, turns, outcomes = self.start(), 0, set()
        # How long to wait follows the outcomes, so that kills gather around the commit.
        seconds = 0.003
        for _ in range(KILLS // 2):
            undo_id = self.take_turn(client)
            turns += 1
            undoes = rng.random() < 0.3
            call = client.start("tools/call", {"name": "undo", "arguments": {"undo_id": undo_id}}
                                if undoes else TURN)
            time.sleep(rng.uniform(0, 2 * seconds))
            if rng.random() < 0.75:
                claimed = self.kill_worker(client, call)
            else:
                claimed = self.kill_server(client)
                client = self.start()
            before, turns = turns, self.turns_taken()
            kept = {before: False, before + (-1 if undoes else 1): True}[turns]
            self.assertIn(claimed, (kept, None))
            outcomes.add(kept)
            seconds = min(seconds * (0.85 if kept else 1.15), 0.1)
            newest_id, state = self.newest_entry()
            self.assertEqual(newest_id == undo_id, undoes or (not kept and state != "pending"))
            if state != "committed":
                self.assertRefused(client.fails("undo", undo_id=newest_id), "undo")
            else:
                self.assertFalse(undoes and kept)
                client.ok("undo", undo_id=newest_id)
                turns -= 1
        self.assertEqual((outcomes, self.turns_taken()), ({True, False}, turns))

    def take_turn(self, client):
        return client.ok(TURN["name"], **TURN["arguments"])["undo_id"]

    def newest_entry(self):
        (journal,) = self.dir.glob("state/sqlmoat/undo/*.db")
        return outside(journal, "SELECT number || '-' || secret, state FROM changes "
                                "ORDER BY number DESC LIMIT 1")[0]

    def test_with_a_rollback_journal(self):
        self.check_kills("DELETE")

    def test_with_a_write_ahead_log(self):
        self.check_kills("WAL")


class FullDisk(Case):
    def small_disk(self, folder):
        """Gives `folder` 1 MiB, or else limits every file of the servers that start later."""
        folder.mkdir(exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder],
                              capture_output=True).returncode == 0:
                self.addCleanup(subprocess.run, ["umount", "--lazy", folder])
                return
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))

    def check_failure(self, path, statements, cause):
        before = contents(path)
        client = self.serve(path, *ADMIN)
        self.assertRegex(client.fails("execute_batch", statements=batch(*statements)),
                         f"{cause}.*Nothing was changed")
        self.assertEqual(contents(path), before)
        client.ok("undo", undo_id=client.ok("execute", sql="INSERT INTO t VALUES (1)")["undo_id"])
        self.assertEqual(contents(path), before)
        client.close()

    def test_for_the_database(self):
        self.small_disk(self.dir / "data")
        for mode in ("DELETE", "WAL"):
            path = self.database(f"PRAGMA journal_mode = {mode}; CREATE TABLE t(a);", f"{mode}.db")
            for size in (1500000, 5000000):
                self.check_failure(path, [f"INSERT INTO t VALUES (randomblob({size}))"], "disk")

    def test_for_the_journal(self):
        self.small_disk(self.dir / "state")
        path = self.database("CREATE TABLE t(a);")
        for size in (400000, 900000):
            grow = [f"INSERT INTO t VALUES (randomblob({size}))", "DELETE FROM t"] * 6
            self.check_failure(path, grow, "undo journal.*--no-undo")


if __name__ == "__main__":
    unittest.main()
