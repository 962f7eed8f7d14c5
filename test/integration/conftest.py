"""Fixtures for the tests that need Kafka."""

import subprocess
from collections.abc import Iterator

import pytest

from harness import REPOSITORY, Installation
from kafka.mock_broker import PROGRAM, MockBroker
from kafka.real_broker import RealBroker


@pytest.fixture(scope="session")
def broker_program() -> None:
    build = ["cmake", "--build", str(PROGRAM.parent), "--target", PROGRAM.name]
    subprocess.run(["flock", REPOSITORY / "Makefile", *build], check=True)


@pytest.fixture
def broker(broker_program: None) -> Iterator[MockBroker]:
    """A broker of the test's own, without topics."""
    with MockBroker() as running:
        yield running


@pytest.fixture(scope="session")
def shared_kafka(installation: Installation) -> Iterator[RealBroker]:
    directory = installation.directory / "kafka"
    directory.mkdir()
    directory.chmod(0o755)
    with RealBroker(directory) as running:
        yield running


@pytest.fixture
def kafka(shared_kafka: RealBroker) -> RealBroker:
    """Apache Kafka, which tests share, without topics."""
    shared_kafka.delete_topics()
    return shared_kafka
