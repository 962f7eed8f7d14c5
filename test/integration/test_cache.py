"""The cache's files belong to one table, and go with it."""

import psycopg
import pytest

TOTAL = "SELECT count(DISTINCT pad) FROM {}"
CACHED = "SELECT cached_bytes FROM olap.tables WHERE table_name = %s::regclass"


def fill(db):
    db.execute("CREATE SCHEMA a; CREATE FOREIGN TABLE a.t (pad text) SERVER olap")
    db.execute("INSERT INTO a.t SELECT md5(k::text) FROM generate_series(1, 50000) k")
    db.execute("SELECT olap.seal('a.t')")
    assert db.value(TOTAL.format("a.t")) == 50000


def test_tables_with_one_storage_id_share_no_files(db, cluster):
    fill(db)
    dump = cluster.run("pg_dump", "-n", "a", database=db.info.dbname).stdout
    db.execute("ALTER SCHEMA a RENAME TO original")
    cluster.run("psql", "-v", "ON_ERROR_STOP=1", database=db.info.dbname, stdin=dump)
    cached = db.value(CACHED, ["original.t"])
    assert cached > 0

    chunks = db.value("SELECT max(tablename) FROM pg_tables WHERE tablename ~ '_chunks$'")
    db.execute(f"DELETE FROM a.{chunks} WHERE number > 0")
    with pytest.raises(psycopg.errors.DataCorrupted, match="is missing"):
        db.value(TOTAL.format("a.t"))
    db.execute("DROP FOREIGN TABLE a.t")
    assert db.value(CACHED, ["original.t"]) == cached
    assert db.value(TOTAL.format("original.t")) == 50000


def test_dropped_database_leaves_no_files(new_cluster):
    cluster = new_cluster()
    kept, dropped = cluster.create_database("kept"), cluster.create_database("dropped")
    fill(kept)
    files = set(cluster.data_directory.glob("base/pgsql_tmp/*olap_cache/*/*"))
    assert files
    fill(dropped)
    dropped.close()
    kept.execute("DROP DATABASE dropped WITH (FORCE)")
    assert set(cluster.data_directory.glob("base/pgsql_tmp/*olap_cache/*/*")) == files
