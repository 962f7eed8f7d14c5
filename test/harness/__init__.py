"""Throw-away PostgreSQL servers with this working copy's extension, for tests and benchmarks."""

from harness.cluster import Cluster
from harness.connection import Connection
from harness.installation import REPOSITORY, Installation, temporary_installation
from harness.waiting import wait_until

__all__ = [
    "REPOSITORY",
    "Cluster",
    "Connection",
    "Installation",
    "temporary_installation",
    "wait_until",
]
