"""A minimal MCP client over stdio (revision 2025-11-25), light enough to time a server with."""
import json
import os
import pathlib
import subprocess
import time
from collections.abc import Sequence
from typing import Any


def memory_mib(pid: int) -> float:
    """The proportional set size of a process and all its descendants."""
    pids, kib = [str(pid)], 0
    for each in pids:
        proc = pathlib.Path("/proc", each)
        pids += [child for f in proc.glob("task/*/children") for child in f.read_text().split()]
        kib += sum(int(line.split()[1]) for line in (proc / "smaps_rollup").read_text().splitlines()
                   if line.startswith("Pss:"))
    return kib / 1024


class Client:
    """`startup_s` is the time from the start of the process to its tool list."""

    def __init__(self, command: Sequence[object], env: dict[str, str] | None = None) -> None:
        started = time.perf_counter()
        self.process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL, env={**os.environ, **env} if env else None)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        self.last_id, self.last_s = 0, 0.0
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {},
                                    "clientInfo": {"name": "bench", "version": "1"}})
        self.send(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        self.request("tools/list", {})
        self.startup_s = time.perf_counter() - started

    def send(self, data: bytes) -> None:
        self.input.write(data)
        self.input.flush()

    def encode(self, method: str, params: object) -> bytes:
        self.last_id += 1
        message = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        return json.dumps(message).encode() + b"\n"

    def request(self, method: str, params: object) -> Any:
        """The result. `last_s` is the time until its last byte, without our own JSON work."""
        data = self.encode(method, params)
        started = time.perf_counter()
        self.send(data)
        while line := self.output.readline():
            self.last_s = time.perf_counter() - started
            message = json.loads(line)
            if "method" not in message and message.get("id") == self.last_id:
                return message["result"]
        raise EOFError(f"{self.process.args!r} ended during {method}")

    def call(self, tool: str, /, **arguments: object) -> str:
        """The text that a model would read. The call must succeed."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = "\n".join(block.get("text", "") for block in result["content"])
        if result.get("isError"):
            raise RuntimeError(f"{self.process.args!r} failed on {tool}: {text[:300]}")
        return text

    def calls_a_second(self, tool: str, statements: list[str], in_flight: int) -> float:
        """Keeps that many calls in flight. The replies are checked after the clock has stopped."""
        requests = [self.encode("tools/call", {"name": tool, "arguments": {"sql": sql}})
                    for sql in statements]
        replies: list[bytes] = []
        sent = answered = 0
        started = time.perf_counter()
        while answered < len(requests):
            self.send(b"".join(requests[sent:answered + in_flight]))
            sent = answered + in_flight
            replies.append(os.read(self.output.fileno(), 1 << 16))
            if not replies[-1]:
                raise EOFError(f"{self.process.args!r} ended")
            answered += replies[-1].count(b"\n")
        seconds = time.perf_counter() - started
        if any(json.loads(line)["result"].get("isError")
               for line in b"".join(replies).splitlines()):
            raise RuntimeError(f"{self.process.args!r} failed a call")
        return len(requests) / seconds

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
