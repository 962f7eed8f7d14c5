"""Select-list items, each with the freedom that PostgreSQL leaves to its value."""

from dataclasses import dataclass, replace

from differential.datatypes import FLOAT_BOUND, NATIVE_FAMILIES
from differential.expressions import Expression, Expressions

NUMBERS = ("int", "numeric")
ORDERED = (*NUMBERS, "float", "text", "date", "timestamp", "timestamptz")
# The families that the engine can sort, and the one that it cannot group.
SORTABLE = (*NATIVE_FAMILIES, "interval", "char", "mood")
UNGROUPABLE = "caseless"
# The families that min, max and percentile_disc take.
RANKED = (*ORDERED, "interval", "char", "mood")
STATISTICS = ["avg", "stddev", "stddev_pop", "variance", "var_pop"]
FRACTIONS = ["0", "0.1", "0.5", "0.99", "1"]


@dataclass(frozen=True)
class Output:
    sql: str
    family: str
    # It is one of several equal values, such as 1.0 and 1.00 or 0 and -0, and any may be shown.
    is_representative: bool = False
    # The absolute error that another order of additions may cause.
    tolerance: float = 0
    # PostgreSQL may compute it above the engine.
    may_fall_back: bool = False

    @property
    def is_sortable(self) -> bool:
        return self.family in SORTABLE


def has_one_spelling(expression: Expression) -> bool:
    return expression.column is not None and expression.column.type.name.startswith("numeric(")


def representative(sql: str, of: Expression) -> Output:
    return Output(sql, of.family, not has_one_spelling(of), may_fall_back=of.family == UNGROUPABLE)


def count(make: Expressions) -> Output:
    return Output(
        make.random.choice(["count(*)", "count(*)", "count({})"]).format(
            make.random.choice(make.table.columns).name
        ),
        "int",
    )


def count_distinct(make: Expressions) -> Output:
    argument = make.any()
    may_fall_back = argument.family == UNGROUPABLE
    return Output(f"count(DISTINCT {argument.sql})", "int", may_fall_back=may_fall_back)


def exact_sum(make: Expressions) -> Output:
    function = make.random.choice(["sum"] * 6 + ["avg", *STATISTICS])
    return Output(f"{function}({make.any(*NUMBERS).sql})", "numeric")


def distinct_sum(make: Expressions) -> Output:
    argument = make.any(*NUMBERS)
    if argument.family == "int" or has_one_spelling(argument):
        return Output(f"{make.random.choice(['sum', 'avg'])}(DISTINCT {argument.sql})", "numeric")
    return representative(f"sum(DISTINCT {argument.sql})", argument)


def float_sum(make: Expressions) -> Output:
    """Only of bounded values: otherwise even overflow depends on the order of additions."""
    columns = [column for column in make.table.columns_of("float") if not column.has_extremes]
    if not columns:
        return count(make)
    column = make.random.choice(columns)
    function = make.random.choice(["sum", "sum", "avg", *STATISTICS])
    if function != "sum":
        return Output(f"{function}({column.name})", "float", tolerance=1e-7)
    epsilon = 2**-24 if column.type.name == "real" else 2**-53
    tolerance = (make.table.rows + 1) ** 2 * epsilon * FLOAT_BOUND
    return Output(f"sum({column.name})", "float", tolerance=tolerance)


def extreme(make: Expressions) -> Output:
    argument = make.any(*RANKED)
    sql = argument.sql
    if argument.family == "text" and make.random.random() < 0.3:
        sql = make.expand("<!text> <collate>", 0)
    return representative(f"{make.random.choice(['min', 'max'])}({sql})", argument)


def boolean(make: Expressions) -> Output:
    function = make.random.choice(["bool_and", "bool_or", "every"])
    return Output(f"{function}({make.predicate(1)})", "bool")


def percentile(make: Expressions) -> Output:
    fraction, direction = make.random.choice(FRACTIONS), make.random.choice(["", "", " DESC"])
    within = f"({fraction}) WITHIN GROUP (ORDER BY {{}}{direction})"
    if make.random.random() < 0.5:
        argument = make.any(*RANKED)
        return representative("percentile_disc" + within.format(argument.sql), argument)
    sql = "percentile_cont" + within.format(make.any("int", "float").sql)
    return Output(sql, "float", is_representative=True)


def sketch(make: Expressions) -> Output:
    """A sketch does not depend on the order of its input, so even the estimates must agree."""
    if make.random.random() < 0.5:
        return Output(f"olap.approx_count_distinct({make.any(*ORDERED).sql})", "int")
    arguments = f"{make.any('int', 'float').sql}, {make.random.choice(FRACTIONS)}"
    return Output(f"olap.approx_percentile({arguments})", "float", is_representative=True)


def unknown_to_engine(make: Expressions) -> Output:
    return Output(f"bit_xor({make.any('int').sql})", "int", may_fall_back=True)


AGGREGATE_WEIGHTS = {
    count: 10,
    count_distinct: 6,
    exact_sum: 14,
    distinct_sum: 2,
    float_sum: 5,
    extreme: 10,
    boolean: 2,
    percentile: 4,
    sketch: 2,
    unknown_to_engine: 0.5,
}


def aggregate(make: Expressions) -> Output:
    (kind,) = make.random.choices(list(AGGREGATE_WEIGHTS), list(AGGREGATE_WEIGHTS.values()))
    output = kind(make)
    if make.random.random() < 0.15:
        return replace(output, sql=f"{output.sql} FILTER (WHERE {make.predicate(1)})")
    return output
