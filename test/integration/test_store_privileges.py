"""A grant that reaches the stores gives no more than the grants on their olap table."""

import pytest
from psycopg.errors import InsufficientPrivilege, ObjectNotInPrerequisiteState


@pytest.fixture
def roles(db):
    owner, analyst = f"{db.info.dbname}_owner", f"{db.info.dbname}_analyst"
    db.execute(f"CREATE ROLE {owner} LOGIN; CREATE ROLE {analyst} LOGIN")
    db.execute(f"GRANT CREATE ON SCHEMA public TO {owner}")
    return owner, analyst


@pytest.fixture
def segments(db, connect, roles):
    """The segment list of `t`, on which the analyst has every grant."""
    owner = connect(roles[0])
    owner.execute("CREATE FOREIGN TABLE t (k int, secret text) SERVER olap")
    owner.execute("INSERT INTO t VALUES (1, 'x')")
    db.execute(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {roles[1]}")
    return db.value("SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_segments$'")


def test_reading_needs_the_whole_table(db, connect, roles, segments):
    analyst = connect(roles[1])
    assert analyst.value(f"SELECT count(*) FROM {segments}") == 2
    db.execute(f"REVOKE ALL ON t FROM {roles[1]}; GRANT SELECT (k) ON t TO {roles[1]}")
    assert analyst.value("SELECT k FROM t") == 1
    for statement in (f"SELECT * FROM {segments}", f"COPY {segments} TO STDOUT"):
        with pytest.raises(InsufficientPrivilege):
            analyst.execute(statement)
    db.execute(f"ANALYZE {segments}")
    assert analyst.value(f"SELECT count(*) FROM pg_stats WHERE tablename = '{segments}'") == 0


def test_only_the_owner_changes_a_store(connect, roles, segments):
    analyst = connect(roles[1])
    for statement in (
        "INSERT INTO {} (id) VALUES (5)",
        "UPDATE {} SET sealed = true",
        "DELETE FROM {}",
        "COPY {} FROM STDIN",
        "TRUNCATE {}",
        "CREATE TRIGGER x AFTER UPDATE ON {} EXECUTE FUNCTION tsvector_update_trigger()",
    ):
        with pytest.raises(InsufficientPrivilege, match="only its owner"):
            analyst.execute(statement.format(segments))
    connect(roles[0]).execute(f"UPDATE {segments} SET sealed = sealed")


def test_grants_on_the_table_suffice(db, connect, roles, segments):
    db.execute(f"REVOKE ALL ON ALL TABLES IN SCHEMA public FROM {roles[1]}")
    db.execute(f"GRANT SELECT, INSERT, TRUNCATE ON t TO {roles[1]}")
    analyst = connect(roles[1])
    analyst.execute("TRUNCATE t; INSERT INTO t VALUES (2)")
    assert analyst.column("SELECT k FROM t") == [2]


def test_backup_role_can_dump(db, cluster, roles, segments):
    db.execute(f"REVOKE ALL ON ALL TABLES IN SCHEMA public FROM {roles[1]}")
    db.execute(f"GRANT pg_read_all_data TO {roles[1]}")
    dump = cluster.run("pg_dump", "-U", roles[1], database=db.info.dbname).stdout
    assert f"COPY public.{segments}" in dump


def test_store_of_another_owner_is_refused(db, roles, segments):
    db.execute(f"ALTER TABLE {segments} OWNER TO {roles[1]}")
    with pytest.raises(ObjectNotInPrerequisiteState, match="different owners"):
        db.execute("SELECT * FROM t")


def test_index_expression_on_a_store_is_not_run(db, segments):
    db.execute(f"CREATE INDEX ON {segments} (abs(id))")
    with pytest.raises(ObjectNotInPrerequisiteState, match="must not have the index"):
        db.execute("INSERT INTO t VALUES (2)")


def test_stream_server_needs_usage(db, connect, roles):
    db.execute("CREATE SERVER kafka FOREIGN DATA WRAPPER olap_fdw OPTIONS (brokers 'x.invalid:1')")
    owner = connect(roles[0])
    owner.execute("BEGIN")
    with pytest.raises(InsufficientPrivilege, match="foreign server kafka"):
        owner.execute(
            "CREATE FOREIGN TABLE t (k int) SERVER olap OPTIONS (topic 't', stream_server 'kafka')"
        )


@pytest.mark.parametrize("damage", ["ALTER TABLE {} ADD x int", "UPDATE {} SET sealed = NULL"])
def test_broken_table_leaves_the_views_to_the_others(db, connect, roles, segments, damage):
    db.execute("CREATE FOREIGN TABLE sound (k int) SERVER olap; INSERT INTO sound VALUES (1)")
    connect(roles[0]).execute(damage.format(segments))
    warnings = []
    db.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    for view in ("tables", "segments", "columns"):
        assert db.column(f"SELECT table_name::text FROM olap.{view}") == ["sound"]
        assert 'olap table "t"' in warnings.pop()
