"""Runs a command, psql by default, against a throw-away server that has the extension."""

import argparse
import signal
import subprocess
import sys

from harness.cluster import Cluster
from harness.installation import temporary_installation


def run_in_foreground(command: list[str], environment: dict[str, str]) -> int:
    """Runs the command and leaves Ctrl-C to it: in psql that only cancels a query."""
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.run(command, env=environment, check=False).returncode
    finally:
        signal.signal(signal.SIGINT, previous)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/scratch", description=__doc__)
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a server setting"
    )
    parser.add_argument("--log", action="store_true", help="print the server's log at the end")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    settings = dict(setting.partition("=")[::2] for setting in arguments.set)

    with temporary_installation() as installation, Cluster(installation, settings) as cluster:
        cluster.create_database("scratch").close()
        status = run_in_foreground(arguments.command or ["psql"], cluster.environment("scratch"))
        if arguments.log:
            print(cluster.log(), file=sys.stderr)
        return status


if __name__ == "__main__":
    sys.exit(main())
