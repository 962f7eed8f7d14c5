"""UPDATE and DELETE beside workers, crashes, standbys and dumps; and what compaction leaves."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import wait_until
from harness.checksums import checksummed

TOTALS = "SELECT count(*), sum(k), sum(v) FROM t"
SECRET = "zz-erase-this-value"


def create(db, rows=1000, options="segment_rows '400', sort_by 'v, k'"):
    db.execute(f"CREATE FOREIGN TABLE t (k int, v int) SERVER olap OPTIONS ({options})")
    db.execute(f"INSERT INTO t SELECT k, 0 FROM generate_series(1, {rows}) k")


def store(db, kind):
    return db.value(f"SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_{kind}$'")


def deltas(db):
    return db.value(f"SELECT count(deletes_from) FROM {store(db, 'segments')}")


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ"])
def test_no_increment_is_lost_or_refused_beside_merges(db, connect, isolation):
    create(db)

    def increment(key):
        session = connect()
        session.set("default_transaction_isolation", isolation)
        for _ in range(60):
            assert session.execute(f"UPDATE t SET v = v + 1 WHERE k = {key}").rowcount == 1

    # Only under READ COMMITTED may two sessions share a row.
    keys = [7, 7, 500] if isolation == "READ COMMITTED" else [7, 8, 500]
    with ThreadPoolExecutor() as pool:
        sessions = [pool.submit(increment, key) for key in keys]
        while not all(session.done() for session in sessions):
            db.execute("SELECT olap.seal('t')")
            db.execute("SELECT olap.compact('t')")
            assert db.value("SELECT count(*) FROM t") == 1000
        for session in sessions:
            session.result()
    assert db.rows(TOTALS) == [(1000, 500500, 180)]


def test_workers_bound_deleted_rows_and_deltas(db):
    create(db, rows=800)
    db.execute("DELETE FROM t WHERE k <= 400 AND k % 2 = 0")
    for key in range(401, 441):
        db.execute(f"DELETE FROM t WHERE k = {key}")
    segments = "SELECT row_count, deleted_rows FROM olap.segments ORDER BY 1"
    wait_until(lambda: db.rows(segments) == [(200, 0), (400, 40)], "the rewrite")
    wait_until(lambda: deltas(db) <= 32, "the deltas to be united")
    db.execute("DELETE FROM t WHERE k > 400")
    wait_until(lambda: deltas(db) == 0, "the stray deltas to go")
    assert db.rows(TOTALS) == [(200, 40000, 0)]


def load_secret(db):
    """The secret is in a dictionary, three indexes and a star-tree, each large enough to cache."""
    db.execute(f"""
        CREATE FOREIGN TABLE t (k int, name text OPTIONS (index 'inverted, range, bloom'))
            SERVER olap OPTIONS (star_tree 'SELECT count(*) GROUP BY name');
        INSERT INTO t SELECT k, md5((k % 20000)::text) FROM generate_series(1, 200000) k;
        INSERT INTO t VALUES (0, '{SECRET}');
        SELECT olap.seal('t')""")


def read_names(db):
    db.execute("SELECT max(name), count(*) FILTER (WHERE name LIKE '%x%' AND k >= 0) FROM t")
    db.execute("SELECT name, count(*) FROM t GROUP BY 1")
    return db.value(f"SELECT count(*) FROM t WHERE name = '{SECRET}'")


def is_cached(cluster):
    files = (cluster.data_directory / "base" / "pgsql_tmp").rglob("*")
    return any(SECRET.encode() in file.read_bytes() for file in files if file.is_file())


def test_compact_and_vacuum_erase_a_value_from_stores_and_cache(new_cluster):
    cluster = new_cluster({"olap.max_workers": "0"})
    db = cluster.create_database("app")
    load_secret(db)
    old_segments = db.column("SELECT segment_id FROM olap.segments")
    db.execute("DELETE FROM t WHERE k = 0")
    assert (read_names(db), is_cached(cluster)) == (0, True)
    db.execute("SELECT olap.compact('t')")
    assert (read_names(db), is_cached(cluster)) == (0, False)
    assert db.rows("SELECT row_count, deleted_rows FROM olap.segments") == [(200000, 0)]
    for kind, key in ("segments", "id"), ("chunks", "segment_id"):
        left = f"SELECT count(*) FROM {store(db, kind)} WHERE {key} = ANY (%s)"
        assert db.value(left, [old_segments]) == 0

    size = f"SELECT pg_table_size('{store(db, 'chunks')}')"
    before = db.value(size)
    db.execute("VACUUM FULL ANALYZE t")
    assert db.value(size) < 0.6 * before
    assert db.value("SELECT count(*) FROM pg_stats WHERE tablename = 't'") == 2


def test_compact_erases_a_dropped_column_once(db):
    create(db)
    db.execute(
        "ALTER TABLE t ADD note text; UPDATE t SET note = md5(k::text); SELECT olap.seal('t')"
    )
    stored = (
        "SELECT sum(stored_bytes), array_agg(segment_id ORDER BY segment_id) FROM olap.segments"
    )
    ((before, _),) = db.rows(stored)
    db.execute("ALTER TABLE t DROP note; SELECT olap.compact('t')")
    ((after, segments),) = db.rows(stored)
    assert after < before - 16 * 1000
    db.execute("SELECT olap.compact('t')")
    assert (db.rows(stored), db.rows(TOTALS)) == ([(after, segments)], [(1000, 500500, 0)])


def test_workers_erase_what_an_older_snapshot_has_cached_again(new_cluster):
    cluster = new_cluster({"olap.max_workers": "0"})
    db = cluster.create_database("app")
    load_secret(db)
    with cluster.connect("app") as old:
        old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        db.execute("DELETE FROM t WHERE k = 0; SELECT olap.compact('t')")
        assert (read_names(old), read_names(db), is_cached(cluster)) == (1, 0, True)
    cached = "SELECT cached_bytes FROM olap.tables"
    before = db.value(cached)
    db.execute("ALTER SYSTEM SET olap.max_workers = 2")
    db.execute("SELECT pg_reload_conf()")
    wait_until(lambda: 0 < db.value(cached) < 0.6 * before, "the sweep")
    wait_until(lambda: db.value(cached) == db.value(cached), "its end")
    assert not is_cached(cluster)


def test_kill_keeps_committed_and_prepared_changes(new_cluster):
    cluster = new_cluster({"max_prepared_transactions": "1"})
    db = cluster.create_database("app")
    create(db)
    db.execute("DELETE FROM t WHERE k > 990")
    db.execute("BEGIN; UPDATE t SET v = 1 WHERE k <= 10; PREPARE TRANSACTION 'change'")
    cluster.kill()
    cluster.start()

    db = cluster.connect("app")
    assert db.rows(TOTALS) == [(990, 490545, 0)]
    db.set("lock_timeout", "50ms")
    with pytest.raises(psycopg.errors.LockNotAvailable):
        db.execute("DELETE FROM t")
    db.execute("COMMIT PREPARED 'change'")
    assert db.rows(TOTALS) == [(990, 490545, 10)]


def test_standby_and_dump_have_the_deletes(new_cluster):
    primary = new_cluster()
    db = primary.create_database("app")
    create(db)
    standby = new_cluster(primary=primary)
    reader = standby.connect("app")
    for change in ("DELETE FROM t WHERE k % 50 = 0", "UPDATE t SET v = 2 WHERE k < 9"):
        reader.execute(TOTALS)
        db.execute(change)
        standby.wait_for_replay(primary)
        assert reader.rows(TOTALS) == db.rows(TOTALS)
    with pytest.raises(psycopg.errors.ReadOnlySqlTransaction):
        reader.execute("DELETE FROM t")

    copy = primary.create_database("copy")
    dump = primary.run("pg_dump", "-t", "t", "-t", "_olap_*", database="app").stdout
    primary.run("psql", "-v", "ON_ERROR_STOP=1", database="copy", stdin=dump)
    assert copy.rows(TOTALS) == [(980, 490000, 16)]
    assert copy.execute("DELETE FROM t WHERE k <= 50").rowcount == 49


@pytest.mark.parametrize(
    "damage",
    [
        lambda rows: checksummed(rows[:9]),
        lambda rows: checksummed(rows + b"x"),
        lambda rows: checksummed(rows[:6] + b"\1" + rows[7:]),
        lambda _: None,
    ],
)
def test_damaged_delta_is_reported(db, damage):
    create(db)
    db.execute("DELETE FROM t WHERE k = 5")
    listing = store(db, "segments")
    rows = db.value(f"SELECT summary FROM {listing} WHERE deletes_from > 0")[:-4]
    db.execute(f"UPDATE {listing} SET summary = %s WHERE deletes_from > 0", [damage(rows)])
    with pytest.raises(psycopg.errors.DataCorrupted, match='olap table "t"'):
        db.execute(TOTALS)


def test_a_segment_with_deleted_rows_is_not_answered_from_its_tree(db):
    tree = "star_tree 'SELECT count(*), sum(k) GROUP BY v'"
    create(db, rows=20000, options=f"segment_rows '10000', {tree}")
    query = "SELECT count(*), sum(k) FROM t WHERE v = 0"

    def uses_tree():
        return "star_tree" in db.olap_nodes(query, analyze=True)[0]["Indexes Used"]

    db.execute("DELETE FROM t WHERE k = 1")
    assert uses_tree()
    assert db.rows(query) == [(19999, 200009999)]
    db.execute("DELETE FROM t WHERE k = 20000")
    assert not uses_tree()
    db.execute("SELECT olap.compact('t')")
    assert uses_tree()
    assert db.rows(query) == [(19998, 199989999)]
