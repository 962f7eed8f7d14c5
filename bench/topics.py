"""What the streaming parts share: a real broker, files of messages, and ways to send them."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template

import duckdb

from bench.workspace import Workspace
from harness import Connection
from kafka.real_broker import FAST_JVM, RealBroker

FIVE_COLUMNS = "ts timestamptz, account_id int, country text, clicks int, amount numeric(12,2)"
FIVE_FIELDS = "ts, account_id, country, clicks, amount"


@contextmanager
def running_broker(workspace: Workspace) -> Iterator[RealBroker]:
    workspace.directory.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=workspace.directory) as folder,
        RealBroker(Path(folder), FAST_JVM) as broker,
    ):
        yield broker


def message_count(workspace: Workspace) -> int:
    return workspace.rows // 5


def messages(workspace: Workspace, fields: str = "*") -> Path:
    """A file with a line of JSON for each of the first message_count events."""
    width = "all" if fields == "*" else fields.count(",") + 1
    path = workspace.directory / f"messages-{workspace.rows}-{workspace.seed}-{width}.json"
    if not path.exists():
        script = Template(Path(__file__).with_name("generate.sql").read_text())
        partial = path.with_suffix(".part")
        db = duckdb.connect()
        db.execute(script.substitute(rows=workspace.rows, seed=workspace.seed))
        query = f"SELECT {fields} FROM events LIMIT {message_count(workspace)}"
        db.execute(f"COPY ({query}) TO '{partial}' (FORMAT json)")
        partial.rename(path)
    return path


class Sending:
    """Starts to send `count` lines, at `rate` a second or else as fast as it can."""

    def __init__(
        self, broker: RealBroker, lines: Path, topics: list[str], count: int, rate: float = 0
    ) -> None:
        self._output = broker.directory / "ticks.json"
        arguments = [broker.address, str(lines), str(count), str(rate), *topics]
        with self._output.open("w") as output:
            self._process = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", sys.executable, "-m", "bench.producer", *arguments],
                stdout=output,
            )

    def is_running(self) -> bool:
        return self._process.poll() is None

    def finish(self) -> list[tuple[float, int]]:
        """Monotonic times, each with the count of messages that had been handed over then."""
        if self._process.wait() != 0:
            raise RuntimeError("the producer failed")
        return [(time, count) for time, count in json.loads(self._output.read_text())]


def create_server(db: Connection, broker: RealBroker) -> None:
    db.execute(
        f"CREATE SERVER kafka FOREIGN DATA WRAPPER olap_fdw OPTIONS (brokers '{broker.address}')"
    )
