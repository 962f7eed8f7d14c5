# FOR UPDATE and its kin take the table's turn, so that what was read can be written back.

setup
{
    CREATE FOREIGN TABLE t (k int, v int) SERVER olap;
    INSERT INTO t VALUES (1, 0), (2, 0);
    CREATE PROCEDURE add_by_hand(amount int) LANGUAGE plpgsql AS $$
    DECLARE
        old int;
    BEGIN
        SELECT v INTO old FROM t WHERE k = 1 FOR UPDATE;
        UPDATE t SET v = old + amount WHERE k = 1;
    END $$;
}
teardown { DROP FOREIGN TABLE t; DROP PROCEDURE add_by_hand; }

session a
step a_begin  { BEGIN; }
step a_add    { CALL add_by_hand(1); }
step a_share  { SELECT v FROM t WHERE k = 1 FOR SHARE; }
step a_commit { COMMIT; }

session b
step b_add    { CALL add_by_hand(10); }
step b_lock   { SELECT v FROM t WHERE k = 1 FOR UPDATE; }
step b_nowait { SELECT v FROM t WHERE k = 1 FOR UPDATE NOWAIT; }
step b_skip   { SELECT v, (SELECT count(*) FROM t) FROM t WHERE k = 1 FOR UPDATE SKIP LOCKED; }
step b_within { WITH free AS (SELECT k FROM t FOR SHARE SKIP LOCKED)
                SELECT (SELECT count(*) FROM free) AS free, count(*) AS rows FROM t; }
step b_delete { DELETE FROM t WHERE k = 1; }
step b_insert { INSERT INTO t VALUES (3, 0); }
step b_read   { SELECT v FROM t WHERE k = 1; }

permutation a_begin a_add b_add a_commit b_read
permutation a_begin a_add b_lock a_commit
permutation a_begin a_share b_insert b_read b_nowait b_delete a_commit b_nowait
permutation a_begin a_add b_skip b_within a_commit b_skip b_within
