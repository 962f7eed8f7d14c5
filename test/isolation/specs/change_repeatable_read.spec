# An old snapshot may change any row that no other transaction has, wherever merges have put it.

setup
{
    CREATE FOREIGN TABLE t (k int, v int) SERVER olap OPTIONS (sort_by 'k');
    INSERT INTO t VALUES (4, 0), (2, 0);
    INSERT INTO t VALUES (3, 0), (1, 0);
}
teardown { DROP FOREIGN TABLE t; }

session a
step a_begin   { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t; }
step a_add     { UPDATE t SET v = v + 1 WHERE k = 1; }
step a_delete  { DELETE FROM t WHERE k = 4; }
step a_empty   { DELETE FROM t; }
step a_compact { SELECT olap.compact('t'); }
step a_read    { SELECT string_agg(k || ':' || v, ' ' ORDER BY k) AS rows FROM t; }
step a_commit  { COMMIT; }

session b
step b_begin   { BEGIN; }
step b_same    { UPDATE t SET v = v + 10 WHERE k = 1; }
step b_other   { UPDATE t SET v = v + 10 WHERE k = 3; }
step b_drop    { DELETE FROM t WHERE k <= 3; }
step b_insert  { INSERT INTO t VALUES (0, 0); }
step b_compact { SELECT olap.compact('t'); }
step b_vacuum  { VACUUM; }
step b_commit  { COMMIT; }
step b_undo    { ROLLBACK; }

permutation a_begin b_other a_add a_read a_commit a_read
permutation a_begin b_same a_add a_commit a_read
permutation a_begin b_begin b_same a_add b_commit a_commit a_read
permutation a_begin b_begin b_same a_add b_undo a_commit a_read
permutation a_begin b_drop a_add a_commit a_read
permutation a_begin b_other a_empty a_commit a_read

# Through two merges, whose records vacuum must keep.
permutation a_begin b_compact b_other b_insert b_compact b_vacuum a_add a_delete a_read a_add a_commit a_read
permutation a_begin b_insert b_compact a_empty a_read a_commit a_read
permutation a_begin b_begin b_compact b_undo b_insert b_compact a_add a_commit a_read

# The other change came before the merge, or after it.
permutation a_begin b_same b_compact a_add a_commit a_read
permutation a_begin b_compact b_same a_add a_commit a_read

# Its own merge does not show it what others have done.
permutation a_begin b_other a_delete a_compact a_read a_add a_read a_commit a_read
permutation a_begin b_compact a_delete a_compact a_read a_commit a_read
