"""Queries that one of the table's star-trees must serve."""

from differential.columns import Column
from differential.outputs import Output
from differential.query import Query
from differential.shapes import count_matches
from differential.star_trees import NUMBERS


def measure(query: Query, column: Column) -> Output:
    family = column.type.family
    names = ["count", "min", "max"] if family in NUMBERS else ["count"]
    name = query.make.random.choice(
        names + (["sum", "avg"] if family in ("int", "numeric") else [])
    )
    return Output(f"{name}({column.name})", family, is_representative=name in ("min", "max"))


def cube(query: Query) -> None:
    make, random = query.make, query.make.random
    if not make.table.star_trees:
        count_matches(query)
        return
    query.star_tree, tree = random.choice(list(enumerate(make.table.star_trees, 1)))
    query.settings["TimeZone"] = "UTC"
    plain = [column for column, sql in tree.dimensions if sql == column.name]
    grouped = random.sample(tree.dimensions, random.randint(0, len(tree.dimensions)))
    keys = [Output(sql, column.type.family, is_representative=True) for column, sql in grouped]
    outputs = [Output("count(*)", "int"), *(measure(query, c) for c in tree.measured[:3])]
    rest = "FROM t"
    if plain and random.random() < 0.7:
        rest += f" WHERE {make.predicate(random.choice([1, 1, 2, 3]), plain)}"
        query.skippable += make.made
    if plain and random.random() < 0.2:
        outputs.append(Output(f"count(*) FILTER (WHERE {make.predicate(1, plain)})", "int"))
    if keys:
        rest += f" GROUP BY {', '.join(key.sql for key in keys)}"
    query.select(keys + outputs, rest)
