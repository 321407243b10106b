"""On random schemas, a dry run changes nothing and predicts the change, and undo restores."""
import contextlib
import json
import os
import random
import sqlite3
import unittest

from contents import batch, contents, counts
from harness import ADMIN, Case

SEEDS = range(int(os.environ.get("MOAT_UNDO_SEEDS", 24)))
CHANGES_PER_SEED = 14

# The declaration of `k`, what follows the columns, and what follows the table.
KEYS = [
    ("k INTEGER PRIMARY KEY", "", ""),
    ("k INTEGER PRIMARY KEY AUTOINCREMENT", "", ""),
    ("k INTEGER PRIMARY KEY DESC", "", ""),
    ("k TEXT PRIMARY KEY COLLATE NOCASE", "", ""),
    ("k UNIQUE ON CONFLICT REPLACE", "", ""),
    ("k REAL", ", PRIMARY KEY (k)", " WITHOUT ROWID"),
    ("k BLOB PRIMARY KEY", "", " WITHOUT ROWID"),
    ("k INT UNIQUE", ", PRIMARY KEY (n DESC, k)", " WITHOUT ROWID"),
    ("k TEXT UNIQUE", ", PRIMARY KEY (k COLLATE NOCASE, n)", " WITHOUT ROWID"),
    ("k UNIQUE", ", PRIMARY KEY (k, n)", ""),
    ("k", "", ""),
]
EXTRAS = ["r REAL", "v AS (n * 2) VIRTUAL", "w AS (n || 'w')", "s AS (n + 1) STORED",
          "rowid TEXT DEFAULT 'mine'", "u UNIQUE ON CONFLICT IGNORE", "d NUMERIC DEFAULT 2.50"]
ACTIONS = ["ON DELETE CASCADE ON UPDATE CASCADE", "ON DELETE SET NULL ON UPDATE SET NULL",
           "ON DELETE CASCADE", "DEFERRABLE INITIALLY DEFERRED"]
VALUES = ["NULL", "0", "7", "-1", "2.0", "0.1", "1e999", "9007199254740993", "''", "'7'", "x''",
          "-9223372036854775808", "x'00ff'", "'é😀'", "char(65279, 97)", "'a' || char(0) || 'b'",
          "CAST(x'00d86100' AS TEXT)"]
WORDS = ["'red fox'", "'blue fox jumps'", "'red'", "'slow green turtle'", "NULL"]


class Schema:
    def __init__(self, rng):
        self.rng, self.tables, self.parents, self.extra, self.made = rng, [], {}, {}, 0
        self.script = [f"PRAGMA encoding = '{rng.choice(['UTF-8', 'UTF-8', 'UTF-16be'])}'",
                       f"PRAGMA journal_mode = {rng.choice(['WAL', 'DELETE'])}",
                       "PRAGMA synchronous = OFF", "PRAGMA foreign_keys = ON",
                       "CREATE TABLE log(what, n)",
                       f"CREATE VIRTUAL TABLE notes USING {rng.choice(['fts5', 'fts4'])}(body)",
                       "CREATE VIRTUAL TABLE boxes USING rtree(id, low, high)"]
        self.definitions, self.referable = {}, []
        for number in range(rng.randint(2, 4)):
            self.add_table(f"t{number}")

    def add_table(self, name):
        rng = self.rng
        key, constraint, suffix = rng.choice(KEYS)
        columns = [key, "n INT DEFAULT 1", "x", "body TEXT", *rng.sample(EXTRAS, rng.randint(0, 4))]
        if key != "k":
            self.referable.append(name)
        if self.referable and rng.random() < 0.7:
            self.parents[name] = rng.choice(self.referable)
            columns.append(f"p REFERENCES {self.parents[name]}(k) {rng.choice(ACTIONS)}")
        rng.shuffle(columns)
        self.tables.append(name)
        self.extra[name] = [column[0] for column in columns if column[:2] in ("r ", "u ")]
        self.definitions[name] = f"({', '.join(columns)}{constraint}){suffix}"
        self.script.append(f"CREATE TABLE {name}{self.definitions[name]}")
        if rng.random() < 0.5:
            self.script.append(f"CREATE INDEX {name}_n ON {name}(n, x)")
        if not suffix and rng.random() < 0.5:
            self.add_search_index(name)
        self.script += [self.insert(name, "OR IGNORE") for _ in range(10)]
        if rng.random() < 0.5:
            self.script.append(f"ALTER TABLE {name} ADD late DEFAULT 'D'")
        for event, row in (("INSERT", "new"), ("UPDATE", "new"), ("DELETE", "old")):
            if rng.random() < 0.3:
                self.script.append(
                    f"CREATE TRIGGER {name}_{event} {rng.choice(['BEFORE', 'AFTER'])} {event} ON "
                    f"{name} BEGIN INSERT INTO log VALUES ('{event}', {row}.n); END")
        if rng.random() < 0.3:
            self.script.append(f"CREATE TRIGGER {name}_touch AFTER UPDATE OF x ON {name} BEGIN "
                               f"UPDATE {name} SET n = n + 100 WHERE k = new.k; END")

    def add_search_index(self, name):
        add = f"INSERT INTO {name}_f(rowid, body) VALUES (new._rowid_, new.body);"
        remove = (f"INSERT INTO {name}_f({name}_f, rowid, body) "
                  "VALUES ('delete', old._rowid_, old.body);")
        self.script.append(f"CREATE VIRTUAL TABLE {name}_f USING fts5(body, content={name}, "
                           "content_rowid=_rowid_)")
        for event, body in (("INSERT", add), ("DELETE", remove), ("UPDATE", remove + add)):
            self.script.append(
                f"CREATE TRIGGER {name}_f_{event} AFTER {event} ON {name} BEGIN {body} END")

    def key(self):
        return str(self.rng.randint(1, 16))

    def parent_key(self, name):
        return f"(SELECT max(k) FROM {self.parents[name]} WHERE k + 0 <= {self.key()})"

    def insert(self, name, conflict):
        rng = self.rng
        row = {"k": rng.choice([self.key()] * 9 + ["NULL"]), "n": self.key(),
               "x": rng.choice(VALUES), "body": rng.choice(WORDS),
               **{column: rng.choice(VALUES) for column in self.extra[name]}}
        if name in self.parents:
            row["p"] = self.parent_key(name)
        return f"INSERT {conflict} INTO {name}({', '.join(row)}) VALUES ({', '.join(row.values())})"

    def row_change(self):
        rng = self.rng
        name = rng.choice(self.tables)
        where = f"WHERE n % {rng.randint(1, 4)} = 0"
        return rng.choice([
            self.insert(name, ""), self.insert(name, "OR REPLACE"),
            self.insert(name, "") + " ON CONFLICT DO UPDATE SET x = excluded.x",
            f"UPDATE {name} SET x = {rng.choice(VALUES)}, body = {rng.choice(WORDS)} {where}",
            f"UPDATE {name} SET k = k + {rng.randint(20, 900)} {where}",
            f"UPDATE OR REPLACE {name} SET k = k + 1, n = n + 1 {where}",
            f"UPDATE {name} SET _rowid_ = _rowid_ + {rng.randint(20, 900)} {where}",
            f"DELETE FROM {name} {where}", f"DELETE FROM {name} WHERE n = {self.key()}",
            f"DELETE FROM {rng.choice([name, 'log', 'notes', 'boxes'])}",
            f"INSERT INTO notes SELECT body FROM {name} {where}",
            f"UPDATE notes SET body = {rng.choice(WORDS)} WHERE rowid % 2",
            f"INSERT OR REPLACE INTO boxes SELECT n, n, n + 1 FROM {name}"])

    def schema_change(self):
        name = self.rng.choice(self.tables)
        self.made += 1
        new = f"made{self.made}"
        kept = ", ".join(["k", "n", "x", "body"] + ["p"] * (name in self.parents))
        return self.rng.choice([
            [f"DROP TABLE {name}"], [f"DROP TABLE {self.rng.choice([name, 'notes', 'boxes'])}"],
            [f"CREATE TABLE {new} AS SELECT * FROM {name}", f"DELETE FROM {new} WHERE n > 8"],
            [f"CREATE TABLE {new}{self.definitions[name]}",
             f"INSERT INTO {new}({kept}) SELECT {kept} FROM {name}", f"DROP TABLE {name}",
             f"ALTER TABLE {new} RENAME TO {name}"],
            [f"CREATE TABLE {new}{self.definitions[name]}",
             f"INSERT INTO {new} SELECT * FROM {name}"],
            [f"ALTER TABLE {name} ADD {new} DEFAULT 3", f"UPDATE {name} SET {new} = n WHERE n > 8"],
            [f"ALTER TABLE {name} RENAME TO {new}", f"DELETE FROM {new} WHERE n > 8"],
            [f"ALTER TABLE {name} RENAME x TO {new}"], [f"DROP INDEX IF EXISTS {name}_n"],
            [f"CREATE VIEW {new} AS SELECT n FROM {name}", f"CREATE INDEX {new}_i ON {name}(body)"],
            [f"CREATE VIRTUAL TABLE {new} USING fts5(a)",
             f"INSERT INTO {new} SELECT body FROM {name}"]])

    def change(self):
        statements = [self.row_change() for _ in range(self.rng.choice([1, 1, 1, 3]))]
        return statements + (self.schema_change() if self.rng.random() < 0.25 else [])


class UndoProperty(Case):
    def attempt(self, client, path, statements, before):
        """The undo id of the change, or None if it fails or changes nothing."""
        previewed, preview = client.call("execute_batch", statements=statements, dry_run=True)
        self.assertEqual(contents(path), before)
        succeeded, text = client.call("execute_batch", statements=statements)
        self.assertEqual(previewed, succeeded, (preview, text))
        if not succeeded:
            self.assertEqual(text, preview)
            return None
        preview, result = json.loads(preview), json.loads(text)
        self.assertEqual(counts(preview), counts(result))
        self.assertEqual(preview["undoable"], result["undo_id"] is not None)
        if not result["undo_id"]:
            self.assertIn("changes no row", result["undo_reason"])
        return result["undo_id"], counts(result)

    def check_seed(self, seed):
        schema = Schema(random.Random(seed))
        path = self.database("", f"{seed}.db")
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
            for statement in schema.script:
                with contextlib.suppress(sqlite3.IntegrityError):
                    connection.execute(statement)
        client = self.serve(path, *ADMIN, "--audit", "off", "--crud", "off")
        now, done, undone = contents(path), [], 0
        for _ in range(CHANGES_PER_SEED):
            statements = schema.change()
            before = now
            undo_id, effects = self.attempt(client, path, batch(*statements), now) or (None, {})
            now = contents(path)
            if not undo_id:
                self.assertEqual(now, before, statements)
                continue
            for table, (inserted, _, deleted) in effects.items():
                if "RENAME" not in str(statements):
                    self.assertEqual(len(now.get(table, ())) - len(before.get(table, ())),
                                     inserted - deleted, (table, statements))
            done.append((undo_id, statements, before))
            if now["(schema)"] != before["(schema)"] or schema.rng.random() < 0.3:
                now = self.undo(client, path, *done.pop())
                undone += 1
        for entry in reversed(done):
            self.undo(client, path, *entry)
        client.close()
        return undone + len(done)

    def undo(self, client, path, undo_id, statements, before):
        succeeded, text = client.call("undo", undo_id=undo_id)
        self.assertTrue(succeeded, (text, statements))
        self.assertEqual(contents(path), before, statements)
        return before

    def test_random_changes(self):
        undone = 0
        for seed in SEEDS:
            with self.subTest(seed=seed):
                undone += self.check_seed(seed)
        self.assertGreater(undone, len(SEEDS) * CHANGES_PER_SEED / 2)


if __name__ == "__main__":
    unittest.main()
