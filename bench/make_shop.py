#!/usr/bin/env python3
"""Write a seeded shop database: make_shop.py FILE [ORDERS] [SEED]. Three line items an order."""
import datetime
import random
import sqlite3
import sys

SCHEMA = """
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT UNIQUE,
  country TEXT, segment TEXT, joined TEXT);
CREATE TABLE products(id INTEGER PRIMARY KEY, name TEXT NOT NULL, category TEXT, price REAL);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers,
  placed TEXT, status TEXT, total REAL, note TEXT);
CREATE TABLE items(id INTEGER PRIMARY KEY,
  order_id INTEGER NOT NULL REFERENCES orders ON DELETE CASCADE,
  product_id INTEGER NOT NULL REFERENCES products, quantity INTEGER, price REAL, discount REAL);
"""
INDEXES = """
CREATE INDEX orders_customer ON orders(customer_id);
CREATE INDEX items_order ON items(order_id);
"""
WORDS = 'late gift fragile urgent repeat bulk promo damaged express café 東京 "quoted"'.split()
DAYS = [str(datetime.date(2022, 1, 1) + datetime.timedelta(n)) for n in range(1461)]
STATUSES = ["paid"] * 7 + ["open", "void", "refund"]


def make_shop(path: str, orders: int = 500_000, seed: int = 1) -> None:
    rng = random.Random(seed)
    customers, products = max(orders // 10, 10), max(orders // 100, 10)
    db = sqlite3.connect(path)
    db.executescript(SCHEMA)
    db.executemany("INSERT INTO customers VALUES (?,?,?,?,?,?)", (
        (i, f"Customer {i}", f"c{i}@example.com", f"C{int(rng.paretovariate(1)) % 40:02}",
         rng.choice(["retail", "trade", "public"]), rng.choice(DAYS))
        for i in range(1, customers + 1)))
    db.executemany("INSERT INTO products VALUES (?,?,?,?)", (
        (i, f"Product {i}", f"cat{rng.randrange(25)}", round(rng.uniform(1, 400), 2))
        for i in range(1, products + 1)))
    db.executemany("INSERT INTO orders VALUES (?,?,?,?,?,?)", (
        (i, rng.randint(1, customers), rng.choice(DAYS), rng.choice(STATUSES),
         round(rng.uniform(5, 2000), 2), " ".join(rng.choices(WORDS, k=5)))
        for i in range(1, orders + 1)))
    db.executemany("INSERT INTO items VALUES (?,?,?,?,?,?)", (
        (i + 1, i // 3 + 1, rng.randint(1, products), rng.randint(1, 9),
         round(rng.uniform(1, 400), 2), rng.choice([0, 0, 0.05, 0.1])) for i in range(orders * 3)))
    db.executescript(INDEXES)
    db.close()


if __name__ == "__main__":
    make_shop(sys.argv[1], *map(int, sys.argv[2:]))
