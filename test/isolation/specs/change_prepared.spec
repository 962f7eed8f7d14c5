# A prepared transaction keeps its turn, and its changes wait for its outcome.

setup
{
    CREATE FOREIGN TABLE t (k int, v int) SERVER olap OPTIONS (sort_by 'k');
    INSERT INTO t VALUES (4, 0), (2, 0);
    INSERT INTO t VALUES (3, 0), (1, 0);
}
teardown { DROP FOREIGN TABLE t; }

session a
step a_prepare  { BEGIN; UPDATE t SET v = v + 1 WHERE k = 1; DELETE FROM t WHERE k = 2;
                  PREPARE TRANSACTION 'olap_change'; }
step a_commit   { COMMIT PREPARED 'olap_change'; }
step a_rollback { ROLLBACK PREPARED 'olap_change'; }

# The tester cannot see a wait for a prepared transaction, so (*) declares it.
session b
step b_add      { UPDATE t SET v = v + 10 WHERE k <= 2; }
step b_seal     { SELECT olap.seal('t'); }
step b_read     { SELECT string_agg(k || ':' || v, ' ' ORDER BY k) AS rows FROM t; }

permutation a_prepare b_read b_add(*) a_commit b_read
permutation a_prepare b_add(*) a_rollback b_read
permutation a_prepare b_seal(*) a_commit b_read
