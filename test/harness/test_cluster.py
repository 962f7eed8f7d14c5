"""The harness itself: other suites prove nothing if it misses a crash."""

import os
import signal

import pytest

from harness import wait_until


def test_an_unasked_crash_is_reported(new_cluster):
    cluster = new_cluster()
    connection = cluster.connect()
    os.kill(connection.info.backend_pid, signal.SIGKILL)
    wait_until(lambda: "reinitializing" in cluster.log())
    with pytest.raises(AssertionError, match="terminated by signal 9"):
        cluster.check_for_crashes()


def test_kills_force_recovery_and_a_standby_follows(new_cluster):
    primary = new_cluster()
    connection = primary.connect()
    connection.execute("CREATE TABLE t AS SELECT 7 AS n")
    primary.kill_process(connection.info.backend_pid)
    primary.kill()
    primary.start()
    assert primary.log().count("automatic recovery in progress") == 2

    standby = new_cluster(primary=primary)
    primary.connect().execute("INSERT INTO t VALUES (8)")
    standby.wait_for_replay(primary)
    assert standby.connect().column("SELECT n FROM t ORDER BY n") == [7, 8]
