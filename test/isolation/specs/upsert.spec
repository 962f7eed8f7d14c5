# Upserts take turns, and every snapshot sees each key once.

setup
{
    CREATE FOREIGN TABLE t (k int, v int, gone bool) SERVER olap
        OPTIONS (primary_key 'k', version_column 'v', delete_column 'gone');
    INSERT INTO t VALUES (1, 1), (2, 1);
    INSERT INTO t VALUES (3, 1);
}
teardown { DROP FOREIGN TABLE t; }

session a
step a_begin  { BEGIN; }
step a_old    { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t; }
step a_serial { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM t; }
step a_one    { INSERT INTO t VALUES (1, 5); }
step a_new    { INSERT INTO t VALUES (9, 5); }
step a_keep   { INSERT INTO t VALUES (9, 8) ON CONFLICT DO NOTHING; }
step a_move   { UPDATE t SET k = 9 WHERE k = 3; }
step a_read   { SELECT string_agg(k || ':' || v, ' ' ORDER BY k) AS rows FROM t; }
step a_commit { COMMIT; }

session b
step b_begin   { BEGIN; }
step b_serial  { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM t; }
step b_one     { INSERT INTO t VALUES (1, 3); }
step b_new     { INSERT INTO t VALUES (9, 7); }
step b_other   { INSERT INTO t VALUES (2, 3), (8, 3); }
step b_add     { UPDATE t SET v = v + 10 WHERE k = 1; }
step b_delete  { INSERT INTO t VALUES (9, 7, true); }
step b_compact { SELECT olap.compact('t'); }
step b_commit  { COMMIT; }
step b_undo    { ROLLBACK; }

# The one who waits builds on what the other has left.
permutation b_begin b_new a_read a_new b_commit a_read
permutation b_begin b_new a_new b_undo a_read
permutation b_begin b_new a_keep b_commit a_read
permutation b_begin b_delete a_new b_commit a_read
permutation b_begin b_add a_one b_commit a_read
permutation a_begin a_one b_add a_commit a_read
permutation b_begin b_new a_move b_commit a_read
permutation b_begin b_compact a_one b_commit a_read

# An old snapshot fails only over a key that another transaction has written.
permutation a_old b_other b_compact a_one a_new a_read a_one a_read a_commit a_read
permutation a_old b_one a_read a_one a_commit a_read
permutation a_old b_new a_new a_commit a_read
permutation a_old b_new b_compact a_new a_commit a_read
permutation a_old b_one b_compact a_one a_commit a_read
permutation a_old b_delete a_new a_read a_commit a_read
permutation a_old b_new a_move a_commit a_read
permutation a_old b_delete b_compact a_move a_read a_commit a_read
permutation a_serial b_serial b_other b_commit a_new a_commit a_read
