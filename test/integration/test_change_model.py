"""Random changes, merges, rollbacks and restarts leave an olap table equal to a heap table."""

from random import Random

import psycopg
import pytest

STEPS = 120
COLUMNS = "id int, kind text, n int, ts timestamptz"
CONTENTS = "SELECT count(*), md5(string_agg(r::text, ' ' ORDER BY r::text)) FROM {} r"
BY_INDEX = "SELECT count(*) FROM {} WHERE kind = 'k1'"
RETENTION = "interval '50 days'"
# Half a day off the retention, so that it does not matter when that is applied.
DAYS_AGO = "(SELECT at FROM start) - ({} + 0.5) * interval '1 day'"


class Model:
    """Does everything to the heap table h and to the olap table t."""

    def __init__(self, cluster, random):
        self.cluster, self.random, self.next_id = cluster, random, 0
        self.db = cluster.create_database("app")
        options = ["time_column 'ts'", f"segment_rows '{random.choice([50, 400, 5000])}'"]
        options += random.sample(["sort_by 'kind, n'", "partition_by 'id', partitions '3'"], 2)[
            : random.randint(0, 2)
        ]
        indexed = COLUMNS.replace("text", "text OPTIONS (index 'inverted')")
        self.db.execute(
            f"CREATE TABLE start AS SELECT now() AS at; CREATE TABLE h ({COLUMNS});"
            f"CREATE FOREIGN TABLE t ({indexed}) SERVER olap OPTIONS ({', '.join(options)})"
        )

    def both(self, statement, db=None):
        """Both tables must count the same rows, or fail alike."""
        outcomes = []
        for name in "ht":
            try:
                with (db or self.db).transaction():
                    outcomes.append((db or self.db).execute(statement.format(name)).rowcount)
            except psycopg.errors.SerializationFailure:
                outcomes.append(None)
        assert outcomes[0] == outcomes[1], statement

    def check(self, db=None):
        for query in CONTENTS, BY_INDEX:
            on_heap, on_olap = ((db or self.db).rows(query.format(name)) for name in "ht")
            assert on_olap == on_heap

    def condition(self):
        first = self.random.randint(0, self.next_id)
        return self.random.choice(
            [
                f"id = {first}",
                f"id BETWEEN {first} AND {first + self.random.choice([5, 300])}",
                f"id % 23 = {first % 23}",
                f"kind = 'k{first % 7}' AND n % 3 = 0",
            ]
        )

    def insert(self):
        first, self.next_id = self.next_id, self.next_id + self.random.choice([1, 20, 600])
        self.both(
            "INSERT INTO {} SELECT i, 'k' || i * 5 % 7, i % 11,"
            f" {DAYS_AGO.format('nullif(i / 40 % 60, 7)')}"
            f" FROM generate_series({first}, {self.next_id - 1}) i"
        )

    def change(self, db=None):
        action = self.random.choice(["DELETE FROM {}", "UPDATE {} SET n = n + 1, kind = 'k1'"])
        self.both(f"{action} WHERE {self.condition()}", db)

    def merge(self):
        self.db.execute(f"SELECT olap.{self.random.choice(['seal', 'compact'])}('t')")

    def expire(self):
        with self.db.transaction():
            self.db.execute("ALTER FOREIGN TABLE t OPTIONS (ADD retention '50 days')")
            self.db.execute("SELECT olap.compact('t')")
            self.db.execute("ALTER FOREIGN TABLE t OPTIONS (DROP retention)")
            self.db.execute(f"DELETE FROM h WHERE ts < now() - {RETENTION}")

    def replace_range(self):
        age = self.random.randint(0, 55)
        start, end = DAYS_AGO.format(age + 3), DAYS_AGO.format(age)
        replaced = self.db.value(f"SELECT olap.replace_range('t', {start}, {end})")
        deleted = self.db.execute(f"DELETE FROM h WHERE ts >= {start} AND ts < {end}")
        assert replaced == deleted.rowcount

    def transaction(self):
        with self.db.transaction(force_rollback=self.random.random() < 0.5):
            for _ in range(3):
                self.random.choice(
                    [self.insert, self.change, self.merge, self.transaction_or_not]
                )()
                self.check()

    def transaction_or_not(self):
        self.random.choice([self.transaction, self.change, self.change])()

    def change_under_an_old_snapshot(self):
        with self.cluster.connect("app") as old, old.transaction():
            old.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            self.check(old)
            for _ in range(4):
                self.random.choice([self.insert, self.change, self.merge])()
            for _ in range(3):
                self.change(old)
                self.check(old)

    def restart(self):
        if self.random.random() < 0.5:
            self.cluster.restart({})
        else:
            self.cluster.kill()
            self.cluster.start()
        self.db = self.cluster.connect("app")


@pytest.mark.parametrize("seed", range(4))
def test_olap_table_follows_a_heap_table(new_cluster, seed):
    model = Model(new_cluster(), Random(seed))
    weights = {
        model.insert: 12,
        model.change: 12,
        model.merge: 3,
        model.transaction: 3,
        model.change_under_an_old_snapshot: 5,
        model.replace_range: 2,
        model.expire: 1,
        model.restart: 1,
    }
    for step in model.random.choices(list(weights), list(weights.values()), k=STEPS):
        step()
        model.check()
    assert model.db.value("SELECT count(*) FROM t") > 0
