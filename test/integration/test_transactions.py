"""Rollback, cursors, concurrent loads and memory: as for a heap table."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from harness import wait_until


@pytest.fixture
def t(db):
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap OPTIONS (segment_rows '1000')")
    db.execute("INSERT INTO t VALUES (1)")


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO t SELECT generate_series(1, 2500)",
        "TRUNCATE t",
        "INSERT INTO t VALUES (2); SELECT olap.compact('t')",
        "DROP FOREIGN TABLE t",
        "ALTER FOREIGN TABLE t DROP k, ADD k int DEFAULT 7",
    ],
)
def test_rollback_undoes(db, t, change):
    db.execute(f"BEGIN; {change}; ROLLBACK")
    assert db.rows("SELECT * FROM t") == [(1,)]
    db.execute(f"BEGIN; INSERT INTO t VALUES (20); SAVEPOINT s; {change}; ROLLBACK TO s")
    db.execute("INSERT INTO t VALUES (300); COMMIT")
    assert db.value("SELECT sum(k) FROM t") == 321


def test_a_dropped_schema_takes_the_stores_along(db):
    db.execute("CREATE SCHEMA s; CREATE FOREIGN TABLE s.t (k text) SERVER olap")
    db.execute("INSERT INTO s.t SELECT md5(i::text) FROM generate_series(1, 20000) i")
    files = db.column(
        "SELECT pg_relation_filepath(unnest(ARRAY[oid, reltoastrelid])) FROM pg_class"
        " WHERE relname ~ '^_olap_' AND relkind = 'r'"
    )
    size = "SELECT coalesce(sum((pg_stat_file(f, true)).size), 0) FROM unnest(%s::text[]) f"
    db.execute("BEGIN; DROP SCHEMA s CASCADE; ROLLBACK")
    assert db.value(size, [files]) > 100000
    db.execute("DROP SCHEMA s CASCADE")
    assert db.value(size, [files]) == 0


def test_cursor_keeps_its_snapshot(db, t):
    db.execute("BEGIN; INSERT INTO t SELECT generate_series(2, 5000)")
    db.execute("DECLARE started CURSOR FOR SELECT k FROM t")
    db.execute("DECLARE held CURSOR WITH HOLD FOR SELECT k FROM t")
    first = db.column("FETCH 10 started")
    db.execute("INSERT INTO t SELECT generate_series(5001, 7000)")
    assert db.value("SELECT count(*) FROM t") == 7000
    assert sorted(first + db.column("FETCH ALL started")) == list(range(1, 5001))
    db.execute("COMMIT")
    db.execute("DROP FOREIGN TABLE t")
    assert sorted(db.column("FETCH ALL held")) == list(range(1, 5001))


def test_open_cursor_goes_with_its_savepoint(db, t):
    db.execute("INSERT INTO t SELECT generate_series(2, 5000)")
    db.execute("BEGIN; SAVEPOINT s; DECLARE c CURSOR FOR SELECT k FROM t; FETCH 1 c")
    db.execute("ROLLBACK TO s")
    assert db.value("SELECT count(*) FROM t") == 5000
    assert db.value("SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'olap job'") == 0


def test_backend_forgets_merged_segments(db, t):
    for k in range(2, 100):
        db.execute(f"INSERT INTO t VALUES ({k}); SELECT olap.compact('t')")
        assert db.value("SELECT count(*) FROM t") == k
        kept = db.value(
            "SELECT sum(total_bytes) FROM pg_backend_memory_contexts"
            " WHERE name = 'olap segment summaries'"
        )
        assert kept <= 16384


def test_concurrent_loads_while_sealing(new_cluster):
    cluster = new_cluster()
    db = cluster.create_database("app")
    db.execute("CREATE FOREIGN TABLE t (src int, n int) SERVER olap OPTIONS (segment_rows '4096')")

    def load(connection, source):
        for first in range(1, 50000, 5000):
            connection.execute(
                f"INSERT INTO t SELECT {source}, generate_series({first}, {first + 4999})"
            )

    with ThreadPoolExecutor(4) as pool:
        loads = [pool.submit(load, cluster.connect("app"), source) for source in range(4)]
        while not all(running.done() for running in loads):
            db.execute("SELECT olap.seal('t')")
            assert db.value("SELECT count(*) % 5000 FROM t") == 0
        for finished in loads:
            finished.result()
    counts = "SELECT src, count(*), count(DISTINCT n) FROM t GROUP BY 1 ORDER BY 1"
    expected = [(source, 50000, 50000) for source in range(4)]
    assert db.rows(counts) == expected
    cluster.restart({})
    assert cluster.connect("app").rows(counts) == expected


def test_cancelled_load_leaves_nothing(db, t):
    db.set("statement_timeout", "150ms")
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.execute("INSERT INTO t SELECT generate_series(1, 1000000000)")
    db.set("statement_timeout", "0")
    assert db.rows("SELECT * FROM t") == [(1,)]


@pytest.mark.parametrize(
    "statement",
    ["INSERT INTO t SELECT generate_series(1, 1000000000)", "SELECT sum(slowly(k)) FROM t"],
)
def test_terminated_backend_exits_cleanly(db, t, connect, statement):
    db.execute("INSERT INTO t SELECT generate_series(2, 20000)")
    db.execute("""
        CREATE FUNCTION slowly(k int) RETURNS int IMMUTABLE LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_sleep(0.1); RETURN k; END'
    """)
    victim = connect()
    with ThreadPoolExecutor(1) as pool:
        pid = victim.info.backend_pid
        running = pool.submit(victim.execute, statement)
        busy = "SELECT state = 'active' AND now() - query_start > '100 ms' FROM pg_stat_activity"
        wait_until(lambda: db.value(f"{busy} WHERE pid = {pid}"), "the statement to run")
        assert db.value(f"SELECT pg_terminate_backend({pid}, 10000)")
        assert isinstance(running.exception(), psycopg.errors.AdminShutdown)
    assert db.value("SELECT count(*) FROM t") == 20000


def peak_memory_mb(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024


def test_partitions_share_one_budget(new_cluster):
    """OLAP_ROWS=5000000 runs it on a gigabyte in 400 partitions."""
    rows = int(os.environ.get("OLAP_ROWS", "750000"))
    count = rows // 12500
    # Without a cache, no mapped file counts as the backend's memory.
    settings = {"shared_buffers": "16MB", "olap.query_memory": "16MB", "olap.max_workers": 0}
    cluster = new_cluster(settings | {"olap.cache_size": 0})
    db = cluster.create_database("app")
    db.execute("CREATE TABLE p (k int, pad text) PARTITION BY HASH (k)")
    for i in range(count):
        db.execute(
            f"CREATE FOREIGN TABLE p{i} PARTITION OF p"
            f" FOR VALUES WITH (MODULUS {count}, REMAINDER {i}) SERVER olap"
        )
    load = f"INSERT INTO p SELECT k, k || repeat('x', 200) FROM generate_series(1, {rows}) k"
    groups = "SELECT count(*), count(longest) FROM (SELECT max(pad) longest FROM p GROUP BY {}) s"
    # 64 MB of it are the two settings, and the 32 MB of parts that a process may keep.
    bound = 92 + count / 4
    for statement in (load, groups.format("k"), groups.format("-k")):
        with cluster.connect("app") as fresh:
            before = peak_memory_mb(fresh.info.backend_pid)
            cursor = fresh.execute(statement)
            assert peak_memory_mb(fresh.info.backend_pid) - before < bound
            assert cursor.rowcount == rows or cursor.fetchall() == [(rows, rows)]
            fresh.set("statement_timeout", "20ms")
            with pytest.raises(psycopg.errors.QueryCanceled):
                fresh.execute(statement)


def test_sample_of_wide_rows_is_small_and_uniform(db, connect):
    db.execute("CREATE FOREIGN TABLE wide (k int, pad text) SERVER olap")
    db.execute("INSERT INTO wide SELECT k, repeat('x', 50000) FROM generate_series(1, 6000) k")
    fresh = connect()
    fresh.set("default_statistics_target", "20")
    before = peak_memory_mb(fresh.info.backend_pid)
    fresh.execute("BEGIN; ANALYZE wide")
    assert peak_memory_mb(fresh.info.backend_pid) - before < 100  # the rows have 300 MB
    assert fresh.value("SELECT reltuples FROM pg_class WHERE relname = 'wide'") == 6000
    median = "SELECT (histogram_bounds::text::int[])[11] FROM pg_stats WHERE tablename = 'wide'"
    assert 1500 < fresh.value(f"{median} AND attname = 'k'") < 4500
