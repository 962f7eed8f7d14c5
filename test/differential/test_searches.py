"""Term indexes give a heap table's rows, on sealed and open segments, with deleted rows."""

import os
from random import Random

import pytest

from differential.searches import KINDS

ROWS = 600
QUERIES = int(os.environ.get("OLAP_SEARCHES", "150"))


def create_twins(db, random, type_name, index, value):
    db.execute(f"""
        CREATE TABLE heap (id int, v {type_name});
        CREATE FOREIGN TABLE twin (id int, v {type_name} OPTIONS (index '{index}'))
            SERVER olap OPTIONS (segment_rows '{ROWS // 3}', sort_by 'id')""")
    # Segments of distinct values and of repeated ones are indexed in different ways.
    values = ["NULL" if random.random() < 0.05 else value(random) for _ in range(ROWS)]
    values[: ROWS // 3] = random.choices(values[:40], k=ROWS // 3)
    db.execute("INSERT INTO heap VALUES " + ", ".join(f"({i}, {v})" for i, v in enumerate(values)))
    db.execute(f"INSERT INTO twin SELECT * FROM heap WHERE id < {ROWS - 50} ORDER BY id")
    db.execute("SELECT olap.seal('twin')")
    db.execute(f"INSERT INTO twin SELECT * FROM heap WHERE id >= {ROWS - 50}")
    db.execute("DELETE FROM heap WHERE id % 50 = 7; DELETE FROM twin WHERE id % 50 = 7")


@pytest.mark.parametrize("kind", KINDS)
def test_searches_find_the_rows_that_a_heap_table_does(db, kind):
    type_name, index, value, condition = KINDS[kind]
    if kind == "geography":
        if not db.rows("SELECT 1 FROM pg_available_extensions WHERE name = 'postgis'"):
            pytest.skip("PostGIS is not installed")
        db.execute("CREATE EXTENSION postgis")
    db.execute("CREATE EXTENSION earthdistance CASCADE")
    db.execute("CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad')")
    db.set("default_text_search_config", "english")
    random = Random(kind)
    create_twins(db, random, type_name, index, value)
    indexed = matching = 0
    for _ in range(QUERIES):
        one, two = condition(random, "v"), condition(random, "v")
        where = random.choice(
            [one] * 4 + [f"{one} AND {two}", f"{one} OR {two}", f"{one} OR id < 9", f"NOT ({one})"]
        )
        outputs = random.choice(["count(*)", "count(*), sum(id * id)"])
        expected = db.rows(f"SELECT {outputs} FROM heap WHERE {where}")
        assert db.rows(f"SELECT {outputs} FROM twin WHERE {where}") == expected, where
        (node,) = db.olap_nodes(f"SELECT {outputs} FROM twin WHERE {where}", analyze=True) or [{}]
        indexed += f"{index}(v)" in node.get("Indexes Used", [])
        matching += expected[0][0] > 0
    assert indexed > QUERIES / 3
    assert matching > QUERIES / 3
