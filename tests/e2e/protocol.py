"""What the tests of the protocol, the processes and HTTP share."""
import functools
import json
import pathlib
import subprocess
import time
import unittest

from harness import SHARED, SOURCE, approve, outside

LEGACY, MODERN = "2025-11-25", "2026-07-28"
CLIENTS = SOURCE / "tests" / "clients"
FIVE_ROWS = """CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT);
               INSERT INTO t VALUES (1,'a'),(2,'b'),(3,'c'),(4,'d'),(5,'e');"""
ENDLESS = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT count(*) FROM c"
# One function call that takes minutes, and that nothing but a kill stops.
UNSTOPPABLE = "SELECT instr(hex(zeroblob(4000000)), hex(zeroblob(2000000)) || '1')"

needs_clients = unittest.skipUnless((CLIENTS / "node_modules").is_dir(),
                                    "the official clients are absent: run scripts/setup-clients")


def modern(params=None, *, elicit=False, revision=MODERN, **meta):
    """`params` with what each request of the modern era carries."""
    capabilities = {"elicitation": {"form": {}}} if elicit else {}
    return {**(params or {}), "_meta": {"io.modelcontextprotocol/protocolVersion": revision,
                                        "io.modelcontextprotocol/clientCapabilities": capabilities,
                                        **meta}}


def sql_call(sql, tool="query", **more):
    return {"name": tool, "arguments": {"sql": sql}, **more}


def cancel(client, request):
    client.send({"method": "notifications/cancelled", "params": {"requestId": request}})


def text_of(reply):
    return reply["result"]["content"][0]["text"]


def rows_of(reply):
    return json.loads(text_of(reply))["rows"]


@functools.cache
def validator(revision, name):
    import jsonschema
    schema = json.loads((SHARED / "mcp-schema" / f"{revision}.json").read_text())
    return jsonschema.Draft202012Validator({**schema, "$ref": f"#/$defs/{name}"})


def eventually(condition, seconds=20, pause=0.005):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return value


def is_alive(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def workers_of(process):
    children = pathlib.Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
    return [int(pid) for pid in children.split() if is_alive(pid)]


def status_of(pid, field):
    """A number from /proc/PID/status."""
    return int(pathlib.Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0])


def drive_clients(case, target, calls):
    """What each official client saw, by its name. See drive.mjs."""
    done = subprocess.run(["node", CLIENTS / "drive.mjs", json.dumps(target), json.dumps(calls)],
                          env=case.env, capture_output=True, text=True, timeout=120)
    case.assertEqual(done.returncode, 0, done.stderr)
    case.assertNotIn("Sanitizer", done.stderr)
    seen = json.loads(done.stdout)
    case.assertEqual({name: client["errors"] for name, client in seen.items()},
                     {"v1": [], "legacy": [], "modern": []})
    return seen


def check_confirmation(case, target, path):
    """Each official client approves one DELETE and declines two, on an admin server."""
    answers = {"declined": {"action": "decline"}, "approved": approve(None),
               "unticked": {"action": "accept", "content": {"approve": False}}}
    for client in "v1", "legacy", "modern":
        for word in answers:
            outside(path, "INSERT INTO t(name) VALUES (?)", f"{client} {word}")
    calls = [sql_call(f"DELETE FROM t WHERE name = 'CLIENT {word}'", "execute", answer=answer)
             for word, answer in answers.items()]
    for name, seen in drive_clients(case, target, calls).items():
        case.assertEqual([succeeded for succeeded, _ in seen["results"]], [False, True, False])
        case.assertRefused(seen["results"][0][1], "approval")
        case.assertIn(f"'{name} approved'", seen["questions"][1])
        case.assertEqual(outside(path, "SELECT name FROM t WHERE name LIKE ?", f"{name} %"),
                         [(f"{name} declined",), (f"{name} unticked",)])
