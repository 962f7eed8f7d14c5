"""Runs option_fuzzer.c in a throw-away server, from the options in the tests and the docs."""

import re
import sys
from contextlib import suppress

import psycopg

from harness import REPOSITORY, Cluster, temporary_installation

OPTION = re.compile(r"""\b([a-z][\w.]+)"? (?:'([^']*)'|\$\$(.*?)\$\$)""", re.DOTALL)
# The backend's own signals stay its own.
FLAGS = "-handle_int=0 -handle_term=0 -handle_usr1=0 -handle_usr2=0 -max_len=400"


def samples() -> set[str]:
    files = [*REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("sql/*.sql")]
    files += REPOSITORY.glob("test/integration/*.py")
    found = (match for file in files for match in OPTION.finditer(file.read_text()))
    return {f"{match[1]}={match[2] or match[3] or ''}"[:400] for match in found}


def main() -> int:
    with temporary_installation() as installation, Cluster(installation) as cluster:
        corpus = installation.new_directory()
        for number, sample in enumerate(samples()):
            (corpus / str(number)).write_text(sample)
        db = cluster.create_database("fuzz")
        db.execute(
            "CREATE FUNCTION fuzz(text) RETURNS int AS 'olap_fdw', 'olap_fuzz_options' LANGUAGE c"
        )
        with suppress(psycopg.OperationalError):
            db.execute("SELECT fuzz(%s)", [" ".join([FLAGS, *sys.argv[1:], str(corpus)])])
        log = cluster.log()
        print(log[-3000:])
        return 0 if re.search(r"^Done \d+ runs", log, re.MULTILINE) else 1


if __name__ == "__main__":
    sys.exit(main())
