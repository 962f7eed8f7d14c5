"""Changes of type, beside other sessions, streams and merges."""

import pytest
from psycopg.errors import FeatureNotSupported

from kafka.streams import catch_up, count_once, create_stream, events


@pytest.mark.parametrize("level", ["REPEATABLE READ", "SERIALIZABLE"])
def test_an_older_snapshot_sees_what_it_would_in_a_heap_table(db, connect, level):
    db.execute("""
        CREATE TABLE heap (k int, s varchar(3));
        CREATE FOREIGN TABLE t (k int, s varchar(3)) SERVER olap;
        INSERT INTO heap VALUES (1, 'a');
        INSERT INTO t TABLE heap""")
    reader = connect()
    for change, seen in ("s TYPE text", [(1, "a")]), ("k TYPE real", []):
        assert reader.rows("TABLE t") == [(1, "a")]
        reader.execute(f"BEGIN ISOLATION LEVEL {level}; SELECT 1")
        db.execute(f"ALTER TABLE heap ALTER {change}; ALTER TABLE t ALTER {change}")
        assert reader.rows("TABLE t") == reader.rows("TABLE heap") == seen
        reader.execute("COMMIT")
    assert reader.rows("TABLE t") == [(1, "a")]


@pytest.mark.parametrize(
    ("column", "seen"), [("n int DEFAULT 5", [(1, 5)]), ("n serial", []), ("n positive", [])]
)
def test_a_column_added_to_an_emptied_table(db, connect, column, seen):
    db.execute("""
        CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
        CREATE TABLE heap AS SELECT 1 AS k;
        CREATE FOREIGN TABLE t (k int) SERVER olap;
        INSERT INTO t TABLE heap""")
    reader = connect()
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    for table in "heap", "t":
        db.execute(f"DELETE FROM {table}; ALTER TABLE {table} ADD {column}")
    assert reader.rows("TABLE t") == reader.rows("TABLE heap") == seen


def test_columns_come_and_go_under_a_stream_and_its_merges(db, broker):
    broker.create_topic("ev", 2)
    create_stream(db, broker, options="flush_interval '1 ms', seal_after '1 ms'")
    changes = [
        "ADD a int DEFAULT 7",
        "RENAME v TO w",
        "ALTER w SET NOT NULL, ADD CHECK (w = 1)",
        "ADD b int GENERATED ALWAYS AS (w + a) STORED",
        "ADD c text DEFAULT 'x'",
        "DROP c",
    ]
    for step, change in enumerate(changes):
        broker.produce("ev", events(step * 1000 + 1, step * 1000 + 500))
        catch_up(db)
        broker.produce("ev", events(step * 1000 + 501, step * 1000 + 1000))
        db.execute(f"BEGIN; ALTER TABLE ev {change}; ROLLBACK; ALTER TABLE ev {change}")
    assert count_once(db) == 6000
    assert db.rows("SELECT w, a, b, count(*) FROM ev GROUP BY 1, 2, 3") == [(1, 7, 8, 6000)]


def test_rows_newer_than_the_snapshot_are_converted(db, connect):
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap")
    db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    connect().execute("INSERT INTO t VALUES (1)")
    db.execute("ALTER TABLE t ALTER k TYPE text; COMMIT")
    assert db.column("TABLE t") == ["1"]


def test_types_change_under_a_stream_and_its_merges(db, broker):
    broker.create_topic("ev", 2)
    create_stream(db, broker, options="flush_interval '1 ms', seal_after '1 ms'")
    db.set("work_mem", "64kB")
    for step, name in enumerate(["bigint", "numeric", "float8", "smallint", "numeric(5,1)"] * 2):
        broker.produce("ev", events(step * 1000 + 1, step * 1000 + 500))
        catch_up(db)
        broker.produce("ev", events(step * 1000 + 501, step * 1000 + 1000))
        db.execute(f"ALTER TABLE ev ALTER v TYPE {name}")
    assert count_once(db) == db.value("SELECT sum(v) FROM ev") == 10_000


def test_replaced_ranges_outlast_a_change_of_type(db, broker):
    broker.create_topic("ev")
    create_stream(db, broker, "id int, ts date", "time_column 'ts'")
    db.execute("SELECT olap.replace_range('ev', '2024-01-02', '2024-01-03')")
    db.execute("ALTER TABLE ev ALTER id TYPE bigint")
    broker.produce("ev", [f'{{"id": {day}, "ts": "2024-01-0{day}"}}' for day in (1, 2, 3)])
    catch_up(db)
    assert db.column("SELECT id FROM ev ORDER BY id") == [1, 3]
    with pytest.raises(FeatureNotSupported, match="cannot convert the time column"):
        db.execute("ALTER TABLE ev ALTER ts TYPE timestamp")
    db.execute("ALTER TABLE ev ALTER ts TYPE timestamp, OPTIONS (DROP time_column)")


@pytest.mark.parametrize("pushdown", ["on", "off"])
@pytest.mark.parametrize("seals", [(), (0,), (0, 1)], ids=["open", "mixed", "sealed"])
def test_old_segments_are_read_under_the_new_definition(db, seals, pushdown):
    def insert(number, row):
        db.execute(f"INSERT INTO t VALUES ({row})")
        if number in seals:
            db.execute("SELECT olap.seal('t')")

    db.execute(
        f"SET olap.enable_pushdown = {pushdown}; CREATE FOREIGN TABLE t"
        " (n int, note text OPTIONS (index 'inverted'), price numeric(6, 2)) SERVER olap"
    )
    insert(0, "-12, 'old', 3.46")
    db.execute("ALTER FOREIGN TABLE t ADD tier int DEFAULT 5, DROP note")
    insert(1, "2, NULL, NULL")
    db.execute("ALTER FOREIGN TABLE t ALTER tier SET DEFAULT 8, ADD note text")
    rows = [
        {"n": -12, "price": 3.46, "tier": 5, "note": None},
        {"n": 2, "price": None, "tier": None, "note": None},
    ]

    def check():
        assert db.column("SELECT to_json(t) FROM t ORDER BY n::int") == rows
        assert db.rows("SELECT count(t.*), count(note) FROM t") == [(2, 0)]
        assert db.value("SELECT count(*) FROM t WHERE tier = 5") == 1

    check()
    with db.transaction(force_rollback=True):
        db.execute("SELECT olap.compact('t')")
        check()
    db.execute("ALTER FOREIGN TABLE t ALTER n TYPE bigint, ALTER price TYPE numeric(6, 1)")
    rows[0]["price"] = 3.5
    check()
    db.execute("ALTER FOREIGN TABLE t ALTER n TYPE text")
    assert db.column("SELECT length(n) FROM t ORDER BY 1") == [1, 3]
