"""Term indexes: what they spare a query, their options, and their life with the table."""

import psycopg
import pytest

COUNT = "SELECT count(*) FROM t WHERE "
FOX = COUNT + "to_tsvector('english', body) @@ to_tsquery('english', 'foxes & w17')"


@pytest.fixture
def table(db):
    db.execute("""
        CREATE EXTENSION earthdistance CASCADE;
        CREATE FOREIGN TABLE t (
            id    int,
            body  text   OPTIONS (index 'text, trigram'),
            doc   jsonb  OPTIONS (index 'json'),
            tags  int[]  OPTIONS (index 'inverted'),
            place point  OPTIONS (index 'geo')
        ) SERVER olap;
        INSERT INTO t
        SELECT i, 'a fox w' || i % 1000 || ' jumps', jsonb_build_object('n', i % 1000),
               ARRAY[i % 1000, -1], point(i % 1000 * 0.36 - 180, 10)
        FROM generate_series(1, 100000) AS i;
        SELECT olap.seal('t')""")


def search(db, query):
    """The count, the indexes used, and the values that were read to test rows."""
    (node,) = db.olap_nodes(query, analyze=True)
    assert node["Pushed Down"] == ["filter", "aggregate"]
    return db.value(query), node.get("Indexes Used", []), node["Entries Scanned In Filter"]


def test_an_index_leaves_few_rows_to_test_or_none(db, table):
    for condition, expected in {
        "to_tsvector('english', body) @@ to_tsquery('english', 'foxes & w17')": (100, "text", 0),
        "to_tsvector('english', body) @@ 'w17:* & !w170'": (1000, "text", 0),
        "to_tsvector('english', body) @@ 'w17 <-> jump'": (100, "text", 100),
        "body LIKE '%w170 j%'": (100, "trigram", 100),
        "body ~* 'W(170|280) J'": (200, "trigram", 200),
        "doc @> '{\"n\": 17}'": (100, "json", 100),
        "doc ->> 'n' IN ('17', '18')": (200, "json", 200),
        "tags && '{17, 18}'": (200, "inverted", 0),
        "17 = ANY (tags)": (100, "inverted", 0),
        "tags <@ '{17}'": (0, "inverted", 100),
        "place <@> point(179.99, 10) < 5": (100, "geo", 100),
        "place <@ box '(-0.1, 9), (0.1, 11)'": (100, "geo", 100),
    }.items():
        count, (index,), tested = search(db, COUNT + condition)
        assert (count, index.partition("(")[0], tested) == expected, condition
    db.set("olap.enable_indexes", False)
    assert search(db, FOX) == (100, [], 100000)


def test_patterns_that_pg_trgm_misreads_lose_no_row(db, table):
    db.execute("INSERT INTO t (body) VALUES ('abcDef'), ('abcÉdef'); SELECT olap.seal('t')")
    assert search(db, COUNT + "body ~ '(?c)abcDef'")[:2] == (1, [])
    assert search(db, COUNT + "body COLLATE \"C\" ~ 'abcÉdef'")[:2] == (1, [])
    assert search(db, COUNT + "body ~ 'abcÉdef'")[:2] == (1, ["trigram(body)"])
    assert db.value(COUNT + "CASE WHEN id < 0 THEN body ~ '(' ELSE id = 1 END") == 1


def test_many_overlapping_prefixes(db, table):
    for count, indexes in ((60, ["text(body)"]), (70, [])):
        query = " | ".join(["w1:*"] * count)
        assert search(db, f"{COUNT} to_tsvector('english', body) @@ '{query}'")[:2] == (
            11100,
            indexes,
        )


def test_a_generic_plan_searches_too(db, table):
    db.set("plan_cache_mode", "force_generic_plan")
    db.execute(
        f"PREPARE q (text, float8, int) AS {COUNT} to_tsvector('english', body) @@"
        " plainto_tsquery('english', $1) AND place <@> point($2, 10) < 5 AND tags && ARRAY[$3]"
    )
    count, indexes, _ = search(db, "EXECUTE q('w500', 0, 500)")
    assert (count, indexes) == (100, ["text(body)", "inverted(tags)", "geo(place)"])


def test_a_changed_configuration_is_not_read_by_the_old_terms(db, table):
    db.execute("""
        CREATE TEXT SEARCH CONFIGURATION mine (COPY = english);
        ALTER FOREIGN TABLE t ALTER body OPTIONS (ADD text_config 'mine');
        SELECT olap.seal('t')""")
    query = COUNT + "to_tsvector('mine', body) @@ 'jumps & w17'"
    assert search(db, query) == (0, ["text(body)"], 0)
    assert search(db, FOX)[:2] == (100, [])
    with db.transaction():
        db.execute("ALTER TEXT SEARCH CONFIGURATION mine ALTER MAPPING FOR asciiword WITH simple")
        assert search(db, query)[:2] == (100, [])
        db.execute("SELECT olap.seal('t')")
        assert search(db, query) == (100, ["text(body)"], 0)
    db.execute("DROP TEXT SEARCH CONFIGURATION mine; SELECT olap.seal('t')")
    assert db.value("SELECT indexes FROM olap.columns WHERE column_name = 'body'") == ["trigram"]


def test_a_value_too_long_for_a_tsvector_is_stored_and_still_found(db, table):
    db.execute("""
        INSERT INTO t (id, body)
        SELECT 0, string_agg(md5(i::text), ' ') || ' needle' FROM generate_series(1, 40000) AS i;
        SELECT olap.compact('t')""")
    assert search(db, COUNT + "body LIKE '%needle%'")[:2] == (1, ["trigram(body)"])
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="too long for tsvector"):
        db.value(FOX)


def test_a_star_tree_does_not_take_a_search_for_a_set_of_values(db):
    db.execute("""
        CREATE FOREIGN TABLE t (body text OPTIONS (index 'text')) SERVER olap
            OPTIONS (star_tree 'SELECT count(*) GROUP BY body');
        INSERT INTO t SELECT 'w' || i % 10 FROM generate_series(1, 10000) AS i;
        SELECT olap.seal('t')""")
    query = COUNT + "to_tsvector('english', body) @@ 'w3 | w4' AND body <> 'w4'"
    assert search(db, query)[:2] == (1000, ["star_tree"])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("int OPTIONS (index 'text')", 'index "text" does not apply to column "v" of type integer'),
        ("json OPTIONS (index 'json')", "It needs jsonb"),
        ("box OPTIONS (index 'geo')", "It needs a point"),
        ("tsvector OPTIONS (index 'text, trigram')", 'index "trigram" does not apply'),
        ("int[] OPTIONS (index 'bloom')", 'index "bloom" does not apply'),
        ("point[] OPTIONS (index 'inverted')", "array of a hashable base type"),
        ("text OPTIONS (index 'text', text_config 'elvish')", '"elvish" of column "v" does not'),
        ("text OPTIONS (index 'text', text_config 'a.b.c')", "invalid value for option"),
    ],
)
def test_an_index_that_a_column_cannot_have_is_refused(db, column, message):
    with pytest.raises(psycopg.Error, match=message):
        db.execute(f"CREATE FOREIGN TABLE t (v {column}) SERVER olap")


def test_options_may_be_typed_in_any_case(db):
    db.execute("""
        CREATE FOREIGN TABLE t (body text OPTIONS (index 'TEXT', text_config ' French '))
            SERVER olap;
        INSERT INTO t VALUES ('les chevaux'), ('un chat');
        SELECT olap.seal('t')""")
    assert search(db, COUNT + "to_tsvector('french', body) @@ 'cheval'") == (1, ["text(body)"], 0)


def test_a_restored_dump_keeps_its_indexes(cluster, db, table):
    dump = cluster.run("pg_dump", database=db.info.dbname).stdout
    cluster.run("createdb", "restored_search")
    cluster.run("psql", "-v", "ON_ERROR_STOP=1", database="restored_search", stdin=dump)
    with cluster.connect("restored_search") as restored:
        assert search(restored, FOX) == (100, ["text(body)"], 0)
    cluster.run("dropdb", "--force", "restored_search")
