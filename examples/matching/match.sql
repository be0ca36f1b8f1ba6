-- A flat catalog against nested marketplace listings. No blocking rule, and no columns to pair up.
SELECT l.brand || ' ' || l.name AS product, r.title AS listing, round(gem_score(l, r), 2) AS score
FROM 'products.csv' AS l
JOIN 'listings.json' AS r ON gem_match(l, r)
ORDER BY product;
