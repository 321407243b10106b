#!/usr/bin/env python3
"""Many clients at once against `sqlmoat --demo --http`, half in each era. Checks every reply."""
import argparse
import asyncio
import json
import pathlib
import re
import statistics
import subprocess
import tempfile
import time
from typing import Any

MODERN = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": MODERN,
        "io.modelcontextprotocol/clientCapabilities": {}}


class Connection:
    def __init__(self, streams: tuple[asyncio.StreamReader, asyncio.StreamWriter], token: str):
        self.reader, self.writer = streams
        self.headers = (f"Host: localhost\r\nAuthorization: Bearer {token}\r\n"
                        "Content-Type: application/json\r\n")

    async def request(self, method: str, params: dict[str, Any]) -> Any:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        self.writer.write(f"POST /mcp HTTP/1.1\r\n{self.headers}Mcp-Method: {method}\r\n"
                          f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        head = (await self.reader.readuntil(b"\r\n\r\n")).decode()
        fields = dict(line.split(": ", 1) for line in head.splitlines()[1:-1])
        if "Mcp-Session-Id" in fields:
            self.headers += f"Mcp-Session-Id: {fields['Mcp-Session-Id']}\r\n"
        return json.loads(await self.reader.readexactly(int(fields["Content-Length"])))


async def client(port: int, token: str, number: int, calls: int) -> list[float]:
    """The seconds that each call took."""
    connection = Connection(await asyncio.open_connection("127.0.0.1", port), token)
    meta = META if number % 2 else {}
    if meta:
        connection.headers += f"MCP-Protocol-Version: {MODERN}\r\nMcp-Name: query\r\n"
    else:
        await connection.request("initialize", {"protocolVersion": "2025-11-25"})
    seconds = []
    for call in range(calls):
        started = time.perf_counter()
        sql = f"SELECT {number}, {call}, * FROM orders WHERE id = {call % 50 + 1}"
        reply = await connection.request(
            "tools/call", {"name": "query", "arguments": {"sql": sql}, "_meta": meta})
        seconds.append(time.perf_counter() - started)
        if json.loads(reply["result"]["content"][0]["text"])["rows"][0][:2] != [number, call]:
            raise SystemExit(f"client {number} got another call's reply: {reply}")
    connection.writer.close()
    return seconds


async def crowd(port: int, token: str, clients: int, calls: int) -> list[float]:
    each = await asyncio.gather(*(client(port, token, n, calls) for n in range(clients)))
    return [seconds for one in each for seconds in one]


def peak_mib(front: int) -> float:
    """The sum of each process's largest resident size, so shared pages count many times."""
    workers = pathlib.Path(f"/proc/{front}/task/{front}/children").read_text().split()
    texts = (pathlib.Path(f"/proc/{pid}/status").read_text() for pid in [front, *workers])
    return sum(int(text.split("VmHWM:")[1].split()[0]) for text in texts) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sqlmoat")
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--calls", type=int, default=200, help="for each client")
    args = parser.parse_args()
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(
            [args.sqlmoat, "--demo", "--http", "0", "--audit", log.name],
            stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            greeting = server.stderr.readline() + server.stderr.readline()
            found = re.search(r"Bearer (\w+).*:(\d+)/mcp", greeting, re.DOTALL)
            if not found:
                raise SystemExit(greeting)
            started = time.perf_counter()
            seconds = asyncio.run(crowd(int(found[2]), found[1], args.clients, args.calls))
            rate = len(seconds) / (time.perf_counter() - started)
            cuts = statistics.quantiles(seconds, n=100)
            print(f"{args.clients} clients, {len(seconds)} right replies, {rate:.0f} a second, "
                  f"median {cuts[49] * 1000:.1f} ms, 99th percentile {cuts[98] * 1000:.1f} ms, "
                  f"peak memory {peak_mib(server.pid):.1f} MiB")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
