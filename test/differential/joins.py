"""Joins of the table with sides that are cut from the same rows, so that their keys meet."""

from dataclasses import dataclass

from differential.columns import Column
from differential.expressions import Expression
from differential.outputs import NUMBERS, RANKED, UNGROUPABLE, Output, aggregate, representative
from differential.query import Query
from differential.shapes import keys
from differential.tables import LEAST_MEMORY

# No join has more pairs than this, whatever the keys are.
MOST_PAIRS = 60_000
# A nested loop over two tables of this many rows takes about a second.
LOOPED_ROWS = 3000
JOIN_METHODS = ["enable_hashjoin", "enable_mergejoin", "enable_nestloop"]
# Families whose values can be compared with each other's.
RELATIVES = [("int", "numeric"), ("date", "timestamp", "timestamptz")]
OUTER_JOINS = ["JOIN"] * 5 + ["LEFT JOIN"] * 3 + ["RIGHT JOIN", "FULL JOIN"]


@dataclass
class Side:
    name: str
    sql: str
    equalities: list[str]
    # Its columns are the keys k0 and so on, then n, which is the row's id, and v, which is this.
    value: Column

    def condition(self, query: Query) -> str:
        extra = ["id % 3 <> {0}.n % 3", "{0}.n % 2 = 0", "id % 5 > 0", "id > {0}.n"]
        terms = query.make.random.sample(extra, query.make.random.choice([0, 0, 0, 1, 2]))
        return " AND ".join([*self.equalities, *(term.format(self.name) for term in terms)])


def draw_key(query: Query) -> tuple[str, str]:
    """The table's expression and the side's. Neither can fail: the plan decides which rows do."""
    random, table = query.make.random, query.make.table
    column = random.choice([c for c in table.columns if c.type.family != UNGROUPABLE])
    family = column.type.family
    relatives = next((group for group in RELATIVES if family in group), (family,))
    if random.random() < 0.3:
        return column.name, random.choice(table.columns_of(*relatives)).name
    form = {"int": "{} % 7", "text": "left({}, 2)"}.get(family, "{}")
    key = random.choice(["{}", "{}", form]).format(column.name)
    casts = {
        "int": ["::numeric(30,1)", "::bigint"],
        "float": ["::float8"],
        "numeric": [" * 1.0"],
        "text": ["::varchar"],
    }
    return key, f"({key}){random.choice(['', '', *casts.get(family, [])])}"


def draw_side(query: Query, name: str, most_rows: int, key_count: int) -> Side:
    """One with `id` among its keys may be as large as the table."""
    random, table = query.make.random, query.make.table
    pairs = [draw_key(query) for _ in range(key_count)]
    step = table.rows // most_rows + random.choice([1, 1, 3, 50])
    if random.random() < 0.3:
        pairs[-1], step = ("id", "id + 1"), random.choice([1, 2, 1000])
        query.settings["olap.query_memory"] = random.choice([LEAST_MEMORY, "1GB"])
    value = random.choice(table.columns)
    items = ", ".join(f"{theirs} AS k{n}" for n, (_, theirs) in enumerate(pairs))
    shown = random.choice([value.name] * 3 + [f"coalesce({value.name}, NULL)"])
    source = f"FROM {random.choice(['heap.t'] * 3 + ['t'])} WHERE id % {step} = {step // 2}"
    fence = random.choice(["", "", " OFFSET 0"])
    return Side(
        name,
        f"(SELECT {items}, coalesce(id, 0) AS n, {shown} AS v {source}{fence}) AS {name}",
        [f"{ours} = {name}.k{n}" for n, (ours, _) in enumerate(pairs)],
        value,
    )


def membership(query: Query, name: str) -> str:
    """A condition that is a semi, anti or mark join."""
    random = query.make.random
    most_rows = MOST_PAIRS // (query.make.table.rows + 1) + 1
    if random.random() < 0.5:
        side = draw_side(query, name, most_rows, random.choice([1, 1, 2]))
        negation = random.choice(["", "NOT "])
        return f"{negation}EXISTS (SELECT FROM {side.sql} WHERE {side.condition(query)})"
    side = draw_side(query, name, most_rows, 1)
    key = side.equalities[0].rpartition(" = ")[0]
    subquery = f"(SELECT k0 FROM {side.sql}{random.choice(['', ' WHERE k0 IS NOT NULL'])})"
    form = random.choice(["{} IN {}", "{} NOT IN {}", "({} IN {}) IS NULL"])
    query.must_join &= form == "{} IN {}"
    return form.format(key, subquery)


def side_outputs(side: Side) -> list[Output]:
    value = Expression(f"{side.name}.v", side.value.type.family, side.value)
    outputs = [
        Output(f"count({value.sql})", "int"),
        Output(f"sum({side.name}.n)", "int"),
        Output(f"sum(id - {side.name}.n)", "int"),
        Output(f"count(DISTINCT {value.sql})", "int"),
    ]
    return outputs + [representative(f"max({value.sql})", value)] * (value.family in RANKED)


def choose_plans(query: Query) -> str:
    """Mostly leaves PostgreSQL no join of its own. Returns a condition for the table."""
    chance = query.make.random.random()
    query.is_pushable = False
    # With estimates alone, a large table might get a nested loop.
    query.must_join = chance < 0.7 or query.make.table.rows >= LOOPED_ROWS
    if chance > 0.85 and not query.must_join:
        # The engine cannot join after this condition, so nested loops look rows up.
        query.disabled_joins = JOIN_METHODS[:2]
        return "id + random() > -1"
    query.disabled_joins = JOIN_METHODS if query.must_join else []
    return f"id % {query.make.random.choice([4, 999])} <> 3"


def joined(query: Query) -> None:
    make, random = query.make, query.make.random
    conditions = [choose_plans(query)]
    count = random.choice([0, 1, 1, 1, 1, 2, 3])
    most_rows = int((MOST_PAIRS / (make.table.rows + 1)) ** (1 / max(count, 1))) + 1
    sides = [
        draw_side(query, f"s{n}", most_rows, random.choice([1, 1, 2, 3])) for n in range(count)
    ]
    source = "FROM t" + "".join(
        f" {random.choice(OUTER_JOINS)} {side.sql} ON {side.condition(query)}" for side in sides
    )
    if not sides or random.random() < 0.2:
        conditions.append(membership(query, "m"))
    # A condition on the table would turn the joins that may null it into others.
    conditions[0] += random.choice(["", " OR id IS NULL"])
    source += " WHERE " + " AND ".join(f"({condition})" for condition in conditions)
    values = [Expression(f"{side.name}.v", side.value.type.family, side.value) for side in sides]
    if random.random() < 0.2:
        shown = [Output(value.sql, value.family) for value in values]
        query.select([Output("id", "int"), *shown], source)
    else:
        grouped = [representative(value.sql, value) for value in values if random.random() < 0.5]
        grouped += keys(make, random.choice([0, 0, 1]))
        computed = [Output("count(*)", "int"), aggregate(make)]
        computed += [random.choice(side_outputs(side)) for side in sides]
        group_by = f" GROUP BY {', '.join(key.sql for key in grouped)}" if grouped else ""
        # The tolerance of a float sum holds only for as many rows as the table has.
        query.select(grouped + [o for o in computed if not o.tolerance], source + group_by)
    query.maybe_order_and_limit()


def correlated(query: Query) -> None:
    """A comparison with an aggregate for each row, which is planned as a join."""
    random, table = query.make.random, query.make.table
    value = random.choice(table.columns_of(*RANKED))
    results = ["min({})", "max({})"]
    if value.type.family in NUMBERS:
        results += ["sum({})", "avg({})", "0.5 * avg({})", "count({})"]
    conditions = [f"{c.name} = o.{c.name}" for c in random.sample(table.columns, 2)]
    conditions = [*conditions[: random.choice([1, 1, 2])], random.choice(["true", "id > 5"])]
    inner = f"SELECT {random.choice(results).format(value.name)} FROM t"
    outer = f"FROM {random.choice(['heap.t', 't'])} AS o WHERE id % {table.rows // 10 + 1} = 0"
    comparison = f"{value.name} {random.choice(['=', '<', '>=', '<>'])}"
    query.is_pushable = False
    query.select(
        [Output("id", "int")],
        f"{outer} AND {comparison} ({inner} WHERE {' AND '.join(conditions)})",
    )
