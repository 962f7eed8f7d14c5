# Deletes are writes that a serializable reader conflicts with. A merge is not one.

setup
{
    CREATE FOREIGN TABLE t (k int) SERVER olap;
    CREATE FOREIGN TABLE u (k int) SERVER olap;
    INSERT INTO t VALUES (1), (2);
    INSERT INTO u VALUES (1), (2);
}
teardown { DROP FOREIGN TABLE t, u; }

session a
setup         { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_read   { SELECT count(*) FROM u; }
step a_delete { DELETE FROM t WHERE k = 1; }
step a_commit { COMMIT; }

session b
setup         { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_read   { SELECT count(*) FROM t; }
step b_delete { DELETE FROM u WHERE k = 1; }
step b_empty  { DELETE FROM u; }
step b_commit { COMMIT; }

session c
step c_merge  { SELECT olap.compact('t'), olap.compact('u'); }
step c_read   { SELECT (SELECT count(*) FROM t) AS t, (SELECT count(*) FROM u) AS u; }

permutation a_read b_read a_delete b_delete a_commit b_commit c_read
permutation a_read b_read a_delete b_empty a_commit b_commit c_read
permutation a_read b_read c_merge a_delete a_commit b_delete b_commit c_read
permutation a_read c_merge a_delete a_commit b_read b_delete b_commit c_read
