"""Against Apache Kafka: bad messages, and how they are brought in or thrown away."""

import pytest
from psycopg import errors

from harness import wait_until
from kafka.streams import catch_up, count_once, create_stream, events, status, wait_for_stop

BAD = ['{"id": 7', '{"id":"ten"}', '{"id":3000000000}', b'{"v":"\xff"}', r'{"v":"\u0000"}']
KEPT = "SELECT message_offset FROM olap.rejected_messages"


@pytest.fixture
def topic(kafka):
    kafka.create_topic("ev")
    kafka.produce("ev", [*events(1, 1), *BAD, *events(2, 2)], key="k")


def test_each_bad_message_is_kept_once(kafka, db, topic):
    create_stream(db, kafka, "id int, v text")
    for _ in range(2):
        assert (count_once(db), status(db, "rejected")) == (2, 5)
        assert db.column(f"{KEPT} WHERE partition = 0 AND reason <> ''") == [1, 2, 3, 4, 5]
        db.execute("SELECT olap.seek_stream('ev', 'earliest')")


def test_on_error_stop_names_the_offset_and_a_seek_skips_it(kafka, db, topic):
    create_stream(db, kafka, "id int, v text", "on_error 'stop'")
    assert "offset 1 of partition 0" in wait_for_stop(db)
    db.execute("SELECT olap.seek_stream('ev', 6)")
    assert count_once(db) == 2


def test_retry_brings_in_what_a_fix_allows(kafka, db, topic):
    create_stream(
        db,
        kafka,
        """id int, v text, key text OPTIONS (source '_key'), n int OPTIONS (source '_offset'),
           at timestamptz OPTIONS (source '_timestamp') NOT NULL""",
    )
    catch_up(db)
    assert db.value("SELECT olap.retry_rejected('ev')") == 0
    db.execute(
        "ALTER FOREIGN TABLE ev ALTER id TYPE text, ADD CONSTRAINT no_ten CHECK (id <> 'ten')"
    )
    with db.transaction(force_rollback=True):
        assert db.value("SELECT olap.retry_rejected('ev')") == 1
    assert db.value("SELECT olap.retry_rejected('ev') + olap.retry_rejected('ev')") == 1
    assert db.rows("SELECT id, key FROM ev WHERE n = 3") == [("3000000000", "k")]
    assert (db.column(KEPT), status(db, "rejected")) == ([1, 2, 4, 5], 4)
    assert db.column(f"{KEPT} WHERE reason LIKE '%no_ten%'") == [2]

    db.execute("ALTER FOREIGN TABLE ev DROP CONSTRAINT no_ten")
    db.execute("SELECT olap.seek_stream('ev', 'earliest')")
    assert (count_once(db), db.column(KEPT)) == (4, [1, 4, 5])


@pytest.mark.parametrize("check", ["", "CHECK (id > 0)"], ids=["straight", "through the loader"])
def test_a_retry_and_a_seek_keep_the_order_of_a_key(kafka, db, check):
    changes = [(1, 1), (1, "new"), (2, "old"), (2, 2), (3, "old"), (4, "old"), (4, "new")]
    kafka.create_topic("ev")
    kafka.produce("ev", [*({"id": i, "v": v} for i, v in changes), {"id": 3, "gone": True}])
    options = "primary_key 'id', delete_column 'gone'"
    create_stream(db, kafka, f"id int {check}, v int, gone bool", options)
    assert "offset 1 of partition 0" in wait_for_stop(db)
    db.execute(
        "ALTER FOREIGN TABLE ev OPTIONS (on_error 'reject'); SELECT olap.resume_stream('ev')"
    )
    catch_up(db)
    db.execute("ALTER FOREIGN TABLE ev ALTER v TYPE text")
    assert db.value("SELECT olap.retry_rejected('ev')") == 5
    for _ in range(2):
        catch_up(db)
        assert db.rows("SELECT id, v FROM ev ORDER BY id") == [(1, "new"), (2, "2"), (4, "new")]
        db.execute("SELECT olap.seek_stream('ev', 'earliest')")


def test_a_flood_stops_the_stream_at_max_rejected(kafka, db):
    kafka.create_topic("ev")
    kafka.produce("ev", events(1, 3000))
    create_stream(db, kafka, "id int CONSTRAINT even CHECK (id % 2 = 0)", "max_rejected '1000'")
    assert "offset 2000 of partition 0 is bad, and max_rejected (1000)" in wait_for_stop(db)
    assert (db.value("SELECT count(*) FROM ev"), status(db, "rejected")) == (1000, 1000)

    assert db.value("SELECT olap.prune_rejected('ev', now() - interval '1 h')") == 0
    db.execute("ALTER FOREIGN TABLE ev DROP CONSTRAINT even, ADD CHECK (id > 200 OR id % 2 = 0)")
    assert db.value("SELECT olap.retry_rejected('ev')") == 900
    assert db.value("SELECT olap.prune_rejected('ev')") == 100
    db.execute("SELECT olap.resume_stream('ev')")
    assert (count_once(db), status(db, "rejected"), db.column(KEPT)) == (2900, 0, [])


def test_offsets_stand_still_while_the_disk_is_full(kafka, db):
    kafka.create_topics(["ev", "other"])
    create_stream(db, kafka, name="other")
    db.execute(
        """CREATE TABLE disk AS SELECT false AS is_full;
           CREATE FUNCTION write() RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
               IF (SELECT is_full FROM public.disk) THEN RAISE disk_full; END IF;
               RETURN true;
           END $$"""
    )
    create_stream(db, kafka, "id int CHECK (write())")
    kafka.produce("ev", events(1, 100))
    assert count_once(db) == 100
    db.execute("UPDATE disk SET is_full = true")
    kafka.produce("ev", events(101, 200))
    wait_until(lambda: status(db, "last_error") == "disk_full", "the failure to show")
    kafka.produce("other", events(1, 10))
    assert count_once(db, "other") == 10
    assert [status(db, c) for c in ("state", "next_offset", "rejected")] == ["retrying", 100, 0]
    db.execute("UPDATE disk SET is_full = false")
    assert (count_once(db), status(db, "last_error")) == (200, None)


def test_only_the_owner_steers(db, connect, broker):
    broker.create_topic("ev")
    create_stream(db, broker)
    db.execute("CREATE ROLE steering_reader LOGIN; GRANT ALL ON ev TO steering_reader")
    reader = connect("steering_reader")
    for call in ("seek_stream('ev', 'latest')", "retry_rejected('ev')", "prune_rejected('ev')"):
        with pytest.raises(errors.InsufficientPrivilege):
            reader.execute(f"SELECT olap.{call}")
