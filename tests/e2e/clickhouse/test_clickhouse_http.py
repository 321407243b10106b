"""The requests themselves, seen and disturbed by a relay in front of a real ClickHouse."""
import http.client
import http.server
import os
import pathlib
import shutil
import signal
import ssl
import subprocess
import threading
import time
import unittest
import urllib.parse

from harness import ADMIN, READ_WRITE
from local_server import PASSWORD, ClickHouseCase

FORMAT = {"X-ClickHouse-Format": "TabSeparatedWithNamesAndTypes"}


class Relay(http.server.BaseHTTPRequestHandler):
    """`server.tamper(sql)` may give a status, headers and a body, or "drop" to hang up late."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        self.sql = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.seen.append((self.sql, self.path, self.client_address))
        answer = self.server.tamper(self.sql)
        status, headers, body = answer if isinstance(answer, tuple) else self.forward()
        self.close_connection = answer == "drop"
        if not self.close_connection:
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def forward(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.server.target)
        connection.request("POST", self.path, self.sql.encode(),
                           {name: value for name, value in self.headers.items()
                            if name == "Authorization"})
        with connection.getresponse() as answer:
            headers = {name: value for name, value in answer.getheaders() if name.startswith("X-")}
            result = answer.status, headers, answer.read()
        connection.close()
        return result

    def log_message(self, *_):
        pass


class Requests(ClickHouseCase):
    def relay(self, tls=None):
        self.new_database("CREATE TABLE t (k UInt8) ENGINE = Memory")
        relay = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Relay)
        relay.seen, relay.tamper, relay.target = [], lambda sql: None, self.server.port
        relay.handle_error = lambda *_: None
        if tls:
            relay.socket = tls.wrap_socket(relay.socket, server_side=True)
        relay.url = f"{'https' if tls else 'http'}://127.0.0.1:{relay.server_port}/{self.name}"
        threading.Thread(target=relay.serve_forever, args=[0.02]).start()
        self.addCleanup(relay.server_close)
        self.addCleanup(relay.shutdown)
        return relay

    def test_a_read_is_one_request_on_a_kept_connection(self):
        relay = self.relay()
        client = self.serve(relay.url, env={"CLICKHOUSE_USER": "plain",
                                            "CLICKHOUSE_PASSWORD": PASSWORD})
        sql = "SELECT COUNT(), sumIf(k, k > 1), currentUser() FROM t"
        client.rows(sql)
        relay.seen.clear()
        for _ in range(2):
            self.assertEqual(client.rows(sql + " FORMAT CSV"), [[0, 0, "plain"]])
        [(first, path, address), (_, _, next_address)] = relay.seen
        self.assertEqual((first, address), (sql, next_address))
        self.assertIn("&readonly=1", path)
        self.assertNotRegex(urllib.parse.unquote(path), "plain|p@ss")

    def test_a_read_under_a_scope_rule_asks_about_its_own_tables_alone(self):
        relay = self.relay()
        client = self.serve(relay.url, "--allow-databases", self.name)
        for _ in range(2):
            relay.seen.clear()
            client.rows("SELECT count() FROM t")
        self.assertEqual(len(relay.seen), 3)
        self.assertIn("name IN ('t')", relay.seen[0][0])

    def test_a_write_is_never_sent_twice(self):
        relay = self.relay()
        client = self.serve(relay.url, *READ_WRITE)
        relay.tamper = lambda sql: "drop" if sql.startswith("INSERT") else None
        self.assertIn("may have been made", client.fails("execute", sql="INSERT INTO t VALUES (1)"))
        self.assertEqual(client.rows("SELECT count() FROM t"), [[1]])

    def test_the_servers_parser_must_agree(self):
        relay = self.relay()
        client = self.serve(relay.url, *READ_WRITE)
        for tree, rule in [("DropQuery t", "mode"), ("SYSTEM query", "not-understood"),
                           ("AlterQuery\n AlterCommand DROP_COLUMN (children 1)", "mode"),
                           ("InsertQuery\n Function url (alias u)", "forbidden-function"),
                           ("InsertQuery\n TableIdentifier vault", "not-understood")]:
            answer = 200, FORMAT, f"explain\nString\n{tree}\n".encode()
            relay.tamper = lambda sql, answer=answer: answer if sql.startswith("EXPLAIN") else None
            self.assertRefused(client.fails("execute", sql="INSERT INTO t VALUES (1)"), rule)
        self.assertEqual(self.outside("SELECT count() FROM t"), [[0]])

    def test_a_dry_run_sends_no_change(self):
        relay = self.relay()
        self.serve(relay.url, *ADMIN, "--dry-run").ok("execute", sql="DROP TABLE t")
        self.assertEqual([sql for sql, _, _ in relay.seen if "DROP" in sql],
                         ["EXPLAIN AST DROP TABLE t"])

    def test_bad_answers_are_errors(self):
        relay = self.relay()
        client = self.serve(relay.url)
        for answer, expected in [
                ((307, {"Location": relay.url}, b""), "redirect"),
                ((502, {}, b"Bad gateway"), "502"),
                ((200, {}, b"a\nString\nb\n"), "format"),
                ((200, FORMAT, b""), "format"),
                ((200, FORMAT, b"a\nUInt8\n1\n2"), "format"),
                ((200, FORMAT, b"a\tb\nUInt8\tUInt8\n1\n"), "format"),
                ((200, FORMAT, b"a\nArray(UInt8)\n" + b"[" * 100000 + b"\n"), "format"),
                ((200, FORMAT, b"a\nString\nb\nCode: 241. DB::Exception: too big\n"), "too big")]:
            relay.tamper = lambda sql, answer=answer: answer if sql == "SELECT 7" else None
            self.assertRegex(client.fails("query", sql="SELECT 7"), f"^Error:.*{expected}")

    def test_a_killed_workers_query_is_stopped(self):
        relay = self.relay()
        client = self.serve(relay.url)
        request = client.start("tools/call", {"name": "query", "arguments": {
            "sql": "SELECT count() AS endless FROM system.numbers WHERE sleep(0.01) = 0"}})
        running = "SELECT 1 FROM system.processes WHERE startsWith(query, 'SELECT count() AS end')"
        while not self.outside(running):
            time.sleep(0.02)
        front = client.process.pid
        for worker in pathlib.Path(f"/proc/{front}/task/{front}/children").read_text().split():
            os.kill(int(worker), signal.SIGKILL)
        self.assertTrue(client.wait(request)["result"]["isError"])
        deadline = time.monotonic() + 10
        while self.outside(running):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    @unittest.skipUnless(shutil.which("openssl"), "there is no openssl")
    def test_tls_is_verified(self):
        certificate, key = self.dir / "cert.pem", self.dir / "key.pem"
        subprocess.run(["openssl", "req", "-x509", "-nodes", "-newkey", "ed25519", "-subj", "/CN=a",
                        "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key,
                        "-out", certificate], check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        relay = self.relay(tls)
        trusted = {"SSL_CERT_FILE": str(certificate)}
        for url, env in [(relay.url, {}), (relay.url.replace("127.0.0.1", "localhost"), trusted)]:
            self.assertIn("certificate", self.command("sql", url, "SELECT 1", env=env).stderr)
        self.assertEqual(relay.seen, [])
        self.assertEqual(self.serve(relay.url, env=trusted).rows("SELECT 1"), [[1]])


if __name__ == "__main__":
    unittest.main()
