#include "cli/demo.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

static const char tables[] =
    "CREATE TABLE customers (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  name TEXT NOT NULL,\n"
    "  email TEXT NOT NULL UNIQUE,\n"
    "  city TEXT,\n"
    "  joined_on TEXT NOT NULL DEFAULT CURRENT_DATE\n"
    ");"
    "CREATE TABLE products (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  name TEXT NOT NULL UNIQUE,\n"
    "  category TEXT NOT NULL,\n"
    "  price REAL NOT NULL CHECK (price >= 0),\n"
    "  stock INTEGER NOT NULL DEFAULT 0\n"
    ");"
    "CREATE TABLE orders (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  customer_id INTEGER NOT NULL REFERENCES customers (id),\n"
    "  ordered_on TEXT NOT NULL DEFAULT CURRENT_DATE,\n"
    "  status TEXT NOT NULL DEFAULT 'pending'\n"
    "    CHECK (status IN ('pending', 'shipped', 'delivered', 'cancelled'))\n"
    ");"
    "CREATE TABLE order_items (\n"
    "  order_id INTEGER NOT NULL REFERENCES orders (id) ON DELETE CASCADE,\n"
    "  product_id INTEGER NOT NULL REFERENCES products (id),\n"
    "  quantity INTEGER NOT NULL CHECK (quantity > 0),\n"
    "  unit_price REAL NOT NULL,\n"
    "  PRIMARY KEY (order_id, product_id)\n"
    ");"
    "CREATE INDEX orders_by_customer ON orders (customer_id);"
    "CREATE INDEX order_items_by_product ON order_items (product_id);"
    "CREATE VIEW order_totals AS\n"
    "SELECT o.id AS order_id, o.customer_id, o.ordered_on, o.status,\n"
    "       round(sum(i.quantity * i.unit_price), 2) AS total\n"
    "FROM orders o JOIN order_items i ON i.order_id = o.id\n"
    "GROUP BY o.id;";

/* Remainders of powers stand in for chance, so that every copy is the same. */
static const char rows[] =
    "WITH given(n, name) AS (VALUES (0, 'Amara'), (1, 'Bruno'), (2, 'Chen'), (3, 'Dalia'),"
    "  (4, 'Emil'), (5, 'Farah'), (6, 'Goran'), (7, 'Hana')),"
    " family(n, name) AS (VALUES (0, 'Okafor'), (1, 'Silva'), (2, 'Novak'), (3, 'Haddad'),"
    "  (4, 'Lind')),"
    " city(n, name) AS (VALUES (0, 'Lisbon'), (1, 'Osaka'), (2, 'Nairobi'), (3, 'Toronto'),"
    "  (4, 'Kraków'), (5, 'São Paulo'))"
    "INSERT INTO customers SELECT given.n + 8 * family.n + 1, given.name || ' ' || last.name,"
    "  lower(given.name || '.' || last.name) || '@example.com',"
    "  (SELECT name FROM city WHERE n = (given.n * 3 + family.n * family.n) % 7),"
    "  date('2024-01-08', '+' || (9 * (given.n + 8 * family.n)) || ' days')"
    " FROM given, family JOIN family last ON last.n = (given.n + family.n) % 5 ORDER BY 1;"

    "INSERT INTO products (name, category, price, stock) VALUES"
    " ('Espresso beans', 'coffee', 14.5, 120), ('Filter roast', 'coffee', 12.75, 85),"
    " ('Decaf blend', 'coffee', 13.25, 40), ('Cold brew pack', 'coffee', 9.5, 0),"
    " ('Sencha', 'tea', 8.75, 64), ('Earl Grey', 'tea', 6.5, 150), ('Rooibos', 'tea', 5.25, 72),"
    " ('Masala chai', 'tea', 7.5, 33), ('Hand grinder', 'equipment', 59, 18),"
    " ('Pour-over kettle', 'equipment', 44.5, 25), ('French press', 'equipment', 29, 31),"
    " ('Kitchen scale', 'equipment', 24.5, 12), ('Stoneware mug', 'tableware', 11, 96),"
    " ('Glass teapot', 'tableware', 22.5, 27), ('Travel cup', 'tableware', 17.25, 54),"
    " ('Almond biscotti', 'snacks', 4.75, 140), ('Dark chocolate', 'snacks', 3.5, 210);"

    "WITH RECURSIVE serial(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM serial WHERE n < 300)"
    "INSERT INTO orders SELECT n, 1 + (n * n * n + 7 * n) % 1009 % 38,"
    "  date('2025-01-01', '+' || (n * 6 / 5) || ' days'),"
    "  CASE WHEN n > 290 THEN 'pending' WHEN n > 275 THEN 'shipped'"
    "   WHEN n * n % 101 < 5 THEN 'cancelled' ELSE 'delivered' END FROM serial;"

    "INSERT INTO order_items SELECT o.id, p.id, 1 + (o.id * p.id + o.id / 7) % 3, p.price"
    " FROM orders o, products p WHERE p.id = 1 + o.id * o.id % 211 % 17"
    "  OR (o.id * o.id * 31 + p.id * p.id * 57 + o.id * p.id * 13) % 499 < 45 ORDER BY 1, 2;";

static bool fill(const char *path, moat_error *error) {
  sqlite3 *db = NULL;
  const char *script = moat_arena_printf(error->arena, "BEGIN;%s%sCOMMIT", tables, rows);
  /* SQLite gives a relative path that starts with "file:" or ":" another meaning. */
  const char *plain =
      g_path_is_absolute(path) ? path : moat_arena_printf(error->arena, "./%s", path);
  bool filled = sqlite3_open_v2(plain, &db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
                sqlite3_exec(db, script, NULL, NULL, NULL) == SQLITE_OK;
  if (!filled) {
    moat_fail(error, "cannot write the demo database: %s", sqlite3_errmsg(db));
  }
  sqlite3_close(db);
  return filled;
}

bool moat_demo_write(const char *path, moat_error *error) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) {
    const char *cause =
        errno == EEXIST ? "it exists already, and is left as it is" : g_strerror(errno);
    return moat_fail(error, "cannot create %s: %s", moat_text_shown(error->arena, path), cause);
  }
  close(file);
  if (!fill(path, error)) {
    unlink(path);
    return false;
  }
  return true;
}
