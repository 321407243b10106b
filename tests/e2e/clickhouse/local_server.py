"""A real ClickHouse on loopback, from the library that scripts/setup-clickhouse installs.

Run as a program, this is clickhouse-local with its listeners on: the real engine and the real
HTTP interface. It ends on a signal, or by itself after an hour.
"""
import atexit
import contextlib
import ctypes
import functools
import http.client
import itertools
import json
import os
import pathlib
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.parse

import harness

CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache")
LIBRARY = max(CACHE.glob("sqlmoat/chdb-*/node_modules/@chdb/lib-*/libchdb.so"), default=None)
PASSWORD = "p@ss:w/rd é"
STAY_UP = ("SELECT sleepEachRow(1) FROM numbers(3600) SETTINGS max_block_size = 1, "
           "function_sleep_max_microseconds_per_block = 0 FORMAT Null")
PROFILES = {
    "plain": "",
    "readonly1": "<readonly>1</readonly>",
    "readonly2": "<readonly>2</readonly>",
    "bounded": "<max_execution_time>5</max_execution_time><constraints><max_execution_time>"
               "<max>5</max></max_execution_time></constraints>",
    "capped": "<readonly>1</readonly><max_result_rows>100</max_result_rows>",
    "limited": "<limit>50</limit><enable_analyzer>0</enable_analyzer>",
    "quirky": "<format_tsv_null_representation>none</format_tsv_null_representation>"
              "<bool_true_representation>yes</bool_true_representation><extremes>1</extremes>",
}

needs_clickhouse = unittest.skipUnless(LIBRARY, "run scripts/setup-clickhouse for a server")


def configuration():
    """The accounts `default` and `narrow`, which has one grant, have no password. Each other is
    named after its profile."""
    local = "<networks><ip>127.0.0.1</ip></networks>"
    profiles = "".join(f"<{name}>{body}</{name}>" for name, body in PROFILES.items())
    users = "".join(f"<{name}><password>{PASSWORD}</password>{local}<profile>{name}</profile>"
                    f"</{name}>" for name in PROFILES)
    return (f"<clickhouse><users_config>config.xml</users_config>"
            f"<profiles><default/>{profiles}</profiles><users>{users}"
            f"<narrow><password/>{local}<profile>default</profile>"
            f"<grants><query>GRANT SELECT ON default.*</query></grants></narrow>"
            f"<default><password/>{local}<profile>default</profile></default></users></clickhouse>")


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                for _ in range(count)]


class Server:
    def __init__(self):
        self.dir = pathlib.Path(tempfile.mkdtemp(prefix="sqlmoat-clickhouse-"))
        (self.dir / "config.xml").write_text(configuration(), encoding="utf-8")
        self.port, self.tcp_port = free_ports(2)
        self.url = f"http://127.0.0.1:{self.port}"
        self.start()
        atexit.register(shutil.rmtree, self.dir, ignore_errors=True)
        atexit.register(self.stop)

    def start(self):
        self.process = subprocess.Popen(
            [sys.executable, __file__, f"--path={self.dir}/data", "--listen_host=127.0.0.1",
             f"--http_port={self.port}", f"--tcp_port={self.tcp_port}",
             f"--config-file={self.dir}/config.xml",
             f"--query=SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP; {STAY_UP}"],
            cwd=self.dir, stdin=subprocess.DEVNULL)
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port)
        while self.process.poll() is None:
            with contextlib.suppress(ConnectionRefusedError):
                return self.connection.connect()
            time.sleep(0.02)
        raise RuntimeError("ClickHouse did not start")

    def stop(self):
        self.connection.close()
        self.process.kill()
        self.process.wait()

    def post(self, sql, **arguments):
        """(succeeded, the answer)"""
        self.connection.request("POST", "/?" + urllib.parse.urlencode(arguments), sql.encode())
        answer = self.connection.getresponse()
        return answer.status == 200, answer.read().decode(errors="replace")

    def run(self, sql, database="default"):
        self.connection.close()  # the server may have closed an idle one
        succeeded, text = self.post(sql, database=database, default_format="JSONCompactEachRow")
        assert succeeded, f"{sql}: {text}"
        return [json.loads(line) for line in text.splitlines()]


@functools.cache
def shared_server():
    return Server()


@needs_clickhouse
class ClickHouseCase(harness.Case):
    """Each test has a database of its own, `self.name`, on a server that they share."""

    numbers = itertools.count()

    def new_database(self, *script):
        """Gives its URL."""
        self.server = shared_server()
        self.name = f"db{next(self.numbers)}"
        self.server.run(f"CREATE DATABASE {self.name}")
        self.addCleanup(self.server.run, f"DROP DATABASE IF EXISTS {self.name} SYNC")
        for sql in script:
            self.outside(sql)
        return f"{self.server.url}/{self.name}"

    def outside(self, sql):
        return self.server.run(sql, self.name)


def serve(options):
    arguments = [text.encode() for text in ["clickhouse", *options]]
    chdb = ctypes.CDLL(str(LIBRARY))
    chdb.chdb_query_cmdline.restype = ctypes.c_void_p
    chdb.chdb_result_error.restype = ctypes.c_char_p
    chdb.chdb_result_error.argtypes = [ctypes.c_void_p]
    result = chdb.chdb_query_cmdline(len(arguments), (ctypes.c_char_p * len(arguments))(*arguments))
    return (chdb.chdb_result_error(result) or b"").decode()


if __name__ == "__main__":
    sys.exit(serve(sys.argv[1:]))
