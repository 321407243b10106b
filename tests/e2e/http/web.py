"""A server on loopback, and a small client for it."""
import http.client
import json
import re
import subprocess

from harness import SQLMOAT, Case
from protocol import FIVE_ROWS, LEGACY, MODERN, eventually, modern

TOKENS = "ada admin ada-token\nbob admin bob-token\neve read-only eve-token\n"


def events(response):
    """The messages of a stream, as they come."""
    return (json.loads(line[5:]) for line in response if line.startswith(b"data:"))


def reply_of(response):
    if response.getheader("Content-Type") == "text/event-stream":
        return list(events(response))[-1]
    return json.loads(response.read())


class WebCase(Case):
    def setUp(self):
        super().setUp()
        self.path = self.database(FIVE_ROWS)
        self.token_file = self.dir / "tokens"
        self.token_file.write_text(TOKENS)

    def listen(self, *arguments, tokens=True):
        start = len(self.stderr())
        command = [SQLMOAT, self.path, "--http", 0, *["--token-file", self.token_file] * tokens]
        with open(self.stderr_path, "ab") as stderr:
            self.server = subprocess.Popen(map(str, [*command, *arguments]), env=self.env,
                                           stdin=subprocess.DEVNULL, stderr=stderr)
        self.addCleanup(self.stop, self.server)
        found = eventually(lambda: re.search(r" on (\S+:(\d+)/mcp)", self.stderr()[start:]))
        self.url, self.port = found[1], int(found[2])

    def stop(self, server):
        server.terminate()
        try:
            self.assertEqual(server.wait(20), 0)
        finally:
            server.kill()

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=20)

    def send(self, body, headers=None, caller="ada", method="POST", path="/mcp"):
        """Gives the connection, without waiting. A header that is None is left out."""
        headers = {"Authorization": f"Bearer {caller}-token", "Content-Type": "application/json",
                   "Accept": "application/json, text/event-stream", **(headers or {})}
        if isinstance(body, dict):
            body = json.dumps({"jsonrpc": "2.0", **body})
        connection = self.connect()
        self.addCleanup(connection.close)
        connection.request(method, path, body, {k: v for k, v in headers.items() if v is not None})
        return connection

    def fetch(self, *arguments, **options):
        return self.send(*arguments, **options).getresponse()

    def start(self, method, params=None, headers=None, caller="ada", **meta):
        """Sends a modern request."""
        headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method,
                   "Mcp-Name": (params or {}).get("name"), **(headers or {})}
        return self.send({"id": 1, "method": method, "params": modern(params, **meta)}, headers,
                         caller)

    def request(self, *arguments, **options):
        return reply_of(self.start(*arguments, **options).getresponse())

    def open_session(self, caller="ada"):
        """The header that names a new legacy session."""
        response = self.fetch({"id": 0, "method": "initialize", "params": {
            "protocolVersion": LEGACY, "capabilities": {"elicitation": {}}}}, caller=caller)
        self.assertEqual(reply_of(response)["result"]["protocolVersion"], LEGACY)
        return {"Mcp-Session-Id": response.getheader("Mcp-Session-Id")}
