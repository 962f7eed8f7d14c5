"""Kills processes at random under loads, changes, a stream and merges. See OLAP_ROUNDS."""

import itertools
import os
import threading
import time
from contextlib import suppress
from random import Random

import psutil
import psycopg
import pytest

from kafka.streams import catch_up, create_stream, events

ROUNDS = int(os.environ.get("OLAP_ROUNDS", "20"))
MESSAGES_A_ROUND = 1000
SMALL_SEGMENTS = "segment_rows '3000', seal_after '100 ms', sort_by 'v'"
VICTIMS = "SELECT pid FROM pg_stat_activity WHERE backend_type LIKE %s AND pid <> pg_backend_pid()"
# Each runs on the olap table and on its heap twin in one transaction.
CHANGES = [
    "INSERT INTO {table} SELECT {batch}, n FROM generate_series(1, {size}) AS n",
    "INSERT INTO {table} VALUES ({batch}, 1)",
    "UPDATE {table} SET v = v + 1 WHERE id = {old} AND v % 3 = 0",
    "DELETE FROM {table} WHERE id = {old} AND v % 2 = 0",
]


class Writer(threading.Thread):
    """Changes only its own batches, and remembers the commits that the server confirmed."""

    def __init__(self, cluster, number, batches):
        super().__init__()
        self.cluster, self.batches, self.random = cluster, batches, Random(number)
        self.confirmed = [-1 - number]
        self.errors = []
        self.is_done = threading.Event()

    def run(self):
        while not self.is_done.wait(0.01):
            try:
                with self.cluster.connect("app") as db:
                    while not self.is_done.wait(0.005):
                        self.change(db)
            except psycopg.Error as error:
                if error.sqlstate and not error.sqlstate.startswith("57"):
                    self.errors.append(error)

    def change(self, db):
        batch, statement = next(self.batches), self.random.choice(CHANGES)
        values = {"old": self.random.choice(self.confirmed), "size": self.random.randrange(4000)}
        with db.transaction():
            for table in ("t", "heap"):
                db.execute(statement.format(table=table, batch=batch, **values))
            db.execute("INSERT INTO commits VALUES (%s)", [batch])
        self.confirmed.append(batch)


def strike(cluster, random):
    kind = random.choice(["server", "olap%", "olap%", "client%"])
    if kind == "server":
        cluster.kill()
        cluster.start()
        return
    with cluster.connect("app") as db:
        victims = db.column(VICTIMS, [kind])
        if victims and random.random() < 0.4:
            db.execute("SELECT pg_terminate_backend(%s)", [random.choice(victims)])
            return
    with suppress(ProcessLookupError, psutil.NoSuchProcess, IndexError):
        cluster.kill_process(random.choice(victims))


@pytest.mark.timeout(300 + 10 * ROUNDS)
def test_no_committed_row_is_lost_or_doubled(new_cluster, kafka):
    cluster = new_cluster({"max_wal_size": "64MB"})
    kafka.create_topic("ev", 3)
    with cluster.create_database("app") as db:
        create_stream(db, kafka, options=f"{SMALL_SEGMENTS}, flush_interval '10 ms'")
        db.execute(f"""
            CREATE FOREIGN TABLE t (id int OPTIONS (index 'inverted'), v int) SERVER olap
                OPTIONS ({SMALL_SEGMENTS}, star_tree 'SELECT sum(v) GROUP BY id');
            CREATE TABLE heap (LIKE t);
            CREATE INDEX ON heap (id);
            CREATE TABLE commits (batch int)""")
    random, batches = Random(1), itertools.count()
    writers = [Writer(cluster, number, batches) for number in range(2)]
    for writer in writers:
        writer.start()
    try:
        for first in range(0, ROUNDS * MESSAGES_A_ROUND, MESSAGES_A_ROUND):
            kafka.produce("ev", events(first + 1, first + MESSAGES_A_ROUND))
            time.sleep(random.uniform(0.05, 0.7))
            strike(cluster, random)
    finally:
        for writer in writers:
            writer.is_done.set()
            writer.join()

    db = cluster.connect("app")
    confirmed = {batch for writer in writers for batch in writer.confirmed[1:]}
    assert [error for writer in writers for error in writer.errors] == []
    assert len(confirmed) > 5 * ROUNDS
    assert confirmed <= set(db.column("TABLE commits"))
    totals = "SELECT id, count(*), sum(v) FROM {} GROUP BY 1 ORDER BY 1"
    assert db.rows(totals.format("t")) == db.rows(totals.format("heap"))
    catch_up(db)
    sent = ROUNDS * MESSAGES_A_ROUND
    assert db.rows("SELECT count(*), count(DISTINCT id) FROM ev") == [(sent, sent)]
    assert db.rows("SELECT * FROM olap.verify('t') UNION ALL SELECT * FROM olap.verify('ev')") == []
