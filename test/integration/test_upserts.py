"""Upserts beside other sessions, workers, star-trees, streams, restarts and dumps."""

import json
from concurrent.futures import ThreadPoolExecutor
from random import Random

from harness import wait_until
from kafka.streams import catch_up, create_stream, status, wait_for_stop

COLUMNS = "id int, v int, gone bool"
KEYED = "primary_key 'id', version_column 'v', delete_column 'gone'"
CHECK = "SELECT count(*), count(DISTINCT id) FROM t"


def test_keys_never_flicker_and_a_deleted_one_stays_away(new_cluster):
    cluster = new_cluster()
    db = cluster.create_database("app")
    db.execute(
        f"CREATE FOREIGN TABLE t ({COLUMNS}, shop int GENERATED ALWAYS AS (id % 5) STORED)"
        f" SERVER olap OPTIONS ({KEYED}, segment_rows '3000',"
        " star_tree 'SELECT count(*), sum(v) GROUP BY shop')"
    )
    db.execute("INSERT INTO t SELECT generate_series(1, 10000), 0")

    def overwrite(first):
        with cluster.connect("app") as session:
            for version in range(first, 13, 4):
                session.execute(f"INSERT INTO t SELECT generate_series(1, 10000), {version}")
                session.execute("SELECT olap.seal('t')")

    with ThreadPoolExecutor() as pool:
        sessions = [pool.submit(overwrite, first) for first in range(1, 5)]
        while not all(session.done() for session in sessions):
            assert db.rows(CHECK) == [(10000, 10000)]
        for session in sessions:
            session.result()

    by_shop = "SELECT shop, count(*), sum(v) FROM t GROUP BY 1 ORDER BY 1"
    expected = [(shop, 2000 - (shop == 2), 12 * (2000 - (shop == 2))) for shop in range(5)]
    db.execute("INSERT INTO t VALUES (7, 13, true)")
    assert db.rows(by_shop) == expected
    db.execute("SELECT olap.compact('t')")
    cluster.kill()
    cluster.start()
    db = cluster.connect("app")
    db.execute("INSERT INTO t VALUES (7, 12)")
    assert db.rows(CHECK) == [(9999, 9999)]
    assert db.rows(by_shop) == expected
    assert db.olap_nodes(by_shop, analyze=True)[0]["Indexes Used"] == ["star_tree"]


def test_a_worker_drops_expired_tombstones(new_cluster):
    cluster = new_cluster()
    db = cluster.create_database("app")
    db.execute(f"CREATE FOREIGN TABLE t ({COLUMNS}) SERVER olap OPTIONS ({KEYED})")
    db.execute("INSERT INTO t SELECT generate_series(1, 500), 5; DELETE FROM t")
    chunks = db.value("SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_chunks$'")
    tombstones = f"SELECT count(*) FROM {chunks} WHERE segment_id = -4"
    assert db.value(tombstones) == 500
    db.execute("ALTER FOREIGN TABLE t OPTIONS (tombstone_retention '1 millisecond')")
    cluster.restart({})
    db = cluster.connect("app")
    wait_until(lambda: db.value(tombstones) == 0, "the tombstones to go")


def test_keys_with_equal_hashes_stay_apart(db):
    """Among this many keys, about ten pairs share their 32 bits."""
    db.execute(f"CREATE FOREIGN TABLE t ({COLUMNS}) SERVER olap OPTIONS ({KEYED})")
    for version in range(2):
        db.execute(f"INSERT INTO t SELECT generate_series(1, 300000), {version}")
    db.execute("INSERT INTO t SELECT generate_series(0, 600000, 2), 1")
    assert db.rows(CHECK) == [(450001, 450001)]
    assert db.value("SELECT min(v) FROM t") == 1


def test_a_restore_keeps_the_key_index_and_the_tombstones(db, cluster):
    db.execute("CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE pair AS (m mood, n numeric)")
    db.execute(f"CREATE FOREIGN TABLE t (id pair, v int, gone bool) SERVER olap OPTIONS ({KEYED})")
    db.execute("INSERT INTO t VALUES ('(sad,1)', 1, false), ('(glad,1)', 5, true)")
    dump = cluster.run("pg_dump", database=db.info.dbname).stdout
    db.execute("DROP FOREIGN TABLE t; DROP TYPE pair, mood; DROP EXTENSION olap_fdw")
    cluster.run("psql", "--set=ON_ERROR_STOP=1", database=db.info.dbname, stdin=dump)
    db.execute("INSERT INTO t VALUES ('(sad,1.0)', 2), ('(glad,1)', 4)")
    assert db.rows("SELECT id::text, v FROM t") == [("(sad,1.0)", 2)]


def test_a_stream_gives_the_greatest_versions_whatever_its_partitioning(db, broker):
    random = Random(1)
    messages = [
        {"id": random.randrange(300), "v": version, "gone": random.random() < 0.2}
        for version in range(3000)
    ]
    latest = {message["id"]: message for message in messages}
    random.shuffle(messages)
    broker.create_topic("ev", 3)
    create_stream(db, broker, COLUMNS, f"{KEYED}, segment_rows '100'")
    for number in range(6):
        broker.produce("ev", map(json.dumps, messages[number::6]), number % 3)
        if number % 2:
            catch_up(db)
    expected = sorted((key, row["v"]) for key, row in latest.items() if not row["gone"])
    assert db.rows("SELECT id, v FROM ev ORDER BY id") == expected


def test_a_message_without_a_key_stops_the_stream(db, broker):
    broker.create_topic("ev")
    broker.produce("ev", ['{"id": 1, "v": 1}', '{"id": null, "v": 2}', '{"id": 1, "v": 3}'])
    create_stream(db, broker, options="primary_key 'id'")
    assert "offset 1" in wait_for_stop(db)
    assert db.rows("TABLE ev") == [(1, 1)]
    db.execute("ALTER FOREIGN TABLE ev OPTIONS (on_error 'reject')")
    db.execute("SELECT olap.resume_stream('ev')")
    catch_up(db)
    assert db.rows("TABLE ev") == [(1, 3)]
    assert status(db, "rejected") == 1
