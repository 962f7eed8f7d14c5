"""What the workers do to tables by themselves, and how they keep out of the way."""

from concurrent.futures import ThreadPoolExecutor

from harness import wait_until

ENDED = 'terminating background worker "olap maintenance"'
STATES = "SELECT state FROM olap.segments WHERE table_name = 't'::regclass ORDER BY 1"


def insert_one_by_one(db, count, table="t"):
    for number in range(count):
        db.execute(f"INSERT INTO {table} VALUES (%s)", [number])


def segment_list(db):
    return db.value("SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_segments$'")


def test_an_idle_launcher_shows_its_wait(db):
    wait = "SELECT wait_event_type FROM pg_stat_activity WHERE backend_type = 'olap launcher'"
    wait_until(lambda: db.column(wait) == ["Extension"], "the launcher to sleep")


def test_many_open_segments_are_merged_then_vacuumed_and_analysed(db):
    db.execute("CREATE FOREIGN TABLE few (k int) SERVER olap")
    insert_one_by_one(db, 5, "few")
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap")
    with db.transaction():
        insert_one_by_one(db, 100)
    wait_until(lambda: db.column(STATES) == ["open"], "the merge")
    assert db.column("SELECT k FROM t ORDER BY k") == list(range(100))
    vacuums = "SELECT sum(vacuum_count) FROM pg_stat_user_tables"
    wait_until(lambda: db.value(vacuums) > 0, "the segment list to be vacuumed")
    analysed = "SELECT count(*) FROM pg_stats WHERE tablename = 't'"
    wait_until(lambda: db.value(analysed) == 1, "statistics")
    assert db.value("SELECT segments FROM olap.tables WHERE table_name = 'few'::regclass") == 5


def test_merged_open_rows_are_sorted_for_lookups(db):
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap OPTIONS (sort_by 'k')")
    with db.transaction():
        for _ in range(32):
            db.execute("INSERT INTO t SELECT generate_series(1, 200)")
    wait_until(lambda: db.column(STATES) == ["open"], "the merge")
    lookup = "SELECT count(*) FROM t WHERE k = 7"
    assert db.value(lookup) == 32
    assert db.olap_nodes(lookup, analyze=True)[0]["Indexes Used"] == ["sorted(k)"]


def test_aged_rows_are_sealed_and_a_new_index_is_built(db):
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap OPTIONS (seal_after '300 ms')")
    db.execute("INSERT INTO t SELECT i % 10 FROM generate_series(1, 1000) i")
    wait_until(lambda: db.column(STATES) == ["sealed"], "the seal")
    db.execute("ALTER FOREIGN TABLE t ALTER k OPTIONS (ADD index 'inverted')")
    wait_until(lambda: db.value("SELECT index_bytes FROM olap.columns") > 0, "the rebuild")
    assert db.value("SELECT count(*) FROM t WHERE k = 3") == 100


def test_a_damaged_table_holds_up_no_other(db, cluster):
    with db.transaction():
        db.execute("CREATE FOREIGN TABLE broken (k int) SERVER olap OPTIONS (seal_after '1 ms')")
        insert_one_by_one(db, 2, "broken")
        db.execute(f"UPDATE {segment_list(db)} SET first_chunk = 'damaged' WHERE id >= 0")
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap OPTIONS (segment_rows '100')")
    for _ in range(2):
        db.execute("INSERT INTO t SELECT generate_series(1, 50)")
    wait_until(lambda: db.column(STATES) == ["sealed"], "the seal")
    wait_until(lambda: 'maintaining olap table "broken"' in cluster.log(), "the failure")


def test_a_merge_shows_its_progress_and_yields_to_ddl(db, connect, cluster):
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap")
    insert_one_by_one(db, 3)
    ended_before = cluster.log().count(ENDED)
    db.execute("ALTER FOREIGN TABLE t OPTIONS (ADD seal_after '1 s')")
    with (holder := connect()).transaction():
        # The merge can read the store, but waits when it comes to write.
        holder.execute(f"LOCK {segment_list(db)} IN SHARE MODE")
        progress = wait_until(lambda: db.rows("SELECT task, total FROM olap.progress"), "a seal")
        assert progress == [("seal", 3)]
        assert db.value("SELECT count(*) FROM t") == 3

        def ddl_has_ended_a_worker():
            db.execute("ALTER FOREIGN TABLE t ALTER k SET DEFAULT 1")
            return cluster.log().count(ENDED) > ended_before

        wait_until(ddl_has_ended_a_worker, "the worker to give way")
    wait_until(lambda: db.column(STATES) == ["sealed"], "the seal")
    assert db.rows("TABLE olap.progress") == []


def test_an_old_snapshot_seals_no_row_twice(db, connect):
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap")
    insert_one_by_one(db, 2)
    old = connect()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t")
    db.execute("INSERT INTO t VALUES (2); SELECT olap.seal('t')")
    old.execute("INSERT INTO t VALUES (3); SELECT olap.compact('t')")
    assert old.column("SELECT k FROM t ORDER BY k") == [0, 1, 3]
    old.execute("COMMIT")
    assert db.column("SELECT k FROM t ORDER BY k") == [0, 1, 2, 3]


def test_users_and_workers_merge_at_once(db, connect):
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap OPTIONS (seal_after '1 ms')")

    def load_and_merge(function):
        session = connect()
        for _ in range(60):
            session.execute("INSERT INTO t VALUES (1), (-1)")
            session.execute(f"SELECT olap.{function}('t')")
            assert session.value("SELECT sum(k) FROM t") == 0

    with ThreadPoolExecutor() as pool:
        list(pool.map(load_and_merge, ["seal", "compact", "compact"]))
    assert db.value("SELECT count(*) FROM t") == 360


def test_open_rows_that_fill_the_memory_are_not_merged_for_ever(db):
    db.execute(f"ALTER DATABASE {db.info.dbname} SET olap.query_memory = '1MB'")
    db.execute("CREATE FOREIGN TABLE t (k text) SERVER olap")
    wide = "INSERT INTO t SELECT repeat('x', 20000) || i FROM generate_series(1, 30) i"
    with db.transaction():
        for _ in range(64):
            db.execute(wide)
    wait_until(lambda: db.column(STATES).count("open") < 32, "the merges to settle")
    assert db.value("SELECT count(*) FROM t") == 64 * 30


def test_a_load_during_a_merge_does_not_put_off_the_next(db, connect):
    def add_small_sealed_segments():
        with db.transaction():
            for _ in range(8):
                db.execute("INSERT INTO t VALUES (1); SELECT olap.seal('t')")

    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap OPTIONS (segment_rows '100')")
    add_small_sealed_segments()
    with (loader := connect()).transaction():
        loader.execute(f"LOCK {segment_list(db)} IN SHARE MODE")
        db.execute("ALTER FOREIGN TABLE t OPTIONS (ADD seal_after '1 ms')")
        loader.execute("INSERT INTO t SELECT generate_series(1, 1000)")
        wait_until(lambda: db.rows("TABLE olap.progress"), "a merge")
    wait_until(lambda: len(db.column(STATES)) == 11, "the first merge")
    add_small_sealed_segments()
    wait_until(lambda: len(db.column(STATES)) == 11, "the second merge")
