"""psycopg and the JDBC driver, with prepared statements and cursors."""

import os
import secrets
import subprocess
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

from harness.sharded import ACCESS_RULES, LOOPBACK, free_port

TABLE = "CREATE FOREIGN TABLE t (k int, ts timestamptz, amount numeric(8,2)) SERVER olap"
SUMS = [Decimal(hours * (hours + 1) // 2).scaleb(-2) for hours in range(1, 13)]
JDBC_DRIVER = os.environ.get("JDBC_DRIVER", "/usr/share/java/postgresql.jar")


def hour(number):
    return datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(hours=number)


def test_psycopg(db, connect):
    db.execute(TABLE)
    client = connect(autocommit=False, prepare_threshold=0)
    with client.cursor().copy("COPY t FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["int4", "timestamptz", "numeric"])
        for k in range(1, 5001):
            copy.write_row((k, hour(k), Decimal(k).scaleb(-2)))
    client.commit()

    query = "SELECT sum(amount) FROM t WHERE ts <= %s"
    sums = [client.execute(query, [hour(n)], binary=True).fetchone()[0] for n in range(1, 13)]
    assert sums == SUMS
    name = client.value("SELECT name FROM pg_prepared_statements WHERE statement ~ '^SELECT sum'")
    assert client.pushed_down(f"EXECUTE {name} (now())") == ["filter", "aggregate"]

    with client.cursor("rows", scrollable=True, withhold=True) as cursor:
        cursor.execute("SELECT k FROM t WHERE k > %s ORDER BY ts DESC", [10])
        assert cursor.fetchmany(2) == [(5000,), (4999,)]
        client.execute("DELETE FROM t")
        client.commit()
        cursor.scroll(-1)
        assert [k for (k,) in cursor] == list(range(4999, 10, -1))


def test_jdbc(new_cluster):
    port, password = free_port(), secrets.token_hex()
    cluster = new_cluster()
    db = cluster.create_database("app")
    db.execute(f"{TABLE}; CREATE ROLE bi LOGIN PASSWORD '{password}'; GRANT ALL ON t TO bi")
    (cluster.data_directory / "pg_hba.conf").write_text(ACCESS_RULES)
    cluster.restart({"listen_addresses": LOOPBACK, "port": port})
    url = f"jdbc:postgresql://{LOOPBACK}:{port}/app"
    printed = subprocess.check_output(
        ["java", "-cp", JDBC_DRIVER, Path(__file__).with_name("Client.java"), url],
        env={**os.environ, "PASSWORD": password},
        text=True,
    )
    assert printed.split() == [*map(str, SUMS), "0"]


def test_a_role_with_grants_on_the_table_is_shown_no_store(db, connect):
    role = f"{db.info.dbname}_bi"
    db.execute(f"{TABLE}; CREATE ROLE {role} LOGIN; GRANT SELECT ON t TO {role}")
    listed = "SELECT table_name::text FROM information_schema.tables WHERE table_schema = 'public'"
    assert connect(role).column(listed) == ["t"]
