"""Data that changes: scans over deleted rows, single-row INSERTs, and the WAL of a row's life."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import geometric_mean, mean, median

from bench.report import Report
from bench.serving import ACCOUNT_TOTAL
from bench.suites import best_time, suite_queries
from bench.systems import Heap, Olap
from bench.workspace import Workspace
from harness import Connection, wait_until

SECONDS = 10
CONNECTIONS = 4
HELD_COMMITS = 200_000
# Later than every generated row, so that one DELETE takes the inserted rows out again.
INSERTED_FROM = "'2030-01-01'::timestamptz"
INSERT = f"""\\set n random(0, 99999)
INSERT INTO events VALUES ({INSERTED_FROM} + localtime::interval, (random() * 9e18)::bigint, :n,
    :n * 7919, :n % 20000, :n, chr(65 + :n % 10) || 'A', 'chrome', 'phone', 'search', 200,
    'https://shop.example/item?ref=' || :n, NULL, :n % 900, :n % 20, :n / 100.0, random())"""
LIFE_ROWS = 1_000_000
BATCH_ROWS = 1000


def deleted(workspace: Workspace) -> Report:
    """The deletes are rolled back, so the loaded table stays as it is."""
    olap, queries = workspace.olap, suite_queries("scan")
    olap.allow_preaggregation(False)
    before = {name: best_time(olap, sql)[0] for name, sql in queries.items()}
    report = Report("scan (ms)", ["all rows", "5% deleted", "ratio"])
    with olap.db.transaction(force_rollback=True):
        olap.db.execute("DELETE FROM events WHERE event_id % 1009 < 51")
        for name, sql in queries.items():
            after = best_time(olap, sql)[0]
            report.add(name, before[name], after, after / before[name])
    ratios = [row[-1] for row in report.rows.values()]
    report.target("mean ratio", geometric_mean(ratios), at_most=1.3)
    report.target("worst ratio", max(ratios), at_most=1.3)
    return report


def pgbench(system: Heap, script: str, *options: str) -> float:
    """Transactions a second."""
    common = ["-n", "-M", "prepared", "-f-"]
    run = system.cluster.run(
        "pgbench", *common, *options, database=system.database, stdin=f"{script};\n"
    )
    return float(re.findall(r"^tps = ([\d.]+)", run.stdout, re.MULTILINE)[0])


def insert_rate(system: Heap, limit: str = f"-T{SECONDS}") -> float:
    return pgbench(system, INSERT, f"--client={CONNECTIONS}", limit)


def query_times(system: Heap) -> list[float]:
    """Microseconds of each account_total, as one connection runs it again and again."""
    with tempfile.TemporaryDirectory() as folder:
        logging = ["--log", f"--log-prefix={folder}/times"]
        pgbench(system, ACCOUNT_TOTAL, f"-T{SECONDS}", *logging)
        (log,) = Path(folder).iterdir()
        return [float(line.split()[2]) for line in log.read_text().splitlines()]


def add_mixed_run(report: Report, name: str, system: Heap, writing: bool = True) -> None:
    with ThreadPoolExecutor() as pool:
        rate = pool.submit(insert_rate, system) if writing else None
        times = query_times(system)
        report.add(name, rate.result() if rate else 0, median(times), mean(times))


@contextmanager
def inserting_into(system: Heap) -> Iterator[None]:
    system.db.execute("CHECKPOINT")
    pgbench(system, ACCOUNT_TOTAL, "-T2")
    try:
        yield
    finally:
        system.db.execute(f"DELETE FROM events WHERE ts >= {INSERTED_FROM}")
        system.db.execute("VACUUM events")


def inserts(workspace: Workspace) -> Report:
    heap, olap = workspace.heap, workspace.olap
    columns = ["INSERTs/s", "account_total, median us", "mean us"]
    report = Report("single-row INSERTs", columns)
    for system in heap, olap:
        with inserting_into(system):
            add_mixed_run(report, f"{system.name} at rest", system, writing=False)
            add_mixed_run(report, system.name, system)
    with inserting_into(olap), olap.cluster.connect(olap.database) as holder:
        holder.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        insert_rate(olap, f"--transactions={HELD_COMMITS // CONNECTIONS}")
        add_mixed_run(report, "olap, snapshot held", olap)
    for name in "olap", "olap, snapshot held":
        rate, typical, _ = report.rows[name]
        report.target(f"{name}: rate over the heap's", rate / report.rows["heap"][0], at_least=0.5)
        slowdown = typical / report.rows["olap at rest"][1]
        report.target(f"{name}: median account_total over that at rest", slowdown, at_most=3)
    return report


def wal_of(db: Connection, action: Callable[[], object]) -> float:
    """After a checkpoint, so that each page which is changed again is logged in full."""
    db.execute("CHECKPOINT")
    start = db.value("SELECT pg_current_wal_insert_lsn()")
    action()
    return float(db.value("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", [start]))


def wait_for_workers(db: Connection) -> None:
    def are_quiet() -> bool:
        listed = "SELECT array_agg(segment_id ORDER BY segment_id) FROM olap.segments"
        before = db.value(listed)
        time.sleep(1.5)
        return bool(db.value(listed) == before and not db.rows("TABLE olap.progress"))

    wait_until(are_quiet, "the merges")


def add_life(report: Report, name: str, olap: Olap, batches: list[bytes]) -> None:
    db = olap.db

    def write() -> None:
        for batch in batches:
            with db.cursor().copy("COPY events FROM STDIN (FORMAT csv)") as copy:
                copy.write(batch)
        wait_for_workers(db)

    def run(*statements: str) -> Callable[[], object]:
        return lambda: [db.execute(statement) for statement in statements]

    stages = [wal_of(db, write), wal_of(db, run("SELECT olap.seal('events')", "VACUUM events"))]
    stored = float(db.value("SELECT stored_bytes FROM olap.tables"))
    stages.append(wal_of(db, run("DELETE FROM events", "VACUUM events")))
    report.add(name, stored / 1e6, *(wal / stored for wal in [*stages, sum(stages)]))


def wal(workspace: Workspace) -> Report:
    cluster = workspace.olap.cluster
    with workspace.olap.db.cursor().copy(
        f"COPY (SELECT * FROM events ORDER BY ts LIMIT {LIFE_ROWS}) TO STDOUT (FORMAT csv)"
    ) as copy:
        lines = [bytes(line) for line in copy]
    cluster.run("dropdb", "--if-exists", "--force", "life")
    olap = Olap(cluster, fresh=True, database="life")
    olap.create_events()
    olap.db.set("synchronous_commit", "off")
    report = Report("WAL over stored bytes", ["stored MB", "write", "seal", "remove", "in all"])
    for name, size, count in (
        ("one COPY", len(lines), len(lines)),
        (f"commits of {BATCH_ROWS:,} rows", BATCH_ROWS, len(lines)),
        ("commits of one row", 1, len(lines) // 20),
    ):
        add_life(report, name, olap, [b"".join(lines[i : i + size]) for i in range(0, count, size)])
    olap.db.close()
    cluster.run("dropdb", "--force", "life")
    return report
