"""Drives mock_broker.cc: a throw-away Kafka broker on a loopback port."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "build" / "engine" / "mock_broker"
ANY_PARTITION = -1

Payload = bytes | str | Mapping[str, object] | None
"""A key or a value. A mapping is sent as JSON, and None as NULL."""


class BrokerError(Exception):
    """The broker refused a command, or has ended."""


def to_bytes(payload: Payload) -> bytes | None:
    if isinstance(payload, Mapping):
        payload = json.dumps(payload)
    return payload.encode() if isinstance(payload, str) else payload


def _encode(payload: Payload) -> str:
    encoded = to_bytes(payload)
    return "-" if encoded is None else "x" + encoded.hex()


class MockBroker:
    """A running broker. A partition keeps only its newest 5 MiB, counted after compression."""

    def __init__(self, program: Path = PROGRAM, compression: str = "none") -> None:
        self._process = subprocess.Popen(
            [program, f"compression.codec={compression}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C in the demo's psql must not reach it.
        )
        assert self._process.stdin and self._process.stdout
        self._commands = self._process.stdin
        self._answers = self._process.stdout
        self.address = self._read_answer()

    def __enter__(self) -> MockBroker:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._process.communicate()

    def create_topic(self, topic: str, partitions: int = 1) -> None:
        self._run(f"topic {topic} {partitions}")

    def produce(
        self,
        topic: str,
        values: Iterable[Payload],
        partition: int = ANY_PARTITION,
        key: Payload = None,
    ) -> None:
        """Sends one message for each value, and returns once the broker holds them all."""
        start = f"produce {topic} {partition} {_encode(key)}"
        self._commands.writelines(f"{start} {_encode(value)}\n" for value in values)
        self._run("flush")

    def produce_file(self, topic: str, path: Path, partition: int = ANY_PARTITION) -> None:
        """Like produce, with a message for each line."""
        self._run(f"file {topic} {partition} {path}")

    def stop_clock(self) -> None:
        """Gives all later messages one fixed timestamp, so that another broker can repeat them."""
        self._run(f"time {10**12}")

    def take_down(self) -> None:
        self._run("down")

    def bring_up(self) -> None:
        self._run("up")

    def _run(self, command: str) -> None:
        print(command, file=self._commands, flush=True)
        answer = self._read_answer()
        if answer != "ok":
            raise BrokerError(f"{command}: {answer}")

    def _read_answer(self) -> str:
        line = self._answers.readline()
        if not line:
            raise BrokerError("the mock broker has ended")
        return line.strip()
