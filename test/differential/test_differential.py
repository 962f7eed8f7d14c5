"""One test for each seed. OLAP_SEEDS=100-199 runs other seeds; OLAP_ROWS sets the tables' size."""

import os
from random import Random

import psycopg
import pytest

from differential.cases import draw_case
from differential.partitions import PartitionedTable, PartitionedTwins
from differential.reproduction import write_reproduction
from differential.shapes import whole_table
from differential.tables import Table
from differential.twins import Twins
from harness import Cluster

FIRST_SEED, _, LAST_SEED = os.environ.get("OLAP_SEEDS", "0-39").partition("-")
SEEDS = range(int(FIRST_SEED), int(LAST_SEED or FIRST_SEED) + 1)
ROWS = int(os.environ.get("OLAP_ROWS", "0"))


@pytest.fixture(scope="module")
def shared_cluster(installation):
    # Without workers the segments stay as the seed made them, so a failure repeats.
    with Cluster(installation, {"olap.max_workers": 0, "work_mem": "64MB"}) as cluster:
        yield cluster


@pytest.mark.parametrize("seed", SEEDS)
def test_olap_answers_as_heap_does(db, seed):
    table = Table(seed, ROWS)
    run_cases(Twins(db, table), table, seed)


@pytest.mark.parametrize("seed", SEEDS[::7])
def test_partitions_answer_as_one_heap_does(db, seed):
    table = PartitionedTable(seed, ROWS)
    run_cases(PartitionedTwins(db, table), table, seed)


def run_cases(twins, table, seed):
    random = Random(seed)
    faults, case = [], None
    try:
        twins.load(random)
        for number in range(250 if table.rows < 5000 else 60):
            case = draw_case(random, table, None if number else whole_table)
            if fault := twins.fault(case):
                faults.append(write_reproduction(f"{seed}-{number}", fault, table, case))
    except psycopg.Error as error:
        faults.append(write_reproduction(str(seed), f"stopped: {error}", table, case))
    if faults:
        pytest.fail(
            f"{len(faults)} faults, all in build/differential/; the first:\n{faults[0]}", False
        )
    print(twins.tally)
    assert twins.tally["rows"] > twins.tally["error"]
    assert twins.tally["pushed down"] > twins.tally.total() / 10
