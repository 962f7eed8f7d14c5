"""Query shapes as Metabase, Superset, Grafana and Tableau write them."""

from differential.outputs import Output, aggregate
from differential.query import Query

TIME_BUCKETS = [
    ("CAST({ts} AS date)", "date"),
    ("date_trunc('week', {ts} + interval '1 day') + interval '-1 day'", "timestamptz"),
    (
        "date_trunc('hour', {ts}) + interval '5 minutes' * floor(extract(minute FROM {ts}) / 5)",
        "timestamptz",
    ),
    ("floor(extract(epoch FROM {ts}) / 300) * 300", "numeric"),
]
TIME_BOUNDS = [
    "{ts} >= <=timestamptz> AND {ts} < <=timestamptz>",
    "{ts} >= to_timestamp('2023-11-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')",
    "{ts} BETWEEN to_timestamp(1600000000) AND to_timestamp(1711000000)",
    "{ts} < CAST(now() + interval '1 day' AS date)",
]


def time_series(query: Query) -> None:
    make = query.make
    column = make.column("timestamptz")
    bucket, family = make.random.choice(TIME_BUCKETS)
    bounds = make.expand(make.random.choice(TIME_BOUNDS).format(ts=column), 0)
    query.select(
        [Output(bucket.format(ts=column), family), aggregate(make)],
        f"FROM (SELECT * FROM t) AS source WHERE {bounds} GROUP BY 1 ORDER BY 1 NULLS FIRST",
    )
    query.order = [0]


def column_probe(query: Query) -> None:
    outputs = [Output(column.name, column.type.family) for column in query.make.table.columns]
    query.select(outputs, "FROM t WHERE 1 <> 1")
    query.limit = " LIMIT 0"


def filter_values(query: Query) -> None:
    column = query.make.random.choice(query.make.table.columns_of("int", "text", "uuid", "date"))
    output = query.make.random.choice(
        [Output(column.name, column.type.family), Output(f"CAST({column.name} AS text)", "text")]
    )
    query.select([output], "FROM (SELECT * FROM t) AS source GROUP BY 1 ORDER BY 1 ASC")
    query.order, query.limit = [0], " LIMIT 1000"


def top_series(query: Query) -> None:
    make = query.make
    series, day = make.column("text"), f"date_trunc('day', {make.column('timestamptz')})"
    top = f"SELECT {series} AS top FROM t GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 5"
    outputs = [Output(day, "timestamptz"), Output(series, "text"), Output("sum(id)", "int")]
    query.select(outputs, f"FROM t JOIN ({top}) AS series ON {series} = top GROUP BY 1, 2")
    query.is_pushable = False


DASHBOARD_WEIGHTS = {time_series: 5, column_probe: 0.2, filter_values: 1, top_series: 1}
