"""Fixtures for the tests that need Kafka."""

import subprocess
from collections.abc import Iterator

import pytest

from kafka.mock_broker import PROGRAM, MockBroker


@pytest.fixture(scope="session")
def broker_program() -> None:
    subprocess.run(["cmake", "--build", PROGRAM.parent, "--target", PROGRAM.name], check=True)


@pytest.fixture
def broker(broker_program: None) -> Iterator[MockBroker]:
    """A broker of the test's own, without topics."""
    with MockBroker() as running:
        yield running
