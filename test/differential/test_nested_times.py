"""Chains of buckets, shifts and zones, which the grammar seldom nests deeply."""

import os
import random

import pytest

ZONES = (
    *("UTC", "Etc/GMT+5", "America/New_York", "America/Sao_Paulo", "Asia/Kathmandu"),
    *("Africa/Monrovia", "Australia/Lord_Howe", "Pacific/Apia"),
)
CHOICES = {
    "zone": ZONES,
    "unit": ("minute", "hour", "day", "week", "month"),
    "step": ("1 day", "-1 day", "90 minutes", "1 month", "-1 month 2 days 3 hours"),
    "width": ("15 minutes", "7 hours", "2 days"),
    "field": ("hour", "dow", "day", "minute"),
}
# Each with whether it turns a timestamp into a timestamptz, or the reverse.
STEPS = (
    ("date_trunc('{unit}', {t})", False),
    ("date_trunc('{unit}', {t}::timestamptz, '{zone}')::{other}", True),
    ("date_bin('{width}', {t}, '2001-02-03 04:05')", False),
    ("({t} + interval '{step}')", False),
    ("({t} AT TIME ZONE '{zone}')", True),
    ("{t}::{other}", True),
    ("{t}::date::{other}", True),
)
ENDS = (
    "{t}",
    "{t}::date",
    "extract({field} FROM {t})",
    "floor(extract(epoch FROM {t}) / 7200)",
    "to_char({t}, 'MM-DD HH24')",
)
# On which those zones' offsets change.
DAYS = (
    "2024-03-10, 2024-04-06, 2024-11-03, 1972-01-07, 1985-12-31, 2011-12-30, 2018-11-04, 2018-02-18"
)
SETUP = f"""
    CREATE TABLE heap AS SELECT at, at AT TIME ZONE 'UTC' AS local
    FROM unnest('{{{DAYS}}}'::timestamptz[]) AS day, generate_series(-150, 150) AS i,
         LATERAL (SELECT day + i * interval '22.5 min') AS times (at);
    CREATE FOREIGN TABLE t (at timestamptz, local timestamp) SERVER olap OPTIONS (
        time_column 'at', segment_rows '1000', seal_after '100 years',
        star_tree $$SELECT count(*) GROUP BY date_trunc('hour', at), date_trunc('day', local)$$);
    INSERT INTO t SELECT * FROM heap ORDER BY at;
    SELECT olap.seal('t')"""
ONCE_WRONG = (
    "date_trunc('day', at AT TIME ZONE 'Africa/Monrovia')::timestamptz::date",
    "(at AT TIME ZONE 'America/New_York' AT TIME ZONE 'UTC')::date",
)


def expression(rng, ends=ENDS):
    def fill(template):
        chosen = {name: rng.choice(values) for name, values in CHOICES.items()}
        return template.format(t=time, other="timestamp" if zoned else "timestamptz", **chosen)

    zoned = rng.random() < 0.7
    time = "at" if zoned else "local"
    for template, converts in rng.choices(STEPS, k=rng.randint(1, 5)):
        time = fill(template)
        zoned ^= converts
    return fill(rng.choice(ends))


def keys(rng):
    yield from ONCE_WRONG
    for _ in range(2 * int(os.environ.get("OLAP_ROUNDS", "20"))):
        yield expression(rng)
        yield " * 100 + ".join(expression(rng, ["extract({field} FROM {t})"]) for _ in range(2))


@pytest.mark.parametrize("zone", ZONES)
def test_nested_times_group_and_filter_as_in_a_heap(db, zone):
    def check(query, *parameters):
        answer = db.rows(query.format("heap"), parameters)
        assert db.rows(query.format("t"), parameters) == answer, (query, parameters)
        return answer

    db.execute(SETUP)
    db.set("TimeZone", zone)
    rng = random.Random(zone)
    for key in keys(rng):
        grouping = f"SELECT {key}, count(*) FROM {{}} GROUP BY 1 ORDER BY 1"
        bound, _ = rng.choice(check(grouping))
        assert "aggregate" in db.pushed_down(grouping.format("t")), key
        comparison = rng.choice(("=", "<", "<=", ">", ">="))
        check(f"SELECT count(*) FROM {{}} WHERE {key} {comparison} %s", bound)
