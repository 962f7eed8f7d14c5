"""Against Apache Kafka: TLS, SASL, and where secrets must not show."""

import psycopg
import pytest
from psycopg import errors

from harness import wait_until
from kafka.real_broker import KEY_PASSWORD, PASSWORD, USER
from kafka.streams import count_once, events, status

LOGIN = f"username '{USER}', password '{PASSWORD}'"
TRUST = "ssl_ca_location '{0}/broker.crt'"
IDENTITY = "ssl_certificate_location '{0}/client.crt', ssl_key_location '{0}/client.key'"


def connect_through(db, kafka, listener, options, mapping):
    kafka.create_topic("ev")
    kafka.produce("ev", events(1, 10))
    db.execute(
        "CREATE SERVER kafka FOREIGN DATA WRAPPER olap_fdw"
        f" OPTIONS (brokers '{kafka.addresses[listener]}', {options.format(kafka.directory)})"
    )
    if mapping:
        db.execute(f"CREATE USER MAPPING FOR CURRENT_USER SERVER kafka OPTIONS ({mapping})")
    db.execute("CREATE FOREIGN TABLE ev (id int) SERVER kafka OPTIONS (topic 'ev')")


def wait_for_error(db, words):
    return wait_until(lambda: words in (status(db, "last_error") or ""), words)


@pytest.mark.parametrize(
    ("listener", "options", "mapping"),
    [
        ("SSL", f"{TRUST}, {IDENTITY}", f"ssl_key_password '{KEY_PASSWORD}'"),
        ("SASL_PLAINTEXT", "security_protocol 'SASL_PLAINTEXT'", LOGIN),
        ("SASL_SSL", TRUST, LOGIN),
        ("SASL_SSL", f"{TRUST}, sasl_mechanism 'scram-sha-256'", LOGIN),
        (
            "SASL_SSL",
            f"{TRUST}, security_protocol 'sasl_ssl', sasl_mechanism 'SCRAM-SHA-512'",
            LOGIN,
        ),
    ],
    ids=["mutual TLS", "PLAIN", "TLS by default", "SCRAM-256", "SCRAM-512"],
)
def test_a_secured_stream(kafka, db, listener, options, mapping):
    connect_through(db, kafka, listener, options, mapping)
    assert count_once(db) == 10
    db.execute("SELECT olap.seek_stream('ev', 'earliest')")
    assert count_once(db) == 10


def test_a_broker_that_is_not_trusted_is_not_read(kafka, db):
    connect_through(db, kafka, "SASL_SSL", "ssl_ca_location '{0}/client.crt'", LOGIN)
    wait_for_error(db, "certificate")
    assert db.value("SELECT count(*) FROM ev") == 0


def test_credentials_are_mended_online_and_show_nowhere(kafka, cluster, db):
    connect_through(db, kafka, "SASL_SSL", f"{TRUST}, sasl_mechanism 'SCRAM-SHA-512'", None)
    wait_for_error(db, "needs a user mapping")
    mapping = "USER MAPPING FOR PUBLIC SERVER kafka OPTIONS"
    with pytest.raises(psycopg.Error, match='meant "password"'):
        db.execute(f"CREATE {mapping} (pasword '{PASSWORD}')")
    with pytest.raises(psycopg.Error, match="option of a user mapping"):
        db.execute(f"ALTER SERVER kafka OPTIONS (password '{PASSWORD}')")
    db.execute(f"CREATE {mapping} (username '{USER}', password 'not-{PASSWORD}')")
    wait_for_error(db, "Authentication failed")
    shown = db.rows("TABLE olap.streams")
    db.execute(f"ALTER {mapping} (SET password '{PASSWORD}')")
    assert count_once(db) == 10
    assert PASSWORD not in f"{shown} {cluster.log()}"


def test_only_a_superuser_names_files(db):
    db.execute(
        """CREATE ROLE server_owner; GRANT USAGE ON FOREIGN DATA WRAPPER olap_fdw TO server_owner;
           SET ROLE server_owner;
           CREATE SERVER k FOREIGN DATA WRAPPER olap_fdw OPTIONS (security_protocol 'ssl')"""
    )
    for name in ("ca", "certificate", "key", "crl"):
        with pytest.raises(errors.InsufficientPrivilege):
            db.execute(f"ALTER SERVER k OPTIONS (ssl_{name}_location 'file.pem')")
    db.execute("RESET ROLE")
    for option in ('"ssl.ca.location"', '"sasl.password"', "sasl_mechanism"):
        with pytest.raises(psycopg.Error, match="invalid"):
            db.execute(f"ALTER SERVER k OPTIONS ({option} 'GSSAPI')")
