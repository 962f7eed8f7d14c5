"""200 streams in 5 databases on a server with default settings: memory, idle CPU and drift."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from statistics import mean

import psutil

from bench.report import Report
from bench.topics import (
    FIVE_COLUMNS,
    FIVE_FIELDS,
    Sending,
    create_server,
    message_count,
    messages,
    running_broker,
)
from bench.workspace import Workspace
from harness import Cluster, Connection
from kafka.real_broker import RealBroker

DATABASES = 5
TOPICS = [f"stream_{number}" for number in range(200)]
# Long enough for the merges and the ANALYZE that follow a load.
SETTLE_SECONDS = 20
IDLE_SECONDS = 20
SOAK_RATE = 1000
SOAK_PERIODS = 5
MOST_MB_PER_DATABASE = 250


@dataclass
class Fleet:
    broker: RealBroker
    cluster: Cluster
    databases: list[Connection]

    def create_tables(self) -> None:
        """A database's streams all start at once."""
        for number, db in enumerate(self.databases):
            with db.transaction():
                for topic in TOPICS[number::DATABASES]:
                    db.execute(
                        f"CREATE FOREIGN TABLE {topic} ({FIVE_COLUMNS}) SERVER kafka"
                        f" OPTIONS (topic '{topic}', time_column 'ts')"
                    )

    def total(self, query: str) -> int:
        return sum(int(db.value(query) or 0) for db in self.databases)

    def row_count(self) -> int:
        return self.total("SELECT sum(row_count) FROM olap.tables")

    def catch_up(self) -> None:
        self.total("SELECT count(olap.wait_for_stream(table_name)) FROM olap.streams")

    def _postmaster(self) -> psutil.Process:
        pid_file = self.cluster.data_directory / "postmaster.pid"
        return psutil.Process(int(pid_file.read_text().split()[0]))

    def worker_megabytes(self) -> float:
        """The resident memory that the stream workers do not share."""
        size = 0
        for child in self._postmaster().children():
            with suppress(psutil.NoSuchProcess):
                if "olap streams" in " ".join(child.cmdline()):
                    memory = child.memory_info()
                    size += memory.rss - memory.shared
        return size / 1e6

    def cpu_seconds(self) -> float:
        """Of all the server's processes, those that have ended too."""
        seconds = sum(self._postmaster().cpu_times()[:4])
        for child in self._postmaster().children():
            with suppress(psutil.NoSuchProcess):
                seconds += sum(child.cpu_times()[:2])
        return seconds


@contextmanager
def running_fleet(workspace: Workspace) -> Iterator[Fleet]:
    settings = {"fsync": "on", "dynamic_shared_memory_type": "posix"}
    with running_broker(workspace) as broker, Cluster(workspace.installation, settings) as cluster:
        broker.create_topics(TOPICS)
        databases = [cluster.create_database(f"shop_{number}") for number in range(DATABASES)]
        for db in databases:
            create_server(db, broker)
        yield Fleet(broker, cluster, databases)


def many_streams(workspace: Workspace) -> Report:
    count = message_count(workspace)
    with running_fleet(workspace) as fleet:
        Sending(fleet.broker, messages(workspace, FIVE_FIELDS), TOPICS, count).finish()
        start, peak = time.monotonic(), 0.0
        fleet.create_tables()
        while fleet.row_count() < count and time.monotonic() < start + 600:
            peak = max(peak, fleet.worker_megabytes())
            time.sleep(0.2)
        seconds = time.monotonic() - start
        fleet.catch_up()
        time.sleep(SETTLE_SECONDS)
        busy = fleet.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        idle_percent = (fleet.cpu_seconds() - busy) / IDLE_SECONDS * 100
        report = Report(f"{len(TOPICS)} streams", ["figure"])
        report.add("backlog, rows/s", count / seconds)
        report.add("workers at their peak, MB", peak)
        report.add("workers when idle, MB", fleet.worker_megabytes())
        report.add("idle, % of a core", idle_percent)
        if fleet.row_count() != count:
            report.wrong_answers.append("the count of rows")
    report.target("idle, % of a core", idle_percent, at_most=5)
    report.target("peak MB for each database", peak / DATABASES, at_most=MOST_MB_PER_DATABASE)
    return report


def soak(workspace: Workspace) -> Report:
    """Compares the last period with the second; the first is the warm-up."""
    count = SOAK_RATE * workspace.soak_seconds
    samples = []
    with running_fleet(workspace) as fleet:
        fleet.create_tables()
        sending = Sending(fleet.broker, messages(workspace, FIVE_FIELDS), TOPICS, count, SOAK_RATE)
        while sending.is_running():
            time.sleep(2)
            segments = fleet.total("SELECT sum(segments) FROM olap.tables")
            samples.append((fleet.worker_megabytes(), segments))
        sending.finish()
        fleet.catch_up()
        report = Report(f"{SOAK_RATE} messages/s", ["workers, MB", "segments"])
        if fleet.row_count() != count:
            report.wrong_answers.append("the count of rows")
    for period in range(SOAK_PERIODS):
        first, last = (n * len(samples) // SOAK_PERIODS for n in (period, period + 1))
        until = workspace.soak_seconds * (period + 1) // SOAK_PERIODS
        report.add(f"until {until} s", *map(mean, zip(*samples[first:last], strict=True)))
    _, early, *_, late = report.rows.values()
    for name, before, after in zip(("memory", "segments"), early, late, strict=True):
        report.target(f"{name}, late over early", after / before, at_most=1.2)
    return report
