-- DuckDB SQL, after generate.sql. The reviews of the part `search`.
CREATE MACRO term(k) AS word(k) || ['', 'ia', 'ok', 'ez', 'ur', 'ath', 'im'][1 + k // 1001 % 7]
    || ['', 'b', 'd', 'k', 'm', 'p', 'z'][1 + k // 7007 % 7];

CREATE VIEW reviews AS
SELECT skewed(i, 30, 5, 0.5)::INT + 1 AS stars,
       (skewed(i, 31, 100000, 3) / 100)::DECIMAL(12, 2) AS amount,
       array_to_string([term(skewed(i * 16 + n, 32, 49000, 4)) FOR n IN range(4 + uniform(i, 33, 9))], ' ')
           AS body,
       'GET /' || word(skewed(i, 34, 1001, 2)) || '/' || lower(hex(hash(i + $seed) >> 28)) || ' '
           || ['ok', 'cached', 'moved', 'denied', 'timeout'][1 + skewed(i, 35, 5, 9)] AS request,
       json_merge_patch(
           json_object('plan', ['free', 'pro', 'team'][1 + skewed(i, 36, 3, 2)],
                       'shop', 's' || skewed(i, 37, 20000, 2),
                       'app', json_object('build', skewed(i, 38, 3000, 2))),
           CASE WHEN unit(i, 39) < 0.0005 THEN json_object('refund', uniform(i, 40, 500)) ELSE '{}' END)
           AS details,
       '{' || array_to_string([word(skewed(i * 8 + n, 41, 1001, 3)) FOR n IN range(1 + uniform(i, 42, 4))], ',')
           || '}' AS tags,
       '(' || round(unit(city, 43) * 340 - 170 + unit(i, 44) - unit(i, 45), 5) || ','
           || round(unit(city, 46) * 120 - 55 + unit(i, 47) - unit(i, 48), 5) || ')' AS place
FROM (SELECT i, skewed(i, 49, 2000, 2) AS city FROM range($rows) AS rows (i));
