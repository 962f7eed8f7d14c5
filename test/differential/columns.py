"""Random columns: a type, storage options, and SQL that computes the value of row `i`."""

from dataclasses import dataclass, field
from random import Random

from differential.datatypes import NATIVE_FAMILIES, DataType, literal

INDEX_KINDS = ["inverted", "range", "bloom"]


@dataclass
class Column:
    name: str
    type: DataType
    value: str
    collation: str = ""
    options: dict[str, str] = field(default_factory=dict)
    has_extremes: bool = False
    # Some of the values that it holds, as text; known once the table is loaded.
    samples: list[str] = field(default_factory=list)

    @property
    def is_native(self) -> bool:
        return self.type.family in NATIVE_FAMILIES

    @property
    def definition(self) -> str:
        return f"{self.name} {self.type.name} {self.collation}".rstrip()


def hashed(random: Random, number: str) -> str:
    return f"(hashint8extended({number}, {random.randrange(10**6)}) & {2**63 - 1})"


def draw_key(random: Random, rows: int) -> str:
    """SQL for the number from which a row's value is made; it sets cardinality and order."""
    distinct = random.choice([1, 2, 5, 40, 300, 5000, 100_000])
    run = random.choice([3, 100, 5000])
    return random.choice(
        [
            f"({hashed(random, 'i')} % {distinct})",
            f"({hashed(random, 'i')} % {distinct})",
            f"({hashed(random, 'i')} % (1 + {hashed(random, 'i')} % {distinct}))",
            f"({hashed(random, f'i / {run}')} % {distinct})",
            f"(i * {distinct} / {rows + 1})",
            f"(({rows} - i) * {distinct} / {rows + 1})",
        ]
    )


def draw_rows(random: Random, rows: int) -> str:
    """A condition on `i`: scattered rows, rare ones, or a stretch that fills pages and segments."""
    start = random.randint(0, rows)
    return random.choice(
        [
            f"{hashed(random, 'i')} % {random.choice([2, 10, 10])} = 0",
            f"{hashed(random, 'i')} % {rows // 8 + 2} = 0",
            f"i BETWEEN {start} AND {random.randint(start, rows)}",
        ]
    )


def draw_index(random: Random) -> str:
    return ",".join(random.sample(INDEX_KINDS, random.choice([1, 1, 2, 3])))


def draw_column(random: Random, name: str, kind: DataType, rows: int, collation: str) -> Column:
    key = draw_key(random, rows)
    spread = random.choice(kind.spreads).replace("{k}", key).replace("{h}", hashed(random, key))
    column = Column(name, kind, f"({spread})::{kind.name}")
    column.has_extremes = random.random() < 0.25
    awkward = [*kind.oddities] if random.random() < 0.5 else []
    awkward += kind.extremes if column.has_extremes else ()
    cases = []
    if random.random() < 0.6:
        cases.append(
            f"WHEN {draw_rows(random, rows) if random.random() < 0.95 else True} THEN NULL"
        )
    if awkward:
        awkward = random.sample(awkward, random.randint(1, len(awkward)))
        texts = ", ".join(literal(value, "text") for value in awkward)
        chosen = f"(ARRAY[{texts}])[1 + {hashed(random, 'i')} % {len(awkward)}]"
        cases.append(f"WHEN {draw_rows(random, rows)} THEN {chosen}::{kind.name}")
    if cases:
        column.value = f"CASE {' '.join(cases)} ELSE {column.value} END"

    if kind.family == "text" and random.random() < 0.5:
        column.collation = collation
    if column.is_native and random.random() < 0.5:
        column.options["index"] = draw_index(random)
    if random.random() < 0.3:
        column.options["encoding"] = random.choice(["raw", "dictionary"])
    return column
