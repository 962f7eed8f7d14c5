"""Queries over long values give a heap table's answers, in memory that does not grow with them."""

import pytest

# A full batch of these rows would take 100 MB.
ROWS = 2100
BODY = "CASE WHEN i % 100 = 0 THEN NULL WHEN i % 10 = 0 THEN '' ELSE repeat({}, 55000) END"
MOST_KILOBYTES = 48 * 1024

QUERIES = {
    "hashed_key": "SELECT count(*) FROM (SELECT varied, id FROM {} GROUP BY 1, 2) groups",
    "coded_key": "SELECT count(*) FROM (SELECT repeated, id FROM {} GROUP BY 1, 2) groups",
    "extreme": "SELECT sum(length(m)) FROM (SELECT max(repeated) m FROM {} GROUP BY id) groups",
    "percentile": """SELECT md5(percentile_disc(0.4) WITHIN GROUP (ORDER BY varied))
                     FROM {} WHERE id % 7 <> 0""",
    "expression": "SELECT id, length(varied || 'x') FROM {} WHERE id % 50 < 2 OR varied > '7'",
    "top": "SELECT id, md5(varied) FROM {} ORDER BY id DESC LIMIT 500",
}


@pytest.fixture(scope="module")
def documents(shared_cluster):
    columns = "(id int, repeated text, varied text)"
    with shared_cluster.create_database("long_values") as db:
        db.execute(f"CREATE TABLE heap {columns}")
        db.execute(f"CREATE FOREIGN TABLE documents {columns} SERVER olap")
        repeated = BODY.format("chr(97 + i % 2)")
        varied = "i * 7919 % 2000 || " + BODY.format("'z'")
        db.execute(
            f"INSERT INTO heap SELECT i, {repeated}, {varied} FROM generate_series(1, {ROWS}) i"
        )
        db.execute("INSERT INTO documents SELECT * FROM heap")
        db.execute("SELECT olap.seal('documents')")
        db.set("olap.max_threads", 1)
        db.set("olap.query_memory", "16MB")
        yield db
    with shared_cluster.connect() as admin:
        admin.execute("DROP DATABASE long_values WITH (FORCE)")


@pytest.mark.parametrize("kind", QUERIES)
def test_long_values_take_bounded_memory(documents, kind):
    query = QUERIES[kind]
    assert sorted(documents.rows(query.format("documents"))) == sorted(
        documents.rows(query.format("heap"))
    )
    node = documents.olap_nodes(query.format("documents"), analyze=True)[0]
    assert node["Peak Memory"] < MOST_KILOBYTES
