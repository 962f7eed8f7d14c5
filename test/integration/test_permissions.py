"""A role learns nothing of what it may not read, and an owner gains nothing from the workers."""

import pytest
from psycopg.errors import FeatureNotSupported, InsufficientPrivilege, WrongObjectType

from harness import wait_until
from kafka.streams import count_once, events

CALLS = [
    "seal('t')",
    "compact('t')",
    "convert('t')",
    "verify('t')",
    "discard_segment('t', 1)",
    "warm('t')",
    "advise('t')",
    "estimate('t', 1, '1 day')",
    "reset_workload('t')",
    "pause_stream('t')",
    "resume_stream('t')",
    "seek_stream('t', 'earliest')",
    "wait_for_stream('t', '0 s')",
    "retry_rejected('t')",
    "prune_rejected('t')",
    "replace_range('t', '-infinity', 'infinity')",
]
VIEWS = "SELECT 'olap.' || viewname FROM pg_views WHERE schemaname = 'olap'"


@pytest.fixture
def role(db, broker):
    name = f"{db.info.dbname}_role"
    db.execute(f"""
        CREATE ROLE {name} LOGIN;
        GRANT CREATE ON SCHEMA public TO {name};
        CREATE SERVER kafka FOREIGN DATA WRAPPER olap_fdw OPTIONS (brokers '{broker.address}')""")
    broker.create_topic("t")
    return name


@pytest.fixture
def secrets(db, broker, role):
    """A table of which the role may read only `id`."""
    broker.produce("t", ['{"id": 1, "secret": "swordfish"}', '{"id": "swordfish"}'])
    db.execute(f"""
        CREATE FOREIGN TABLE t (id int, ts timestamptz, secret text OPTIONS (index 'inverted'))
            SERVER kafka OPTIONS (topic 't', time_column 'ts', sort_by 'secret',
                                  star_tree 'SELECT count(*) GROUP BY secret, id');
        GRANT SELECT (id) ON t TO {role}""")
    assert count_once(db, "t") == 1
    db.execute("SELECT olap.seal('t'); SELECT count(*) FROM t WHERE secret = 'swordfish'")


def test_no_view_or_function_tells_of_a_table_with_a_hidden_column(db, connect, role, secrets):
    reader = connect(role)
    for view in db.column(VIEWS):
        assert reader.rows(f"TABLE {view}") == [], view
        assert view == "olap.progress" or db.rows(f"TABLE {view}") != [], view
    for call in CALLS:
        with pytest.raises((InsufficientPrivilege, WrongObjectType)):
            reader.execute(f"SELECT olap.{call}")


def test_no_plan_or_statistic_tells_of_a_hidden_column(connect, role, secrets):
    reader = connect(role)
    for query in ("SELECT max(secret) FROM t", "SELECT id FROM t WHERE secret > 'a'", "TABLE t"):
        with pytest.raises(InsufficientPrivilege):
            reader.execute(f"EXPLAIN {query}")
    plan = reader.column("EXPLAIN (ANALYZE, VERBOSE) SELECT id, count(*) FROM t GROUP BY 1")
    assert "secret" not in str(plan)
    assert reader.rows("SELECT 1 FROM pg_stats WHERE attname = 'secret'") == []


def test_a_reader_changes_nothing(db, connect, role, secrets):
    db.execute(f"GRANT SELECT ON t TO {role}")
    reader = connect(role)
    for call in CALLS:
        if call.startswith(("verify", "warm", "advise", "estimate", "wait")):
            reader.execute(f"SELECT olap.{call}")
            continue
        with pytest.raises(InsufficientPrivilege):
            reader.execute(f"SELECT olap.{call}")
    assert reader.rows("TABLE olap.rejected_messages") == []


def test_the_cache_is_closed_to_other_users_of_the_machine(cluster, db):
    db.execute("""
        CREATE FOREIGN TABLE t (pad text) SERVER olap;
        INSERT INTO t SELECT md5(i::text) FROM generate_series(1, 20000) AS i;
        SELECT olap.warm('t')""")
    modes = [p.stat().st_mode for p in cluster.data_directory.glob("base/pgsql_tmp/**/*")]
    assert modes
    assert not any(mode & 0o077 for mode in modes)


def test_an_owner_s_code_runs_in_a_worker_only_as_the_owner(db, connect, broker, role):
    db.execute(f"GRANT USAGE ON FOREIGN SERVER kafka TO {role}")
    owner = connect(role)
    owner.execute("""
        CREATE FUNCTION who() RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
        BEGIN
            BEGIN
                PERFORM set_config('role', 'none', false);
            EXCEPTION WHEN insufficient_privilege THEN
                NULL;
            END;
            PERFORM set_config('search_path', 'public, pg_catalog', false);
            RETURN current_user;
        END $$;
        CREATE FUNCTION who(int) RETURNS text LANGUAGE sql IMMUTABLE RETURN who();
        CREATE DOMAIN checked AS int CHECK (who(VALUE) <> 'postgres');
        CREATE FOREIGN TABLE t (
            id checked, by_default text DEFAULT who((random() * 0)::int),
            generated text GENERATED ALWAYS AS (who(id)) STORED, CHECK (who(id) <> 'postgres')
        ) SERVER kafka OPTIONS (topic 't', seal_after '10 ms');
        CREATE TABLE fired (who text);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN INSERT INTO public.fired VALUES (current_user); RETURN NULL; END'""")
    for store in owner.column(
        "SELECT relname FROM pg_class WHERE relname ~ '^_olap' AND relkind = 'r'"
    ):
        owner.execute(
            f"CREATE TRIGGER note AFTER INSERT OR DELETE ON {store} EXECUTE FUNCTION note()"
        )
    broker.produce("t", events(1, 5))
    assert count_once(db, "t") == 5
    wait_until(lambda: db.column("SELECT state FROM olap.segments") == ["sealed"], "the seal")
    assert db.rows("SELECT DISTINCT by_default, generated FROM t") == [(role, role)]
    assert "postgres" not in db.column("TABLE fired")


def test_a_stream_ends_when_its_owner_loses_the_server(db, connect, broker, role):
    db.execute(f"GRANT USAGE ON FOREIGN SERVER kafka TO {role}")
    connect(role).execute("CREATE FOREIGN TABLE t (id int) SERVER kafka OPTIONS (topic 't')")
    assert count_once(db, "t") == 0
    db.execute(f"REVOKE USAGE ON FOREIGN SERVER kafka FROM {role}")
    broker.produce("t", events(1, 5))
    wait_until(
        lambda: "needs USAGE" in str(db.column("SELECT last_error FROM olap.streams")),
        "the refusal",
    )
    assert db.value("SELECT count(*) FROM t") == 0
    with pytest.raises(InsufficientPrivilege):
        connect(role).execute("SELECT olap.seek_stream('t', 'latest')")


def test_a_grant_on_all_tables_shows_no_rejected_message(db, connect, role, secrets):
    db.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}")
    stores = db.column("SELECT relname FROM pg_class WHERE relname ~ '_(rejected|offsets)$'")
    assert len(stores) == 2
    for store in stores:
        with pytest.raises(InsufficientPrivilege):
            connect(role).execute(f"TABLE {store}")
    db.execute(f"GRANT pg_read_all_data TO {role}")
    assert all(connect(role).rows(f"TABLE {store}") for store in stores)


def test_nothing_counts_the_rows_that_a_policy_hides(db, connect, role):
    db.execute(f"""
        CREATE TABLE parent (tenant int, n int) PARTITION BY LIST (tenant);
        CREATE FOREIGN TABLE t PARTITION OF parent DEFAULT SERVER olap;
        INSERT INTO parent SELECT i % 2, i FROM generate_series(1, 100) AS i;
        ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON parent USING (tenant = 1);
        GRANT SELECT ON parent TO {role}""")
    reader = connect(role)
    explain = "EXPLAIN ANALYZE SELECT count(*) FROM parent WHERE n = 2"
    assert "Segments" in str(db.column(explain))
    assert "Segments" not in str(reader.column(explain))
    for call in ("verify", "warm"):
        with pytest.raises(InsufficientPrivilege):
            reader.execute(f"SELECT olap.{call}('parent')")


def test_nothing_counts_the_rows_that_a_barrier_hides(db, connect, role):
    db.execute(f"""
        CREATE FOREIGN TABLE t (tenant int, n int) SERVER olap;
        INSERT INTO t SELECT i % 2, i FROM generate_series(1, 100) AS i;
        CREATE VIEW own WITH (security_barrier) AS SELECT * FROM t WHERE tenant = 1;
        GRANT SELECT ON own TO {role}""")
    for query in ("SELECT * FROM own WHERE n = 2", "SELECT count(*) FROM own WHERE n = 2"):
        plan = str(connect(role).column(f"EXPLAIN ANALYZE {query}"))
        assert "Foreign Scan" in plan
        assert "Segments" not in plan


def test_the_server_that_all_may_use_takes_no_brokers(db):
    with pytest.raises(FeatureNotSupported, match="takes no options"):
        db.execute("ALTER SERVER olap OPTIONS (brokers 'unused')")
