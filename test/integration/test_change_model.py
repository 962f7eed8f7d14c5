"""Random changes, DDL, merges, rollbacks and restarts keep an olap table equal to a heap one."""

from random import Random

import psycopg
import pytest

STEPS = 120
COLUMNS = "id int, kind text, n int, ts timestamptz, gone bool"
CONTENTS = "SELECT count(*), md5(string_agg(r::text, ' ' ORDER BY r::text)) FROM {} r"
BY_INDEX = "SELECT count(*) FROM {} WHERE kind = 'k1'"
RETENTION = "interval '50 days'"
# Half a day off the retention, so that it does not matter when that is applied.
DAYS_AGO = "(SELECT at FROM start) - ({} + 0.5) * interval '1 day'"
REPLACE = "ON CONFLICT (id) DO UPDATE SET (id, kind, n, ts, gone) = ROW(excluded.*)"
# What a key means, row by row. The table `dead` has the versions of deletions, except
# those by time: retention and olap.replace_range leave no tombstone.
UPSERT_ON_HEAP = """
    ALTER TABLE h ADD PRIMARY KEY (id);
    CREATE TABLE dead (id int PRIMARY KEY, n int);
    CREATE PROCEDURE upsert(query text) LANGUAGE plpgsql AS $$
    DECLARE r record;
    BEGIN
      FOR r IN EXECUTE query LOOP
        CONTINUE WHEN EXISTS (SELECT FROM h WHERE id = r.id AND n > r.n)
                   OR EXISTS (SELECT FROM dead WHERE id = r.id AND n > r.n);
        DELETE FROM h WHERE id = r.id;
        DELETE FROM dead WHERE id = r.id;
        IF r.gone THEN INSERT INTO dead VALUES (r.id, r.n);
        ELSE INSERT INTO h VALUES (r.id, r.kind, r.n, r.ts, r.gone);
        END IF;
      END LOOP;
    END $$;
    CREATE FUNCTION bury() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      IF TG_OP = 'DELETE' OR new.id <> old.id THEN
        INSERT INTO dead VALUES (old.id, old.n) ON CONFLICT (id) DO UPDATE SET n = old.n;
      END IF;
      DELETE FROM dead WHERE id = new.id;
      RETURN NULL;
    END $$;
    CREATE TRIGGER bury AFTER UPDATE OR DELETE ON h FOR EACH ROW
      WHEN (current_query() !~ 'WHERE ts') EXECUTE FUNCTION bury();
    ALTER FOREIGN TABLE t OPTIONS (primary_key 'id', version_column 'n', delete_column 'gone')
"""


class Model:
    """Does everything to the heap table h and to the olap table t."""

    def __init__(self, cluster, random):
        self.cluster, self.random, self.next_id = cluster, random, 0
        self.db = cluster.create_database("app")
        options = ["time_column 'ts'", f"segment_rows '{random.choice([50, 400, 5000])}'"]
        options += random.sample(["sort_by 'kind, n'", "partition_by 'id', partitions '3'"], 2)[
            : random.randint(0, 2)
        ]
        self.options, self.added = ", ".join(options), []
        indexed = COLUMNS.replace("text", "text OPTIONS (index 'inverted')")
        self.db.execute(
            f"CREATE TABLE start AS SELECT now() AS at; CREATE TABLE h ({COLUMNS});"
            f"CREATE FOREIGN TABLE t ({indexed}) SERVER olap OPTIONS ({self.options})"
        )

    def both(self, statement, db=None):
        """Both tables must count the same rows, or fail alike."""
        outcomes = []
        for name in "ht":
            try:
                with (db or self.db).transaction():
                    outcomes.append((db or self.db).execute(statement.format(name)).rowcount)
            except (psycopg.errors.SerializationFailure, psycopg.IntegrityError) as error:
                outcomes.append(type(error))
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

    def add_or_drop_column(self):
        if self.added and self.random.random() < 0.4:
            self.both(f"ALTER TABLE {{}} DROP {self.added.pop(0)}")
            return
        self.added.append(f"c{self.random.getrandbits(40)}")
        kind = self.random.choice(["text", "int DEFAULT 5", "int GENERATED ALWAYS AS (id) STORED"])
        self.both(f"ALTER TABLE {{}} ADD c {kind}")
        self.both(f"ALTER TABLE {{}} RENAME c TO {self.added[-1]}")

    def alter(self):
        change = self.random.choice(
            [
                *(f"ALTER n TYPE {name}" for name in ("int", "bigint", "numeric(7, 1)")),
                "ALTER ts SET NOT NULL, ALTER kind SET NOT NULL",
                "ADD CHECK (n < 12)",
            ]
        )
        with self.db.transaction(force_rollback="TYPE" not in change):
            self.both(f"ALTER TABLE {{}} {change}")
            self.check()

    def convert(self):
        self.db.execute(
            "DROP FOREIGN TABLE t; CREATE TABLE t (LIKE h INCLUDING ALL);"
            "INSERT INTO t (id, kind, n, ts) SELECT id, kind, n, ts FROM h;"
            f"SELECT olap.convert('t'); ALTER FOREIGN TABLE t OPTIONS ({self.options})"
        )

    def writes(self):
        return [self.insert, self.change, self.merge]

    def transaction(self):
        with self.db.transaction(force_rollback=self.random.random() < 0.5):
            for _ in range(3):
                self.random.choice([*self.writes(), self.transaction_or_not])()
                self.check()

    def transaction_or_not(self):
        self.random.choice([self.transaction, self.change, self.change])()

    def change_under_an_old_snapshot(self):
        with self.cluster.connect("app") as old, old.transaction():
            old.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            self.check(old)
            for _ in range(4):
                self.random.choice(self.writes())()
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

    def weights(self):
        return {
            self.insert: 12,
            self.change: 12,
            self.merge: 3,
            self.transaction: 3,
            self.change_under_an_old_snapshot: 5,
            self.replace_range: 2,
            self.expire: 1,
            self.restart: 1,
            self.add_or_drop_column: 2,
            self.alter: 2,
            self.convert: 1,
        }


class KeyedModel(Model):
    """The same with a key, whose version is n."""

    def __init__(self, cluster, random):
        super().__init__(cluster, random)
        self.db.execute(UPSERT_ON_HEAP)
        self.insert()

    def old_keys(self, count, version, gone):
        """Rows whose keys have been used, perhaps several of one."""
        first = self.random.randrange(self.next_id)
        span = min(self.random.choice([3, 200]), self.next_id - first)
        return (
            f"SELECT {first} + i * 7 % {span} AS id, 'k' || i % 7 AS kind, {version} AS n,"
            f" {DAYS_AGO.format('i % 60')} AS ts, {gone} AS gone FROM generate_series(1, {count}) i"
        )

    def upsert(self):
        version = f"(i * 5 + {self.random.randrange(99)}) % {self.random.choice([4, 17])}"
        gone = f"i % 4 = {self.random.randrange(6)}"
        rows = self.old_keys(self.random.choice([1, 10, 300]), version, gone)
        self.db.execute(f"INSERT INTO t {rows}")
        self.db.execute(f"CALL upsert($${rows}$$)")

    def upsert_under_an_old_snapshot(self):
        """Its versions win. If the olap table takes them, the heap table must too."""
        with self.cluster.connect("app") as old, old.transaction():
            old.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            self.check(old)
            for _ in range(3):
                self.random.choice(self.writes())()
            for _ in range(3):
                rows = self.old_keys(3, "1000 + (SELECT max(n) FROM h)", "false")
                try:
                    with old.transaction():
                        old.execute(f"INSERT INTO t {rows}")
                except psycopg.errors.SerializationFailure:
                    continue
                last = f"SELECT DISTINCT ON (id) * FROM ({rows}) r ORDER BY id, ts"
                old.execute(f"INSERT INTO h {last} {REPLACE}")
                self.check(old)
        self.db.execute("DELETE FROM dead USING h WHERE dead.id = h.id")

    def move_key(self):
        old, new = (self.random.randrange(self.next_id) for _ in range(2))
        self.both(f"UPDATE {{}} SET id = {new} WHERE id = {old}")

    def retype(self):
        kind = self.random.choice(["int", "bigint"])
        self.db.execute(f"ALTER TABLE t ALTER id TYPE {kind} USING id + 0, ALTER n TYPE {kind}")

    def writes(self):
        return [*super().writes(), self.upsert, self.move_key]

    def weights(self):
        own = {self.upsert: 16, self.upsert_under_an_old_snapshot: 4, self.retype: 1}
        own[self.move_key] = 8
        schema_changes = self.add_or_drop_column, self.alter, self.convert
        # `retype` stands in for these: they would drop the key, or change what REPLACE sets.
        return super().weights() | own | dict.fromkeys(schema_changes, 0)


@pytest.mark.parametrize("seed", range(4))
def test_olap_table_follows_a_heap_table(new_cluster, seed):
    model = (KeyedModel if seed % 2 else Model)(new_cluster(), Random(seed))
    weights = model.weights()
    for step in model.random.choices(list(weights), list(weights.values()), k=STEPS):
        step()
        model.check()
    assert model.db.value("SELECT count(*) FROM t") > 0
