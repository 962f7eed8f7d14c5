"""Fixtures for every pytest suite. Each fails its test if a server crashed unasked."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import pytest

from harness import Cluster, Connection, Installation, temporary_installation
from harness.cluster import Settings

DATABASE_NUMBERS = itertools.count(1)


@pytest.fixture(scope="session")
def installation() -> Iterator[Installation]:
    with temporary_installation() as installed:
        yield installed


@pytest.fixture(scope="session")
def shared_cluster(installation: Installation) -> Iterator[Cluster]:
    with Cluster(installation) as running:
        yield running


@pytest.fixture
def cluster(shared_cluster: Cluster) -> Iterator[Cluster]:
    """The server that tests share. One that restarts or reconfigures it takes `new_cluster`."""
    log_start = len(shared_cluster.log())
    yield shared_cluster
    shared_cluster.wait_until_ready()
    print(shared_cluster.log()[log_start:][-4000:])
    shared_cluster.check_for_crashes()


@pytest.fixture
def db(cluster: Cluster) -> Iterator[Connection]:
    """A connection to a new database with the extension, on the shared server."""
    name = f"test_{next(DATABASE_NUMBERS)}"
    with cluster.create_database(name) as connection:
        yield connection
        connection.close()
    cluster.wait_until_ready()
    with cluster.connect() as admin:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def connect(cluster: Cluster, db: Connection) -> Iterator[Callable[..., Connection]]:
    """Opens further connections to the database of `db`; takes `user` and psycopg's options."""
    name = db.info.dbname
    with ExitStack() as stack:

        def open_connection(user: str = "postgres", **options: object) -> Connection:
            connection = cluster.connect(name, user, **options)
            stack.callback(connection.close)
            return connection

        yield open_connection


@pytest.fixture
def new_cluster(installation: Installation) -> Iterator[Callable[..., Cluster]]:
    """Starts servers of the test's own: with `settings`, or as a standby of `primary`."""
    with ExitStack() as stack:

        def start(settings: Settings | None = None, primary: Cluster | None = None) -> Cluster:
            started = stack.enter_context(Cluster(installation, settings, primary=primary))
            stack.callback(lambda: print(started.log()[-4000:]))
            return started

        yield start
