"""The option `tablespace`: where the stores are created, and moving them."""

import psycopg
import pytest

from kafka.streams import catch_up, count_once, create_stream, events

# Of every relation that holds something of an olap table: stores, their TOAST tables and indexes.
PLACES = """
    WITH stores AS (SELECT unnest(ARRAY[oid, reltoastrelid]) AS oid FROM pg_class
                    WHERE relname ~ '^_olap_' AND relkind = 'r')
    SELECT DISTINCT coalesce(spcname, 'default')
    FROM pg_class c LEFT JOIN pg_tablespace s ON s.oid = reltablespace
    WHERE c.oid IN (TABLE stores UNION
                    SELECT indexrelid FROM pg_index JOIN stores ON oid = indrelid)
"""
OPTION = """SELECT option_value FROM pg_foreign_table, pg_options_to_table(ftoptions)
            WHERE option_name = 'tablespace'"""
TOTALS = "SELECT count(*), sum(k) FROM t"
LOAD = "INSERT INTO t SELECT generate_series(1, 200000)"
LOADED = [(200000, 20000100000)]


@pytest.fixture(scope="module", autouse=True)
def _tablespaces(shared_cluster):
    with shared_cluster.connect() as admin:
        admin.set("allow_in_place_tablespaces", True)
        for name in "fast", '"Cold Disk"':
            admin.execute(f"CREATE TABLESPACE {name} LOCATION ''")
        admin.execute("CREATE ROLE tablespace_user LOGIN")
        yield
        for name in "fast", '"Cold Disk"':
            admin.execute(f"DROP TABLESPACE {name}")
        admin.execute("DROP ROLE tablespace_user")


def create(db, tablespace="fast"):
    db.execute(f"CREATE FOREIGN TABLE t (k int) SERVER olap OPTIONS (tablespace '{tablespace}')")


def test_stores_are_created_there_and_stay(db):
    create(db, " FAST ")
    db.execute(f"{LOAD}; TRUNCATE t; {LOAD}; ALTER TABLE t ALTER k TYPE bigint")
    db.execute("VACUUM FULL t")
    assert (db.column(PLACES), db.rows(TOTALS)) == (["fast"], LOADED)


def test_a_move_is_transactional_and_keeps_older_snapshots(db, connect):
    create(db)
    db.execute(LOAD)
    old = connect()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    db.execute("DELETE FROM t WHERE k > 10; SELECT olap.compact('t')")
    db.execute("BEGIN; ALTER FOREIGN TABLE t OPTIONS (DROP tablespace); ROLLBACK")
    assert db.column(PLACES) == ["fast"]
    for change, place in (
        ("SET tablespace 'Cold Disk'", "Cold Disk"),
        ("DROP tablespace", "default"),
    ):
        db.execute(f"ALTER FOREIGN TABLE t OPTIONS ({change})")
        assert (db.column(PLACES), db.rows(TOTALS)) == ([place], [(10, 55)])
    assert old.rows(TOTALS) == LOADED


def test_a_stream_goes_on_across_moves(db, broker):
    broker.create_topic("ev")
    create_stream(db, broker, options="tablespace 'fast', flush_interval '1 ms'")
    for step, place in enumerate(["pg_default", "Cold Disk"]):
        broker.produce("ev", events(step * 1000 + 1, step * 1000 + 500))
        catch_up(db)
        broker.produce("ev", events(step * 1000 + 501, step * 1000 + 1000))
        db.execute(f"ALTER FOREIGN TABLE ev OPTIONS (SET tablespace '{place}')")
    assert (count_once(db), db.column(PLACES)) == (2000, ["Cold Disk"])


@pytest.mark.parametrize(
    "statements",
    [
        "SET default_tablespace = fast; CREATE FOREIGN TABLE t (k int) SERVER olap",
        "CREATE TABLE p (k int) PARTITION BY LIST (k) TABLESPACE fast;"
        "CREATE FOREIGN TABLE t PARTITION OF p DEFAULT SERVER olap",
        "CREATE TABLE t (k int) TABLESPACE fast; SELECT olap.convert('t')",
    ],
)
def test_the_default_is_a_heap_tables(db, statements):
    db.execute(statements)
    assert db.column(PLACES) == db.column(OPTION) == ["fast"]


def test_it_needs_the_right_to_the_tablespace(db, connect):
    db.execute("GRANT CREATE ON SCHEMA public TO tablespace_user")
    db.execute("GRANT CREATE ON TABLESPACE fast TO tablespace_user")
    user = connect("tablespace_user")
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="tablespace Cold Disk"):
        create(user, "Cold Disk")
    create(user)
    for name, message in (
        ("Cold Disk", "permission denied for tablespace"),
        ("pg_global", "pg_global"),
        ("none", 'tablespace "none" does not exist'),
    ):
        with pytest.raises(psycopg.Error, match=message):
            user.execute(f"ALTER FOREIGN TABLE t OPTIONS (SET tablespace '{name}')")
    assert db.column(PLACES) == db.column(OPTION) == ["fast"]


@pytest.mark.parametrize(("options", "place"), [([], "fast"), (["--no-tablespaces"], "default")])
def test_a_dump_restores_although_the_tablespace_was_renamed(db, cluster, options, place):
    db.execute("ALTER TABLESPACE fast RENAME TO quick")
    create(db, "quick")
    db.execute(f"{LOAD}; ALTER TABLESPACE quick RENAME TO fast")
    dump = cluster.run("pg_dump", *options, "-t", "t", "-t", "_olap_*", database=db.info.dbname)
    db.execute("DROP FOREIGN TABLE t")
    cluster.run("psql", "-v", "ON_ERROR_STOP=1", database=db.info.dbname, stdin=dump.stdout)
    assert (db.column(PLACES), db.rows(TOTALS)) == ([place], LOADED)
    db.execute("ALTER FOREIGN TABLE t OPTIONS (SET tablespace 'fast')")
    assert db.column(PLACES) == ["fast"]
