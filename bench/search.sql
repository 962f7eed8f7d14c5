-- Selective filters under an aggregate. The heap's spellings are those that its indexes can serve.
-- name: word
SELECT count(*), avg(stars) FROM reviews WHERE to_tsvector('english', body) @@ to_tsquery('english', 'shopfenal');
-- name: words
SELECT stars, count(*) FROM reviews WHERE to_tsvector('english', body) @@ to_tsquery('english', 'kabas & (lodion | midion) & !lobas') GROUP BY 1 ORDER BY 1;
-- name: phrase
SELECT count(*), sum(amount) FROM reviews WHERE to_tsvector('english', body) @@ phraseto_tsquery('english', 'lobas torcors');
-- name: prefix
SELECT count(*), sum(amount) FROM reviews WHERE to_tsvector('english', body) @@ to_tsquery('english', 'velmaretteok:*');
-- name: substring
SELECT count(*), sum(amount) FROM reviews WHERE request LIKE '%c0ffe%';
-- name: regex
SELECT count(*), sum(amount) FROM reviews WHERE request ~ '/(dexhuer|juhuer)/[0-9a-f]+ timeout';
-- name: json_contains
SELECT count(*), sum(amount) FROM reviews WHERE details @> '{"plan": "pro", "app": {"build": 1500}}';
-- name: json_key
SELECT stars, count(*) FROM reviews WHERE details ? 'refund' GROUP BY 1 ORDER BY 1;
-- name: json_field
SELECT count(*), avg(stars) FROM reviews WHERE details ->> 'shop' = 's4242';
-- heap: SELECT count(*), avg(stars) FROM reviews WHERE details @> '{"shop": "s4242"}';
-- name: any_tag
SELECT count(*), sum(amount) FROM reviews WHERE tags && '{nequium,soquium}';
-- name: all_tags
SELECT stars, count(*) FROM reviews WHERE tags @> '{lobas,renfens}' GROUP BY 1 ORDER BY 1;
-- name: distance
SELECT count(*), avg(stars) FROM reviews WHERE place <@> point({x}, {y}) < 10;
-- heap: SELECT count(*), avg(stars) FROM reviews WHERE place <@> point({x}, {y}) < 10 AND place <@ box(point({x} - 0.146 / cosd(abs({y}) + 0.146), {y} - 0.146), point({x} + 0.146 / cosd(abs({y}) + 0.146), {y} + 0.146));
-- name: box
SELECT stars, sum(amount) FROM reviews WHERE place <@ box(point({x}, {y}), point({x} + 0.3, {y} + 0.2)) GROUP BY 1 ORDER BY 1;
