"""Short ways for tests to set up a stream and look at it."""

from collections.abc import Iterator
from typing import Any

from harness import Connection, wait_until
from kafka.mock_broker import MockBroker
from kafka.real_broker import RealBroker


def create_stream(
    db: Connection,
    broker: MockBroker | RealBroker,
    columns: str = "id int, v int",
    options: str = "",
    name: str = "ev",
) -> None:
    """Creates the table `name`, fed by the existing topic of that name."""
    db.execute(
        "CREATE SERVER IF NOT EXISTS kafka FOREIGN DATA WRAPPER olap_fdw"
        f" OPTIONS (brokers '{broker.address}', \"fetch.wait.max.ms\" '20')"
    )
    more = f", {options}" if options else ""
    db.execute(
        f"CREATE FOREIGN TABLE {name} ({columns}) SERVER kafka OPTIONS (topic '{name}'{more})"
    )


def events(first: int, last: int) -> Iterator[str]:
    return (f'{{"id": {number}, "v": 1}}' for number in range(first, last + 1))


def catch_up(db: Connection, name: str = "ev") -> None:
    caught_up = db.value("SELECT olap.wait_for_stream(%s, '60 s')", [name])
    assert caught_up, db.rows("TABLE olap.streams")


def count_once(db: Connection, name: str = "ev") -> int:
    """The number of rows once the stream has caught up, none of whose ids may repeat."""
    catch_up(db, name)
    ((rows, ids),) = db.rows(f"SELECT count(*), count(DISTINCT id) FROM {name}")
    assert rows == ids
    return int(rows)


def status(db: Connection, column: str) -> Any:
    """A column of olap.streams, for the first partition of the table `ev`."""
    return db.value(
        f"SELECT {column} FROM olap.streams WHERE table_name = 'ev'::regclass"
        " ORDER BY partition LIMIT 1"
    )


def wait_for_stop(db: Connection) -> str:
    """Waits until the stream of `ev` has stopped itself, and returns why."""
    wait_until(lambda: status(db, "state") == "stopped", "the stream to stop")
    return str(status(db, "last_error"))
