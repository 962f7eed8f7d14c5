"""Spreads a table's rows over heap tables, olap tables and shards below a new twin.t."""

from random import Random

from differential.cases import Case
from differential.tables import SEAL, Table
from differential.twins import Twins
from harness.connection import plan_nodes

# The shards are tables of the same database, which postgres_fdw reaches through its own socket.
SHARD_SERVER = """DO $$ BEGIN EXECUTE format(
  'CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw'
  ' OPTIONS (host %L, port %L, dbname %L, extensions ''olap_fdw'', fetch_size ''5000'')',
  current_setting('unix_socket_directories'), current_setting('port'), current_database());
END $$"""


class PartitionedTable(Table):
    def __init__(self, seed: int, rows: int | None = None) -> None:
        super().__init__(seed, rows)
        self._layout = random = Random(f"partitions {seed}")
        self._kinds = random.choice([["olap"], ["olap", "heap"], ["shard", "olap", "heap"]])
        self._tables_made = 0
        self.script += [
            "DROP FOREIGN TABLE twin.t",
            "CREATE EXTENSION postgres_fdw",
            SHARD_SERVER,
            "CREATE USER MAPPING FOR CURRENT_USER SERVER shard OPTIONS (user 'postgres')",
        ]
        self._create_parent("twin.t", levels=random.choice([1, 1, 2]))
        self.script.append("INSERT INTO twin.t SELECT * FROM heap.t WHERE id % 5 <> 0")
        self.script.append(random.choice([SEAL, "SELECT"]))
        self.script.append("INSERT INTO twin.t SELECT * FROM heap.t WHERE id % 5 = 0")

    def _shuffled_columns(self) -> str:
        columns = self._layout.sample(self.columns, len(self.columns))
        return ", ".join(column.definition for column in columns)

    def _draw_bounds(self) -> tuple[str, list[str]]:
        random = self._layout
        key = random.choice(self.columns_of("int", "text", "timestamptz", "numeric"))
        count = random.choice([1, 2, 3, 4])
        if random.random() < 0.4:
            hashes = [f"FOR VALUES WITH (MODULUS {count}, REMAINDER {n})" for n in range(count)]
            return f"HASH ({key.name})", hashes
        cuts = sorted(random.sample(range(self.rows + count), count - 1))
        if random.random() < 0.3:
            return "LIST ((id % 7))", [*(f"FOR VALUES IN ({n})" for n in range(count)), "DEFAULT"]
        ranges = zip(["MINVALUE", *cuts], [*cuts, "MAXVALUE"], strict=True)
        return "RANGE (id)", [f"FOR VALUES FROM ({low}) TO ({high})" for low, high in ranges]

    def _create_parent(self, name: str, levels: int) -> None:
        key, bounds = self._draw_bounds()
        columns = "LIKE heap.t" if name == "twin.t" else self._shuffled_columns()
        self.script.append(f"CREATE TABLE {name} ({columns}) PARTITION BY {key}")
        for bound in bounds:
            self._tables_made += 1
            child = f"twin.p{self._tables_made}"
            if levels > 1 and self._layout.random() < 0.5:
                self._create_parent(child, levels - 1)
            else:
                self._create_leaf(child)
            self.script.append(f"ALTER TABLE {name} ATTACH PARTITION {child} {bound}")

    def _create_leaf(self, name: str) -> None:
        # The kinds take turns.
        kind = self._kinds[0]
        self._kinds = [*self._kinds[1:], kind]
        columns = self._shuffled_columns()
        if kind == "heap":
            self.script.append(f"CREATE TABLE {name} ({columns})")
        elif kind == "olap":
            self.script.append(f"CREATE FOREIGN TABLE {name} ({columns}) SERVER olap")
        else:
            self.script += [
                f"CREATE FOREIGN TABLE {name}_rows ({columns}) SERVER olap",
                f"CREATE FOREIGN TABLE {name} ({columns}) SERVER shard"
                f" OPTIONS (table_name '{name.removeprefix('twin.')}_rows', batch_size '1000')",
            ]


class PartitionedTwins(Twins):
    """A merge always runs above the engine, so this only counts the plans that split a stage."""

    def fault(self, case: Case) -> str | None:
        case.query.must_join = False
        return super().fault(case)

    def _unused_tree(self, case: Case) -> str | None:
        return None

    def _fallback(self, case: Case) -> str | None:
        nodes = plan_nodes(self._db.plan(case.plannable(0)))
        # Both wrappers name their tables like this once they run more than a scan.
        self.tally["pushed down"] += any("Table" in node or "Relations" in node for node in nodes)
        return None
