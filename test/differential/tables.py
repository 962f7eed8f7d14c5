"""A random table and its history, as SQL that builds heap.t and its olap twin, twin.t."""

from collections.abc import Callable
from random import Random

from differential.columns import Column, draw_column, draw_index
from differential.datatypes import (
    FAMILY_TYPES,
    NATIVE_TYPES,
    OTHER_TYPES,
    PRELUDE,
    DataType,
    literal,
)
from differential.star_trees import draw_star_tree

PAGE_ROWS = 32_768
# By seed, so that any ten seeds in a row cover all sizes.
SIZES = [60, 300, 2500, PAGE_ROWS + 1, 1, 1000, 12, 9000, 150, 2 * PAGE_ROWS + 5000]
USUAL_FAMILIES = ["int", "int", "float", "numeric", "text", "text", "timestamptz"]
LEAST_MEMORY = "1MB"
SEAL = "SELECT olap.seal('twin.t')"


def options_clause(options: dict[str, str]) -> str:
    listed = ", ".join(f"{name} $${value}$$" for name, value in options.items())
    return f" OPTIONS ({listed})" if listed else ""


class Table:
    def __init__(self, seed: int, rows: int | None = None) -> None:
        self._random = random = Random(f"table {seed}")
        self._changes_random = Random(f"changes {seed}")
        self.rows = (rows or SIZES[seed % len(SIZES)]) if random.random() < 0.98 else 0
        # Only one, because two in an expression conflict.
        self._collation = random.choice(['COLLATE "C"', 'COLLATE "en-x-icu"', 'COLLATE "tr-x-icu"'])
        self.columns = [Column("id", FAMILY_TYPES["int"][1], "i")]
        self._columns_made = 0
        kinds = [random.choice(FAMILY_TYPES[family]) for family in USUAL_FAMILIES]
        for kind in kinds + random.sample(NATIVE_TYPES, 3) + random.sample(OTHER_TYPES, 3):
            self.columns.append(self._new_column(kind))
        self._options = self._draw_options()
        self._draw_star_trees(Random(f"trees {seed}"))
        self.script = [*PRELUDE, "CREATE SCHEMA heap", "CREATE SCHEMA twin"]
        self._create()
        self._load()

    def columns_of(self, *families: str) -> list[Column]:
        return [column for column in self.columns if column.type.family in families]

    @property
    def sort_columns(self) -> list[Column]:
        names = self._options.get("sort_by", "id").split(", ")
        return [column for name in names for column in self.columns if column.name == name]

    def _new_column(self, kind: DataType) -> Column:
        self._columns_made += 1
        name = f"{kind.family}_{self._columns_made}"
        return draw_column(self._random, name, kind, self.rows, self._collation)

    def _draw_options(self) -> dict[str, str]:
        random, options = self._random, {}
        native = [column.name for column in self.columns if column.is_native]
        if random.random() < 0.6:
            options["sort_by"] = ", ".join(random.sample(native, random.choice([1, 1, 2, 3])))
        if random.random() < 0.5:
            times = self.columns_of("date", "timestamp", "timestamptz")
            options["time_column"] = random.choice(times).name
        if random.random() < 0.4:
            options["segment_rows"] = str(max(1, self.rows // random.choice([2, 3, 12])))
        if random.random() < 0.1:
            options["segment_size"] = random.choice(["64kB", "1MB"])
        if random.random() < 0.25:
            options["partition_by"] = random.choice(self.columns_of("int", "text", "uuid")).name
            options["partitions"] = str(random.choice([1, 2, 5]))
        return options

    def _draw_star_trees(self, random: Random) -> None:
        lasting = self.columns[1 : 1 + len(USUAL_FAMILIES)]
        self.star_trees = [draw_star_tree(random, lasting) for _ in range(random.randint(0, 3))]
        if self.star_trees:
            self._options["star_tree"] = "; ".join(tree.sql for tree in self.star_trees)
        elif random.random() < 0.7:
            self._options["star_tree"] = "auto"
        self._options["star_tree_leaf_rows"] = random.choice(["1", "3", "20", "1000"])

    def _create(self) -> None:
        plain = ", ".join(column.definition for column in self.columns)
        with_options = ",\n  ".join(map(self._twin_definition, self.columns))
        self.script += [
            f"CREATE TABLE heap.t ({plain})",
            f"CREATE FOREIGN TABLE twin.t (\n  {with_options}\n) SERVER olap"
            + options_clause(self._options),
        ]

    @staticmethod
    def _twin_definition(column: Column) -> str:
        name, collate, collation = column.definition.partition(" COLLATE")
        return name + options_clause(column.options) + collate + collation

    def _load(self) -> None:
        random = self._random
        state = random.choice(["open", "sealed", "sealed", "mixed", "mixed"])
        cuts = sorted(random.randint(0, self.rows) for _ in range(random.choice([0, 1, 2, 4])))
        if state == "mixed":
            cuts.append(self.rows - min(self.rows, random.choice([1, 7, 500])) // 2 - 1)
        if random.random() < 0.3:
            self.script.append(f"SET olap.query_memory = '{LEAST_MEMORY}'")
        first = 1
        for last in sorted(cuts):
            self._insert(first, last)
            first = max(first, last + 1)
            if state != "open" and random.random() < 0.6:
                self.script.append(SEAL)
            random.choice(self._changes())()
            self._change_rows(self._changes_random)
        if state == "mixed":
            self.script.append(SEAL)
        self._insert(first, self.rows)
        if state == "sealed":
            self.script.append(random.choice([SEAL, "SELECT olap.compact('twin.t')"]))
        self._change_rows(self._changes_random)
        self.script.append("ANALYZE heap.t" + random.choice(["", ", twin.t"]))

    def _insert(self, first: int, last: int) -> None:
        values = ",\n  ".join(column.value for column in self.columns)
        rows = f"generate_series({first}::bigint, {last}) AS i"
        self.script += [
            f"INSERT INTO heap.t SELECT\n  {values}\nFROM {rows}",
            f"INSERT INTO twin.t SELECT * FROM heap.t WHERE id >= {first}",
        ]

    def _changes(self) -> list[Callable[[], None]]:
        """What may happen to the table between two loads."""
        return [self._add_column, self._drop_column, self._change_index, self._roll_back_a_load]

    def _change_rows(self, random: Random) -> None:
        """Sometimes deletes rows, or writes them anew; mostly too few to cause a rewrite."""
        start = random.randint(0, self.rows)
        which = random.choice(
            [
                f"id % {random.choice([2, 7, 20, 500])} = 1",
                f"id BETWEEN {start} AND {start + self.rows // random.choice([3, 10, 100])}",
            ]
        )
        change = random.choice(["DELETE FROM {}", "DELETE FROM {}", "UPDATE {} SET id = id"])
        if random.random() < 0.4:
            self.script += [f"{change.format(name)} WHERE {which}" for name in ("heap.t", "twin.t")]

    def _add_column(self) -> None:
        column = self._new_column(self._random.choice(NATIVE_TYPES + OTHER_TYPES))
        default = ""
        if column.type.oddities and self._random.random() < 0.6:
            default = f" DEFAULT {literal(self._random.choice(column.type.oddities), 'unknown')}"
        self.columns.append(column)
        self.script += [
            f"ALTER TABLE heap.t ADD {column.definition}{default}",
            f"ALTER FOREIGN TABLE twin.t ADD {self._twin_definition(column)}{default}",
        ]

    def _drop_column(self) -> None:
        named = ", ".join(self._options.values()).split(", ")
        spare = [c for c in self.columns[1 + len(USUAL_FAMILIES) :] if c.name not in named]
        if spare:
            column = self._random.choice(spare)
            self.columns.remove(column)
            self.script += [
                f"ALTER TABLE heap.t DROP {column.name}",
                f"ALTER FOREIGN TABLE twin.t DROP {column.name}",
            ]

    def _change_index(self) -> None:
        column = self._random.choice([column for column in self.columns if column.is_native])
        if column.options.pop("index", None):
            change = "DROP index"
        else:
            column.options["index"] = draw_index(self._random)
            change = f"ADD index '{column.options['index']}'"
        self.script.append(f"ALTER FOREIGN TABLE twin.t ALTER {column.name} OPTIONS ({change})")

    def _roll_back_a_load(self) -> None:
        self.script += ["BEGIN", "INSERT INTO twin.t SELECT * FROM heap.t LIMIT 100", "ROLLBACK"]
