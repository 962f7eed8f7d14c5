"""The shapes of queries. Each fills in a Query."""

from dataclasses import replace

from differential.expressions import Expression, Expressions
from differential.outputs import Output, aggregate, representative
from differential.query import Query
from differential.tables import LEAST_MEMORY

# Above this many rows, comparing whole tables would take most of the test's time.
MANY_ROWS = 5000
# Keys that cannot fold to a constant: before version 18, PostgreSQL itself misorders those in
# grouping sets.
VARYING_KEYS = [
    ("<!int> % <positive>", "int"),
    ("left(<!text>, <small>)", "text"),
    ("date_trunc(<unit>, <!timestamptz>)", "timestamptz"),
]


def keys(make: Expressions, count: int) -> list[Output]:
    drawn = {key.sql: key for key in (make.any() for _ in range(count))}
    return [representative(sql, key) for sql, key in drawn.items()]


def aggregates(make: Expressions) -> list[Output]:
    return [aggregate(make) for _ in range(make.random.choice([1, 1, 2, 3, 5]))]


def having(make: Expressions) -> str:
    if make.random.random() < 0.8:
        return ""
    condition = make.random.choice(
        ["count(*) > <small>", "sum(<!int>) <compare> <=int>", "max(<!text>) <compare> <=text>"]
    )
    return f" HAVING {make.expand(condition, 0)}"


def rows(query: Query) -> None:
    make = query.make
    items = [make.any() for _ in range(make.random.randint(1, 4))]
    query.select([Output(item.sql, item.family) for item in items], query.source(0.85))
    query.maybe_order_and_limit()
    if make.table.rows > MANY_ROWS and not query.limit and make.random.random() < 0.7:
        query.add_limit()


def whole_table(query: Query) -> None:
    query.select([Output(c.name, c.type.family) for c in query.make.table.columns], "FROM t")


def count_matches(query: Query) -> None:
    outputs = [Output("count(*)", "int"), Output("sum(id)", "int")]
    query.select(outputs[: query.make.random.randint(1, 2)], query.source(1))


def lookup(query: Query) -> None:
    """Selective conditions on the leading sort columns and on indexed ones."""
    make, random = query.make, query.make.random
    sort_columns = make.table.sort_columns
    indexed = [column for column in make.table.columns if "index" in column.options] + sort_columns
    equal = random.choice([sort_columns[: random.randint(1, 2)], [random.choice(indexed)], []])
    conditions = [make.condition_on(column, "<same> = <=same>") for column in equal]
    if not conditions or random.random() < 0.7:
        columns = random.choice([indexed, indexed, sort_columns[-1:], make.table.columns])
        conditions.append(make.predicate(random.choice([1, 1, 2, 4]), columns))
    rest = f"FROM t WHERE {' AND '.join(conditions)}"
    if random.random() < 0.6:
        query.select(
            [Output("count(*)", "int"), Output("sum(id)", "int")][: random.randint(1, 2)], rest
        )
    else:
        query.select(
            [Output(c.name, c.type.family) for c in random.sample(make.table.columns, 3)], rest
        )
        query.add_order()
        query.add_limit()


def spilling(query: Query) -> None:
    """As many groups or sorted rows as the table has rows, in the least memory."""
    make = query.make
    query.settings["olap.query_memory"] = LEAST_MEMORY
    outputs = [*keys(make, 2), Output("repeat(id::text, 9)", "text")]
    if make.random.random() < 0.7:
        query.select(
            [*outputs, *aggregates(make)], f"FROM t GROUP BY {', '.join(o.sql for o in outputs)}"
        )
    else:
        query.select(outputs, "FROM t")
    query.add_order()


def totals(query: Query) -> None:
    query.select(aggregates(query.make), query.source() + having(query.make))


def groups(query: Query) -> None:
    make = query.make
    grouped, computed = keys(make, make.random.choice([1, 1, 1, 2, 2, 3, 5])), aggregates(make)
    query.is_pushable = not any(key.may_fall_back for key in grouped)
    hides_keys = make.random.random() < 0.1 and not any(output.tolerance for output in computed)
    group_by = ", ".join(key.sql for key in grouped)
    rest = f"{query.source()} GROUP BY {group_by}{having(make)}"
    query.select(computed if hides_keys else grouped + computed, rest)
    query.maybe_order_and_limit()


def distinct(query: Query) -> None:
    outputs = keys(query.make, query.make.random.randint(1, 3))
    query.select(outputs, query.source(), "SELECT DISTINCT")
    query.maybe_order_and_limit()


def grouping_sets(query: Query) -> None:
    make = query.make
    drawn = [
        Expression(c.name, c.type.family, c) for c in make.random.sample(make.table.columns, 6)
    ]
    drawn += [Expression(make.expand(template, 0), family) for template, family in VARYING_KEYS]
    chosen = make.random.sample(drawn, make.random.randint(1, 3))
    grouped = [representative(key.sql, key) for key in chosen]
    names = ", ".join(key.sql for key in grouped)
    first, last = grouped[0].sql, grouped[-1].sql
    sets = make.random.choice(
        [
            f"ROLLUP ({names})",
            f"CUBE ({names})",
            f"GROUPING SETS (({names}), ({last}), (), ({last}))",
            f"{first}, ROLLUP ({names})",
        ]
    )
    outputs = [*grouped, Output(f"GROUPING({names})", "int"), *aggregates(make)]
    query.select(outputs, f"{query.source()} GROUP BY {sets}{having(make)}")
    query.maybe_order_and_limit()


def unnested(query: Query) -> None:
    make = query.make
    arrays = [
        (column.name, column.type.family[:-1]) for column in make.table.columns_of("ints", "texts")
    ]
    array, family = make.random.choice(
        [*arrays * 3, (f"string_to_array({make.column('text')}, '0')", "text")]
    )
    if make.random.random() < 0.5:
        outputs = [Output(f"unnest({array})", family), Output("count(*)", "int")]
        query.select(outputs, f"{query.source()} GROUP BY 1")
    else:
        outputs = [Output("element", family), Output("sum(id)", "int")]
        query.select(outputs, f"FROM t, unnest({array}) AS element GROUP BY 1")
    query.maybe_order_and_limit()


def groups_of_groups(query: Query) -> None:
    make = query.make
    grouped = keys(make, make.random.randint(1, 2))
    group_by = ", ".join(key.sql for key in grouped)
    inner = f"SELECT count(*) AS n, max(id) AS last {query.source()} GROUP BY {group_by}"
    has_subquery = any("(SELECT " in sql for sql in make.made)
    query.is_pushable = not any(key.may_fall_back for key in grouped) and not has_subquery
    outputs = [Output(sql, "int") for sql in ("n", "count(*)", "sum(last)")]
    query.select(outputs, f"FROM ({inner}) AS source GROUP BY 1")
    query.maybe_order_and_limit()


def window_over_groups(query: Query) -> None:
    (key,) = keys(query.make, 1)
    rank = Output("rank() OVER (ORDER BY count(*))", "int", may_fall_back=True)
    query.select([key, rank], f"{query.source()} GROUP BY 1")


def guarded_division(query: Query) -> None:
    """An error that an earlier condition rules out must not be raised."""
    make = query.make
    divisor = make.column(make.random.choice(["int", "numeric"]))
    outputs = [Output("count(*)", "int"), Output(f"sum(1000 % {divisor})", "numeric")]
    query.select(outputs, f"FROM t WHERE {divisor} <> 0 AND 1000 / {divisor} + 1 < 500")


def rescanned(query: Query) -> None:
    """A subquery that runs again with other parameters for each outer row."""
    make = query.make
    column = make.random.choice([column for column in make.table.columns if column.is_native])
    name = make.use(column)
    wanted = ", ".join(f"({make.constant(column.type.family)})" for _ in range(3))
    computed = aggregate(make)
    condition = f"{name} {make.random.choice(['=', '<', '>='])} wanted"
    inner = f"SELECT {computed.sql} AS result FROM t WHERE {condition}"
    query.select(
        [replace(computed, sql="result")],
        f"FROM (VALUES {wanted}) AS outer_rows (wanted), LATERAL ({inner}) AS inner_rows",
    )


SHAPE_WEIGHTS = {
    rows: 20,
    count_matches: 15,
    lookup: 30,
    spilling: 2,
    totals: 12,
    groups: 25,
    distinct: 5,
    grouping_sets: 5,
    unnested: 2,
    groups_of_groups: 2,
    window_over_groups: 1,
    guarded_division: 1,
    rescanned: 2,
}
