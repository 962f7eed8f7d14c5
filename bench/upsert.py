"""Upserts into a table of many keys, beside appends and a heap table's INSERT ... ON CONFLICT."""

import time

from bench.report import Report
from bench.scaling import peak_private_mb
from bench.workspace import SERVER_SETTINGS, Workspace
from harness import Cluster, Connection

COLUMNS = "id bigint, version int, ts timestamptz, account int, status text, amount numeric(12, 2)"
KEYED = "primary_key 'id', version_column 'version'"
ON_CONFLICT = (
    "ON CONFLICT (id) DO UPDATE SET (version, ts, account, status, amount) ="
    " (excluded.version, excluded.ts, excluded.account, excluded.status, excluded.amount)"
    " WHERE excluded.version >= heap.version"
)
# Row i. Its key is scattered over 62 bits, so no segment can be skipped by its least and greatest.
ROW = """(i * 2654435761 % 2147483647) * 2147483647 + i * 40503 % 2147483647, {version},
    timestamptz '2026-01-01' + i * interval '0.1 s', abs(hashint8(i) % 100000),
    (ARRAY['new', 'paid', 'sent', 'returned'])[1 + i % 4], abs(hashint8(-i) % 100000) * 0.01"""
# Each round writes a tenth as many rows as there are keys at first.
ROUNDS = ("one statement", "statements of 10,000")
SMALL_STATEMENT_ROWS = 10_000
# These shorten the building of the heap table. The timed statements are logged all the same.
QUICK_SETUP = {"maintenance_work_mem": "1GB", "wal_level": "minimal", "max_wal_senders": 0}


def stage(db: Connection, name: str, numbers: str, version: int) -> None:
    db.execute(f"CREATE UNLOGGED TABLE {name} ({COLUMNS})")
    db.execute(f"INSERT INTO {name} SELECT {ROW.format(version=version)} FROM ({numbers}) n (i)")
    db.execute(f"VACUUM ANALYZE {name}")


def stage_round(db: Connection, number: int, keys: int, spacing: int = 50) -> list[str]:
    """Queries for the round's rows. Every fifth replaces an old one; by default, from anywhere."""
    count = keys // 10
    old = f"(j / 5 * 2654435761 % {count // 5}) * {spacing} + {number}"
    numbers = (
        f"SELECT CASE j % 5 WHEN 0 THEN {old} ELSE {keys + number * count} + j END"
        f" FROM generate_series(0::bigint, {count - 1}) j"
    )
    name = f"round_{number}"
    stage(db, name, numbers, 1)
    if number == 0:
        return [f"TABLE {name}"]
    pages = db.value(f"SELECT relpages FROM pg_class WHERE relname = '{name}'")
    step = max(pages * SMALL_STATEMENT_ROWS // count, 1)
    return [
        f"SELECT * FROM {name} WHERE ctid >= '({page}, 0)' AND ctid < '({page + step}, 0)'"
        for page in range(0, pages, step)
    ]


def load(db: Connection, keys: int) -> None:
    stage(db, "first", f"SELECT generate_series(0::bigint, {keys - 1})", 0)
    db.execute(f"CREATE FOREIGN TABLE appended ({COLUMNS}) SERVER olap")
    for name, limit in {"keyed": keys, "fewer_keys": keys // 4}.items():
        db.execute(f"CREATE FOREIGN TABLE {name} ({COLUMNS}) SERVER olap OPTIONS ({KEYED})")
        db.execute(f"INSERT INTO {name} SELECT * FROM first LIMIT {limit}")
        db.execute(f"SELECT olap.seal('{name}')")
    db.execute("ALTER TABLE first RENAME TO heap")
    db.execute("ALTER TABLE heap SET LOGGED, ADD PRIMARY KEY (id)")


def seconds_for(db: Connection, statements: list[str]) -> float:
    db.execute("CHECKPOINT")
    start = time.perf_counter()
    for statement in statements:
        db.execute(statement)
    return time.perf_counter() - start


def measure_rates(db: Connection, keys: int, report: Report) -> None:
    for number, name in enumerate(ROUNDS):
        sources = stage_round(db, number, keys)
        upsert, append, heap = (
            keys // 10 / seconds_for(db, [f"INSERT INTO {table} {s} {clause}" for s in sources])
            for table, clause in (("keyed", ""), ("appended", ""), ("heap", ON_CONFLICT))
        )
        report.add(f"{name}: rows/s", upsert, append, heap)
        report.target(f"{name}: share of the append rate", upsert / append, at_least=0.5)
        report.target(f"{name}: times the heap's rate", upsert / heap, at_least=3)
    totals = "SELECT count(*), sum(version), sum(amount) FROM {}"
    if db.rows(totals.format("keyed")) != db.rows(totals.format("heap")):
        report.wrong_answers.append("the totals after the upserts")


def measure_memory(cluster: Cluster, keys: int, report: Report) -> None:
    with cluster.connect("upsert") as db:
        # Its old keys are in both tables.
        stage_round(db, 2, keys, spacing=12)
    peaks = []
    for table, name in {"fewer_keys": "a quarter of the keys", "keyed": "all keys"}.items():
        with cluster.connect("upsert") as db:
            peaks.append(peak_private_mb(db, f"INSERT INTO {table} TABLE round_2"))
        report.add(f"MB with {name}", peaks[-1], 0, 0)
    report.target("memory with four times the keys", peaks[1] / peaks[0], at_most=1.25)


def measure(workspace: Workspace) -> Report:
    with Cluster(workspace.installation, SERVER_SETTINGS | QUICK_SETUP) as cluster:
        db = cluster.create_database("upsert")
        load(db, workspace.rows)
        report = Report("upsert", ["upsert", "append", "heap"])
        measure_rates(db, workspace.rows, report)
        measure_memory(cluster, workspace.rows, report)
    return report
