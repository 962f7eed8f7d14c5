"""Starts a coordinator, three shards and a replica of the first, on loopback ports.

Then runs a command, psql by default, against the coordinator, and removes everything.
"""

import argparse
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from harness.cluster import Cluster, Settings
from harness.installation import Installation, temporary_installation
from harness.scratch import run_in_foreground

DATABASE = "app"
LOOPBACK = "127.0.0.1"
SHARD_COUNT = 3
# A socket lies in a private folder, but every user of the machine can reach a port.
ACCESS_RULES = f"""local all all trust
local replication all trust
host all all {LOOPBACK}/32 scram-sha-256
"""
EXAMPLE_COLUMNS = "ts timestamptz, country text, amount numeric(12,2)"
EXAMPLE_ROWS = """
INSERT INTO events (ts, country, amount)
SELECT now() - i * interval '1 min', (ARRAY['de', 'fr', 'us'])[i % 3 + 1], i % 1000 / 10.0
FROM generate_series(1, 100000) i
"""


@dataclass
class Sharded:
    """Each server has the database `app`. The coordinator knows the shards as shard_1 and so on."""

    coordinator: Cluster
    shards: list[Cluster]
    replica: Cluster

    def distribute(self, table: str, columns: str, options: str = "") -> None:
        """Creates an olap table on each shard, and their parent, with a further column `shard`."""
        with self.coordinator.connect(DATABASE) as coordinator:
            coordinator.execute(
                f"CREATE TABLE {table} ({columns}, shard smallint) PARTITION BY LIST (shard)"
            )
            for number, shard in enumerate(self.shards, 1):
                with shard.connect(DATABASE) as db:
                    db.execute(
                        f"CREATE FOREIGN TABLE {table} ({columns},"
                        f" shard smallint NOT NULL DEFAULT {number} CHECK (shard = {number}))"
                        " SERVER olap" + (f" OPTIONS ({options})" if options else "")
                    )
                coordinator.execute(
                    f"CREATE FOREIGN TABLE {table}_{number} PARTITION OF {table}"
                    f" FOR VALUES IN ({number})"
                    f" SERVER shard_{number} OPTIONS (table_name '{table}')"
                )


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def register_shards(sharded: Sharded, password: str) -> None:
    with sharded.coordinator.connect(DATABASE) as db:
        db.execute("CREATE EXTENSION postgres_fdw")
        for number, shard in enumerate(sharded.shards, 1):
            # The replica stands in for its shard once it has been promoted, and not before.
            servers = [shard, sharded.replica] if number == 1 else [shard]
            hosts = ",".join(LOOPBACK for _ in servers)
            ports = ",".join(str(server.settings["port"]) for server in servers)
            db.execute(
                f"CREATE SERVER shard_{number} FOREIGN DATA WRAPPER postgres_fdw OPTIONS ("
                f" host '{hosts}', port '{ports}', target_session_attrs 'primary',"
                f" dbname '{DATABASE}', extensions 'olap_fdw',"
                " fetch_size '10000', batch_size '1000', connect_timeout '5');"
                f"CREATE USER MAPPING FOR postgres SERVER shard_{number}"
                f" OPTIONS (user 'postgres', password '{password}')"
            )


@contextmanager
def start_sharded(
    installation: Installation, settings: Settings | None = None
) -> Iterator[Sharded]:
    password = secrets.token_hex(16)
    with ExitStack() as stack:

        def start(primary: Cluster | None = None) -> Cluster:
            address = {"listen_addresses": LOOPBACK, "port": free_port()}
            cluster = Cluster(installation, {**(settings or {}), **address}, primary=primary)
            (cluster.data_directory / "pg_hba.conf").write_text(ACCESS_RULES)
            stack.enter_context(cluster)
            if primary is None:
                with cluster.create_database(DATABASE) as db:
                    db.execute(f"ALTER ROLE postgres PASSWORD '{password}'")
            return cluster

        shards = [start() for _ in range(SHARD_COUNT)]
        sharded = Sharded(start(), shards, start(primary=shards[0]))
        register_shards(sharded, password)
        yield sharded


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/cluster", description=__doc__)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    command = parser.parse_args().command or ["psql"]
    with temporary_installation() as installation, start_sharded(installation) as sharded:
        sharded.distribute("events", EXAMPLE_COLUMNS, "time_column 'ts'")
        for number, shard in enumerate(sharded.shards, 1):
            with shard.connect(DATABASE) as db:
                db.execute(EXAMPLE_ROWS)
            print(f"shard_{number}: psql '{shard.dsn(DATABASE)}'", file=sys.stderr)
        print(f"replica of shard_1: psql '{sharded.replica.dsn(DATABASE)}'", file=sys.stderr)
        print("Try: SELECT country, avg(amount) FROM events GROUP BY 1;", file=sys.stderr)
        return run_in_foreground(command, sharded.coordinator.environment(DATABASE))


if __name__ == "__main__":
    sys.exit(main())
