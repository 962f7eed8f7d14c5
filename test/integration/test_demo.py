"""The demo, without a terminal and with few rows."""

import os
import subprocess

from harness import REPOSITORY


def test_the_demo_agrees_with_the_heap_and_leaves_nothing(installation):
    temporary = installation.directory / "demo"
    temporary.mkdir()
    temporary.chmod(0o755)
    printed = subprocess.check_output(
        [REPOSITORY / "scripts" / "python", "-m", "scripts.demo", "--rows=20000"],
        env={**os.environ, "TMPDIR": str(temporary)},
        stdin=subprocess.DEVNULL,
        text=True,
    )
    assert printed.count("same answer") == 5
    assert not list(temporary.iterdir())
