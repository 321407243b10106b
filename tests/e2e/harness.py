"""What the black-box tests share: the built program, scratch databases and a small MCP client."""
import contextlib
import json
import os
import pathlib
import shutil
import sqlite3
import subprocess
import tempfile
import unittest

SOURCE = pathlib.Path(__file__).resolve().parents[2]
SQLMOAT = os.environ.get("SQLMOAT", str(SOURCE / "build" / "sqlmoat"))
SHARED = SOURCE.parent / "shared"
SANITIZED = os.environ.get("MOAT_SANITIZED") == "1"
READ_WRITE = ("--mode", "read-write")
ADMIN = ("--mode", "admin", "--allow-delete")

needs_shared = unittest.skipUnless(SHARED.is_dir(), "there is no ../shared folder")


class Client:
    """Speaks revision 2025-11-25 on stdio. `on_elicit(params)` answers confirmations."""

    def __init__(self, command, env, stderr, on_elicit=None, handshake=True):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=stderr, env=env)
        self.on_elicit, self.last_id, self.notices, self.early = on_elicit, 0, [], {}
        if handshake:
            self.info = self.request("initialize", {
                "protocolVersion": "2025-11-25", "clientInfo": {"name": "test", "version": "1"},
                "capabilities": {"elicitation": {}} if on_elicit else {}})["result"]
            self.send({"method": "notifications/initialized"})

    def send_bytes(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, message):
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def receive(self):
        line = self.process.stdout.readline()
        if not line:
            raise EOFError("the server ended")
        return json.loads(line)

    def start(self, method, params):
        """Sends a request without waiting, and gives its id."""
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        return self.last_id

    def wait(self, request_id):
        while request_id not in self.early:
            message = self.receive()
            if message.get("method") == "elicitation/create":
                self.send({"id": message["id"], "result": self.on_elicit(message["params"])})
            elif "method" in message:
                self.notices.append(message)
            else:
                self.early[message.get("id")] = message
        return self.early.pop(request_id)

    def request(self, method, params=None):
        return self.wait(self.start(method, params or {}))

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list")["result"]["tools"]}

    def call(self, tool, /, **arguments):
        """(succeeded, the text that a model would read)"""
        reply = self.request("tools/call", {"name": tool, "arguments": arguments})
        if "error" in reply:
            return False, reply["error"]["message"]
        return not reply["result"].get("isError"), reply["result"]["content"][0]["text"]

    def ok(self, tool, /, **arguments):
        """The decoded result of a call that must succeed."""
        succeeded, text = self.call(tool, **arguments)
        assert succeeded, f"{tool} {arguments} failed: {text}"
        return json.loads(text)

    def fails(self, tool, /, **arguments):
        """The text of a call that must fail."""
        succeeded, text = self.call(tool, **arguments)
        assert not succeeded, f"{tool} {arguments} succeeded: {text}"
        return text

    def rows(self, sql, *params):
        return self.ok("query", sql=sql, params=list(params))["rows"]

    def close(self):
        """Ends the input, and gives the exit status."""
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        try:
            return self.process.wait(timeout=20)
        finally:
            self.process.kill()
            self.process.stdout.close()


class Case(unittest.TestCase):
    """Each test has a scratch folder, `self.dir`, and an environment with none of our variables."""

    maxDiff = None

    def setUp(self):
        self.dir = pathlib.Path(tempfile.mkdtemp(prefix="sqlmoat-test-")).resolve()
        self.addCleanup(shutil.rmtree, self.dir, ignore_errors=True)
        self.stderr_path = self.dir / "stderr.log"
        self.addCleanup(self.check_sanitizers)
        ours = ("SQLMOAT_", "SQLITE_", "CLICKHOUSE_", "DB_PATH", "PG")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env["XDG_STATE_HOME"] = str(self.dir / "state")

    def stderr(self):
        """What the servers of this test have written there, the audit log included."""
        return self.stderr_path.read_text(errors="replace") if self.stderr_path.exists() else ""

    def check_sanitizers(self):
        self.assertNotRegex(self.stderr(), "Sanitizer|runtime error:|GLib-CRITICAL")

    def database(self, script, name="test.db"):
        """A new SQLite file, in a folder that holds nothing but databases."""
        path = self.dir / "data" / name
        path.parent.mkdir(exist_ok=True)
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
        return path

    def sample(self, name):
        """A writable copy of one of the shared sample databases."""
        path = self.dir / "data" / name
        path.parent.mkdir(exist_ok=True)
        return shutil.copyfile(SHARED / "corpora" / "dbs" / name, path)

    def serve(self, *arguments, env=None, **options):
        with open(self.stderr_path, "ab") as stderr:
            client = Client([SQLMOAT, *map(str, arguments)], {**self.env, **(env or {})}, stderr,
                            **options)
        self.addCleanup(client.close)
        return client

    def command(self, *arguments, env=None, stdin=""):
        """Runs the program to its end."""
        return subprocess.run([SQLMOAT, *map(str, arguments)], env={**self.env, **(env or {})},
                              input=stdin, capture_output=True, text=True, timeout=120)

    def assertRefused(self, text, rule):
        self.assertTrue(text.startswith(f"Refused ({rule}):"), text)


def outside(path, sql, *params):
    """Runs a statement as another program would, and gives its rows."""
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql, params).fetchall()


def approve(_params):
    return {"action": "accept", "content": {"approve": True}}
