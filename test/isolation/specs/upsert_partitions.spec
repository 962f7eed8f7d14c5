# Statements on a parent reach its keyed partitions in any order, and still do not deadlock.

setup
{
    CREATE TABLE p (day int, k int, v int) PARTITION BY LIST (day);
    CREATE FOREIGN TABLE p1 PARTITION OF p FOR VALUES IN (1) SERVER olap OPTIONS (primary_key 'k');
    CREATE FOREIGN TABLE p2 PARTITION OF p FOR VALUES IN (2) SERVER olap OPTIONS (primary_key 'k');
}
teardown { DROP TABLE p; }

session a
step a_second { BEGIN; INSERT INTO p VALUES (2, 1, 1); }
step a_first  { INSERT INTO p VALUES (1, 1, 1); }
step a_commit { COMMIT; }

session b
step b_both   { INSERT INTO p VALUES (1, 1, 2), (2, 1, 2); }
step b_update { UPDATE p SET v = v + 10; }
step b_read   { SELECT * FROM p ORDER BY day; }

permutation a_second b_both a_first a_commit b_read
permutation a_second b_update a_first a_commit b_read
