"""One throw-away server, reached only through a socket in its own folder."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

from harness.connection import Connection
from harness.installation import (
    Installation,
    as_server_user,
    make_server_directory,
    run_as_server_user,
)
from harness.waiting import wait_until

Settings = Mapping[str, object]

BASE_SETTINGS: Settings = {
    "shared_preload_libraries": "olap_fdw",
    "listen_addresses": "",
    "port": 5432,
    "timezone": "UTC",
    "log_timezone": "UTC",
    # Killing the server loses nothing that it wrote; only a power cut would.
    "fsync": "off",
    # Keeps shared memory in the data directory, so that a killed server leaves none behind.
    "dynamic_shared_memory_type": "mmap",
}

CRASH = re.compile(
    r"\(PID (?P<pid>\d+)\) (was terminated by signal|exited with exit code (?![01]\b))"
    r"|PANIC:  |^TRAP: |^terminate called|==ERROR: \w+Sanitizer"
)


class Cluster:
    """A server that is stopped at first; `with` starts it, and ends by looking for crashes.

    Without `directory` its files are temporary. With one they stay, and are used again.
    Start it from the main thread: it quits when the thread that started it ends.
    """

    def __init__(
        self,
        installation: Installation,
        settings: Settings | None = None,
        *,
        directory: Path | None = None,
        primary: "Cluster | None" = None,
    ) -> None:
        self.installation = installation
        self._is_temporary = directory is None
        self.directory = (
            make_server_directory(directory) if directory else installation.new_directory()
        )
        self.data_directory = self.directory / "data"
        self.log_path = self.directory / "server.log"
        self.settings = {**BASE_SETTINGS, **installation.search_settings, **(settings or {})}
        self._postmaster: subprocess.Popen[bytes] | None = None
        self._killed_pids: set[int] = set()
        self._checked_log_lines = 0
        self.log_path.write_text("")
        if primary:
            backup = (installation.program("pg_basebackup"), "--no-sync", "--checkpoint=fast")
            run_as_server_user(*backup, "-R", "-d", primary.dsn(), "-D", self.data_directory)
        elif not self.data_directory.exists():
            run_as_server_user("cp", "-a", installation.template, self.data_directory)

    def __enter__(self) -> "Cluster":
        try:
            self.start()
        except BaseException:
            self.stop("immediate")
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.stop("immediate" if self._is_temporary else "fast")
            self.check_for_crashes()
        finally:
            if self._is_temporary:
                shutil.rmtree(self.directory)

    def start(self, settings: Settings | None = None) -> None:
        """Starts the server with these further settings, and waits until it takes connections."""
        self.settings.update(settings or {})
        self.write_settings()
        postgres = self.installation.program("postgres")
        with self.log_path.open("ab") as log:
            self._postmaster = subprocess.Popen(
                as_server_user(postgres, "-D", self.data_directory, "-k", self.directory),
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.wait_until_ready()

    def stop(self, mode: str = "fast") -> None:
        """Shuts down, in pg_ctl's mode `fast` or `immediate`."""
        if self._postmaster:
            self._postmaster.send_signal({"fast": signal.SIGINT, "immediate": signal.SIGQUIT}[mode])
            self._postmaster.wait()
            self._postmaster = None

    def restart(self, settings: Settings | None = None) -> None:
        self.stop()
        self.start(settings)

    def kill(self) -> None:
        """kill -9 of all the server's processes. The next `start` runs crash recovery."""
        assert self._postmaster, "the server is not running"
        # While stopped it can start no new child.
        self._postmaster.send_signal(signal.SIGSTOP)
        children = psutil.Process(self._postmaster.pid).children()
        for child in children:
            child.kill()
        wait_until(
            lambda: all(
                c.status() == psutil.STATUS_ZOMBIE and c.num_threads() == 1 for c in children
            ),
            "the server's processes to end",
        )
        self._postmaster.kill()
        self._postmaster.wait()
        self._postmaster = None

    def kill_process(self, pid: int) -> None:
        """kill -9 of one backend or worker; returns when the server has recovered from that."""
        restarts = self.log().count("; reinitializing")
        self._killed_pids.add(pid)
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: self.log().count("; reinitializing") > restarts, "the restart")
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        wait_until(self._is_ready, "the server to take connections", timeout=300)

    def wait_for_replay(self, primary: "Cluster") -> None:
        """Waits until this standby shows all that the primary has committed."""
        with primary.connect() as source, self.connect() as standby:
            position = source.value("SELECT pg_current_wal_flush_lsn()")
            replayed = "SELECT pg_last_wal_replay_lsn() >= %s::pg_lsn"
            wait_until(lambda: standby.value(replayed, [position]), "the standby to catch up")

    def dsn(self, database: str = "postgres", user: str = "postgres") -> str:
        port = str(self.settings["port"])
        return make_conninfo(host=str(self.directory), port=port, dbname=database, user=user)

    def environment(self, database: str = "postgres") -> dict[str, str]:
        """Our environment, with PostgreSQL's client programs pointed at this server."""
        return {
            **os.environ,
            "PATH": f"{self.installation.program('psql').parent}:{os.environ['PATH']}",
            "PGHOST": str(self.directory),
            "PGPORT": str(self.settings["port"]),
            "PGUSER": "postgres",
            "PGDATABASE": database,
        }

    def connect(
        self, database: str = "postgres", user: str = "postgres", **options: Any
    ) -> Connection:
        """A connection in autocommit mode that prepares no statement unless asked to."""
        options = {"autocommit": True, "prepare_threshold": None, **options}
        return Connection.connect(self.dsn(database, user), **options)

    def create_database(self, name: str) -> Connection:
        """Creates a database with the extension, and connects to it."""
        with self.connect() as admin:
            admin.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        connection = self.connect(name)
        connection.execute("CREATE EXTENSION olap_fdw")
        return connection

    def run(
        self,
        program: str,
        *arguments: str | Path,
        database: str = "postgres",
        stdin: str = "",
        check: bool = True,
    ) -> subprocess.CompletedProcess[str]:
        """Runs a client program, such as psql or pg_dump, and captures what it prints."""
        result = subprocess.run(
            [self.installation.program(program), *arguments],
            env=self.environment(database),
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        if check and result.returncode != 0:
            raise RuntimeError(f"{program} ended with {result.returncode}:\n{result.stderr}")
        return result

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def check_for_crashes(self) -> None:
        """Fails if, since the last check, the log shows a crash that we did not cause."""
        lines = self.log().splitlines()
        first, self._checked_log_lines = self._checked_log_lines, len(lines)
        for number in range(first, len(lines)):
            crash = CRASH.search(lines[number])
            if crash and int(crash["pid"] or 0) not in self._killed_pids:
                context = "\n".join(lines[max(first, number - 10) : number + 10])
                raise AssertionError(f"the server crashed:\n{context}")

    def _is_ready(self) -> bool:
        if not self._postmaster or self._postmaster.poll() is not None:
            raise RuntimeError(f"the server is not running:\n{self.log()[-4000:]}")
        with suppress(psycopg.OperationalError), self.connect():
            return True
        return False

    def write_settings(self) -> None:
        # Not on the command line, where they would override ALTER SYSTEM.
        with (self.data_directory / "postgresql.conf").open("w") as file:
            for name, value in self.settings.items():
                escaped = str(value).replace("\\", "\\\\").replace("'", "''")
                file.write(f"{name} = '{escaped}'\n")
