# When a heap row changes under a statement that also reads an olap table, EvalPlanQual must keep
# the olap row that was joined, and run the pushed subqueries again for the new version.

setup
{
    CREATE FOREIGN TABLE sales (shop int, amount int) SERVER olap;
    INSERT INTO sales VALUES (1, 10), (1, 20), (2, 500);
    CREATE TABLE totals (id int, shop int, total int);
    INSERT INTO totals VALUES (1, 1, 0);
}

teardown
{
    DROP FOREIGN TABLE sales;
    DROP TABLE totals;
}

session writer
setup { BEGIN; }
step add_one { UPDATE totals SET total = total + 1; }
step move_shop { UPDATE totals SET shop = 2; }
step commit_writer { COMMIT; }

session reader
step join_update {
    UPDATE totals t SET total = total + amount FROM sales s
    WHERE s.shop = t.shop AND amount > 15 RETURNING t.shop, total;
}
step subquery_update {
    UPDATE totals t SET total = total + (SELECT sum(amount) FROM sales s WHERE s.shop = t.shop)
    RETURNING shop, total;
}
step lock_join {
    SELECT total, amount FROM totals JOIN sales USING (shop) WHERE amount > 15 FOR UPDATE;
}

permutation add_one join_update commit_writer
permutation move_shop join_update commit_writer
permutation move_shop subquery_update commit_writer
permutation add_one lock_join commit_writer
