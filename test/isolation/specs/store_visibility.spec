# What a reader sees of another transaction's rows, with its segment list cached.

setup
{
    CREATE FOREIGN TABLE t (k int) SERVER olap;
    INSERT INTO t VALUES (1);
}
teardown { DROP FOREIGN TABLE t; }

session reader
step committed      { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable     { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS started; }
step read           { SELECT sum(k) FROM t; }
step declare        { DECLARE c CURSOR FOR SELECT k FROM t ORDER BY k; }
step fetch          { FETCH ALL c; }
step reader_insert  { INSERT INTO t VALUES (100); }
step reader_commit  { COMMIT; }

session writer
step begin          { BEGIN; }
step insert         { INSERT INTO t VALUES (10); }
step compact        { SELECT olap.compact('t'); }
step truncate       { TRUNCATE t; }
step add_column     { ALTER FOREIGN TABLE t ADD v int DEFAULT 1 CHECK (k < 100); }
step commit         { COMMIT; }
step rollback       { ROLLBACK; }

permutation read begin insert read commit read
permutation begin insert read rollback read
permutation repeatable read insert read reader_insert read reader_commit read
permutation committed declare insert read fetch reader_commit

# A snapshot keeps the segments that a merge has replaced.
permutation insert repeatable compact read reader_commit read
permutation insert committed declare compact fetch reader_commit
permutation begin compact reader_insert read commit read

# Appends do not wait for each other.
permutation committed reader_insert begin insert commit reader_commit read

# TRUNCATE waits for readers, and empties the table for older snapshots, as on a heap table.
permutation committed read truncate read reader_commit read
permutation read repeatable truncate read reader_commit

# A new constraint is checked against rows that were committed while it waited.
permutation committed reader_insert add_column reader_commit
