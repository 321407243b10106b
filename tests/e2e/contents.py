"""What a SQLite file holds, in a form that two moments can be compared in."""
import contextlib
import re
import sqlite3


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def rows_of(connection, table, without_rowid):
    """Each row with its rowid, and each value with its type and exact bytes."""
    names = [row[1] for row in connection.execute(f"PRAGMA table_xinfo({quoted(table)})")
             if row[6] != 1]
    columns = [f"typeof({name}) || iif(typeof({name}) = 'text', hex({name}), quote({name}))"
               for name in map(quoted, names)]
    columns += [] if without_rowid else ["_rowid_"]
    return sorted(connection.execute(f"SELECT {', '.join(columns)} FROM {quoted(table)}"))


def terms_of(connection, index):
    connection.execute(f"CREATE VIRTUAL TABLE temp.terms USING fts5vocab(main, {index}, instance)")
    terms = sorted(connection.execute("SELECT * FROM temp.terms"), key=repr)
    connection.execute("DROP TABLE temp.terms")
    return terms


def contents(path):
    """The schema, the rows and the full-text terms of a file that passes its integrity check."""
    with contextlib.closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        schema = dict(connection.execute(
            "SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'"))
        found = {"(schema)": {name: re.sub(r'["\s]', "", sql) for name, sql in schema.items()}}
        for _, name, kind, _, without_rowid, _ in connection.execute(
                "PRAGMA main.table_list").fetchall():
            if kind == "virtual" and "fts5" in schema[name]:
                found[f"({name} terms)"] = terms_of(connection, name)
            if name == "sqlite_sequence":
                found[name] = sorted(connection.execute("SELECT * FROM sqlite_sequence"))
            elif kind in ("table", "virtual") and "content=" not in schema.get(name, "content="):
                found[name] = rows_of(connection, name, without_rowid)
        return {name: value for name, value in found.items() if value}


def counts(result):
    """{table: (inserted, updated, deleted)} of a change's result."""
    return {change["table"]: (change["inserted"], change["updated"], change["deleted"])
            for change in result["changes"]}


def batch(*statements):
    return [{"sql": sql} for sql in statements]
