SELECT product_id, sum(quantity) AS units FROM items GROUP BY product_id ORDER BY units DESC, product_id LIMIT 20;
SELECT count(*) AS n FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.id AND o.status = 'refund');
SELECT strftime('%w', placed) AS weekday, count(*) AS n, max(total) AS largest FROM orders GROUP BY weekday ORDER BY weekday;
SELECT total FROM orders ORDER BY total LIMIT 1 OFFSET 250000;
SELECT count(DISTINCT note) AS notes FROM orders;
WITH spent AS (SELECT customer_id, sum(total) AS amount FROM orders WHERE status = 'paid' GROUP BY customer_id) SELECT c.segment, round(avg(amount), 2) AS mean FROM spent JOIN customers c ON c.id = customer_id GROUP BY c.segment ORDER BY c.segment;
SELECT placed, sum(sum(total)) OVER (ORDER BY placed ROWS 6 PRECEDING) AS week FROM orders GROUP BY placed ORDER BY week DESC LIMIT 5;
SELECT count(*) AS n FROM orders WHERE id IN (SELECT order_id FROM items WHERE discount > 0.05 AND quantity > 4);
