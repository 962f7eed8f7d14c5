"""Every way to copy a database carries rows and offsets together, and DROP leaves nothing."""

import os
import subprocess
from pathlib import Path

import psycopg
import pytest

from harness import Cluster, wait_until
from harness.installation import OtherInstallation, as_server_user
from kafka.streams import count_once, create_stream, events

COLUMNS = "id int OPTIONS (index 'bloom'), v int OPTIONS (index 'inverted')"
INDEXES = "SELECT indexes FROM olap.columns ORDER BY column_name"
STORES = "SELECT count(*) FROM pg_class WHERE relname ~ '^_olap_'"


def ingest(db, broker):
    """A stream that has read 1,000 messages, most of them sealed."""
    broker.create_topic("ev", 2)
    broker.produce("ev", events(1, 900))
    create_stream(db, broker, COLUMNS)
    assert count_once(db) == 900
    db.execute("SELECT olap.seal('ev')")
    broker.produce("ev", events(901, 1000))
    assert count_once(db) == 1000


def assert_reads_on(db, broker):
    assert db.value("SELECT count(*) FROM ev") == 1000
    assert db.column(INDEXES) == [["bloom"], ["inverted"]]
    broker.produce("ev", events(1001, 1010))
    assert count_once(db) == 1010
    assert db.rows("SELECT * FROM olap.verify('ev')") == []
    db.execute("DROP FOREIGN TABLE ev")
    assert db.value(STORES) == 0


def test_point_in_time_recovery(installation, new_cluster, broker):
    archive = installation.new_directory()
    primary = new_cluster({"archive_mode": "on", "archive_command": f"cp %p {archive}/%f"})
    db = primary.create_database("app")
    backup = Cluster(installation, primary=primary)
    ingest(db, broker)
    db.execute("SELECT pg_create_restore_point('before the mistake')")
    db.execute("TRUNCATE ev")
    last = db.value("SELECT pg_walfile_name(pg_switch_wal())")
    wait_until((archive / last).exists, "the log to be archived")
    primary.stop()

    (backup.data_directory / "standby.signal").rename(backup.data_directory / "recovery.signal")
    backup.settings |= {
        "restore_command": f"cp {archive}/%f %p",
        "recovery_target_name": "before the mistake",
        "recovery_target_action": "promote",
    }
    with backup:
        db = backup.connect("app")
        wait_until(lambda: not db.value("SELECT pg_is_in_recovery()"), "the recovery to end")
        assert_reads_on(db, broker)


@pytest.mark.parametrize("restore_options", [["-j", "3"], ["--single-transaction"]])
def test_a_parallel_dump(cluster, db, broker, new_cluster, tmp_path, restore_options):
    ingest(db, broker)
    cluster.run("pg_dump", "-Fd", "-j", "3", "-f", tmp_path / "dump", database=db.info.dbname)
    target = new_cluster()
    target.run("createdb", "app")
    target.run("pg_restore", *restore_options, "-d", "app", tmp_path / "dump")
    assert_reads_on(target.connect("app"), broker)


def test_one_schema_dumped_and_restored_by_its_owner(broker, new_cluster):
    source, target = new_cluster(), new_cluster()
    for cluster in (source, target):
        cluster.create_database("app").execute(f"""
            CREATE ROLE ann LOGIN;
            GRANT CREATE ON DATABASE app TO ann;
            CREATE SERVER kafka FOREIGN DATA WRAPPER olap_fdw OPTIONS (brokers '{broker.address}');
            GRANT USAGE ON FOREIGN SERVER kafka TO ann""")
    broker.create_topic("ev")
    broker.produce("ev", events(1, 1000))
    db = source.connect("app", "ann")
    db.execute(f"""CREATE SCHEMA ann;
        CREATE FOREIGN TABLE ev ({COLUMNS}) SERVER kafka OPTIONS (topic 'ev')""")
    assert count_once(db) == 1000
    db.execute("SELECT olap.seal('ev')")
    dump = source.run("pg_dump", "-U", "ann", "-n", "ann", database="app").stdout
    target.run("psql", "-U", "ann", "-v", "ON_ERROR_STOP=1", database="app", stdin=dump)
    assert_reads_on(target.connect("app", "ann"), broker)


@pytest.mark.parametrize("strategy", ["WAL_LOG", "FILE_COPY"])
def test_a_database_as_a_template(new_cluster, broker, strategy):
    cluster = new_cluster()
    with cluster.create_database("app") as db:
        ingest(db, broker)
    cluster.connect().execute(f"CREATE DATABASE copy TEMPLATE app STRATEGY {strategy}")
    assert_reads_on(cluster.connect("copy"), broker)
    assert count_once(cluster.connect("app")) == 1010


def test_pg_upgrade(installation, broker):
    """From the server of OLAP_OLD_BINDIR, which has the extension; by default from this one."""
    bindir = os.environ.get("OLAP_OLD_BINDIR")
    previous = OtherInstallation(Path(bindir), installation) if bindir else installation
    old = Cluster(previous, directory=installation.new_directory())
    with old, old.create_database("app") as db:
        ingest(db, broker)
    new = Cluster(installation)
    new.write_settings()
    # They are on by default only from version 18, and pg_upgrade wants both servers alike.
    no_checksums = [installation.program("pg_checksums"), "--disable", new.data_directory]
    subprocess.run(as_server_user(*no_checksums), cwd="/", check=False)
    arguments = {
        "--old-bindir": old.installation.program("postgres").parent,
        "--new-bindir": installation.program("postgres").parent,
        "--old-datadir": old.data_directory,
        "--new-datadir": new.data_directory,
        "--username": "postgres",
    }
    command = [installation.program("pg_upgrade"), *(f"{k}={v}" for k, v in arguments.items())]
    subprocess.run(as_server_user(*command, "--no-sync"), cwd=new.directory, check=True)
    with new:
        assert_reads_on(new.connect("app"), broker)


@pytest.mark.parametrize(
    "statement",
    [
        "DROP FOREIGN TABLE s.t",
        "DROP TABLE s.parent",
        "DROP SCHEMA s CASCADE",
        "DROP SERVER kafka CASCADE",
        "DROP OWNED BY dropped",
        "DROP EXTENSION olap_fdw CASCADE",
    ],
)
def test_a_drop_leaves_no_store_file_or_worker(new_cluster, broker, statement):
    cluster = new_cluster()
    db = cluster.create_database("app")
    broker.create_topic("t")
    db.execute(f"""
        CREATE ROLE dropped SUPERUSER;
        CREATE SERVER kafka FOREIGN DATA WRAPPER olap_fdw OPTIONS (brokers '{broker.address}');
        SET ROLE dropped;
        CREATE SCHEMA s;
        CREATE TABLE s.parent (pad text) PARTITION BY LIST (pad);
        CREATE FOREIGN TABLE s.t PARTITION OF s.parent DEFAULT SERVER kafka OPTIONS (topic 't');
        RESET ROLE;
        INSERT INTO s.t SELECT md5(i::text) FROM generate_series(1, 20000) AS i""")
    db.execute("SELECT olap.warm('s.t'), olap.wait_for_stream('s.t')")

    def cache_files():
        return [p for p in cluster.data_directory.glob("base/pgsql_tmp/**/*") if p.is_file()]

    assert cache_files()
    db.execute(statement)
    assert db.value(STORES) == 0
    assert cache_files() == []
    workers = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'olap streams'"
    wait_until(lambda: db.value(workers) == 0, "the stream's worker to leave")


def test_a_store_cannot_be_dropped_in_silence(db):
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap; INSERT INTO t VALUES (1)")
    db.execute(
        "DROP TABLE " + db.value("SELECT relname FROM pg_class WHERE relname ~ '_segments$'")
    )
    with pytest.raises(psycopg.Error, match='the data of olap table "t" is missing'):
        db.execute("TABLE t")


def test_a_publication_of_all_tables_has_the_stores_and_stops_nothing(new_cluster):
    db = new_cluster({"wal_level": "logical"}).create_database("app")
    db.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    db.execute("""
        CREATE FOREIGN TABLE t (k int) SERVER olap;
        INSERT INTO t VALUES (1), (2);
        DELETE FROM t WHERE k = 1;
        SELECT olap.compact('t')""")
    assert db.column("TABLE t") == [2]
    published = "SELECT split_part(tablename, '_', 4) FROM pg_publication_tables ORDER BY 1"
    assert db.column(published) == ["chunks", "segments"]
