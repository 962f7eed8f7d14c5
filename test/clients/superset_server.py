"""A throw-away Apache Superset on a loopback port, with the user `admin`."""

import os
import secrets
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import wait_until
from harness.sharded import LOOPBACK, free_port

# Without CSRF tokens, the browser's session can call the API too.
CONFIGURATION = """
SECRET_KEY = {key!r}
SQLALCHEMY_DATABASE_URI = "sqlite:///{home}/superset.db?check_same_thread=false"
WTF_CSRF_ENABLED = False
"""


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def running_superset(password: str) -> Iterator[str]:
    """Yields its address."""
    with tempfile.TemporaryDirectory() as home, open("build/superset.log", "w") as log:
        configuration = Path(home, "configuration.py")
        configuration.write_text(CONFIGURATION.format(key=secrets.token_hex(), home=home))
        environment = {
            **os.environ,
            "SUPERSET_HOME": home,
            "SUPERSET_CONFIG_PATH": str(configuration),
            "SCARF_ANALYTICS": "false",
        }
        admin = "--username admin --firstname Superset --lastname Admin --email admin@example.com"
        for step in ("db upgrade", f"fab create-admin {admin} --password {password}", "init"):
            command = ["superset", *step.split()]
            subprocess.run(command, env=environment, stdout=log, stderr=log, check=True)
        port = free_port()
        command = ["superset", "run", "--host", LOOPBACK, "--port", str(port), "--with-threads"]
        with subprocess.Popen(command, env=environment, stdout=log, stderr=log) as server:
            try:
                wait_until(lambda: is_listening(port), "Superset to start", timeout=120)
                yield f"http://{LOOPBACK}:{port}"
            finally:
                server.terminate()
