"""The manifest spares readers the dead rows of the segment list, and hides no live one."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import wait_until
from harness.checksums import checksummed

TOTALS = "SELECT count(*), sum(k) FROM t"
SEGMENTS = "SELECT segments FROM olap.tables"


@pytest.fixture
def listing(db):
    """Creates the table t, and gives the name of its segment list."""
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap")
    return db.value("SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_segments$'")


def insert_and_await_manifest(db, listing, rows=100):
    floor = f"SELECT coalesce(max(floor), 0) FROM {listing}"
    before = db.value(floor)
    db.execute(f"DO $$BEGIN FOR i IN 1..{rows} LOOP INSERT INTO t VALUES (1); END LOOP; END$$")
    wait_until(lambda: db.value(floor) > before and db.value(SEGMENTS) < 32, "a new manifest")


def test_a_query_passes_over_what_an_old_snapshot_keeps(db, connect, listing):
    holder = connect()
    holder.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    insert_and_await_manifest(db, listing, 3000)
    reader = connect()
    with reader.transaction():
        assert reader.rows(TOTALS) == [(3000, 3000)]
        assert reader.value("SELECT pg_stat_get_xact_blocks_fetched(%s::regclass)", [listing]) < 20
    assert db.value("SELECT pg_relation_size(%s) / 8192", [listing]) > 60
    assert holder.rows(TOTALS) == [(0, None)]


def test_running_transactions_are_left_their_rows(db, connect, listing):
    insert_and_await_manifest(db, listing)
    slow, undone = connect(), connect()
    slow.execute("BEGIN; INSERT INTO t VALUES (1000)")
    undone.execute("BEGIN; INSERT INTO t VALUES (50000)")
    for _ in range(2):
        insert_and_await_manifest(db, listing)
    assert slow.rows(TOTALS) == [(301, 1300)]
    slow.execute("COMMIT")
    undone.execute("ROLLBACK")
    assert db.rows(TOTALS) == [(301, 1300)]
    db.execute(f"VACUUM FULL {listing}")
    assert db.rows(TOTALS) == [(301, 1300)]


def test_a_segment_is_found_that_got_its_id_before_the_manifest(db, connect, listing):
    """The load has its id, and waits for the chunks, while the manifest passes that id."""
    blocker, loader = connect(), connect()
    blocker.execute(f"BEGIN; LOCK {listing.replace('segments', 'chunks')} IN SHARE MODE")
    floor = f"SELECT count(floor) FROM {listing}"
    with ThreadPoolExecutor() as pool:
        db.execute("BEGIN")
        for _ in range(20):
            db.execute("INSERT INTO t VALUES (0)")
        load = pool.submit(loader.execute, "INSERT INTO t SELECT generate_series(1, 200000)")
        wait_until(lambda: db.value("SELECT count(*) FROM pg_locks WHERE NOT granted"), "the load")
        # Rows that an old snapshot keeps are sure to be met, and so to call for a manifest.
        db.execute(f"DELETE FROM {listing} WHERE id > 0; COMMIT; INSERT INTO t VALUES (0)")
        wait_until(lambda: db.value(floor), "the manifest")
        blocker.execute("COMMIT")
        load.result()
    assert db.value("SELECT count(*) FROM t") == 200001


def test_ids_pass_those_of_a_dump_from_a_clock_that_was_ahead(new_cluster):
    db = new_cluster().create_database("app")
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap")
    listing = db.value("SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_segments$'")
    ahead = "(extract(epoch FROM now() + '1 day' - '2000-01-01') * 1e6)::bigint"
    header = checksummed(b"\xff" * 16)
    db.execute(
        f"INSERT INTO {listing} (id, floor, summary) VALUES ({ahead}, {ahead}, %s)", [header]
    )
    db.execute("ALTER FOREIGN TABLE t OPTIONS (sort_by 'k'); INSERT INTO t VALUES (7)")
    assert db.rows(TOTALS) == [(1, 7)]


@pytest.mark.parametrize(
    "damage", ["summary = summary || summary", "floor = id + 1", "summary = substr(summary, 17)"]
)
def test_a_damaged_manifest_is_reported(db, listing, damage):
    insert_and_await_manifest(db, listing)
    db.execute(f"UPDATE {listing} SET {damage} WHERE floor > 0")
    with pytest.raises(psycopg.errors.DataCorrupted, match="segment list"):
        db.execute(TOTALS)


def test_a_prepared_change_outlasts_manifests_on_a_standby_and_in_a_dump(new_cluster):
    settings = {"max_prepared_transactions": "1"}
    primary = new_cluster(settings)
    db = primary.create_database("app")
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap")
    listing = db.value("SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_segments$'")
    standby = new_cluster(settings, primary=primary)
    db.execute("BEGIN; INSERT INTO t VALUES (1000); SAVEPOINT s; INSERT INTO t VALUES (50000)")
    db.execute("ROLLBACK TO s; PREPARE TRANSACTION 'slow'")
    for _ in range(2):
        insert_and_await_manifest(db, listing)
    standby.wait_for_replay(primary)
    replica = standby.connect("app")
    assert replica.rows(TOTALS) == [(200, 200)]

    replica.execute("SELECT pg_promote()")
    replica.execute("COMMIT PREPARED 'slow'")
    insert_and_await_manifest(replica, listing)
    assert replica.rows(TOTALS) == [(301, 1300)]

    dump = standby.run("pg_dump", database="app").stdout
    db.execute("CREATE DATABASE restored")
    primary.run("psql", "--set=ON_ERROR_STOP=1", database="restored", stdin=dump)
    restored = primary.connect("restored")
    insert_and_await_manifest(restored, listing)
    assert restored.rows(TOTALS) == [(401, 1400)]
