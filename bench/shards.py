"""The events on three shards behind a coordinator, beside one server on the same cores."""

import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bench.report import Report
from bench.suites import BASIC_QUERIES, best_time, same_rows, suite_queries
from bench.systems import COLUMNS, OLAP_OPTIONS, Heap
from bench.workspace import SERVER_SETTINGS, Workspace
from harness import Cluster
from harness.connection import plan_nodes
from harness.sharded import DATABASE, SHARD_COUNT, start_sharded

SHARD_OPTIONS = ", ".join(f"{name} '{OLAP_OPTIONS[name]}'" for name in ("time_column", "sort_by"))
# Five servers share the machine. Loading is not what is measured.
SETTINGS = SERVER_SETTINGS | {"shared_buffers": "256MB", "fsync": "off"}


class Coordinator(Heap):
    name = "shards"

    def __init__(self, cluster: Cluster) -> None:
        self.db = cluster.connect(DATABASE)


def load_share(events: Path, shard: Cluster, number: int) -> None:
    """Every third line of the events, as a topic's partitions would share them out."""
    program = f"split --number=r/{number}/{SHARD_COUNT} {shlex.quote(str(events))}"
    names = ", ".join(column.split()[0] for column in re.split(r",\s", COLUMNS["events"]))
    with shard.connect(DATABASE) as db:
        db.execute(f"COPY events ({names}) FROM PROGRAM $${program}$$ (FORMAT csv)")
        db.execute("SELECT olap.seal('events')")


def rows_moved(coordinator: Coordinator, sql: str) -> int:
    nodes = plan_nodes(coordinator.db.plan(sql, analyze=True))
    return sum(node["Actual Rows"] for node in nodes if node["Node Type"] == "Foreign Scan")


def measure(workspace: Workspace) -> Report:
    single = workspace.olap
    single.allow_preaggregation(False)
    report = Report("shards (ms)", ["one server", "3 shards", "ratio", "rows moved"])
    events = workspace.events_file()
    with start_sharded(workspace.installation, SETTINGS) as sharded:
        sharded.replica.stop("immediate")
        sharded.distribute("events", COLUMNS["events"], SHARD_OPTIONS)
        with ThreadPoolExecutor(SHARD_COUNT) as pool:
            list(pool.map(partial(load_share, events), sharded.shards, range(1, SHARD_COUNT + 1)))
        coordinator = Coordinator(sharded.coordinator)
        for name in BASIC_QUERIES:
            sql = suite_queries("scan")[name]
            (alone, expected), (spread, answer) = (best_time(s, sql) for s in (single, coordinator))
            report.add(name, alone, spread, spread / alone, rows_moved(coordinator, sql))
            if not same_rows(answer, expected):
                report.wrong_answers.append(f"{name} on shards")
    countries = single.db.value("SELECT count(DISTINCT country) FROM events")
    *_, ratio, moved = report.rows["by_country"]
    report.target("by_country over one server's", ratio, at_most=1.5)
    report.target("its rows moved per group and shard", moved / countries / SHARD_COUNT, at_most=1)
    return report
