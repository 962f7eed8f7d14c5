"""The SQL in the README and the manual runs. A page's blocks run in order, in one database."""

import re

import pytest

from harness import REPOSITORY

BLOCK = re.compile(r"^```sql\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    path
    for path in (REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md")))
    if BLOCK.search(path.read_text())
]
ORDERS = """CREATE FOREIGN TABLE orders (
    ts timestamptz, order_id bigint, shop_id int, product_id int, country text, amount numeric
) SERVER olap OPTIONS (time_column 'ts');"""
EVENTS = """CREATE FOREIGN TABLE events (
    ts timestamptz, country text, browser text, user_id int, latency_ms int, amount numeric
) SERVER olap;"""
# What a page takes to exist already.
GIVEN = {
    "approximate": EVENTS,
    "changing-data": f"""{ORDERS} CREATE TABLE closed_shops (id int);
        CREATE FOREIGN TABLE clicks (ts timestamptz) SERVER olap OPTIONS (time_column 'ts');""",
    "joins": f"""{ORDERS}
        CREATE TABLE products (id int, product_id int, category text, brand text, price int);""",
    "operations": f"{ORDERS} CREATE ROLE analyst;",
    "partitions": "CREATE ROLE app;",
    "pushdown": f"{ORDERS} CREATE FOREIGN TABLE posts (tags text[]) SERVER olap;",
    "star-tree": EVENTS,
    "tables": """CREATE TABLE orders_2023 (ts timestamptz, shop_id int);
        SET allow_in_place_tablespaces = on; CREATE TABLESPACE archive LOCATION '';""",
}
# These begin anew, in a database of their own.
OTHER_SERVER = re.compile(r"-- On |CREATE SERVER kafka FOREIGN DATA WRAPPER olap_fdw OPTIONS \(\n")


def runnable(sql, broker):
    """With this test's broker and an empty file in place of those that the page names."""
    sql = re.sub(r"brokers '[^']*'", f"brokers '{broker.address}'", sql)
    sql = re.sub(r"schema_registry '[^']*'", f"schema_registry 'http://{broker.address}'", sql)
    sql = re.sub(r"FROM '[^']*\.csv'", "FROM '/dev/null'", sql)
    return sql.replace("CREATE EXTENSION olap_fdw", "CREATE EXTENSION IF NOT EXISTS olap_fdw")


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_the_examples_run(new_cluster, broker, page):
    cluster = new_cluster()
    broker.create_topic("clicks")
    scripts = [GIVEN.get(page.stem, "") + "\n"]
    for block in BLOCK.findall(page.read_text()):
        if OTHER_SERVER.match(block):
            scripts.append("")
        scripts[-1] += runnable(block, broker)
    for number, script in enumerate(scripts):
        cluster.create_database(f"page_{number}").close()
        result = cluster.run(
            "psql", "-v", "ON_ERROR_STOP=1", database=f"page_{number}", stdin=script, check=False
        )
        assert result.returncode == 0, result.stderr
