"""A partitioned table over postgres_fdw shards, on the servers that scripts/cluster starts."""

import re

import psycopg
import pytest

from harness import wait_until
from harness.connection import plan_nodes
from harness.sharded import DATABASE, start_sharded
from kafka.streams import catch_up, events

COLUMNS = """id int, ts timestamptz, local_ts timestamp, day date, country text, shop smallint,
    big bigint, amount numeric(10,2), score float8, ok boolean"""
# The times span the end of summer time in Europe.
ROWS = """
SELECT i, ts, ts AT TIME ZONE 'UTC', (ts AT TIME ZONE 'UTC')::date,
       (ARRAY['de', 'fr', 'us', 'jp', NULL])[i % 5 + 1], nullif(i % 7, 6),
       9000000000000000000 + i, CASE WHEN i % 17 <> 0 THEN i * 37 % 5000 / 100.0 END,
       i * 53 % 800 / 8.0, nullif(i % 4, 2) = 1, i % 3 + 1
FROM generate_series(1, 9000) i,
     LATERAL (VALUES (timestamptz '2024-10-25 00:00+00' + i * interval '47 s')) v (ts)
"""


@pytest.fixture(scope="module")
def servers(installation):
    with start_sharded(installation) as sharded:
        sharded.distribute("t", COLUMNS, "time_column 'ts'")
        with sharded.coordinator.connect(DATABASE) as db:
            db.execute(f"CREATE TABLE heap (LIKE t); INSERT INTO heap {ROWS}")
            db.execute("INSERT INTO t TABLE heap")
        with sharded.shards[1].connect(DATABASE) as db:
            db.execute("SELECT olap.seal('t')")
        yield sharded


@pytest.fixture
def db(servers):
    with servers.coordinator.connect(DATABASE) as connection:
        yield connection


def remote_scans(db, query):
    plan = db.value(f"EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) {query}")[0]["Plan"]
    return [node for node in plan_nodes(plan) if "Remote SQL" in node]


def rows_moved(db, query):
    return sum(node["Actual Rows"] * node["Actual Loops"] for node in remote_scans(db, query))


def assert_as_on_heap(db, query):
    as_text = f"SELECT q::text FROM ({query}) q"
    assert db.rows(as_text) == db.rows(re.sub(r"FROM t\b", "FROM heap", as_text))


@pytest.mark.parametrize(
    ("query", "moved"),
    [
        ("SELECT country, count(*), sum(amount) FROM t GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3", 15),
        ("SELECT count(shop), sum(shop), sum(big), sum(score), min(ts), max(country) FROM t", 3),
        ("SELECT avg(shop), avg(id), avg(big), avg(amount), avg(score), every(ok) FROM t", 3),
        ("SELECT stddev(amount), variance(big), var_pop(shop), stddev(score)::real FROM t", 3),
        ("SELECT count(*), sum(id), avg(amount), max(id) FROM t WHERE id < 0", 3),
        ("SELECT olap.approx_count_distinct(id), olap.approx_count_distinct(country) FROM t", 3),
        ("SELECT ok, olap.approx_percentile(amount, 0.9) FROM t GROUP BY 1 ORDER BY 1", 9),
        ("SELECT avg(id) FILTER (WHERE ok) FROM t GROUP BY shop HAVING min(id) > 3 ORDER BY 1", 21),
        ("SELECT count(DISTINCT country), count(*) FROM t", 15),
        ("SELECT DISTINCT country FROM t ORDER BY 1", 15),
        ("SELECT country, avg(amount) FROM t GROUP BY ROLLUP (1) ORDER BY 1, 2", 15),
        ("SELECT shard, id % 10, sum(id) FROM t GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 2", 6),
        ("SELECT id, country FROM t ORDER BY amount DESC NULLS LAST, id LIMIT 4 OFFSET 1", 15),
        ("SELECT count(*) FROM t WHERE shard = 2", 1),
        ("SELECT count(*) FROM t WHERE shard >= (SELECT 2)", 2),
        ("SELECT count(*) FROM t WHERE ts > now() - interval '100 years'", 3),
        ("SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY amount) FROM t", 9000),
    ],
)
def test_shards_send_only_their_groups(db, query, moved):
    assert_as_on_heap(db, query)
    assert rows_moved(db, query) == moved


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata", "CET", "-07:30"])
def test_times_follow_the_coordinators_zone(db, zone):
    db.set("TimeZone", zone)
    for key in (
        "date_trunc('day', ts)",
        "date_trunc('hour', ts)",
        "date_trunc('day', ts, 'Asia/Tokyo')",
        "date_trunc('day', local_ts)",
        "ts::date",
        "extract(hour FROM ts)",
        "floor(date_part('epoch', ts) / 86400)",
        "date_trunc('day', ts AT TIME ZONE 'Asia/Tokyo')",
        "ts >= date '2024-10-26'",
        "ts < date '5000000-01-01'",
        "day < timestamptz '2024-10-26 23:00+00'",
    ):
        query = f"SELECT {key}, count(*), min(id) FROM t GROUP BY 1 ORDER BY 1"
        assert_as_on_heap(db, query)
        assert rows_moved(db, query) <= 3 * len(db.rows(query)), key


def test_the_engine_runs_what_a_shard_is_sent(servers, db):
    query = """SELECT date_trunc('day', ts), avg(amount), stddev(shop), avg(score),
        olap.approx_count_distinct(id), olap.approx_percentile(score, 0.5) FROM t GROUP BY 1"""
    scans = remote_scans(db, query)
    assert [scan["Async Capable"] for scan in scans] == [True] * 3
    with servers.shards[0].connect(DATABASE) as shard:
        sent = scans[0]["Remote SQL"].replace("$1", "'CET'")
        plan = shard.value(f"EXPLAIN (VERBOSE, FORMAT JSON) {sent}")[0]["Plan"]
    assert plan["Pushed Down"] == ["aggregate"]
    assert plan["Pushed Group Key"][0].startswith("date_trunc(")


def test_shards_work_at_the_same_time(servers, db):
    for number, shard in enumerate(servers.shards, 1):
        with shard.connect(DATABASE) as remote:
            remote.execute(
                f"CREATE VIEW gated AS SELECT {number} AS shard"
                " FROM pg_advisory_xact_lock_shared(1)"
            )
    db.execute("CREATE TABLE gated (shard int) PARTITION BY LIST (shard)")
    for number in (1, 2, 3):
        db.execute(
            f"CREATE FOREIGN TABLE gated_{number} PARTITION OF gated FOR VALUES IN ({number})"
            f" SERVER shard_{number} OPTIONS (table_name 'gated')"
        )
    gates = [shard.connect(DATABASE) for shard in servers.shards]
    for gate in gates:
        gate.execute("SELECT pg_advisory_lock(1)")
    db.pgconn.send_query(b"SELECT sum(shard) FROM gated")
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    wait_until(lambda: all(gate.value(waiting) for gate in gates), "all shards to be asked")
    for gate in gates:
        gate.close()
    assert db.pgconn.get_result().get_value(0, 0) == b"6"
    assert db.pgconn.get_result() is None


def test_a_prepared_statement_follows_its_values_and_the_zone(db):
    db.set("plan_cache_mode", "force_generic_plan")
    query = "SELECT ts::date, count(*) FROM {} WHERE id < $1 GROUP BY 1 ORDER BY 1"
    for table in ("t", "heap"):
        db.execute(f"PREPARE on_{table} (int) AS {query.format(table)}")
    for zone, limit in (("UTC", 100), ("America/Denver", 5000)):
        db.set("TimeZone", zone)
        assert db.rows(f"EXECUTE on_t ({limit})") == db.rows(f"EXECUTE on_heap ({limit})")
    assert rows_moved(db, "EXECUTE on_t (100)") == 3


def test_row_security_on_the_parent_is_sent_along(db):
    query = "SELECT count(*), sum(amount) FROM t"
    expected = db.rows("SELECT count(*), sum(amount) FROM heap WHERE shop = 2")
    with db.transaction(force_rollback=True):
        db.execute("""
            CREATE ROLE tenant; GRANT SELECT ON t TO tenant;
            ALTER TABLE t ENABLE ROW LEVEL SECURITY;
            CREATE POLICY own ON t USING (shop = current_setting('app.shop')::int)""")
        mappings = "SELECT srvname, substr(umoptions[2], 10) FROM pg_user_mappings"
        for server, password in db.rows(mappings):
            db.execute(
                f"CREATE USER MAPPING FOR tenant SERVER {server}"
                f" OPTIONS (user 'postgres', password '{password}')"
            )
        db.execute("SET ROLE tenant; SET app.shop = 2")
        assert db.rows(query) == expected
        assert rows_moved(db, query) == 3


def test_a_server_that_does_not_list_the_extension_is_left_alone(db):
    with db.transaction(force_rollback=True):
        for number in (1, 2, 3):
            db.execute(f"ALTER SERVER shard_{number} OPTIONS (DROP extensions)")
        assert rows_moved(db, "SELECT count(*) FROM t") == 9000


def test_a_shard_that_is_down_is_an_error(servers, db):
    assert db.value("SELECT count(*) FROM t") == 9000
    servers.shards[2].stop()
    try:
        for query in ("SELECT count(*) FROM t", "SELECT id FROM t ORDER BY id LIMIT 1"):
            with pytest.raises(psycopg.Error, match="shard_3"):
                db.execute(query)
        assert db.value("SELECT count(*) FROM t WHERE shard < 3") == 6000
    finally:
        servers.shards[2].start()
    assert db.value("SELECT count(*) FROM t") == 9000


def test_each_shard_reads_its_own_partitions_and_a_replica_takes_over(servers, db, broker):
    """Comes last, as it leaves the first shard stopped."""

    def produce(first):
        for partition in range(6):
            start = first + partition * 10
            broker.produce("ev", events(start, start + 9), partition)

    def rows_by_shard(shards):
        for shard in shards:
            with shard.connect(DATABASE) as remote:
                catch_up(remote)
        assert db.value("SELECT count(*) = count(DISTINCT id) FROM ev")
        return db.column("SELECT count(*) FROM ev GROUP BY shard ORDER BY shard")

    broker.create_topic("ev", 6)
    servers.distribute("ev", "id int, v int")
    for shard, partitions in zip(servers.shards, ("0", "1,3", "2,4-5"), strict=True):
        with shard.connect(DATABASE) as remote:
            remote.execute(
                "CREATE SERVER kafka FOREIGN DATA WRAPPER olap_fdw"
                f" OPTIONS (brokers '{broker.address}');"
                "ALTER FOREIGN TABLE ev OPTIONS"
                f" (stream_server 'kafka', topic 'ev', topic_partitions '{partitions}')"
            )
    produce(1)
    assert rows_by_shard(servers.shards) == [10, 20, 30]

    servers.replica.wait_for_replay(servers.shards[0])
    with servers.replica.connect(DATABASE) as replica:
        query = "SELECT count(*), sum(id) FROM ev"
        assert (replica.rows(query), replica.pushed_down(query)) == ([(10, 55)], ["aggregate"])
        servers.shards[0].kill()
        produce(101)
        with pytest.raises(psycopg.Error, match="shard_1"):
            db.execute(query)
        assert replica.value("SELECT pg_promote()")
    assert rows_by_shard([servers.replica, *servers.shards[1:]]) == [20, 40, 60]
