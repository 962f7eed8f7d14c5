"""Starting, pausing, altering and watching streams, and who may."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg import errors

from harness import wait_until
from kafka.streams import catch_up, count_once, create_stream, events, status


@pytest.fixture
def ev(db, broker):
    """A stream that has read the ids 1 to 100."""
    broker.create_topic("ev")
    broker.produce("ev", events(1, 100))
    create_stream(db, broker)
    assert count_once(db) == 100


def test_rows_appear_without_being_asked_for(db, broker, ev):
    broker.produce("ev", events(101, 110))
    wait_until(lambda: db.value("SELECT count(*) FROM ev") == 110, "the rows")
    assert set(db.column("SELECT state FROM olap.segments")) == {"open"}


def test_a_long_flush_interval_holds_until_it_is_changed(db, broker, ev):
    db.execute("ALTER FOREIGN TABLE ev OPTIONS (ADD flush_interval '1 h')")
    catch_up(db)
    broker.produce("ev", events(101, 110))
    broker.create_topic("other")
    create_stream(db, broker, name="other")
    # Each wait makes the worker look at all its tables.
    for number in range(1, 6):
        broker.produce("other", events(number, number))
        assert count_once(db, "other") == number
    assert db.value("SELECT count(*) FROM ev") == 100
    db.execute("ALTER FOREIGN TABLE ev OPTIONS (SET flush_interval '10 ms')")
    wait_until(lambda: db.value("SELECT count(*) FROM ev") == 110, "the rows")


def test_waiting_in_a_template_database_gives_up(new_cluster, broker):
    db = new_cluster().create_database("app")
    db.execute("ALTER DATABASE app IS_TEMPLATE true")
    create_stream(db, broker)
    db.set("statement_timeout", "30s")
    assert db.value("SELECT olap.wait_for_stream('ev')") is False
    assert status(db, "state") == "disabled"


def test_start_from_latest(db, broker):
    broker.create_topic("ev", 2)
    broker.produce("ev", events(1, 100))
    create_stream(db, broker, options="start_from ' Latest'")
    assert count_once(db) == 0
    broker.produce("ev", events(101, 140))
    assert count_once(db) == 40


def test_a_paused_stream_shows_its_lag(db, broker, ev):
    db.execute("SELECT olap.pause_stream('ev')")
    broker.produce("ev", events(101, 130))
    assert db.value("SELECT olap.wait_for_stream('ev')") is False
    wait_until(lambda: status(db, "lag") == 30, "the lag")
    assert (status(db, "state"), status(db, "next_offset")) == ("paused", 100)
    assert status(db, "lag_time > '0'")
    db.execute("SELECT olap.resume_stream('ev')")
    assert count_once(db) == 130


def test_truncate_reads_nothing_again(db, broker, ev):
    db.execute("TRUNCATE ev")
    broker.produce("ev", events(101, 110))
    assert count_once(db) == 10


def test_a_new_topic_needs_start_from(db, broker, ev):
    broker.create_topic("other", 2)
    broker.produce("other", events(101, 110))
    with pytest.raises(psycopg.Error, match="start_from"):
        db.execute("ALTER FOREIGN TABLE ev OPTIONS (SET topic 'other')")
    db.execute("ALTER FOREIGN TABLE ev OPTIONS (SET topic 'other', ADD start_from 'earliest')")
    assert count_once(db) == 110


def test_two_partitions_read_one_topic_through_stream_server(db, broker, ev):
    db.execute("CREATE TABLE p (id int) PARTITION BY RANGE (id)")
    for name, bounds in (("low", "(1) TO (41)"), ("high", "(41) TO (101)")):
        db.execute(
            f"CREATE FOREIGN TABLE {name} PARTITION OF p FOR VALUES FROM {bounds}"
            " SERVER olap OPTIONS (topic 'ev', stream_server 'kafka')"
        )
    assert count_once(db, "p") == 100
    assert db.value("SELECT count(*) FROM low") == 40


def test_a_locked_table_holds_up_no_other(db, connect, broker, ev):
    broker.create_topic("other")
    create_stream(db, broker, name="other")
    with (locker := connect()).transaction():
        locker.execute("ALTER FOREIGN TABLE ev ADD note text DEFAULT 'n'")
        broker.produce("ev", events(101, 110))
        broker.produce("other", events(1, 10))
        assert count_once(db, "other") == 10
        with pytest.raises(errors.ActiveSqlTransaction), locker.transaction():
            locker.execute("SELECT olap.wait_for_stream('ev')")
    assert count_once(db) == 110


def test_a_wait_gives_way_to_ddl_that_waits_for_it(db, connect, broker, ev):
    db.set("statement_timeout", "30s")
    with ThreadPoolExecutor() as pool, db.transaction():
        db.execute("TABLE ev")
        ddl = pool.submit(connect().execute, "ALTER FOREIGN TABLE ev ADD note text")
        wait_until(lambda: db.rows("SELECT 1 FROM pg_locks WHERE NOT granted"), "the DDL to wait")
        broker.produce("ev", events(101, 110))
        assert db.value("SELECT olap.wait_for_stream('ev')") is False
    ddl.result()
    assert count_once(db) == 110


@pytest.mark.parametrize("how", ["", "WITH (FORCE)"])
def test_the_owner_can_drop_a_database_that_streams(cluster, broker, how):
    with cluster.connect() as admin:
        admin.execute("CREATE ROLE dropper LOGIN")
        admin.execute("CREATE DATABASE dropped OWNER dropper")
        with cluster.connect("dropped") as db:
            db.execute("CREATE EXTENSION olap_fdw")
            broker.create_topic("ev")
            create_stream(db, broker)
            catch_up(db)
        sessions = "SELECT 1 FROM pg_stat_activity WHERE datname = 'dropped' AND client_port < 0"
        wait_until(lambda: not admin.rows(sessions), "our own session to end")
        with cluster.connect(user="dropper") as owner:
            owner.execute(f"DROP DATABASE dropped {how}")
        admin.execute("DROP ROLE dropper")
        assert admin.rows("SELECT 1 FROM pg_database WHERE datname = 'dropped'") == []


def test_kafka_properties_pass_an_allow_list(db):
    for option in ("\"auto.offset.reset\" 'latest'", "\"fetch.wait.max.ms\" 'soon'"):
        with pytest.raises(psycopg.Error, match=option.split('"')[1]):
            db.execute(f"CREATE SERVER k FOREIGN DATA WRAPPER olap_fdw OPTIONS ({option})")


def test_the_worker_is_the_owner_and_only_the_owner_sees_rejects(db, connect, broker):
    db.execute("CREATE ROLE stream_owner LOGIN; CREATE ROLE stream_reader LOGIN")
    broker.create_topic("ev")
    create_stream(
        db, broker, "id int, who text DEFAULT current_user || current_setting('search_path')"
    )
    db.execute("ALTER FOREIGN TABLE ev OWNER TO stream_owner")
    broker.produce("ev", [*events(1, 1), "bad"])
    wait_until(lambda: "needs USAGE" in (status(db, "last_error") or ""), "the refusal")
    db.execute("GRANT USAGE ON FOREIGN SERVER kafka TO stream_owner")
    catch_up(db)
    assert db.column("SELECT who FROM ev") == ["stream_ownerpg_catalog, pg_temp"]

    seen = "SELECT (SELECT count(*) FROM olap.streams), count(*) FROM olap.rejected_messages"
    reader = connect("stream_reader")
    assert reader.rows(seen) == [(0, 0)]
    with pytest.raises(errors.InsufficientPrivilege):
        catch_up(reader)
    db.execute("GRANT SELECT ON ev TO stream_reader")
    catch_up(reader)
    assert reader.rows(seen) == [(1, 0)]
    assert connect("stream_owner").rows(seen) == [(1, 1)]


def test_max_concurrent_seals_holds_across_databases(new_cluster):
    cluster = new_cluster({"olap.max_concurrent_seals": 1})
    one, two = (cluster.create_database(name) for name in ("one", "two"))
    for db, age in ((two, "1 h"), (one, "2 s")):
        db.execute(f"CREATE FOREIGN TABLE t (k int) SERVER olap OPTIONS (seal_after '{age}')")
        db.execute("INSERT INTO t VALUES (1), (2)")
    # A seal cannot end while another transaction deletes from its table.
    with one.transaction():
        one.execute("DELETE FROM t WHERE k = 1")
        wait_until(lambda: two.rows("SELECT FROM pg_locks WHERE NOT granted"), "the first seal")
        two.execute("ALTER FOREIGN TABLE t OPTIONS (SET seal_after '1 ms')")
        two.execute("SELECT pg_sleep(1.5)")
        assert two.value("SELECT state FROM olap.segments") == "open"
        two.execute("ALTER SYSTEM SET olap.max_concurrent_seals = 2")
        two.execute("SELECT pg_reload_conf()")
        wait_until(lambda: two.value("SELECT state FROM olap.segments") == "sealed", "a seal", 20)
