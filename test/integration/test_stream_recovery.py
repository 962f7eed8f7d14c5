"""Every message arrives exactly once, whatever happens to the worker, the server or the broker."""

import pytest

from harness import wait_until
from kafka.streams import count_once, create_stream, events, status

WORKER = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'olap streams'"


def worker_pid(db):
    return wait_until(lambda: db.column(WORKER), "a stream worker")[0]


def test_terminations_and_crashes(new_cluster, broker):
    cluster = new_cluster()
    db = cluster.create_database("app")
    broker.create_topic("ev", 6)
    create_stream(db, broker, options="flush_interval '5 ms', segment_rows '20000'")

    def restart(stop):
        stop()
        cluster.start()

    mishaps = [
        lambda: db.execute("SELECT pg_terminate_backend(%s)", [worker_pid(db)]),
        lambda: cluster.kill_process(worker_pid(db)),
        lambda: restart(lambda: cluster.stop("immediate")),
        lambda: restart(cluster.kill),
        lambda: db.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE backend_type = 'olap launcher'"
        ),
    ]
    for number, mishap in enumerate(mishaps):
        first = number * 20_000
        broker.produce("ev", events(first + 1, first + 5000))
        wait_until(lambda: db.value("SELECT count(*) FROM ev") > first, "rows")  # noqa: B023
        broker.produce("ev", ["bad", *events(first + 5001, first + 20_000)])
        mishap()
        db = cluster.connect("app")
    assert count_once(db) == 100_000
    assert db.value("SELECT count(*) FROM olap.rejected_messages") == len(mishaps)


def test_a_crash_in_the_middle_of_a_batch(new_cluster, broker):
    cluster = new_cluster()
    db = cluster.create_database("app")
    broker.create_topic("ev")
    broker.produce("ev", ["bad", *events(1, 2000)])
    db.execute(
        """CREATE TABLE slow AS SELECT 1500 AS id;
           CREATE FUNCTION stall(int) RETURNS bool LANGUAGE sql
           AS 'SELECT count(pg_sleep(60)) >= 0 FROM public.slow WHERE id = $1'"""
    )
    create_stream(db, broker, "id int CHECK (stall(id))")
    pid = wait_until(lambda: db.column(f"{WORKER} AND wait_event = 'PgSleep'"), "the stall")[0]
    db.execute("DELETE FROM slow")
    cluster.kill_process(pid)
    db = cluster.connect("app")
    assert count_once(db) == 2000
    assert status(db, "rejected") == 1


@pytest.mark.parametrize("copy", ["dump", "template"])
def test_rows_and_offsets_are_copied_together(new_cluster, broker, copy):
    cluster = new_cluster()
    with cluster.create_database("app") as db:
        broker.create_topic("ev", 3)
        broker.produce("ev", ["bad", *events(1, 1000)])
        create_stream(db, broker)
        assert count_once(db) == 1000
    if copy == "dump":
        dump = cluster.run("pg_dump", database="app").stdout
        cluster.connect().execute("CREATE DATABASE copied")
        cluster.run("psql", "-v", "ON_ERROR_STOP=1", database="copied", stdin=dump)
    else:
        cluster.connect().execute("CREATE DATABASE copied TEMPLATE app")
    broker.produce("ev", events(1001, 1010))
    for name in ("copied", "app"):
        with cluster.connect(name) as db:
            assert count_once(db) == 1010
            assert db.value("SELECT count(*) FROM olap.rejected_messages") == 1
        cluster.connect().execute(f"DROP DATABASE {name}")


def test_a_standby_consumes_only_once_promoted(new_cluster, broker):
    primary = new_cluster()
    db = primary.create_database("app")
    broker.create_topic("ev", 2)
    broker.produce("ev", events(1, 100))
    create_stream(db, broker)
    assert count_once(db) == 100
    standby = new_cluster(primary=primary)
    standby.wait_for_replay(primary)
    primary.stop("immediate")

    broker.produce("ev", events(101, 150))
    db = standby.connect("app")
    assert db.column("SELECT pid FROM pg_stat_activity WHERE backend_type LIKE 'olap%'") == []
    assert (status(db, "state"), db.value("SELECT count(*) FROM ev")) == ("standby", 100)
    db.execute("SELECT pg_promote()")
    wait_until(lambda: db.value("SELECT count(*) FROM ev") >= 150, "the promoted server to read")
    assert count_once(db) == 150


def test_enable_streams_and_a_pause_outlast_a_restart(new_cluster, broker):
    cluster = new_cluster({"olap.enable_streams": "off"})
    db = cluster.create_database("app")
    for name in ("ev", "other"):
        broker.create_topic(name)
        broker.produce(name, events(1, 10))
        create_stream(db, broker, name=name)
    assert db.value("SELECT olap.wait_for_stream('ev', '300 ms')") is False
    assert status(db, "state") == "disabled"
    db.execute("SELECT olap.pause_stream('ev')")

    cluster.restart({"olap.enable_streams": "on"})
    db = cluster.connect("app")
    assert count_once(db, "other") == 10
    assert (status(db, "state"), db.value("SELECT count(*) FROM ev")) == ("paused", 0)


def test_more_databases_than_workers_take_turns(new_cluster, broker):
    cluster = new_cluster({"olap.max_workers": 2})
    broker.create_topic("ev")
    broker.produce("ev", events(1, 10))
    databases = [cluster.create_database(name) for name in ("one", "two")]
    for db in databases:
        create_stream(db, broker)
    assert [count_once(db) for db in databases] == [10, 10]
    assert len(databases[0].column(WORKER)) <= 1


@pytest.mark.parametrize(
    "body",
    ["sql AS 'SELECT $1 IN (TABLE ids)'", "plpgsql AS 'BEGIN RETURN $1 IN (TABLE ids); END'"],
)
def test_a_broken_function_holds_the_stream_and_rejects_nothing(db, broker, body):
    db.execute("CREATE TABLE ids AS SELECT generate_series(1, 9) AS id")
    db.execute(f"CREATE FUNCTION is_known(int) RETURNS bool LANGUAGE {body}")
    broker.create_topic("ev")
    broker.produce("ev", events(1, 10))
    create_stream(db, broker, "id int CHECK (is_known(id))")
    wait_until(lambda: status(db, "last_error") or status(db, "rejected"), "the error")
    assert status(db, "last_error") == 'relation "ids" does not exist'
    db.execute("ALTER FUNCTION is_known SET search_path = public")
    assert (count_once(db), status(db, "rejected")) == (9, 1)
