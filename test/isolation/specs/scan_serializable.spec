# Write skew: each transaction inserts what the other's pushed query would have counted.

setup
{
    CREATE FOREIGN TABLE shifts (doctor text) SERVER olap;
    INSERT INTO shifts VALUES ('ada');
}

teardown
{
    DROP FOREIGN TABLE shifts;
}

session first
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step first_counts { SELECT count(*) FROM shifts WHERE doctor = 'cy'; }
step first_inserts { INSERT INTO shifts VALUES ('bo'); }
step first_commits { COMMIT; }

session second
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step second_counts { SELECT count(*) FROM shifts WHERE doctor = 'bo'; }
step second_inserts { INSERT INTO shifts VALUES ('cy'); }
step second_commits { COMMIT; }

permutation first_counts second_counts first_inserts second_inserts first_commits second_commits
permutation first_counts first_inserts second_counts second_inserts first_commits second_commits
