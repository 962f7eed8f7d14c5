"""olap.convert beside other sessions, and through crashes and dumps."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg.errors import ObjectNotInPrerequisiteState

from harness import wait_until

CREATE = """
    CREATE TABLE t (k int GENERATED ALWAYS AS IDENTITY, s text COMPRESSION pglz)
        WITH (fillfactor = 50);
    INSERT INTO t (s) SELECT md5(i::text) FROM generate_series(1, 1000) i;
    ALTER TABLE t ADD late int DEFAULT 2, REPLICA IDENTITY FULL, ALTER s SET STORAGE EXTERNAL;
    CREATE INDEX ON t (k);
    CREATE VIEW totals AS SELECT count(DISTINCT s), sum(late) FROM t"""
KIND = "SELECT relkind FROM pg_class WHERE relname = 't'"


def test_a_converted_table_survives_a_crash_and_a_dump(new_cluster):
    cluster = new_cluster()
    db = cluster.create_database("app")
    db.execute(CREATE)
    heap_file = cluster.data_directory / db.value("SELECT pg_relation_filepath('t')")
    for end, kind in ("", "r"), ("COMMIT", "f"):
        db.execute(f"BEGIN; SELECT olap.convert('t'); {end}")
        cluster.connect("app").execute("CHECKPOINT")
        cluster.kill()
        cluster.start()
        db = cluster.connect("app")
        assert db.value(KIND) == kind
        assert db.rows("TABLE totals") == [(1000, 2000)]
    assert not heap_file.exists()
    db.execute("VACUUM")

    dump = cluster.run("pg_dump", database="app").stdout
    restored = cluster.create_database("restored")
    cluster.run("psql", "-v", "ON_ERROR_STOP=1", database="restored", stdin=dump)
    assert restored.rows("TABLE totals") == [(1000, 2000)]
    assert restored.value("INSERT INTO t (s) VALUES ('') RETURNING k") == 1001


def test_no_row_of_another_session_is_lost(db, connect):
    db.execute(CREATE)
    other = connect()
    insert = "INSERT INTO t (s) VALUES (%s)"
    db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    other.execute(insert, ["before"], prepare=True)
    db.execute("SELECT olap.convert('t')")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(other.execute, insert, ["during"], prepare=True)
        wait_until(lambda: db.value("SELECT bool_or(NOT granted) FROM pg_locks"), "the insert")
        db.execute("COMMIT")
        waiting.result()
    assert other.rows("TABLE totals") == [(1002, 2004)]


def test_an_obstacle_newer_than_the_snapshot_counts(db, connect):
    db.execute(CREATE)
    db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    connect().execute("ALTER TABLE t ADD UNIQUE (k)")
    with pytest.raises(ObjectNotInPrerequisiteState, match="constraint t_k_key"):
        db.execute("SELECT olap.convert('t')")


def test_an_older_snapshot_sees_no_rows_as_after_any_rewrite(db, connect):
    db.execute(CREATE)
    db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    connect().execute("SELECT olap.convert('t')")
    assert db.rows("TABLE totals") == [(0, None)]
    db.execute("COMMIT")
    assert db.rows("TABLE totals") == [(1000, 2000)]
