"""An HTTP client that costs little, as it shares the cores with the server that it measures."""

import asyncio
import json
import time
from collections.abc import Sequence
from typing import Self


def request(path: str, token: str, body: bytes) -> bytes:
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"
    return f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def json_request(path: str, token: str, content: object) -> bytes:
    return request(path, token, json.dumps(content).encode())


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def open(cls, port: int) -> Self:
        return cls(*await asyncio.open_connection("127.0.0.1", port))

    async def send(self, message: bytes) -> int:
        """The answer's status."""
        self._writer.write(message)
        head = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        await self._reader.readexactly(int(head.partition(b"content-length:")[2].split(b"\r\n")[0]))
        return int(head[9:12])

    def close(self) -> None:
        self._writer.close()


async def hammer(
    port: int, messages: Sequence[bytes], clients: int, seconds: float
) -> list[tuple[int, float]]:
    """Each client sends as soon as it is answered. Returns each answer's status and how long it took."""
    answers: list[tuple[int, float]] = []
    until = time.perf_counter() + seconds

    async def client(first: int) -> None:
        connection, turn = await Connection.open(port), first
        while (began := time.perf_counter()) < until:
            status = await connection.send(messages[turn % len(messages)])
            answers.append((status, time.perf_counter() - began))
            turn += clients
        connection.close()

    await asyncio.gather(*map(client, range(clients)))
    return answers
