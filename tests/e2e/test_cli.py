"""The commands, flags and variables."""
import json
import os
import re
import subprocess
import unittest

from harness import ADMIN, READ_WRITE, SOURCE, SQLMOAT, Case, outside

SCHEMA = "CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT); INSERT INTO t VALUES (1, 'Ada');"
INSERT = "INSERT INTO t(name) VALUES ('Bo')"


class Commands(Case):
    def test_sql_shows_a_table_that_cannot_act_on_the_terminal(self):
        done = self.command("sql", self.database(SCHEMA),
                            "SELECT id, name, char(27) || '[2J' AS e, NULL AS n FROM t")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(done.stdout, "id  name  e          n\n--  ----  ---------  ----\n"
                                      " 1  Ada   \\u001b[2J  NULL\n(1 row)\n")

    def test_sql_obeys_the_mode(self):
        path = self.database(SCHEMA)
        done = self.command("sql", path, INSERT)
        self.assertEqual(done.returncode, 1)
        self.assertRefused(done.stderr, "mode")
        self.assertIn("t: 1 inserted", self.command("sql", path, INSERT, *READ_WRITE).stdout)
        self.assertEqual(outside(path, "SELECT count(*) FROM t"), [(2,)])

    def test_sql_logs_where_asked(self):
        log = self.dir / "audit.jsonl"
        self.command("sql", self.database(SCHEMA), "DELETE FROM t", "--audit", log)
        line = json.loads(log.read_text())
        self.assertEqual((line["sql"], line["rule"]), ("DELETE FROM t", "mode"))

    def test_sql_has_a_hard_deadline(self):
        done = self.command("sql", "--demo", "--timeout", "0.2", "SELECT instr(printf('%.*c', "
                            "4000000, 'a'), printf('%.*c', 2000000, 'a') || 'b')")
        self.assertEqual(done.returncode, 1)
        self.assertIn("--timeout", done.stderr)

    def test_the_demo_is_thrown_away(self):
        temp = self.dir / "temp"
        temp.mkdir()
        done = self.command("sql", "--demo", "DELETE FROM order_items WHERE order_id = 1", *ADMIN,
                            env={"TMPDIR": str(temp)})
        self.assertIn("Committed", done.stdout)
        self.assertEqual(list(temp.iterdir()), [])
        self.assertFalse((self.dir / "state").exists())

    def test_the_folders_of_a_killed_server_go_at_the_next_start(self):
        temp = self.dir / "temp"
        mine = temp / "sqlmoat-temp-backup"
        mine.mkdir(parents=True)
        (temp / "sqlmoat-temp-0123456789abcdef").symlink_to(self.database(SCHEMA).parent)
        self.env["TMPDIR"] = str(temp)
        living = self.serve("--demo")
        kept = set(temp.iterdir())
        killed = self.serve("--demo")
        killed.process.kill()
        killed.close()
        self.assertGreater(set(temp.iterdir()), kept)
        self.assertEqual(self.command("sql", self.dir / "data/test.db", "SELECT 1").returncode, 0)
        self.assertEqual(set(temp.iterdir()), kept)
        self.assertTrue(mine.exists() and (self.dir / "data/test.db").exists())
        self.assertEqual(living.rows("SELECT count(*) FROM orders"), [[300]])

    def test_a_terminal_is_told_how_to_connect_a_client(self):
        path = self.database(SCHEMA)
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, b"\x04")
        done = subprocess.run([SQLMOAT, path.name, "--hide", "t.name"], stdin=terminal, text=True,
                              cwd=path.parent, env=self.env, capture_output=True, timeout=60)
        self.assertEqual((done.returncode, done.stdout), (0, ""))
        self.assertEqual(json.loads(re.search("{.*}", done.stderr)[0])["mcpServers"]["sqlmoat"], {
            "command": os.path.realpath(SQLMOAT), "args": [str(path), "--hide", "t.name"]})
        self.assertEqual(self.command(path).stderr, "")

    def test_a_dry_run_never_purges(self):
        path = self.database(SCHEMA)
        self.command("sql", path, INSERT, *READ_WRITE)
        for flags, env in (["--dry-run"], {}), ([], {"SQLMOAT_DRY_RUN": "1"}):
            self.assertEqual(self.command("undo", path, "--purge", *flags, env=env).returncode, 2)
        self.assertIn(INSERT, self.command("undo", path).stdout)

    def test_output_that_is_lost_is_an_error(self):
        with open("/dev/full", "w") as full:
            for arguments in ["check", "SELECT 1"], ["check", "--jsonl"], ["--help"]:
                done = subprocess.run([SQLMOAT, *arguments], input=b'{"sql": "SELECT 1"}\n',
                                      stdout=full, stderr=subprocess.PIPE, env=self.env)
                self.assertEqual(done.returncode, 2)
                self.assertIn(b"cannot write", done.stderr)

    def test_demo_never_overwrites(self):
        path = self.dir / "shop.db"
        self.assertEqual(self.command("demo", path).returncode, 0)
        outside(path, "CREATE TABLE mine(x)")
        self.assertEqual(self.command("demo", path).returncode, 2)
        self.assertEqual(outside(path, "SELECT * FROM mine"), [])

    def test_check_prints_a_verdict(self):
        done = self.command("check", "-- why\nSELECT lower(name) FROM t JOIN u USING (id)")
        verdict = json.loads(done.stdout)
        self.assertEqual(done.returncode, 0)
        self.assertEqual([verdict[key] for key in ("class", "allowed", "rule", "functions")],
                         ["read", True, None, ["lower"]])
        self.assertCountEqual(verdict["tables"], ["t", "u"])

    def test_check_runs_nothing(self):
        path = self.database(SCHEMA)
        self.assertEqual(self.command("check", "DELETE FROM t", "--db", path).returncode, 1)
        self.assertEqual(self.command("check", "-", "--db", path, *ADMIN,
                                      stdin="DELETE FROM t").returncode, 0)
        self.assertEqual(outside(path, "SELECT count(*) FROM t"), [(1,)])

    def test_check_jsonl_gives_a_verdict_for_each_line(self):
        done = self.command("check", "--jsonl", stdin='\ufeff{"sql": "SELECT 1", "x": 2}\r\n\r\n'
                            'nonsense\n{"sql": "DELETE FROM t\\u0000 WHERE 0"}\n{"sql": 1}')
        verdicts = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertEqual(done.returncode, 0)
        self.assertEqual([v["rule"] for v in verdicts], [None, "invalid", "syntax", "invalid"])
        self.assertRegex(verdicts[1]["reason"], "line 3: .* on each line")

    def test_a_bad_start_names_its_cause(self):
        path = self.database(SCHEMA)
        text = self.dir / "notes.txt"
        text.write_text("not a database, but long enough to have a header\n" * 5)
        for arguments, env, cause in [
            ([], {}, "--demo"),
            ([self.dir / "missing.db"], {}, "no such file"),
            ([self.dir], {}, "directory"),
            ([text], {}, "not a SQLite file"),
            (["mysql://user:hunter2@localhost/db"], {}, "mysql:// is not supported"),
            (['"postgres://user:hunter2@localhost/db"'], {}, "postgres:// URL"),
            (["postgres:/user:hunter2@localhost/db"], {}, "postgres:// URL"),
            ([], {"DB_PATH": "host=localhost password=hunter2"}, "postgres:// URL"),
            ([path, "--attach", "x=postgres://user:hunter2@localhost/db"], {}, "SQLite file"),
            ([path, "--mode admin"], {}, "--mode: an option"),
            ([path, "-mode", "admin"], {}, "-mode: an option"),
            (["check", "-v"], {}, "-v: an option"),
            ([], {"DB_PATH": str(path), "SQLMOAT_DEMO": "1"}, "SQLMOAT_DEMO"),
            ([path, "extra"], {}, "usage"),
            ([path, "--mode", "root"], {}, "read-only|read-write|admin"),
            ([path, "--mode"], {}, "needs a value"),
            ([path, "--dryrun"], {}, "Did you mean --dry-run?"),
            ([path, "--max-rows", "10k"], {}, "whole number"),
            ([path, "--timeout", "nan"], {}, "seconds"),
            ([path, "--allow-tables", ""], {}, "--allow-tables"),
            ([path, "--attach", f"x={self.dir}/missing.db"], {}, "no such file"),
            ([path], {"SQLMOAT_ALLOW_DELETE": "maybe"}, "SQLMOAT_ALLOW_DELETE"),
            ([path], {"SQLMOAT_HIED": "t.name"}, "SQLMOAT_HIDE"),
            ([path], {"SQLMOAT_HIDE_COLUMNS": "t.name"}, "SQLMOAT_HIDE_COLUMNS is not"),
            ([path], {"SQLMOAT_REQUIRE_HUMAN_APPROVAL": "1"}, "APPROVAL is not"),
            ([path], {"SQLMOAT_READONLY": "1"}, "SQLMOAT_READONLY is not"),
            (["http://127.0.0.1:1"], {"CLICKHOUSE_TIMEOUT_MS": "5s"}, 'milliseconds, not "5s"'),
            (["http://127.0.0.1:1"], {"CLICKHOUSE_GUARD_MODE": "Enforce"}, "outside guard"),
            ([path], {"SQLITE_READONLY": "2"}, "SQLITE_READONLY"),
            ([], {"DB_PATH": str(path), "SQLITE_DB_PATH": str(text)}, "different databases"),
        ]:
            with self.subTest(arguments=arguments, env=env):
                done = self.command(*arguments, env=env)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(cause, done.stderr)
                self.assertNotIn("hunter2", done.stderr)
        self.assertFalse((self.dir / "missing.db").exists())

    def test_flags_and_variables(self):
        path = self.database(SCHEMA)
        for flags, env, allowed in [
            ([], {"SQLMOAT_MODE": " Read-Write\r"}, True),
            (["--mode=read-only"], {"SQLMOAT_MODE": "admin"}, False),
            ([], {"SQLITE_READONLY": "false"}, True),
            ([], {"SQLITE_READONLY": "0", "SQLMOAT_MODE": "read-only"}, False),
            (["--mode", "admin"], {"SQLITE_READONLY": "TRUE"}, False),
            ([], {"CLICKHOUSE_MODE": "admin"}, False),
            ([*READ_WRITE, "--hide", "t.id"], {"SQLMOAT_HIDE": "t.name"}, False),
        ]:
            with self.subTest(flags=flags, env=env):
                done = self.command("check", INSERT, "--db", path, *flags, env=env)
                self.assertEqual(done.returncode, 0 if allowed else 1, done.stderr)

    def test_the_database_may_come_from_a_variable(self):
        path = str(self.database(SCHEMA))
        for env in [{"SQLMOAT_DATABASE": path}, {"DB_PATH": path, "SQLITE_DB_PATH": path}]:
            self.assertEqual(self.serve(env=env).rows("SELECT name FROM t"), [["Ada"]])

    def test_the_options_page_agrees_with_the_table(self):
        listed = re.findall(r"^  (--.*)\n      (.*?)(?: Default: (.*)\.)?$",
                            self.command("--help").stdout, re.MULTILINE)
        page = (SOURCE / "docs" / "options.md").read_text().replace("\\|", "|").replace("`", "")
        rows = re.findall(r"^\| (--.*?) \| (.*?) ?\| (.*) \|$", page, re.MULTILINE)
        self.assertGreater(len(listed), 30)
        self.assertEqual([(flag, meaning, default) for flag, default, meaning in rows], listed)

    def test_the_version_is_the_same_everywhere(self):
        version = self.command("--version").stdout.split()[1]
        server = json.loads((SOURCE / "server.json").read_text())
        self.assertEqual({server["version"], server["packages"][0]["version"]}, {version})
        self.assertIn(f"## {version}", (SOURCE / "CHANGELOG.md").read_text())


if __name__ == "__main__":
    unittest.main()
