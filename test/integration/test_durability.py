"""Crashes, standbys and dumps keep every committed row and no other."""

import psycopg
import pytest

TOTALS = "SELECT count(*), count(DISTINCT k), sum(length(pad)) FROM t"


def create(db):
    db.execute(
        "CREATE FOREIGN TABLE t (k int OPTIONS (index 'bloom'), pad text) SERVER olap"
        " OPTIONS (segment_rows '400', sort_by 'k')"
    )


def load(db, first, last):
    db.execute(f"INSERT INTO t SELECT k, md5(k::text) FROM generate_series({first}, {last}) k")


def totals(count):
    return [(count, count, count * 32)]


def store(db, kind):
    return db.value(f"SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_{kind}$'")


def test_extension_needs_preloading(new_cluster):
    db = new_cluster({"shared_preload_libraries": ""}).connect()
    with pytest.raises(psycopg.Error, match="must be loaded through shared_preload_libraries"):
        db.execute("CREATE EXTENSION olap_fdw")


def test_kill_keeps_committed_and_prepared_rows(new_cluster):
    cluster = new_cluster({"max_prepared_transactions": "1"})
    db = cluster.create_database("app")
    create(db)
    load(db, 1, 1000)
    assert db.rows(TOTALS) == totals(1000)
    db.execute("BEGIN")
    load(db, 1001, 1500)
    db.execute("PREPARE TRANSACTION 'load'")
    db.execute("BEGIN")
    load(db, 5001, 9000)
    cluster.connect("app").execute("CREATE TABLE flushes_the_log ()")
    cluster.kill()
    cluster.start()

    db = cluster.connect("app")
    assert db.rows(TOTALS) == totals(1000)
    db.execute("COMMIT PREPARED 'load'")
    load(db, 1501, 2000)
    assert db.rows(TOTALS) == totals(2000)


def test_standby_follows_and_takes_over(new_cluster):
    primary = new_cluster()
    db = primary.create_database("app")
    create(db)
    load(db, 1, 1000)
    standby = new_cluster(primary=primary)
    replica = standby.connect("app")
    assert replica.rows(TOTALS) == totals(1000)

    db.execute("BEGIN")
    load(db, 1001, 1500)
    standby.wait_for_replay(primary)
    assert replica.rows(TOTALS) == totals(1000)
    db.execute("COMMIT; SELECT olap.seal('t'); ALTER FOREIGN TABLE t ADD tier int DEFAULT 2")
    standby.wait_for_replay(primary)
    assert replica.rows(TOTALS) == totals(1500)

    assert replica.value("SELECT pg_promote()")
    load(replica, 1501, 2000)
    assert replica.rows(TOTALS) == totals(2000)
    assert replica.value("SELECT sum(tier) FROM t") == 4000


@pytest.fixture
def restore(db, cluster, new_cluster):
    """Dumps `db` with these arguments, and restores it into another cluster."""

    def run(*arguments, create_database="CREATE DATABASE app"):
        dump = cluster.run("pg_dump", *arguments, database=db.info.dbname).stdout
        target = new_cluster()
        target.connect().execute(create_database)
        restored = target.connect("app")
        restored.execute("CREATE TYPE takes_oids AS ENUM ('a', 'b'); CREATE EXTENSION olap_fdw")
        target.run("psql", "-v", "ON_ERROR_STOP=1", database="app", stdin=dump)
        return restored

    return run


def test_dump_carries_rows_options_and_types(db, restore):
    create(db)
    load(db, 1, 1000)
    db.execute("""
        CREATE TYPE mood AS ENUM ('sad', 'glad');
        CREATE TYPE pair AS (gone int, m mood[], r regclass);
        ALTER TYPE pair DROP ATTRIBUTE gone;
        CREATE TABLE p (gone int, k int NOT NULL CHECK (k > 0), v pair) PARTITION BY LIST (k);
        CREATE FOREIGN TABLE child PARTITION OF p FOR VALUES IN (1) SERVER olap;
        INSERT INTO p VALUES (0, 1, '({glad},t)');
        ALTER TABLE p DROP gone, ADD m mood DEFAULT 'glad';
    """)
    options = """
        SELECT unnest(attfdwoptions || ftoptions) FROM pg_attribute, pg_foreign_table
        WHERE attrelid = ftrelid AND ftrelid = 't'::regclass AND attname = 'k' ORDER BY 1
    """

    restored = restore()
    assert restored.rows(options) == db.rows(options)
    assert restored.value("SELECT p::text FROM p") == '(1,"({glad},t)",glad)'
    load(restored, 1001, 1010)
    assert restored.rows(TOTALS) == totals(1010)
    restored.execute("ALTER TABLE p ADD gone int")
    assert restored.column("SELECT gone FROM p") == [None]
    restored.execute("DROP FOREIGN TABLE t; DROP TABLE p")
    assert restored.value("SELECT count(*) FROM pg_class WHERE relname ~ '^_olap_'") == 0


def test_clean_restore_replaces_the_table(db, cluster):
    create(db)
    load(db, 1, 1000)
    dump = cluster.run("pg_dump", "--clean", database=db.info.dbname).stdout
    load(db, 1001, 1010)
    cluster.run("psql", "-v", "ON_ERROR_STOP=1", database=db.info.dbname, stdin=dump)
    assert db.rows(TOTALS) == totals(1000)


def test_schema_only_restore_is_empty_and_writable(db, restore):
    create(db)
    load(db, 1, 10)
    restored = restore("--schema-only")
    assert restored.value("SELECT count(*) FROM t") == 0
    restored.execute("BEGIN")
    load(restored, 1, 500)
    restored.execute("ROLLBACK")
    load(restored, 1, 500)
    assert restored.rows(TOTALS) == totals(500)
    assert restored.value(f"SELECT count(*) FROM {store(restored, 'segments')} WHERE id = -1") == 1


def test_table_without_its_stores_fails_until_truncated(db, restore):
    create(db)
    load(db, 1, 10)
    restored = restore("-t", "t")
    for statement in ("SELECT count(*) FROM t", "INSERT INTO t VALUES (1)"):
        with pytest.raises(psycopg.Error, match='the data of olap table "t" is missing'):
            restored.execute(statement)
    restored.execute("TRUNCATE t")
    load(restored, 1, 5)
    assert restored.rows(TOTALS) == totals(5)


def test_table_with_its_stores_is_whole(db, restore):
    create(db)
    load(db, 1, 10)
    assert restore("-t", "t", "-t", "_olap_*").rows(TOTALS) == totals(10)


def test_restore_into_another_encoding_is_not_misread(db, restore):
    create(db)
    load(db, 1, 10)
    latin1 = "CREATE DATABASE app ENCODING LATIN1 LOCALE 'C' TEMPLATE template0"
    with pytest.raises(psycopg.Error, match="another encoding"):
        restore(create_database=latin1).execute("SELECT * FROM t")


def test_dump_refuses_to_double_the_rows(db, cluster):
    create(db)
    load(db, 1, 10)
    dump = cluster.run(
        "pg_dump", "--include-foreign-data=olap", database=db.info.dbname, check=False
    )
    assert dump.returncode != 0
    assert "while its stores are being dumped" in dump.stderr


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("UPDATE {} SET summary = NULL WHERE id > 0", "segment list .* is damaged"),
        ("UPDATE {} SET summary = substr(summary, 1, 9) WHERE id > 0", '"t"'),
        ("UPDATE {} SET first_chunk = NULL", '"t"'),
        ("ALTER TABLE {} ALTER row_count TYPE text", "has been altered"),
    ],
)
def test_damaged_store_gives_an_error(db, damage, message):
    create(db)
    load(db, 1, 10)
    db.execute(damage.format(store(db, "segments")))
    with pytest.raises(psycopg.Error, match=message):
        db.execute("SELECT * FROM t")
