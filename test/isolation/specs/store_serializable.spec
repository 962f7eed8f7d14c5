# Write skew is found, also when the segment list is cached.

setup
{
    CREATE FOREIGN TABLE t (k int) SERVER olap;
    INSERT INTO t VALUES (1);
}
teardown { DROP FOREIGN TABLE t; }

session a
step a_cache  { SELECT count(*) FROM t; }
step a_begin  { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_read   { SELECT count(*) FROM t; }
step a_insert { INSERT INTO t VALUES (2); }
step a_commit { COMMIT; }

session b
step b_cache  { SELECT count(*) FROM t; }
step b_begin  { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_read   { SELECT count(*) FROM t; }
step b_insert { INSERT INTO t VALUES (3); }
step b_commit { COMMIT; }

permutation a_cache b_cache a_begin b_begin a_read b_read a_insert b_insert a_commit b_commit
permutation a_begin b_begin a_insert b_insert a_commit b_commit
