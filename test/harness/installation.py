"""A private copy of PostgreSQL's tree with the extension installed into it.

PostgreSQL finds its libraries and extensions relative to its own program. So a copy of that
program in a mirrored tree sees our files, on any version and without a system-wide install.
"""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PG_CONFIG = os.environ.get("PG_CONFIG", "pg_config")
SAMPLE_SETTINGS = "postgresql.conf.sample"
# PostgreSQL refuses to run as root.
SERVER_USER = pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def pg_config(option: str) -> Path:
    return Path(subprocess.check_output([PG_CONFIG, option], text=True).strip())


def has_icu() -> bool:
    return "#define USE_ICU 1" in (pg_config("--includedir-server") / "pg_config.h").read_text()


def make_server_directory(path: Path) -> Path:
    """Creates a folder that only the server's user may enter: connections need no password."""
    path.mkdir(mode=0o700, exist_ok=True)
    if SERVER_USER:
        os.chown(path, SERVER_USER.pw_uid, SERVER_USER.pw_gid)
    return path


def as_server_user(*command: str | Path) -> list[str]:
    """The command, changed to run as the server's user and to quit when its parent thread ends."""
    identity = []
    if SERVER_USER:
        identity = [
            f"--reuid={SERVER_USER.pw_uid}",
            f"--regid={SERVER_USER.pw_gid}",
            "--clear-groups",
        ]
    return ["setpriv", *identity, "--pdeathsig=QUIT", *map(str, command)]


def run_as_server_user(*command: str | Path) -> None:
    subprocess.run(as_server_user(*command), cwd="/", stdout=subprocess.DEVNULL, check=True)


class Installation:
    """Builds the extension and installs it under `directory`, which the server's user can read."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._root = directory / "install"
        self._scratch = make_server_directory(directory / "servers")
        # Test processes start together, and two runs of CMake in one directory can fail.
        make = subprocess.run(
            [
                "flock",
                "Makefile",
                "make",
                "-s",
                "--no-print-directory",
                "install",
                f"DESTDIR={self._root}",
            ],
            cwd=REPOSITORY,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            umask=0o022,
            check=False,
        )
        if make.returncode != 0:
            raise RuntimeError(f"the build failed:\n{make.stdout}")
        bindir, sharedir = pg_config("--bindir"), pg_config("--sharedir")
        self._bindir = self._mirrored(bindir)
        self._bindir.mkdir(parents=True, exist_ok=True)
        self._bindir.chmod(0o755)
        for name in ("postgres", "pg_ctl"):
            shutil.copy(bindir / name, self._bindir)
        for folder in (
            bindir,
            sharedir / "extension",
            sharedir,
            pg_config("--pkglibdir"),
            pg_config("--libdir"),
        ):
            self._link_missing_entries(folder)

    def program(self, name: str) -> Path:
        """The path of one of PostgreSQL's programs, such as psql or pg_dump."""
        return self._bindir / name

    @property
    def extension_directory(self) -> Path:
        return self._mirrored(pg_config("--sharedir")) / "extension"

    @cached_property
    def search_settings(self) -> dict[str, str]:
        """For builds that ignore where their program lies, as conda-forge's do. From 18 on."""
        if "extension_control_path" not in (pg_config("--sharedir") / SAMPLE_SETTINGS).read_text():
            return {}
        return {
            "dynamic_library_path": f"{self._mirrored(pg_config('--pkglibdir'))}:$libdir",
            "extension_control_path": f"{self._mirrored(pg_config('--sharedir'))}:$system",
        }

    def new_directory(self) -> Path:
        """A folder of the server's user, short enough to hold a socket."""
        return make_server_directory(Path(tempfile.mkdtemp(prefix="", dir=self._scratch)))

    @cached_property
    def template(self) -> Path:
        """An empty data directory. Copying it is several times faster than initdb."""
        path = self.new_directory()
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8"]
        run_as_server_user(self.program("initdb"), "--no-sync", *options, path)
        return path

    def _mirrored(self, path: Path) -> Path:
        return self._root / path.relative_to("/")

    def _link_missing_entries(self, folder: Path) -> None:
        mirror = self._mirrored(folder)
        if not mirror.is_dir():
            return
        for name in set(os.listdir(folder)) - set(os.listdir(mirror)):
            # A system-wide olap_fdw must not show through.
            if not name.startswith("olap_fdw"):
                (mirror / name).symlink_to(folder / name)


class OtherInstallation(Installation):
    """Another PostgreSQL, which has the extension already. It is used where it lies."""

    def __init__(self, bindir: Path, beside: Installation) -> None:
        self._bindir = bindir
        self._scratch = beside.new_directory()
        self.search_settings = {}


@contextmanager
def temporary_installation() -> Iterator[Installation]:
    """An installation outside the working copy, which the server's user may be unable to read.

    It is removed on the way out, also after SIGTERM or SIGHUP.
    """
    # Variables such as PGHOSTADDR and PGOPTIONS would redirect or alter our connections.
    for name in [name for name in os.environ if name.startswith("PG") and name != "PG_CONFIG"]:
        del os.environ[name]
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="olap_fdw.") as directory:
        os.chmod(directory, 0o755)
        yield Installation(Path(directory))
