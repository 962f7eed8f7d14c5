"""DDL that reaches an olap table from an event trigger, or from the type of its parent."""

import pytest

OWNERS = "SELECT DISTINCT relowner::regrole::text FROM pg_class WHERE relname ~ '^(t$|_olap_)'"


@pytest.fixture
def on_ddl(db):
    """Runs a statement on each table that a command with one of the tags ends on."""

    def install(tags, statement):
        db.execute(f"""
            CREATE FUNCTION follow() RETURNS event_trigger LANGUAGE plpgsql AS $$
            DECLARE name text;
            BEGIN
                IF current_setting('test.following', true) = 'on' THEN RETURN; END IF;
                SET LOCAL test.following = 'on';
                FOR name IN SELECT DISTINCT objid::regclass FROM pg_event_trigger_ddl_commands()
                            WHERE object_type LIKE '%table%' LOOP
                    EXECUTE format('{statement}', name);
                END LOOP;
                SET LOCAL test.following = 'off';
            END $$;
            CREATE EVENT TRIGGER follow ON ddl_command_end WHEN TAG IN ({tags})
                EXECUTE FUNCTION follow()""")

    return install


@pytest.fixture
def role(db):
    name = f"{db.info.dbname}_keeper"
    db.execute(f"CREATE ROLE {name}; GRANT CREATE ON SCHEMA public TO {name}")
    return name


def create(db):
    db.execute("CREATE FOREIGN TABLE t (a int, b int) SERVER olap OPTIONS (sort_by 'a')")


def test_trigger_gives_a_new_table_away(db, on_ddl, role):
    on_ddl("'CREATE TABLE', 'CREATE FOREIGN TABLE'", f"ALTER TABLE %s OWNER TO {role}")
    create(db)
    db.execute("INSERT INTO t VALUES (1, 2)")
    assert db.rows("TABLE t") == [(1, 2)]
    assert db.column(OWNERS) == [role]


def test_trigger_for_heap_tables_leaves_the_stores_alone(db, on_ddl):
    on_ddl("'CREATE TABLE', 'ALTER TABLE'", "ALTER TABLE %s ADD changed_at timestamptz")
    create(db)
    db.execute("INSERT INTO t VALUES (1, 2)")
    assert db.rows("TABLE t") == [(1, 2)]


def test_trigger_changes_the_columns_of_a_new_table(db, on_ddl):
    on_ddl("'CREATE FOREIGN TABLE'", "ALTER TABLE %s DROP b, ADD c int DEFAULT 3")
    create(db)
    db.execute("INSERT INTO t VALUES (1)")
    assert db.rows("TABLE t") == [(1, 3)]


@pytest.mark.parametrize(
    ("change", "row"),
    [("RENAME a TO c", (1, 2)), ("DROP a", (2,)), ("ADD c int DEFAULT 3", (1, 2, 3))],
)
def test_trigger_alters_a_table_that_is_being_altered(db, on_ddl, role, change, row):
    create(db)
    db.execute("INSERT INTO t VALUES (1, 2)")
    on_ddl("'ALTER TABLE'", f"ALTER TABLE %s OWNER TO {role}")
    db.execute(f"ALTER TABLE t {change}")
    assert db.rows("TABLE t") == [row]
    assert db.column(OWNERS) == [role]


def test_one_statement_changes_the_owner_and_adds_columns(db, role):
    create(db)
    db.execute("INSERT INTO t VALUES (1, 2)")
    db.execute(f"ALTER TABLE t OWNER TO {role}, ADD c int DEFAULT 3, ADD d int")
    assert db.rows("TABLE t") == [(1, 2, 3, None)]
    assert db.column(OWNERS) == [role]


def test_old_rows_keep_the_default_that_a_trigger_replaces(db, on_ddl):
    create(db)
    db.execute("INSERT INTO t VALUES (1, 2)")
    on_ddl("'ALTER TABLE'", "ALTER TABLE %s ALTER c SET DEFAULT 4")
    db.execute("ALTER TABLE t ADD c int DEFAULT 3")
    db.execute("INSERT INTO t VALUES (5, 6)")
    assert db.rows("SELECT a, c FROM t ORDER BY a") == [(1, 3), (5, 4)]


def test_changes_come_from_the_type_of_a_parent(db):
    db.execute("""
        CREATE TYPE pair AS (a int, b int);
        CREATE TABLE parent OF pair;
        CREATE FOREIGN TABLE t () INHERITS (parent) SERVER olap OPTIONS (sort_by 'a');
        INSERT INTO t VALUES (1, 2)""")
    db.execute("ALTER TYPE pair ALTER ATTRIBUTE b TYPE float8 CASCADE")
    db.execute("ALTER TYPE pair ADD ATTRIBUTE c int CASCADE")
    db.execute("ALTER TYPE pair RENAME ATTRIBUTE a TO k CASCADE")
    db.execute("INSERT INTO t VALUES (3, 4, 5)")
    assert db.rows("SELECT k, b, c FROM parent ORDER BY k") == [(1, 2, None), (3, 4, 5)]
    assert "sort_by=k" in db.value("SELECT ftoptions FROM pg_foreign_table")
