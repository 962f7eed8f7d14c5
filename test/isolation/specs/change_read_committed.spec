# Changes take turns, and each builds on the one before. Readers and appends never wait.

setup
{
    CREATE FOREIGN TABLE t (k int, v int) SERVER olap OPTIONS (sort_by 'k');
    INSERT INTO t VALUES (4, 0), (2, 0);
    INSERT INTO t VALUES (3, 0), (1, 0);
}
teardown { DROP FOREIGN TABLE t; }

session a
step a_begin    { BEGIN; }
step a_add      { UPDATE t SET v = v + 1 WHERE k = 1; }
step a_delete   { DELETE FROM t WHERE k = 3; }
step a_drop     { DELETE FROM t WHERE k IN (1, 3); }
step a_save     { SAVEPOINT s; }
step a_undo     { ROLLBACK TO s; }
step a_commit   { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_add      { UPDATE t SET v = v + 10 WHERE k IN (1, 3) RETURNING *; }
step b_in_with  { WITH u AS (UPDATE t SET v = v + 10 WHERE k = 1 RETURNING v) TABLE u; }
step b_insert   { INSERT INTO t VALUES (5, 0); }
step b_seal     { SELECT olap.seal('t'); }
step b_begin    { BEGIN; }
step b_commit   { COMMIT; }
step b_read     { SELECT string_agg(k || ':' || v, ' ' ORDER BY k) AS rows FROM t; }
step b_segments { SELECT state, row_count, deleted_rows FROM olap.segments
                  WHERE table_name = 't'::regclass ORDER BY 1; }

permutation a_begin a_add a_delete b_insert b_read b_add a_commit b_read
permutation a_begin a_add b_in_with a_commit b_read
permutation a_begin a_add a_delete b_add a_rollback b_read

# Rolling back to a savepoint gives up the deletes after it, and the turn if it was taken there.
permutation a_begin a_save a_delete b_add a_undo a_add a_commit b_read
permutation a_begin a_add a_save a_delete b_add a_undo a_commit b_read

# A merge carries over what was deleted, or dropped whole, while it was being built.
permutation a_begin a_add b_begin b_seal a_commit b_segments b_commit b_read
permutation a_begin a_add b_seal a_delete a_commit b_read
permutation a_begin a_delete b_seal a_rollback b_read
permutation a_begin a_drop b_seal a_commit b_read

# A change that waited for a merge finds its rows in their new place.
permutation b_begin b_seal a_add b_commit b_read
