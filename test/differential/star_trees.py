"""Random star-trees, and queries of their dimensions and measures."""

from dataclasses import dataclass
from random import Random

from differential.columns import Column

NUMBERS = ("int", "float", "numeric")
DATE_TRUNC = ["date_trunc('day', {})", "date_trunc('month', {})", "{}::date"]
BUCKETS = {"int": ["{} % 4", "{} > 0"], "text": ["left({}, 1)"], "timestamptz": DATE_TRUNC}


@dataclass
class StarTree:
    # Each column, and the expression of it by which the tree is split.
    dimensions: list[tuple[Column, str]]
    measured: list[Column]

    @property
    def sql(self) -> str:
        aggregates = ["count(*)"]
        for column in self.measured:
            names = ["sum", "min", "max"] if column.type.family in NUMBERS else ["count"]
            aggregates += [f"{name}({column.name})" for name in names]
        dimensions = ", ".join(sql for _, sql in self.dimensions)
        return f"SELECT {', '.join(aggregates)}" + (f" GROUP BY {dimensions}" if dimensions else "")


def draw_star_tree(random: Random, columns: list[Column]) -> StarTree:
    dimensions = []
    for column in random.sample(columns, random.choice([0, 1, 2, 2, 3, 4])):
        forms = ["{}", *BUCKETS.get(column.type.family, [])]
        dimensions.append((column, random.choice(forms).format(column.name)))
    return StarTree(dimensions, random.sample(columns, 5))
