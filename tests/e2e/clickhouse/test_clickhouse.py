"""What is particular to ClickHouse, through the real binary on a real server."""
import json
import random
import struct
import time
import unittest
import urllib.parse

from harness import ADMIN, READ_WRITE
from local_server import PASSWORD, PROFILES, ClickHouseCase, Server

ENDLESS = "SELECT count() AS endless FROM system.numbers WHERE sleep(0.01) = 0"

# A type, a literal of it, and its JSON form.
VALUES = [
    ("Int64", "-9223372036854775808", "-9223372036854775808"),
    ("UInt64", "18446744073709551615", "18446744073709551615"),
    ("Int128", "7", 7),
    ("Int256", f"'{-2 ** 255}'", str(-2 ** 255)),
    ("UInt256", f"'{2 ** 256 - 1}'", str(2 ** 256 - 1)),
    ("Decimal(76, 30)", f"'{'9' * 46}.{'1' * 30}'", f"{'9' * 46}.{'1' * 30}"),
    ("Float64", "nan", {"real": "NaN"}),
    ("Float32", "-inf", {"real": "-Infinity"}),
    ("Bool", "true", True),
    ("DateTime64(9, 'Asia/Tokyo')", "'2024-03-01 01:02:03.123456789'",
     "2024-03-01 01:02:03.123456789"),
    ("String", r"'\xff\0'", {"text_base64": "/wA="}),
    ("String", r"'\\N'", "\\N"),
    ("String", r"'a\tb\r\n\\ \' \b\f\a'", "a\tb\r\n\\ ' \b\f\a"),
    ("LowCardinality(Nullable(String))", "NULL", None),
    ("FixedString(3)", "'a'", "a\0\0"),
    ("Enum8('a, b}' = 1, 'it\\'s' = 2)", "'it\\'s'", "it's"),
    ("UUID", "'61f0c404-5cb3-11e7-907b-a6006ad3dba0'", "61f0c404-5cb3-11e7-907b-a6006ad3dba0"),
    ("Array(Nullable(Int64))", "[1, NULL, 9007199254740993]", [1, None, "9007199254740993"]),
    ("Array(Array(String))", r"[['a\'],', '\xff', ''], []]", [["a'],", {"text_base64": "/w=="}, ""],
                                                              []]),
    ("Array(Float64)", "[1, nan, inf]", [1.0, {"real": "NaN"}, {"real": "Infinity"}]),
    ("Tuple(Decimal(9, 2), Date, Bool)", "(1.5, '2024-03-01', false)",
     ["1.5", "2024-03-01", False]),
    ("Tuple(x UInt8, `y z` String)", "(1, 'a')", {"x": 1, "y z": "a"}),
    ("Map(String, Array(UInt8))", "map('a', [1], 'b\"', [])", {"a": [1], 'b"': []}),
    ("Map(Int8, String)", "map(-1, 'a')", {"-1": "a"}),
    ("Map(String, UInt8)", "map('k', 1, 'k', 2)", [["k", 1], ["k", 2]]),
    ("Map(String, String)", "map('int', '5')", [["int", "5"]]),
    ("Polygon", "[[(0.5, 1.5)]]", [[[0.5, 1.5]]]),
    ("JSON", "'{\"a\": {\"b\": \"x\\\\ny\"}}'", {"a": {"b": "x\ny"}}),
]


class Results(ClickHouseCase):
    def test_values_make_the_round_trip(self):
        columns = ", ".join(f"c{i} {kind}" for i, (kind, _, _) in enumerate(VALUES))
        url = self.new_database(f"CREATE TABLE t ({columns}) ENGINE = Memory",
                                f"INSERT INTO t VALUES ({', '.join(v[1] for v in VALUES)})")
        client = self.serve(url, *READ_WRITE)
        row = [value for _, _, value in VALUES]
        page = client.ok("query", sql="SELECT * FROM t")
        self.assertEqual(page["rows"], [row])
        client.ok("create_t", data=dict(zip(page["columns"], row)))
        self.assertEqual(client.ok("get_t")["rows"], [row, row])

    def test_doubles_make_the_round_trip(self):
        numbers = random.Random(9)
        reals = [struct.unpack("d", struct.pack("Q", numbers.getrandbits(62)))[0]
                 for _ in range(200)] + [numbers.random() for _ in range(200)]
        client = self.serve(self.new_database())
        self.assertEqual(client.rows("SELECT {p1:Array(Float64)}", reals), [[reals]])

    def test_parameters(self):
        client = self.serve(self.new_database())
        self.assertEqual(client.rows("SELECT {p2:String}, {p1:UInt8}", 1, "a"), [["a", 1]])
        self.assertEqual(client.rows("SELECT {b:Int8}, {a:Int8}, {b:Int8}", 1, 2), [[1, 2, 1]])
        self.assertIn("{p1:String}", client.fails("query", sql="SELECT ?", params=[1]))
        self.assertIn("128 KiB", client.fails("query", sql="SELECT length({p1:String})",
                                              params=["x" * 200000]))

    def test_format_and_settings_clauses(self):
        client = self.serve(self.new_database(
            "CREATE TABLE t (k UInt8) ENGINE = ReplacingMergeTree ORDER BY k",
            "SYSTEM STOP MERGES t", "INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (1)"))
        for clauses, count in [("FORMAT Pretty", 2), ("FORMAT Null; -- c", 2),
                               ("SETTINGS final = 1", 1), ("FORMAT JSON SETTINGS final = 1", 1),
                               ("SETTINGS max_threads = 1, final = true FORMAT Values", 1)]:
            self.assertEqual(client.rows(f"SELECT count() FROM t {clauses}"), [[count]], clauses)
        self.assertRefused(client.fails(
            "query", sql="SELECT * FROM (SELECT 1 SETTINGS max_execution_time = 0)"),
            "forbidden-statement")

    def test_blank_rows_and_totals(self):
        client = self.serve(self.new_database())
        self.assertEqual(client.rows("SELECT '' FROM numbers(2)"), [[""], [""]])
        self.assertEqual(client.rows("SELECT 'a' AS k, count() FROM numbers(3) GROUP BY "
                                     "materialize(k) WITH TOTALS")[1:], [["a", 3]])

    def test_an_exception_after_the_first_rows_is_an_error(self):
        client = self.serve(self.new_database(), "--max-rows", 100000, "--max-bytes", 1000000)
        text = client.fails("query", sql="SELECT throwIf(number = 3000, 'late') + sleep(0.05) "
                                         "FROM numbers(9000) SETTINGS max_block_size = 1000")
        self.assertRegex(text, "^Error: late")

    def test_hints_and_sampled_statistics(self):
        client = self.serve(self.new_database(
            "CREATE TABLE events ORDER BY number AS SELECT * FROM numbers(3000000)"))
        self.assertIn("events.number?", client.fails("query", sql="SELECT numbr FROM events"))
        stats = client.ok("table_stats", table="events")
        self.assertEqual((stats["rows"], stats["sampled"]), (3000000, True))
        self.assertGreater(stats["columns"][0]["max"], 1500000)

    def test_a_statement_of_a_mebibyte(self):
        client = self.serve(self.new_database("CREATE TABLE t (s String) ENGINE = Memory"),
                            *READ_WRITE)
        client.ok("execute", sql="INSERT INTO t VALUES " + "('abc')," * 130000)
        self.assertEqual(client.rows(f"SELECT count() FROM t WHERE s != '{'x' * 1000000}'"),
                         [[130000]])


class Changes(ClickHouseCase):
    def test_a_life_of_a_table(self):
        client = self.serve(self.new_database(), *ADMIN)
        for sql, expected in [
                ("CREATE TABLE t (k UInt8, s String DEFAULT 'x') ENGINE = MergeTree ORDER BY k "
                 "SETTINGS index_granularity = 8", "write"),
                ("INSERT INTO t FORMAT CSV 1,\"a;b\"", "write"),
                ("INSERT INTO t (k) FORMAT JSONEachRow {\"k\": 2}", "write"),
                ("INSERT INTO t WITH n AS (SELECT 3 AS k) SELECT k, 'c' FROM n", "write"),
                ("ALTER TABLE t ADD COLUMN d Date, ADD INDEX i s TYPE minmax", "write"),
                ("OPTIMIZE TABLE t FINAL", "write"),
                ("CREATE VIEW v AS SELECT s FROM t WHERE k = {key:UInt8}", "write"),
                ("OPTIMIZE TABLE t DEDUPLICATE", "destructive"),
                ("ALTER TABLE t UPDATE s = 'z' WHERE k = 2 FORMAT Null", "destructive"),
                ("CREATE OR REPLACE TABLE u AS t", "destructive")]:
            self.assertEqual(client.ok("execute", sql=sql)["class"], expected, sql)
        self.assertEqual(client.rows("SELECT s FROM t ORDER BY k"), [["a;b"], ["z"], ["c"]])
        self.assertEqual(client.rows("SELECT * FROM v(key = 3)"), [["c"]])
        self.assertEqual(client.ok("table_stats", table="t")["parts"], 1)

    def test_nothing_is_pretended(self):
        client = self.serve(self.new_database("CREATE TABLE t (k UInt8) ORDER BY k"), *ADMIN)
        self.assertFalse({"execute_batch", "undo", "update_t", "delete_t"} & set(client.tools()))
        preview = client.ok("execute", sql="TRUNCATE t", dry_run=True)
        self.assertFalse(preview["committed"] or preview.get("changes"))
        self.assertIn("count", json.dumps(preview))
        for sql in ["INSERT INTO nope VALUES (1)", "ALTER TABLE t ADD COLUMN a Int8 Int8 Int8"]:
            self.assertRegex(client.fails("execute", sql=sql, dry_run=True), "^Error")

    def test_the_servers_own_databases_are_protected(self):
        url = self.new_database()
        client = self.serve(url, *ADMIN, env={"CLICKHOUSE_PROTECTED_DATABASES": self.name})
        for sql, database in [("TRUNCATE system.one", "default"), ("DROP TABLE one", "system"),
                              ("CREATE TABLE t (k UInt8) ENGINE = Memory", self.name)]:
            self.assertRefused(client.fails("execute", sql=sql, database=database), "protected")
        for sql in ["SELECT * FROM named_collections", "SELECT * FROM merge('^named_coll')"]:
            self.assertRefused(client.fails("execute", sql=sql, database="system"), "system-table")

    def test_files_stay_out_of_reach(self):
        client = self.serve(self.new_database("CREATE TABLE t (s String) ENGINE = Memory"), *ADMIN)
        (self.server.dir / "own.csv").write_text("private\n")
        self.outside("CREATE FUNCTION peek AS () -> file('own.csv')")
        self.addCleanup(self.outside, "DROP FUNCTION peek")
        self.assertEqual(self.outside("SELECT peek()"), [["private\n"]])
        for sql in ["SELECT file('own.csv')", "SELECT arrayMap(file, ['own.csv'])",
                    "SELECT * APPLY file FROM (SELECT 'own.csv')", "SELECT peek()",
                    "INSERT INTO t VALUES (file('own.csv'))", "INSERT INTO t VALUES (peek())",
                    "CREATE TABLE u (s String) ENGINE = File(CSV, 'own.csv')"]:
            self.assertRefused(client.fails("execute", sql=sql), "forbidden-function")
        self.assertEqual(self.outside("SELECT count() FROM t"), [[0]])

    def test_a_path_is_no_table(self):
        """The database `default` of clickhouse-local would take it for one."""
        client = self.serve(self.new_database("CREATE TABLE t (s String) ENGINE = Memory"), *ADMIN)
        for name in ["path.csv", "bare"]:
            (self.server.dir / name).write_text("private\n")
        self.assertEqual(self.server.run("SELECT * FROM `path.csv`"), [["private"]])
        for sql in ["SELECT * FROM `path.csv`", "SELECT * FROM `p*.csv`", "SELECT * FROM bare",
                    "DESCRIBE `path.csv`", "SELECT 'private' IN `path.csv`", "TRUNCATE `path.csv`",
                    "SELECT * FROM (WITH `path.csv` AS (SELECT 1) SELECT 1) a, `path.csv` b",
                    f"INSERT INTO {self.name}.t SELECT * FROM `path.csv`",
                    "CREATE TABLE b (c1 String) ENGINE = Alias(default, `path.csv`)"]:
            with self.subTest(sql):
                self.assertRefused(client.fails("execute", sql=sql, database="default"),
                                   "forbidden-function")
        self.assertIn("does not exist", client.fails(
            "execute", sql="CREATE MATERIALIZED VIEW m TO default.`new.csv` AS SELECT * FROM t"))
        self.assertEqual((self.server.dir / "path.csv").read_text(), "private\n")
        self.server.run("CREATE TABLE `real.csv` ENGINE = Memory AS SELECT [1] AS a")
        self.addCleanup(self.server.run, "DROP TABLE `real.csv`")
        self.assertEqual(client.rows("SELECT 1 IN a FROM default.`real.csv`"), [[1]])

    def test_rows_outside_the_server_are_only_read(self):
        client = self.serve(self.new_database(
            "CREATE TABLE f (s String) ENGINE = File(CSV)", "INSERT INTO f VALUES ('a')",
            "CREATE TABLE t (s String) ENGINE = Memory", "CREATE TABLE a ENGINE = Alias(f)",
            "CREATE MATERIALIZED VIEW export TO f AS SELECT * FROM t"), *ADMIN)
        for sql in ["INSERT INTO f VALUES ('b')", "TRUNCATE f", "INSERT INTO a VALUES ('b')",
                    "INSERT INTO export VALUES ('b')", f"TRUNCATE ALL TABLES FROM {self.name}",
                    "CREATE MATERIALIZED VIEW m TO f AS SELECT * FROM t"]:
            self.assertRefused(client.fails("execute", sql=sql), "forbidden-function")
        client.ok("execute", sql="INSERT INTO t VALUES ('c')")
        self.assertEqual(client.rows("SELECT * FROM f ORDER BY s"), [["a"], ["c"]])


class Scope(ClickHouseCase):
    def setUp(self):
        super().setUp()
        self.url = self.new_database(
            "CREATE TABLE open (k UInt64) ENGINE = Memory", "INSERT INTO open VALUES (1)",
            "CREATE TABLE vault (k UInt64, v String) ENGINE = Join(ANY, LEFT, k)",
            "CREATE TABLE vault_log (k UInt64, v String) ENGINE = Memory",
            "CREATE VIEW lens AS SELECT k FROM open WHERE k IN (SELECT k FROM vault)",
            "CREATE VIEW pick AS SELECT v FROM vault WHERE k = {key:UInt64}",
            "CREATE VIEW relative AS SELECT * FROM merge('^vault_')",
            "CREATE VIEW lens2 AS SELECT * FROM lens",
            "CREATE TABLE merged (k UInt64) ENGINE = Merge(currentDatabase(), '^(open|vault_)')",
            "CREATE TABLE buffered AS vault_log"
            " ENGINE = Buffer(currentDatabase(), vault_log, 1, 1, 1, 1, 1, 1, 1)",
            "CREATE MATERIALIZED VIEW copied ENGINE = Memory AS SELECT * FROM vault_log",
            "CREATE MATERIALIZED VIEW feed TO vault_log AS SELECT k, '' AS v FROM open",
            "CREATE DICTIONARY words (k UInt64, v String) PRIMARY KEY k"
            " SOURCE(CLICKHOUSE(TABLE 'vault_log')) LAYOUT(DIRECT())",
            "CREATE FUNCTION lookup AS (x) -> x IN vault")
        self.addCleanup(self.server.run, "DROP FUNCTION lookup")

    def test_every_reference_is_judged(self):
        client = self.serve(self.url, *ADMIN, "--hide", "vault*")
        [[store]] = self.outside("SHOW TABLES LIKE '.inner%'")
        for sql in [*(f"SELECT * FROM {source}" for source in [
                        "lens2", "pick(key = 1)", "relative", "merged", "buffered", "copied",
                        f"`{store}`", "feed", "words",
                        "open, vault", "open JOIN vault USING k", "merge('^va')", r"`vaul\x74`",
                        f"merge(REGEXP('^{self.name}$'), 'log')", "dictionary('words')",
                        "view(SELECT * FROM vault)", "system.tables", "system.processes",
                        "information_schema.columns"]),
                    "SELECT 1 IN vault", "SELECT notIn(1, (vault))", "SELECT lookup(1)",
                    "WITH vault AS s SELECT 1 IN s", "SELECT dictGet('words', 'v', 1)",
                    "SELECT dictGet(concat('wor', 'ds'), 'v', 1)",
                    "SELECT joinGet('vault', 'v', toUInt64(1))",
                    "WITH vault AS (SELECT * FROM vault) SELECT * FROM vault",
                    "SHOW TABLES", "SHOW CREATE lens", "SHOW COLUMNS FROM vault", "DESCRIBE vault",
                    "EXISTS vault", "EXPLAIN SELECT * FROM lens", "CREATE TABLE u AS vault",
                    "INSERT INTO open VALUES ((SELECT k FROM vault))", "RENAME TABLE vault TO u",
                    "ALTER TABLE open ATTACH PARTITION ALL FROM vault",
                    f"DROP DATABASE {self.name}"]:
            with self.subTest(sql):
                self.assertRegex(client.fails("execute", sql=sql), r"^Refused \((hidden|scope)\)")
        self.assertNotRegex(json.dumps([client.info, client.tools(), client.call("list_tables")]),
                            "vault|lens|merged|buffered|copied|words")
        client.fails("query", sql=f"SELECT * FROM `{self.name}.pick`(key = 1)")
        self.assertNotIn("vault", client.fails("query", sql="SELECT * FROM ault"))

    def test_the_rest_stays_usable(self):
        client = self.serve(self.url, *READ_WRITE, "--allow-tables", "open")
        for sql in ["SELECT k FROM open WHERE k IN open", "SELECT * FROM merge('^open$')",
                    "SELECT k FROM (SELECT k, [1] AS a FROM open) WHERE k IN a",
                    "WITH a AS (SELECT * FROM open), b AS (SELECT * FROM a) SELECT * FROM b",
                    "SELECT number + 1 FROM system.numbers LIMIT 1", "EXISTS open"]:
            self.assertEqual(client.rows(sql), [[1]], sql)
        inserted = client.ok("execute", sql="INSERT INTO open SELECT 2 FROM (EXPLAIN SELECT 1)")
        self.assertNotIn("rows", inserted)
        elsewhere = self.serve(self.url, env={"CLICKHOUSE_DATABASE_ALLOWLIST": "default"})
        self.assertRefused(elsewhere.fails("query", sql="SELECT * FROM open"), "scope")

    def test_stored_definitions_are_understood(self):
        """One that is not would be out of scope."""
        definitions = [
            "TABLE a (k UInt64 COMMENT 'c' CODEC(ZSTD), e DateTime DEFAULT now(), d Date TTL e,"
            " l ALIAS k + 1, n Nested(`x y` Int8), j JSON(a.b UInt8, SKIP c),"
            " s String SETTINGS (max_compress_block_size = 8), CONSTRAINT c CHECK k < 9,"
            " INDEX i s TYPE text(tokenizer = 'splitByNonAlpha'), PROJECTION p (SELECT k ORDER BY"
            " k) WITH SETTINGS (index_granularity = 2)) PARTITION BY toYYYYMM(e) ORDER BY k"
            " TTL e DELETE WHERE k = 1, e + INTERVAL 1 DAY RECOMPRESS CODEC(LZ4) COMMENT 'c'",
            "TABLE b (k UInt64, v Int8, e Date) ORDER BY k TTL e GROUP BY k SET v = max(v)",
            "TABLE c (k UInt64) ENGINE = File(CSV)",
            "VIEW d AS SELECT sum(k) OVER (ROWS 1 PRECEDING) FROM b UNION ALL SELECT 1 COMMENT 'c'",
            "MATERIALIZED VIEW e REFRESH EVERY 1 DAY OFFSET 2 HOUR RANDOMIZE FOR 1 MINUTE"
            " ENGINE = Memory EMPTY AS SELECT k FROM b",
            "MATERIALIZED VIEW f REFRESH AFTER 1 DAY DEPENDS ON e SETTINGS refresh_retries = 1"
            " APPEND TO c EMPTY AS SELECT k FROM b",
            "DICTIONARY g (k UInt64, v Int8 EXPRESSION v + 1 INJECTIVE) PRIMARY KEY k"
            " SOURCE(CLICKHOUSE(USER 'default' DB currentDatabase() TABLE b)) LIFETIME(9)"
            " LAYOUT(HASHED()) SETTINGS(max_threads = 1)"]
        for definition in definitions:
            self.outside(f"CREATE {definition}")
        listed = self.serve(self.url, "--hide", "vault*").ok("list_tables", database=self.name)
        self.assertEqual([row[0] for row in listed["rows"]], [*"abcdefg", "open"])

    def test_a_view_cannot_borrow_another_database(self):
        other = self.name
        url = self.new_database("CREATE TABLE opener (k UInt64) ENGINE = Memory",
                                "CREATE VIEW v AS SELECT * FROM merge('^open')")
        self.assertEqual(self.server.run(f"SELECT * FROM {self.name}.v", other), [[1]])
        client = self.serve(url, *READ_WRITE, "--allow-databases", self.name)
        self.assertRefused(client.fails("execute", sql=f"SELECT * FROM {self.name}.v",
                                        database=other), "scope")

    def test_changes_do_not_flow_into_protected_tables(self):
        for protected, statements in {
                "vault_log": ["INSERT INTO open VALUES (2)", "INSERT INTO buffered VALUES (2, '')",
                              "INSERT INTO feed VALUES (2, '')",
                              "CREATE MATERIALIZED VIEW m TO vault_log AS SELECT * FROM vault"],
                "copied": ["INSERT INTO open VALUES (2)",
                           f"TRUNCATE `{self.outside('SHOW TABLES')[0][0]}`"]}.items():
            client = self.serve(self.url, *ADMIN, "--protect-tables", protected)
            for sql in statements:
                self.assertRefused(client.fails("execute", sql=sql), "protected")
        client.ok("execute", sql="TRUNCATE open")

    def test_an_alias_does_not_change_a_protected_table(self):
        protected = self.name
        url = self.new_database(f"CREATE TABLE a ENGINE = Alias({protected}, open)")
        client = self.serve(url, *ADMIN, "--protect-databases", protected)
        for sql in ["TRUNCATE a", f"TRUNCATE ALL TABLES FROM {self.name}",
                    f"CREATE TABLE b ENGINE = Alias('{protected}.open') AS SELECT 2 AS k"]:
            self.assertRefused(client.fails("execute", sql=sql), "protected")
        self.assertEqual(client.rows("SELECT * FROM a"), [[1]])

    def test_a_read_follows_what_the_owner_has_just_changed(self):
        for sql in ["CREATE VIEW near AS SELECT k FROM open",
                    "CREATE VIEW far AS SELECT * FROM near",
                    "CREATE TABLE many (k UInt64) ENGINE = Merge(currentDatabase(), '^open')"]:
            self.outside(sql)
        client = self.serve(self.url, "--hide", "vault*")
        for sql, change in [
                ("SELECT * FROM far", "CREATE OR REPLACE VIEW near AS SELECT k FROM vault"),
                ("SELECT * FROM many", "CREATE VIEW open2 AS SELECT k FROM vault"),
                ("SELECT 1 IN s FROM (SELECT [1] AS s)", "CREATE VIEW s AS SELECT k FROM vault")]:
            for _ in range(2):
                self.assertEqual(client.rows(sql), [[1]])
            self.outside(change)
            self.assertRefused(client.fails("query", sql=sql), "hidden")

    def test_show_tables_of_a_database_that_is_all_in_scope(self):
        other = self.name
        url = self.new_database("CREATE TABLE t (k UInt8) ENGINE = Memory")
        client = self.serve(url, env={"CLICKHOUSE_DATABASE_ALLOWLIST": self.name})
        for sql in ["SHOW TABLES", f"SHOW TABLES FROM {self.name} LIKE 't%' LIMIT 5"]:
            self.assertEqual(client.rows(sql), [["t"]])
        for sql in [f"SHOW TABLES FROM {other}", "SHOW TABLES IN default", "SHOW TABLES IN system",
                    "SHOW TABLES WHERE notEmpty(dependencies_table)"]:
            self.assertRefused(client.fails("query", sql=sql), "scope")

    def test_a_hidden_column_stops_the_start(self):
        result = self.command(self.url, "--hide", "vault.v")
        self.assertEqual(result.returncode, 2)
        self.assertIn(f"GRANT SELECT(`k`) ON `{self.name}`.`vault`", result.stderr)


class Accounts(ClickHouseCase):
    def assertStops(self):
        for _ in range(200):
            if not self.outside("SELECT 1 FROM system.processes WHERE query LIKE '%AS end' || "
                                "'less%'"):
                return
            time.sleep(0.02)
        self.fail("the query still runs")

    def test_every_kind_of_profile(self):
        self.new_database("CREATE TABLE t (k UInt8) ENGINE = Memory")
        for user in PROFILES:
            client = self.serve(env={"CLICKHOUSE_URL": self.server.url, "CLICKHOUSE_USER": user,
                                     "CLICKHOUSE_PASSWORD": PASSWORD,
                                     "CLICKHOUSE_DATABASE": self.name})
            self.assertEqual(client.rows("SELECT currentUser(), getSetting('readonly'), NULL, "
                                         "true, count() FROM t"),
                             [[user, 2 if user == "readonly2" else 1, None, True, 0]])
            self.assertEqual(len(client.ok("describe_table", table="t")["columns"]), 1, user)
        for tool in ["list_databases", "running_queries", "server_metrics", "cluster_info"]:
            client.ok(tool)

    def test_an_account_that_is_not_shown_the_protected_databases(self):
        self.new_database()
        client = self.serve(env={
            "CLICKHOUSE_URL": self.server.url, "CLICKHOUSE_USER": "narrow",
            "CLICKHOUSE_PROTECTED_DATABASES": "system, information_schema"})
        self.assertEqual(client.rows("SELECT currentUser()"), [["narrow"]])
        self.assertEqual(self.command(self.server.url, "--protect-databases", "defualt").returncode,
                         2)

    def test_reads_are_read_only_in_every_mode(self):
        client = self.serve(self.new_database(), *ADMIN)
        self.assertEqual(client.ok("execute", sql="SELECT getSetting('readonly')")["rows"], [[1]])

    def test_the_server_stops_too(self):
        url = self.new_database()
        account = {"CLICKHOUSE_USER": "readonly1", "CLICKHOUSE_PASSWORD": PASSWORD}
        client = self.serve(url, "--timeout", 0.5, env=account)
        self.assertIn("timeout", client.fails("query", sql=ENDLESS))
        self.assertStops()
        client = self.serve(url, env=account)
        request = client.start("tools/call", {"name": "query", "arguments": {"sql": ENDLESS}})
        while "system.numbers" not in json.dumps(self.outside(
                "SELECT query FROM system.processes WHERE user = 'readonly1'")):
            time.sleep(0.02)
        other = self.serve(url).call("running_queries")[1]
        self.assertTrue("readonly1" in other and "endless" not in other, other)
        client.send({"method": "notifications/cancelled", "params": {"requestId": request}})
        self.assertStops()
        client.ok("query", sql="SELECT number AS endless FROM system.numbers")
        self.assertStops()

    def test_passwords_stay_out_of_logs(self):
        self.new_database()
        quoted = urllib.parse.quote(PASSWORD, safe="")
        client = self.serve(self.server.url.replace("//", f"//plain:{quoted}@"))
        self.assertEqual(client.rows("SELECT currentUser()"), [["plain"]])
        for sql in ["CREATE USER u IDENTIFIED BY 'hunter2'",
                    "SELECT * FROM remote('127.0.0.1:1', d, t, 'u' 'hunter2')"]:
            client.fails("query", sql=sql)
        client.close()
        denied = self.command(self.server.url.replace("//", "//plain:hunter2@"))
        self.assertEqual(denied.returncode, 2)
        self.assertIn("CREATE USER", self.stderr())
        self.assertNotRegex(self.stderr() + denied.stderr, "hunter2|w/rd|w%2Frd")


class TwoServers(ClickHouseCase):
    def test_a_table_spread_over_both_and_a_restart(self):
        table = "CREATE TABLE t (k UInt64) ENGINE = Log"
        url = self.new_database(table, "INSERT INTO t SELECT * FROM numbers(10)")
        second = Server()
        second.run(f"CREATE DATABASE {self.name}")
        for sql in [table, "INSERT INTO t SELECT * FROM numbers(10, 20)"]:
            second.run(sql, self.name)
        shards = f"remote('127.0.0.1:{{{self.server.tcp_port},{second.tcp_port}}}', {self.name}, t)"
        self.outside(f"CREATE TABLE d AS {shards}")
        client = self.serve(url, *ADMIN, "--protect-tables", "t")
        self.assertEqual(client.rows("SELECT count(), sum(k) FROM d"), [[30, 435]])
        self.assertEqual(client.ok("get_d", filters={"k": 29})["rows"], [[29]])
        for sql, rule in [(f"SELECT * FROM {shards}", "forbidden-function"),
                          ("CREATE TABLE e AS d", "forbidden-function"),
                          ("INSERT INTO d VALUES (1)", "protected")]:
            self.assertRefused(client.fails("execute", sql=sql), rule)
        self.serve(url, *READ_WRITE).ok("execute", sql="INSERT INTO d VALUES (1)", dry_run=True)
        self.assertRefused(self.serve(url, "--hide", "t").fails("query", sql="SELECT * FROM d"),
                           "hidden")

        client = self.serve(f"{second.url}/{self.name}")
        self.assertEqual(client.rows("SELECT count() FROM t"), [[20]])
        second.stop()
        self.assertIn("cannot reach", client.fails("query", sql="SELECT 1"))
        second.start()
        self.assertEqual(client.rows("SELECT count() FROM t"), [[20]])


if __name__ == "__main__":
    unittest.main()
