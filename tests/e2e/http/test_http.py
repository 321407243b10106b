"""Streamable HTTP: access, both eras, callers kept apart, and limits."""
import contextlib
import http.client
import json
import re
import resource
import shutil
import socket
import ssl
import subprocess
import unittest

from harness import ADMIN, approve, outside
from protocol import ENDLESS, MODERN, eventually, rows_of, sql_call, text_of
from web import WebCase, events, reply_of

DELETE = sql_call("DELETE FROM t WHERE id > 3", "execute")
PING = {"id": 1, "method": "ping"}
MIB = 1024 * 1024


def call(params):
    return {"id": 1, "method": "tools/call", "params": params}


class Access(WebCase):
    def test_headers(self):
        self.listen("--allow-hosts", "db.example", "--allow-origins", "https://app.example")
        for headers, status in [
            ({}, 200), ({"Authorization": "bearer  bob-token"}, 200),
            ({"Authorization": None}, 401),
            ({"Authorization": "Bearer ada-toke"}, 401), ({"Authorization": "Bearer "}, 401),
            ({"Authorization": "ada-token"}, 401),
            ({"Host": "LocalHost:1"}, 200), ({"Host": "[::1]"}, 200),
            ({"Host": "db.example:1"}, 200),
            ({"Host": "evil.example"}, 403), ({"Host": "localhost.evil.example"}, 403),
            ({"Host": "evil.example@localhost"}, 403), ({"Host": "127.0.0.1.evil.example"}, 403),
            ({"Origin": "http://localhost:6274"}, 200), ({"Origin": "https://app.example"}, 200),
            ({"Origin": "http://app.example"}, 403), ({"Origin": "null"}, 403),
            ({"Origin": "http://localhost.evil.example"}, 403),
            ({"Content-Type": "application/json; charset=utf-8"}, 200),
            ({"Content-Type": "text/plain"}, 415), ({"Mcp-Name": "=?base64?cXVlcnk=?="}, 200),
            ({"Mcp-Name": "execute"}, 400), ({"Mcp-Method": None}, 400),
            ({"MCP-Protocol-Version": "2025-11-25"}, 400),
        ]:
            with self.subTest(headers):
                response = self.start("tools/call", sql_call("SELECT 1"), headers).getresponse()
                self.assertEqual(response.status, status)
                self.assertEqual("error" in reply_of(response), status != 200)
        self.assertNotIn("-token", self.stderr())

    def test_statuses(self):
        self.listen("--allow-origins", "https://app.example")
        session = self.open_session()
        for status, response in [
            (404, self.fetch(PING, path="/")), (405, self.fetch(None, method="GET")),
            (405, self.fetch(PING, session, method="PUT")), (400, self.fetch("{", session)),
            (400, self.fetch(PING)), (404, self.fetch(PING, {"Mcp-Session-Id": "x"})),
            (400, self.fetch(PING, {**session, "MCP-Protocol-Version": "1"})),
            (400, self.fetch(PING, {"MCP-Protocol-Version": MODERN})),
            (404, self.start("nope").getresponse()), (200, self.fetch(PING, session)),
            (202, self.fetch({"method": "notifications/initialized"}, session)),
            (204, self.fetch(None, {"Origin": "https://app.example"}, "nobody", "OPTIONS")),
            (200, self.fetch(None, session, method="DELETE")), (404, self.fetch(PING, session)),
        ]:
            self.assertEqual(response.status, status, response.read())

    def test_without_a_file_a_token_is_made_and_shown_once(self):
        self.listen(tokens=False)
        header = re.search(r"Bearer \w{48}", self.stderr())[0]
        self.assertIn("error", self.request("tools/list"))
        self.assertIn("result", self.request("tools/call", sql_call("SELECT 1"),
                                             {"Authorization": header}))
        self.assertEqual(self.stderr().count(header[7:]), 1)

    def test_a_token_file_as_people_save_it(self):
        self.token_file.write_text("\ufeff# team\r\n\r\n ada\tRead-Only  ada-token # new\r\n")
        self.listen()
        self.assertIn("result", self.request("tools/list"))

    def test_a_bad_start_names_its_cause(self):
        taken = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        file = "--token-file", self.token_file
        for arguments, tokens, cause in [
            (["x"], b"", "PORT"), (["70000"], b"", "PORT"), ([taken], b"", "in use"),
            (["0.0.0.0:0"], b"", "--tls-cert"), ([0, "--tls-key", "k"], b"", "go together"),
            ([0, "--tls-cert", self.token_file, "--tls-key", self.token_file], b"x", "PEM"),
            (["0.0.0.0:0", "--no-auth", "--behind-tls-proxy"], b"", "loopback only"),
            (["0.0.0.0:0", *file], b"a admin hunter2", "16 characters"),
            ([0, "--no-auth", *file], b"a admin hunter2", "not both"),
            ([0, "--token-file", self.dir / "nope"], b"", "No such"),
            ([0, *file], b"#", "no token"),
            ([0, *file], b"\nhunter2", "line 2"), ([0, *file], b"a hunter2 admin", "second word"),
            ([0, *file], b"a admin #hunter2", "printable"),
            ([0, *file], b"a admin hunter2\nb admin hunter2", "same token"),
            ([0, *file], b"a admin hunter2\nA admin other", "same name"),
            ([0, *file], "a admin hunter2".encode("utf-16"), "UTF-8"),
        ]:
            with self.subTest(arguments=arguments, tokens=tokens):
                self.token_file.write_bytes(tokens)
                done = self.command(self.path, "--http", *arguments)
                self.assertEqual(done.returncode, 2)
                self.assertIn(cause, done.stderr)
                self.assertNotRegex(done.stderr, "hunter2|Sanitizer")

    @unittest.skipUnless(shutil.which("openssl"), "openssl is absent")
    def test_tls(self):
        cert, key = self.dir / "cert.pem", self.dir / "key.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/",
                        "-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key],
                       check=True, capture_output=True)
        self.listen("--tls-cert", cert, "--tls-key", key)
        self.connect = lambda: http.client.HTTPSConnection(
            "127.0.0.1", self.port, timeout=20, context=ssl.create_default_context(cafile=cert))
        padded = sql_call("SELECT 1 --" + "x" * 200000)
        self.assertEqual(rows_of(self.request("tools/call", padded)), [[1]])


class Calls(WebCase):
    def running(self, caller="ada"):
        return text_of(self.request("tools/call", {"name": "running_queries"}, caller=caller))

    def await_running(self, wanted=True):
        eventually(lambda: ("RECURSIVE" in self.running()) == wanted)

    def test_a_token_only_lowers_the_mode(self):
        for flags, can_write in (ADMIN, {"ada"}), ((), set()):
            self.listen(*flags)
            for caller in "ada", "eve":
                tools = json.dumps(self.request("tools/list", caller=caller))
                self.assertEqual('"name": "execute"' in tools, caller in can_write)
            self.request("tools/call", DELETE, caller="eve")
        self.assertEqual(outside(self.path, "SELECT count(*) FROM t"), [(5,)])
        self.assertRegex(self.stderr(), '"caller":"eve","tool":"execute".*"refuse"')

    def test_progress_streams_and_leaving_cancels_a_modern_call(self):
        self.listen("--timeout", 600)
        connection = self.start("tools/call", sql_call(ENDLESS), progressToken=5)
        with connection.getresponse() as response:
            self.assertEqual(next(events(response))["params"]["progressToken"], 5)
        connection.close()
        self.await_running(False)
        connection = self.start("tools/call", sql_call(ENDLESS))
        self.await_running()
        connection.close()
        self.await_running(False)

    def test_only_its_own_session_cancels_a_legacy_call(self):
        self.listen("--timeout", 600)
        session = self.open_session()
        cancel = {"method": "notifications/cancelled", "params": {"requestId": 1}}
        connection = self.send(call(sql_call(ENDLESS)), session)
        self.await_running()
        self.assertEqual(self.fetch(cancel, session, "bob").status, 404)
        self.assertEqual(self.fetch(None, session, "bob", "DELETE").status, 404)
        self.assertEqual(self.fetch(cancel, self.open_session()).status, 202)
        self.assertIn("RECURSIVE", self.running())
        self.assertNotIn("RECURSIVE", self.running("bob"))
        self.fetch(cancel, session)
        self.assertEqual(list(events(connection.getresponse())), [])
        self.await_running(False)

    def test_approvals_and_undo_ids_are_their_callers_alone(self):
        self.listen(*ADMIN)
        asked = self.request("tools/call", DELETE, elicit=True)["result"]
        retry = {**DELETE, "requestState": asked["requestState"],
                 "inputResponses": dict.fromkeys(asked["inputRequests"], approve(None))}
        self.assertRefused(text_of(self.request("tools/call", retry, caller="bob")), "approval")
        undo_id = json.loads(text_of(self.request("tools/call", retry)))["undo_id"]
        undo = {"name": "undo", "arguments": {"undo_id": undo_id}}
        self.assertRefused(text_of(self.request("tools/call", undo, caller="bob")), "undo")
        self.assertIn('"committed":true', text_of(self.request("tools/call", undo)))

        session = self.open_session()
        stream = events(self.fetch(call(DELETE), session))
        question = next(stream)["id"]
        for caller in "bob", "ada":
            self.fetch({"id": question, "result": approve(None)}, self.open_session(caller), caller)
        self.fetch({"id": question, "result": {"action": "decline"}}, session)
        self.assertRefused(text_of(next(stream)), "approval")
        self.assertEqual(outside(self.path, "SELECT count(*) FROM t"), [(5,)])

    def test_both_eras_hear_of_a_new_table(self):
        self.listen()
        legacy = events(self.fetch(None, self.open_session(), method="GET"))
        subscribed = events(self.start("subscriptions/listen", {
            "notifications": {"toolsListChanged": True}}).getresponse())
        self.assertIn("acknowledged", next(subscribed)["method"])
        self.request("tools/list")
        outside(self.path, "CREATE TABLE u(a)")
        for stream in legacy, subscribed:
            self.assertEqual(next(stream)["method"], "notifications/tools/list_changed")

    def test_one_caller_gets_neither_every_worker_nor_the_whole_queue(self):
        self.listen("--workers", 2, "--timeout", 600)
        connections = [self.start("tools/call", sql_call(ENDLESS)) for _ in range(512)]
        eventually(lambda: self.running().startswith("Refused (busy)"))
        self.assertEqual(rows_of(self.request("tools/call", sql_call("SELECT 1"), caller="bob")),
                         [[1]])
        self.server.terminate()
        for connection in connections:
            self.assertRegex(text_of(reply_of(connection.getresponse())), "shutting down|busy")

    def test_sigterm_ends_streams_and_does_not_wait_for_a_stalled_client(self):
        self.listen(*ADMIN)
        self.send(b"{", {"Content-Length": "100"})
        session = self.open_session()
        notices = events(self.fetch(None, session, method="GET"))
        asking = self.fetch(call(DELETE), session)
        self.stop(self.server)
        self.assertEqual(list(notices), [])
        self.assertRefused(text_of(reply_of(asking)), "approval")


class Limits(WebCase):
    def test_bodies(self):
        self.listen()
        session = self.open_session()
        fits = json.dumps({"jsonrpc": "2.0", **PING}).encode().ljust(8 * MIB)
        for body, status in (fits, 200), (fits + b" ", 413), (iter([fits, b" "]), 413):
            self.assertEqual(self.fetch(body, session).status, status)
        self.assertEqual(self.fetch(b"", {"Content-Length": str(10**12)}).status, 413)

    def test_sessions(self):
        self.listen()
        connection = self.connect()
        self.connect = lambda: connection
        sessions = [self.open_session() for _ in range(1000)]
        refused = self.fetch({"id": 0, "method": "initialize"})
        self.assertEqual(refused.status, 429, refused.read())
        self.open_session("bob")
        self.fetch(None, sessions[0], method="DELETE").read()
        self.open_session()

    def test_connections(self):
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self.listen()
        with contextlib.ExitStack() as idle:
            for _ in range(1000):
                idle.enter_context(socket.create_connection(("127.0.0.1", self.port)))
            self.assertEqual(self.start("tools/list").getresponse().status, 503)
        eventually(lambda: "result" in self.request("tools/list"))


if __name__ == "__main__":
    unittest.main()
