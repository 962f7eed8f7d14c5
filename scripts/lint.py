"""Lints or formats the given files and folders; by default, all that git does not ignore."""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.installation import REPOSITORY, pg_config
from scripts import layers, type_names

Command = list[str | Path]


def project_files(roots: list[str]) -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *roots]
    names = subprocess.check_output(command, text=True).split("\0")
    return [Path(name) for name in names if os.path.isfile(name)]


def with_suffix(files: list[Path], *suffixes: str) -> list[Path]:
    return [file for file in files if file.suffix in suffixes]


def is_shell_script(file: Path) -> bool:
    return file.suffix in ("", ".sh") and file.read_bytes().startswith(b"#!/usr/bin/env bash")


def on_files(command: str, files: list[Path]) -> list[Command]:
    return [[*command.split(), *files]] if files else []


def clang_tidy(file: Path) -> Command:
    if file.suffix == ".cc":
        # The fuzzers are not in the default build, so they borrow another file's flags.
        includes = (f"--extra-arg=-I{REPOSITORY / folder}" for folder in ("src", "test"))
        return ["clang-tidy", "--quiet", "-p", "build/lint", *includes, file]
    postgres = ("-isystem", pg_config("--includedir-server"), "-D_GNU_SOURCE")
    return ["clang-tidy", "--quiet", file, "--", "-Isrc", "-Wall", *postgres]


def format_commands(files: list[Path]) -> list[Command]:
    python = with_suffix(files, ".py")
    return [
        *on_files("clang-format -i", with_suffix(files, ".c", ".cc", ".h")),
        *on_files("ruff check --quiet --select I --fix", python),
        *on_files("ruff format --quiet", python),
    ]


def lint_commands(files: list[Path]) -> list[Command]:
    python = with_suffix(files, ".py")
    return [
        *on_files("clang-format --dry-run -Werror", with_suffix(files, ".c", ".cc", ".h")),
        *on_files("ruff format --diff --quiet", python),
        *on_files("ruff check --quiet", python),
        *on_files("mypy", [file for file in python if not file.name.startswith("test_")]),
        *on_files("shellcheck", [file for file in files if is_shell_script(file)]),
        *map(clang_tidy, with_suffix(files, ".c", ".cc")),
    ]


def passes(command: Command) -> bool:
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    if result.returncode != 0:
        print(f"{command[0]} failed:\n{result.stdout}", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", help="relative to the repository")
    parser.add_argument("--format", action="store_true", help="rewrite instead of checking")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    os.chdir(REPOSITORY)
    files = project_files(arguments.paths)
    if not files:
        parser.error("no such files in the repository")
    if arguments.format:
        return 0 if all(map(passes, format_commands(files))) else 1

    sources = [file for file in with_suffix(files, ".c", ".cc", ".h") if file.parts[0] == "src"]
    faults = [fault for file in sources for fault in layers.faults(file)]
    faults += type_names.faults([file for file in sources if file.is_relative_to("src/engine")])
    for fault in faults:
        print(fault)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        failures = len(faults) + list(pool.map(passes, lint_commands(files))).count(False)
    print(f"lint: {len(files)} files, {failures} failed checks")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
