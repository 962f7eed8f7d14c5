"""One busy stream: how fast a backlog drains, and how fresh rows are under a steady flow."""

import bisect
import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import geometric_mean, median

from bench.report import Report
from bench.suites import suite_queries
from bench.systems import ClickHouse, Olap
from bench.topics import (
    FIVE_COLUMNS,
    FIVE_FIELDS,
    Sending,
    create_server,
    message_count,
    messages,
    running_broker,
)
from bench.workspace import SERVER_SETTINGS, Workspace
from harness import Cluster, Connection
from kafka.real_broker import RealBroker

EVENT_PARTITIONS = 4
TOTALS = "SELECT count(*), sum(clicks), sum(account_id) FROM events"
LOOK_SECONDS = 0.01
LOOKUP_PAUSE_SECONDS = 0.02
REST_ROUNDS = 20

Ticks = list[tuple[float, int]]


def attach(db: Connection, broker: RealBroker, table: str) -> None:
    """The table starts to read the topic of its name."""
    create_server(db, broker)
    db.execute(f"ALTER FOREIGN TABLE {table} OPTIONS (topic '{table}', stream_server 'kafka')")


def drain_seconds(db: Connection, broker: RealBroker, table: str) -> float:
    start = time.perf_counter()
    attach(db, broker, table)
    db.execute("SELECT olap.wait_for_stream(%s)", [table])
    return time.perf_counter() - start


def drain_events(workspace: Workspace, broker: RealBroker) -> tuple[float, float, list[int]]:
    """The seconds until all is visible and until all is sealed, and the table's TOTALS."""
    broker.create_topic("events", EVENT_PARTITIONS)
    Sending(broker, messages(workspace), ["events"], message_count(workspace)).finish()
    with Cluster(workspace.installation, SERVER_SETTINGS) as cluster:
        olap = Olap(cluster, fresh=True)
        olap.create_events()
        start = time.perf_counter()
        seconds = drain_seconds(olap.db, broker, "events")
        olap.index_events()
        return seconds, time.perf_counter() - start, list(olap.query(TOTALS)[0])


def clickhouse_load(workspace: Workspace) -> tuple[float, list[int]]:
    """Into a table like that of the suites. Its background merges are not waited for."""
    lines, clickhouse = messages(workspace), workspace.clickhouse
    clickhouse.run("DROP DATABASE IF EXISTS drained SYNC")
    clickhouse.run("CREATE DATABASE drained")
    clickhouse.run(f"CREATE TABLE drained.events {ClickHouse.tables['events']}")
    start = time.perf_counter()
    clickhouse.run(f"INSERT INTO drained.events FROM INFILE '{lines}' FORMAT JSONEachRow")
    seconds = time.perf_counter() - start
    totals = [
        int(total) for total in clickhouse.query(TOTALS.replace("events", "drained.events"))[0]
    ]
    clickhouse.run("DROP DATABASE drained SYNC")
    return seconds, totals


def drain_narrow(workspace: Workspace, broker: RealBroker) -> tuple[float, int]:
    broker.create_topic("narrow")
    Sending(broker, messages(workspace, FIVE_FIELDS), ["narrow"], message_count(workspace)).finish()
    with Cluster(workspace.installation, SERVER_SETTINGS) as cluster:
        db = cluster.create_database("narrow")
        db.execute(f"CREATE FOREIGN TABLE narrow ({FIVE_COLUMNS}) SERVER olap")
        return drain_seconds(db, broker, "narrow"), db.value("SELECT count(*) FROM narrow")


def drain(workspace: Workspace) -> Report:
    count = message_count(workspace)
    with running_broker(workspace) as broker:
        narrow, narrow_count = drain_narrow(workspace, broker)
        visible, sealed, totals = drain_events(workspace, broker)
    peer, peer_totals = clickhouse_load(workspace)
    report = Report(f"{count:,} JSON messages", ["seconds", "rows/s"])
    for name, seconds in {
        "clickhouse, from a file": peer,
        "olap, until visible": visible,
        "olap, until sealed": sealed,
        "olap, five columns": narrow,
    }.items():
        report.add(name, seconds, count / seconds)
    report.target("rate over ClickHouse's", peer / visible, at_least=0.7)
    report.target("five columns on one partition, rows/s", count / narrow, at_least=50_000)
    if totals != peer_totals or narrow_count != count:
        report.wrong_answers.append("the drained rows")
    return report


def look_up(db: Connection, times: dict[str, list[float]]) -> None:
    """Runs suite `lookup` once, and adds each query's milliseconds."""
    for name, sql in suite_queries("lookup").items():
        time.sleep(LOOKUP_PAUSE_SECONDS)
        start = time.perf_counter()
        db.rows(sql)
        times.setdefault(name, []).append((time.perf_counter() - start) * 1000)


def watch_count(db: Connection, added: int) -> Ticks:
    """Monotonic times, each with how many rows had been added by then, until all have."""
    before = db.value("SELECT count(*) FROM events")
    seen: Ticks = [(time.monotonic(), 0)]
    while seen[-1][1] < added and time.monotonic() < seen[0][0] + 600:
        time.sleep(LOOK_SECONDS)
        count = db.value("SELECT count(*) FROM events") - before
        seen.append((time.monotonic(), count))
    return seen


def delay_percentiles(sent: Ticks, seen: Ticks, fractions: list[float]) -> list[float]:
    """Milliseconds. Each message counts as late as the last that was sent with it."""
    counts = [count for _, count in seen]
    delays = sorted(
        ((seen[bisect.bisect_left(counts, count)][0] - at) * 1000, count - earlier)
        for (_, earlier), (at, count) in itertools.pairwise([(0.0, 0), *sent])
    )
    totals = list(itertools.accumulate(weight for _, weight in delays))
    return [delays[bisect.bisect_left(totals, f * totals[-1])][0] for f in fractions]


def copy_of_yardstick(olap: Olap) -> Connection:
    olap.db.close()
    with olap.cluster.connect() as admin:
        admin.execute("DROP DATABASE IF EXISTS streamed WITH (FORCE)")
        admin.execute(f"CREATE DATABASE streamed TEMPLATE {olap.database} STRATEGY file_copy")
    olap.reconnect()
    return olap.cluster.connect("streamed")


def freshness(workspace: Workspace) -> Report:
    """The messages go into a copy of the suites' table. At the default size they fill a segment."""
    olap, count = workspace.olap, message_count(workspace)
    at_rest: dict[str, list[float]] = {}
    streaming: dict[str, list[float]] = {}
    with running_broker(workspace) as broker, ThreadPoolExecutor() as pool:
        rate = count / drain_events(workspace, broker)[0] / 4
        broker.delete_topics()
        broker.create_topic("events")
        db = copy_of_yardstick(olap)
        db.set("olap.enable_star_tree", False)
        drain_seconds(db, broker, "events")
        for _ in range(REST_ROUNDS):
            look_up(db, at_rest)
        watching = pool.submit(watch_count, olap.cluster.connect("streamed"), count)
        sending = Sending(broker, messages(workspace), ["events"], count, rate)
        while sending.is_running():
            look_up(db, streaming)
        delays = delay_percentiles(sending.finish(), watching.result(), [0.5, 0.99, 1])
        olap.cluster.run("dropdb", "--force", "streamed")

    report = Report(f"at {rate:,.0f} messages/s (ms)", ["at rest", "streaming", "ratio"])
    for name, times in at_rest.items():
        rest, busy = median(times), median(streaming[name])
        report.add(name, rest, busy, busy / rest)
    slowdown = geometric_mean(row[-1] for row in report.rows.values())
    for name, delay in zip(("half", "99%", "all"), delays, strict=True):
        report.add(f"{name} visible after", 0, delay, 0)
    report.target("99% visible after, ms", delays[1], at_most=250)
    report.target("lookups over those at rest", slowdown, at_most=3)
    return report
