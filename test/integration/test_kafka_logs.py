"""Against Apache Kafka: what happens to a topic's logs never loses or repeats a row in silence."""

import psycopg
import pytest

from harness import wait_until
from kafka.streams import catch_up, count_once, create_stream, events, status, wait_for_stop

COMPACTED = {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": "0", "segment.ms": "1"}
WORKER = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'olap streams'"


@pytest.fixture
def ev(kafka, db):
    """A stream that has read the ids 1 to 100."""
    kafka.create_topic("ev")
    kafka.produce("ev", events(1, 100))
    create_stream(db, kafka)
    assert count_once(db) == 100


def is_healthy(db):
    return db.value(
        "SELECT bool_and(state = 'running' AND lag = 0 AND last_error IS NULL) FROM olap.streams"
    )


def commit(producer, values, keep=True):
    producer.begin_transaction()
    for value in values:
        producer.produce("ev", value)
    producer.flush()
    (producer.commit_transaction if keep else producer.abort_transaction)()


def test_workers_come_and_go_while_six_partitions_are_read(kafka, new_cluster):
    cluster = new_cluster()
    db = cluster.create_database("app")
    kafka.create_topic("ev", 6)
    create_stream(db, kafka, options="flush_interval '5 ms'")
    for number in range(4):
        kafka.produce("ev", events(number * 25_000 + 1, (number + 1) * 25_000))
        if number == 0:
            db.execute("ALTER SYSTEM SET olap.max_workers = 2")
            db.execute("SELECT pg_reload_conf()")
        elif number == 1:
            pid = wait_until(lambda: db.column(WORKER), "a worker")[0]  # noqa: B023
            db.execute("SELECT pg_terminate_backend(%s)", [pid])
        elif number == 2:
            cluster.stop("immediate")
            cluster.start()
            db = cluster.connect("app")
    assert count_once(db) == 100_000


def test_expired_offsets_stop_the_stream_until_a_seek(kafka, db, ev):
    db.execute("SELECT olap.pause_stream('ev')")
    # A worker that has not seen the pause yet would fetch the messages in time.
    db.execute(f"SELECT pg_terminate_backend(pid, 10000) FROM ({WORKER}) AS workers")
    kafka.produce("ev", events(101, 300))
    kafka.delete_before("ev", 150)
    db.execute("SELECT olap.resume_stream('ev')")
    assert "lost 50 messages, at offsets 100 to 149" in wait_for_stop(db)
    db.execute("SELECT olap.resume_stream('ev')")
    assert "olap.seek_stream" in wait_for_stop(db)
    db.execute("SELECT olap.seek_stream('ev', 'earliest')")
    assert count_once(db) == 250


def test_expiry_of_what_was_read_is_no_loss(kafka, db, ev):
    kafka.delete_before("ev", 100)
    catch_up(db)
    kafka.produce("ev", events(101, 110))
    assert count_once(db) == 110
    db.execute("SELECT olap.seek_stream('ev', 'earliest')")
    assert count_once(db) == 110


def test_a_compacted_topic(kafka, db):
    def write_keys(first, last):
        producer = kafka.producer()
        for number in range(first, last + 1):
            producer.produce("keys", f'{{"id": {number}, "v": {number % 50}}}', str(number % 50))
        producer.flush()

    kafka.create_topic("keys", config=COMPACTED)
    write_keys(1, 100)
    create_stream(db, kafka, name="keys")
    early = count_once(db, "keys")
    db.execute("SELECT olap.pause_stream('keys')")
    write_keys(101, 1000)
    write_keys(1001, 1001)  # The newest segment is never compacted.
    wait_until(lambda: len(kafka.offsets("keys")) == 51, "compaction")

    db.execute("CREATE FOREIGN TABLE late (id int, v int) SERVER kafka OPTIONS (topic 'keys')")
    assert count_once(db, "late") == 51
    assert db.value("SELECT count(DISTINCT v) FROM late") == 50
    # The last message that `keys` read is gone, as are those of all its rows.
    db.execute("SELECT olap.resume_stream('keys')")
    assert count_once(db, "keys") == early + 51
    db.execute("SELECT olap.seek_stream('keys', 'earliest')")
    assert count_once(db, "keys") == early + 51
    assert is_healthy(db)


def test_transactions(kafka, db):
    kafka.create_topic("ev")
    create_stream(db, kafka)
    producer = kafka.transactional_producer()
    commit(producer, events(1, 5))
    commit(producer, events(6, 8), keep=False)
    commit(producer, events(9, 10))
    wait_until(lambda: status(db, "next_offset") == 13, "the last marker")
    assert (count_once(db), db.value("SELECT sum(id) FROM ev")) == (7, 34)
    assert is_healthy(db)

    producer.begin_transaction()
    producer.produce("ev", '{"id": 11}')
    producer.flush()
    assert count_once(db) == 7
    producer.abort_transaction()
    wait_until(lambda: status(db, "next_offset") == 15, "the abort")
    assert count_once(db) == 7


def test_tombstones_are_skipped_and_counted(kafka, db):
    kafka.create_topic("ev")
    messages = [*events(1, 1), None, "", *events(2, 2), *[None] * 5000, *events(3, 3)]
    kafka.produce("ev", messages, key="k")
    create_stream(db, kafka)
    assert (count_once(db), status(db, "skipped")) == (3, 5002)
    assert is_healthy(db)


def test_an_added_partition_is_read_from_its_start(kafka, db):
    kafka.create_topic("ev")
    create_stream(db, kafka, options="start_from 'latest'")
    catch_up(db)
    kafka.grow_topic("ev", 3)
    kafka.produce("ev", events(1, 40), partition=2)
    assert count_once(db) == 40


@pytest.mark.parametrize(
    ("added", "paused"), [(30, True), (100, True), (160, True), (30, False), (160, False)]
)
def test_a_recreated_topic_stops_the_stream_until_a_seek(kafka, db, ev, added, paused):
    if paused:
        db.execute("SELECT olap.pause_stream('ev')")
    kafka.delete_topics()
    kafka.create_topic("ev")
    kafka.produce("ev", events(101, 100 + added))
    if paused:
        db.execute("SELECT olap.resume_stream('ev')")
    assert "recreated or truncated" in wait_for_stop(db)
    assert db.value("SELECT count(*) FROM ev") == 100
    for _ in range(2):
        db.execute("SELECT olap.seek_stream('ev', 'earliest')")
        assert count_once(db) == 100 + added


def test_a_recreated_topic_with_a_gap_where_reading_stopped(kafka, db, ev):
    db.execute("SELECT olap.pause_stream('ev')")
    kafka.delete_topics()
    kafka.create_topic("ev")
    producer = kafka.transactional_producer()
    commit(producer, events(101, 199))
    commit(producer, events(200, 210))
    db.execute("SELECT olap.resume_stream('ev')")
    assert "read at offset 99" in wait_for_stop(db)


def test_a_recreated_topic_of_which_nothing_was_read(kafka, db):
    kafka.create_topic("ev")
    kafka.produce("ev", events(1, 10))
    create_stream(db, kafka, options="start_from 'latest'")
    assert count_once(db) == 0
    db.execute("SELECT olap.pause_stream('ev')")
    kafka.delete_topics()
    kafka.create_topic("ev")
    kafka.produce("ev", events(11, 40))
    db.execute("SELECT olap.resume_stream('ev')")
    assert "recreated or truncated" in wait_for_stop(db)
    db.execute("SELECT olap.seek_stream('ev', 'earliest')")
    assert count_once(db) == 30


def test_a_seek_notices_by_itself_that_the_topic_is_another(kafka, db):
    kafka.create_topic("ev", 3)
    kafka.produce("ev", events(1, 100))
    create_stream(db, kafka)
    catch_up(db)
    db.execute("SELECT olap.pause_stream('ev')")
    kafka.delete_topics()
    kafka.create_topic("ev", 2)
    kafka.produce("ev", events(101, 400))
    db.execute("SELECT olap.seek_stream('ev', 'earliest'), olap.resume_stream('ev')")
    assert count_once(db) == 400
    assert db.column("SELECT partition FROM olap.streams") == [0, 1]


def test_an_outage_with_a_restart_in_it_and_a_log_that_lost_its_end(kafka, new_cluster):
    """One test, since a broker is slow to start."""
    cluster = new_cluster()
    db = cluster.create_database("app")
    for name in ("ev", "other"):
        kafka.create_topic(name)
        kafka.produce(name, events(1, 80))
        create_stream(db, kafka, name=name)
    (log,) = kafka.directory.glob("data/ev-0/*.log")
    size_at_80 = log.stat().st_size
    for name in ("ev", "other"):
        kafka.produce(name, events(81, 100))
        assert count_once(db, name) == 100
    db.execute("SELECT olap.pause_stream('ev')")

    kafka.take_down()
    try:
        cluster.restart()
        db = cluster.connect("app")
        retrying = "SELECT NOT caught_up FROM olap.streams WHERE state = 'retrying'"
        assert wait_until(lambda: db.column(retrying), "the outage to show") == [True]
        assert db.value("SELECT count(*) FROM other") == 100
        with log.open("r+b") as file:
            file.truncate(size_at_80)
        for index in log.parent.glob("*index"):
            index.unlink()
    finally:
        kafka.bring_up()

    for name in ("ev", "other"):
        kafka.produce(name, events(101, 200))
    assert count_once(db, "other") == 200
    db.execute("SELECT olap.resume_stream('ev')")
    assert "recreated or truncated" in wait_for_stop(db)
    for _ in range(2):
        for position in ("earliest", "79", "2000-01-01"):
            with pytest.raises(psycopg.Error, match="truncated at offset 80"):
                db.execute("SELECT olap.seek_stream('ev', %s)", [position])
        db.execute("SELECT olap.seek_stream('ev', 80)")
        assert count_once(db) == 200
    db.execute("DELETE FROM ev WHERE id <= 80")
    db.execute("SELECT olap.seek_stream('ev', 0, 0)")
    assert count_once(db) == 200
