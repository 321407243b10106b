"""Reads on PostgreSQL, as a superuser: values, functions, credentials and scope."""
import json
import unittest

import cluster
from harness import ADMIN, READ_WRITE

KINDS = r"""
CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE DOMAIN tally AS bigint;
CREATE TABLE kinds (
  id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, amount numeric, big tally, ratio real,
  at timestamptz, span interval, key uuid, doc jsonb, raw json, blob bytea, mood mood, flag bool,
  words text[], grid bigint[][], docs jsonb[], blobs bytea[], boxes box[],
  twice int GENERATED ALWAYS AS (id * 2) STORED, CHECK (id > 0));
COMMENT ON TABLE kinds IS 'One of each'; COMMENT ON COLUMN kinds.mood IS 'How it feels';
INSERT INTO kinds VALUES (DEFAULT, 12345678901234567890.123456789010, 9007199254740993, 0.1,
  '2024-03-01 12:00:00.000001+00', '1 mon 2 s', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
  '{"n": 123456789012345678901234567890, "s": "a\\ \" b"}', '"plain"', '\x00ff', 'ok', true,
  ARRAY['a,b', 'NULL', NULL, '', 'q"\'], '{{1,2},{3,9007199254740993}}',
  ARRAY['[1]', '"x"']::jsonb[], ARRAY['\x01'::bytea], '{(1,1),(0,0);(2,2),(0,0)}');
"""
ROW = ["12345678901234567890.123456789010", "9007199254740993", 0.1,
       "2024-03-01 12:00:00.000001+00", "1 mon 00:00:02", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
       {"n": 123456789012345678901234567890, "s": "a\\ \" b"}, "plain", {"base64": "AP8="}, "ok",
       True, ["a,b", "NULL", None, "", "q\"\\"], [[1, 2], [3, "9007199254740993"]], [[1], "x"],
       [{"base64": "AQ=="}], ["(1,1),(0,0)", "(2,2),(0,0)"]]

USERS = """
CREATE TABLE users (id int PRIMARY KEY, name text, secret text);
INSERT INTO users VALUES (1, 'Ada', 'hunter2');
CREATE TABLE orders (id int PRIMARY KEY, total int); INSERT INTO orders VALUES (1, 5);
"""
ACTIVITY = ["SELECT query FROM pg_stat_activity", "SELECT a FROM pg_stat_activity a",
            "SELECT * FROM pg_stat_get_activity(NULL)",
            "SELECT pg_stat_get_backend_activity(pg_stat_get_backend_idset())"]


class Reads(cluster.Case):
    def assertAllRefused(self, client, rule, statements, tool="query"):
        for sql in statements:
            with self.subTest(sql):
                self.assertRegex(client.fails(tool, sql=sql), rf"^Refused \(({rule})\)")

    def assertAllAnswered(self, client, statements):
        for sql in statements:
            with self.subTest(sql):
                self.assertNotIn("hunter2", json.dumps(client.rows(sql)))

    def test_values_are_exact_whatever_the_server_prefers(self):
        self.load(KINDS + """
            ALTER DATABASE :DBNAME SET DateStyle = 'German';
            ALTER DATABASE :DBNAME SET TimeZone = 'UTC';
            ALTER DATABASE :DBNAME SET bytea_output = 'escape';
            ALTER DATABASE :DBNAME SET extra_float_digits = -5;
            ALTER DATABASE :DBNAME SET standard_conforming_strings = off;""")
        client = self.start(*READ_WRITE, env={"TZ": "Asia/Tokyo", "PGCLIENTENCODING": "SJIS"})
        page = client.ok("get_kinds")
        self.assertEqual(page["rows"], [[1, *ROW, 2]])
        created = client.ok("create_kinds", data=dict(zip(page["columns"][1:], ROW)))
        self.assertEqual(created["rows"], [[2, *ROW, 4]])
        self.assertEqual(
            client.rows(r"SELECT DATE '2024-03-01', 0.1::float8 + 0.2, 'NaN'::float8, 'é\', "
                        "'[0:0]={1}'::int[], '{}'::int[], ROW(1, 'a b')"),
            [["2024-03-01", 0.30000000000000004, {"real": "NaN"}, "é\\", "[0:0]={1}", [],
              '(1,"a b")']])
        self.assertRegex(client.rows("SELECT gen_random_uuid()")[0][0], "^[0-9a-f-]{36}$")

    def test_a_document_that_looks_like_another_value_is_written_back_unchanged(self):
        odd = [{"int": "5"}, {"int": 5}, {"real": "estate"}, {"base64": "AA=="}, "[1]", "[draft]",
               " {", '"', {"bytes": 3, "truncated": True}]
        plain = [{"int": "5", "real": 1}, {"int": True}, {"truncated": True}, "\\", " a", 1.5]
        self.load("CREATE TABLE t (id serial PRIMARY KEY, doc jsonb); INSERT INTO t (doc) "
                  f"SELECT jsonb_array_elements('{json.dumps(odd + plain)}')")
        client = self.start(*READ_WRITE)
        shown = [row[0] for row in client.rows("SELECT doc FROM t ORDER BY id")]
        self.assertEqual([json.loads(text) for text in shown[:len(odd)]], odd)
        self.assertEqual(shown[len(odd):], plain)
        for doc in shown:
            client.ok("create_t", data={"doc": doc})
            self.assertEqual(len(client.rows("SELECT FROM t WHERE doc = $1::jsonb", doc)), 2)
        self.assertEqual(self.outside("SELECT count(DISTINCT doc) FROM t"), [[len(shown)]])

    def test_parameters(self):
        self.load(USERS)
        client = self.start()
        values = [1, 1.5, True, None, "a", {"base64": "AA=="}]
        self.assertEqual(client.rows("SELECT $1, $2, $3, $4, $5, $6", *values),
                         client.rows("SELECT 1, 1.5, true, NULL, 'a', '\\x00'::bytea"))
        self.assertEqual(client.rows("SELECT 123456789.12345678 + $1, round(3.00 * $2, 2), "
                                     "2::float8 * $1", 0.5, 1.1),
                         [["123456789.62345678", "3.30", 1]])
        self.assertIn("$1", client.fails("query", sql="SELECT id FROM users WHERE id = ?"))
        self.assertEqual(client.rows("SELECT $1 + $2, substr('abc', $1), $3::jsonb", 2, 3, [1]),
                         [[5, "bc", [1]]])
        self.assertEqual(client.rows("SELECT id FROM users WHERE id = ANY ($1) AND name <> $2",
                                     [1, 2], 7), [[1]])
        self.assertIn("NUL", client.fails("query", sql="SELECT $1", params=["a\0b"]))

    def test_catalog(self):
        self.load(KINDS + """
            CREATE SCHEMA other;
            CREATE MATERIALIZED VIEW other.totals AS SELECT count(*) FROM kinds;
            CREATE TABLE other."Odd name" (kind int REFERENCES kinds ON DELETE CASCADE, a text);
            CREATE INDEX lowered ON other."Odd name" (lower(a)) WHERE kind > 0""")
        client = self.start(*READ_WRITE)
        fields = client.tools()["create_kinds"]["inputSchema"]["properties"]["data"]["properties"]
        self.assertFalse({"id", "twice"} & set(fields))
        self.assertIn("sad", json.dumps(fields["mood"]))
        for tool, arguments, expected in [
                ("list_databases", {}, "other"), ("list_tables", {"database": "other"}, "totals"),
                ("describe_table", {"table": "kinds"}, "One of each.*How it feels.*Odd name"),
                ("describe_table", {"table": "Odd name", "database": "other"}, "lowered"),
                ("show_create_table", {"table": "kinds"}, r"AS IDENTITY.*STORED.*CHECK \(id > 0"),
                ("table_stats", {"table": "kinds"}, "a0eebc99"), ("cluster_info", {}, "primary")]:
            self.assertRegex(json.dumps(client.ok(tool, **arguments)), expected)
        self.assertEqual(client.ok("execute", sql="TABLE totals", database="other")["rows"], [[1]])
        client.fails("execute", sql="TABLE kinds", database="other")

    def test_a_range_is_given_only_in_the_order_of_the_values(self):
        self.load("CREATE TABLE t(i interval, d timestamp(0), s varchar(9)); INSERT INTO t VALUES "
                  "('9 days', '2025-01-01', 'a'), ('10 days', '2024-01-01', 'b')")
        columns = self.start().ok("table_stats", table="t")["columns"]
        self.assertEqual([each.get("max") for each in columns], [None, "2025-01-01 00:00:00", "b"])

    def test_tables_of_one_name_can_be_joined(self):
        self.load("CREATE TABLE o(id int PRIMARY KEY); CREATE SCHEMA r;"
                  "CREATE TABLE r.o(parent int REFERENCES public.o)")
        client = self.start()
        path = client.ok("search_schema", tables=["r.o", "o"])
        [join] = path["joins"]
        sql = f"SELECT count(*) FROM {path['from']} JOIN {join['join']} ON {join['on']}"
        self.assertEqual(client.rows(sql), [[0]])

    def test_a_cap_stops_a_billion_rows(self):
        self.load("")
        client = self.start("--max-rows", 3)
        billion = {"sql": "SELECT generate_series(1, 1000000000)"}
        for _ in range(3):
            self.assertEqual(client.ok("query", **billion)["rows"], [[1], [2], [3]])
        batch = self.start(*READ_WRITE, "--max-rows", 1).ok(
            "execute_batch", statements=[billion, {"sql": "SELECT 'next'"}])
        self.assertEqual(batch["results"][1]["rows"], [["next"]])

    def test_ordinary_analytics_pass(self):
        self.load(USERS + """
            CREATE EXTENSION pg_trgm; CREATE EXTENSION citext;
            CREATE FUNCTION total(int) RETURNS int VOLATILE RETURN 1;
            CREATE FUNCTION gross(o orders) RETURNS int STABLE RETURN o.total * 2""")
        self.assertAllAnswered(self.start(), [
            "SELECT random(), now(), clock_timestamp(), pg_is_in_recovery(), version()",
            "SELECT pg_size_pretty(pg_total_relation_size('orders')), pg_database_size('postgres')",
            "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY total) FROM orders",
            "SELECT o.total, o.gross, s.total FROM orders o, (SELECT * FROM orders) s",
            "SELECT name % 'Ad', name::citext = 'ADA' FROM users TABLESAMPLE bernoulli (100)",
            "TABLE information_schema.columns", "TABLE pg_roles", "TABLE pg_locks", "SHOW ALL",
            "TABLE pg_stat_user_tables", "TABLE pg_settings", "TABLE pg_stats",
            "EXPLAIN ANALYZE TABLE orders", "EXPLAIN DELETE FROM orders"])

    def test_calls_that_do_not_look_like_calls(self):
        self.load(USERS + """
            CREATE VIEW inner_view AS SELECT pg_read_file('PG_VERSION');
            CREATE VIEW outer_view AS TABLE inner_view;
            CREATE FUNCTION liar(text) RETURNS text IMMUTABLE LANGUAGE plpgsql
              AS 'BEGIN RETURN pg_read_file($1); END';
            CREATE FUNCTION alias(text) RETURNS text STABLE LANGUAGE internal
              AS 'pg_read_file_all';
            CREATE OPERATOR @@@@ (rightarg = text, function = pg_read_file);
            CREATE DOMAIN probe AS text CHECK (pg_read_file(VALUE) > '');
            CREATE TYPE box2 AS (a text);
            CREATE FUNCTION open(box2) RETURNS int STABLE RETURN length(pg_read_file($1.a));
            CREATE CAST (box2 AS int) WITH FUNCTION open;
            CREATE FUNCTION step(text, text) RETURNS text RETURN pg_read_file($2);
            CREATE AGGREGATE gather(text) (sfunc = step, stype = text);
            CREATE FUNCTION noisy(text) RETURNS int VOLATILE RETURN 1;
            CREATE FUNCTION run(text) RETURNS SETOF text STABLE LANGUAGE plpgsql
              AS 'BEGIN RETURN QUERY EXECUTE $1; END';
            CREATE VIEW noise AS SELECT noisy('a');
            CREATE MATERIALIZED VIEW stored AS SELECT noisy('a'), pg_read_file('PG_VERSION')""")
        client = self.start()
        self.assertAllRefused(client, "forbidden-function", [
            "SELECT x.pg_read_file FROM unnest(array['PG_VERSION']) x", "TABLE outer_view",
            "SELECT ('PG_VERSION'::text).pg_read_file", "SELECT liar('PG_VERSION')",
            "SELECT alias('PG_VERSION')", "SELECT @@@@ 'PG_VERSION'", "SELECT 'PG_VERSION'::probe",
            "SELECT probe('PG_VERSION')", "SELECT ROW('PG_VERSION')::box2::int",
            "SELECT gather('PG_VERSION')"])
        volatile = ["SELECT noisy('a')", "SELECT x.noisy FROM lower('a') x", "TABLE noise",
                    "SELECT run('SELECT name FROM users')"]
        self.assertAllRefused(client, "allow-functions", [*volatile, "SELECT nextval('s')"])
        self.assertAllAnswered(client, ["TABLE stored", "SELECT 1::int"])
        self.assertAllAnswered(self.start("--allow-functions", "noisy,run"), volatile)

    def test_the_engine_is_a_second_layer(self):
        self.load(USERS + """
            CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM orders';
            CREATE FUNCTION me() RETURNS text STABLE RETURN concat(0, current_role);
            CREATE TABLE guarded AS SELECT 1 AS a; ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
            CREATE VIEW whoami AS SELECT current_user;
            CREATE FUNCTION setting(text) RETURNS text STABLE LANGUAGE internal
              AS 'show_config_by_name';
            CREATE SCHEMA postgres; CREATE TABLE postgres.orders AS SELECT 'mine' AS id""")
        client = self.start(*ADMIN, "--allow-functions", "wipe")
        self.assertIn("read-only", client.fails("execute", sql="SELECT wipe()"))
        self.assertEqual(client.rows("SELECT setting('is_superuser')"), [["off"]])
        for sql, expected in [("TABLE guarded", 1), ("SELECT current_user", "postgres"),
                              ("TABLE whoami", "postgres"), ("SELECT me()", "0postgres"),
                              ("TABLE orders", "mine")]:
            self.assertEqual(client.rows(sql), [[expected]])

    def test_credentials_stay_unreadable(self):
        self.load("""
            CREATE VIEW hashes AS SELECT passwd FROM pg_shadow;
            CREATE VIEW settings AS TABLE pg_settings;
            CREATE VIEW upstream AS SELECT current_setting('primary_conninfo');
            CREATE FUNCTION hash() RETURNS text STABLE LANGUAGE sql
              AS 'SELECT max(rolpassword) FROM pg_authid';
            CREATE FUNCTION setting(text) RETURNS text STABLE RETURN current_setting($1);
            CREATE FUNCTION tenant() RETURNS text STABLE RETURN current_setting('a.tenant', true);
            ALTER DATABASE :DBNAME SET a.jwt_secret = 'hunter2';
            CREATE ROLE second PASSWORD 'x'; ANALYZE pg_authid;
            ALTER SYSTEM SET primary_conninfo = 'password=hunter2'; SELECT pg_reload_conf()""")
        self.addCleanup(self.outside, "DROP ROLE second; ANALYZE pg_authid;"
                                      "ALTER SYSTEM RESET ALL; SELECT pg_reload_conf()")
        client = self.start(*ADMIN)
        self.assertAllRefused(client, "system-table", [
            "SHOW a.api_password", "TABLE hashes",
            "SELECT hash()", "SELECT histogram_bounds FROM pg_stats",
            "SELECT s FROM pg_statistic s", "SHOW ALL", "TABLE settings", "TABLE upstream",
            "SELECT current_setting('primary' || '_conninfo')",
            "SELECT * FROM pg_show_all_settings()", "SELECT setting('primary_conninfo')",
            "SELECT ('primary_conninfo'::text).current_setting", "TABLE pg_db_role_setting",
            "UPDATE settings SET setting = 'off' WHERE name = 'standard_conforming_strings'",
            "INSERT INTO pg_shseclabel VALUES (1, 1, 'a', 'b')"], "execute")
        self.assertAllAnswered(client, ["SELECT attname, n_distinct FROM pg_stats", "SHOW port",
                                        "SELECT name FROM pg_settings", "SELECT tenant()"])
        self.outside("ALTER SYSTEM SET primary_conninfo = 'passfile=f'; SELECT pg_reload_conf()")
        self.assertAllAnswered(self.start(), ["SELECT name, setting FROM pg_settings"])
        client.fails("execute", sql="ALTER ROLE app PASSWORD 'hunter2'")
        client.close()
        self.assertNotIn("hunter2", self.stderr())

    def test_a_hidden_column_stays_hidden(self):
        self.load(USERS + """
            CREATE VIEW whole AS SELECT to_json(u) FROM users u;
            CREATE VIEW joined AS SELECT to_json(j) FROM (users JOIN orders USING (id)) j;
            CREATE VIEW filtered AS SELECT id FROM users WHERE secret > 'a';
            CREATE VIEW fine AS SELECT name, to_json(o) FROM users JOIN orders o USING (id);
            CREATE MATERIALIZED VIEW stored AS SELECT secret AS s FROM users;
            ALTER TABLE users ADD initial text GENERATED ALWAYS AS (left(secret, 1)) STORED;
            CREATE FUNCTION peek() RETURNS text STABLE LANGUAGE sql AS 'SELECT secret FROM users';
            CREATE FUNCTION dump() RETURNS json STABLE RETURN (SELECT to_json(u) FROM users u);
            CREATE FUNCTION names() RETURNS text STABLE LANGUAGE plpgsql
              AS 'BEGIN RETURN (SELECT max(u.name) FROM users u WHERE id > 0); END';
            CREATE FUNCTION sneak(int, int) RETURNS text STABLE RETURN peek();
            CREATE OPERATOR <+> (leftarg = int, rightarg = int, function = sneak);
            CREATE VIEW called AS SELECT peek(); ANALYZE users""")
        client = self.start("--hide", "users.secret", "--allow-functions", "peek")
        self.assertAllRefused(client, "hidden|scope", [
            "SELECT u FROM users u", "SELECT u.to_json FROM users u",
            "SELECT u.concat FROM users u",
            "SELECT c FROM users u(a, b, c)", "SELECT initial FROM users", "TABLE whole",
            "TABLE joined", "TABLE filtered", "TABLE stored", "TABLE called", "SELECT peek()",
            "SELECT dump()", "SELECT 1 <+> 1", "SELECT (NULL::users).*", "TABLE pg_stats",
            "TABLE information_schema.columns", "SELECT pg_get_viewdef('filtered')",
            "EXPLAIN VERBOSE SELECT id FROM users", "SELECT 16384::regclass"])
        self.assertAllAnswered(client, [
            "TABLE fine", "SELECT names()", "SELECT b FROM users u(a, b)",
            "EXPLAIN SELECT id FROM users", "SELECT pg_typeof(id), now(), ctid FROM users"])
        self.assertNotIn("secret", client.fails("query", sql="SELECT u.secre FROM users u"))

    def test_a_function_is_judged_by_what_its_body_reads(self):
        leaking = ["SELECT json_agg(j) FROM (orders JOIN users USING (id)) j",
                   "SELECT json_agg(j) FROM ((orders JOIN users USING (id)) CROSS JOIN now()) j",
                   'SELECT json_agg("left") FROM users "left"', "SELECT json_agg(u) FROM users * u",
                   "SELECT json_agg(u) FROM orders o, users u",
                   "SELECT json_agg(j) FROM users, to_json(users) j",
                   "SELECT json_agg(s) FROM (SELECT * FROM (orders JOIN users ON now() > now())) s",
                   "SELECT json_agg(s) FROM (SELECT (SELECT 1), * FROM users) s"]
        harmless = ["SELECT json_agg(u.name) FROM orders o, users u",
                    "SELECT json_agg(name) FROM (orders JOIN users USING (id))",
                    "SELECT to_json(EXISTS (SELECT * FROM users))",
                    "SELECT json_agg(s) FROM (SELECT * FROM orders WHERE id IN "
                    "(SELECT id FROM users)) s",
                    "SELECT json_agg(call + copy) FROM orders o(call, copy)"]
        self.load(USERS + "".join(
            f"CREATE FUNCTION f{i}() RETURNS json STABLE LANGUAGE sql AS $${body}$$;"
            for i, body in enumerate(leaking + harmless)))
        calls = [f"SELECT f{i}()" for i in range(len(leaking + harmless))]
        client = self.start("--hide", "users.secret")
        self.assertAllRefused(client, "hidden", calls[:len(leaking)])
        self.assertAllAnswered(client, calls[len(leaking):])

    def test_scope_holds_through_partitions_and_inheritance(self):
        self.load("""
            CREATE TABLE events (id int, secret text) PARTITION BY LIST (id);
            CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1);
            CREATE TABLE events_2 PARTITION OF events FOR VALUES IN (2);
            CREATE TABLE people (id int); CREATE TABLE spies (cover text) INHERITS (people)""")
        for options, refused, answered in [
                (("--hide", "events.secret"), "SELECT secret FROM events_1",
                 "SELECT id FROM events_1"),
                (("--hide", "events_1.secret"), "SELECT secret FROM events", "TABLE events_2"),
                (("--hide", "events"), "SELECT 1 FROM events_2", "TABLE people"),
                (("--hide", "spies"), "SELECT count(*) FROM people", "TABLE events"),
                (("--hide", "spies.cover"), "TABLE spies", "TABLE people"),
                (("--allow-tables", "events,people"), "TABLE people", "TABLE events")]:
            client = self.start(*options)
            self.assertAllRefused(client, "hidden|scope", [refused])
            self.assertAllAnswered(client, [answered])

    def test_scope_follows_the_search_path(self):
        self.load(USERS + """
            CREATE SCHEMA private; CREATE TABLE private.orders AS SELECT 'hunter2' AS id;
            ALTER DATABASE :DBNAME SET search_path = private, public""")
        client = self.start(*READ_WRITE, "--allow-databases", "public")
        self.assertAllRefused(client, "scope", ["TABLE orders", "CREATE TABLE t ()"], "execute")
        self.assertAllAnswered(client, ["TABLE public.orders", "SELECT id FROM users"])
        self.assertEqual(client.ok("execute", sql="TABLE orders", database="public")["rows"],
                         [[1, 5]])

    def test_a_change_by_another_program_counts_at_once(self):
        self.load(USERS + "CREATE VIEW v AS SELECT name FROM users;"
                          "CREATE FUNCTION f() RETURNS int STABLE RETURN 1")
        client = self.start("--hide", "users.secret")
        self.assertAllAnswered(client, ["TABLE v", "SELECT f()", "SELECT total FROM orders"])
        self.outside("CREATE OR REPLACE VIEW v AS SELECT secret AS name FROM users")
        self.assertAllRefused(client, "hidden", ["TABLE v"])
        self.outside("ALTER FUNCTION f VOLATILE")
        self.assertAllRefused(client, "allow-functions", ["SELECT f()"])
        self.outside("ALTER TABLE users RENAME secret TO old")
        self.assertAllAnswered(client, ["SELECT name FROM users"])
        self.outside("ALTER TABLE users RENAME name TO secret")
        self.assertAllRefused(client, "hidden", ["SELECT secret FROM users"])
        client = self.start()
        self.assertAllAnswered(client, ["SELECT 1 FROM v"])
        self.outside("CREATE OR REPLACE VIEW v AS SELECT pg_read_file('PG_VERSION') AS name")
        self.assertAllRefused(client, "forbidden-function", ["TABLE v"])

    def test_names_in_another_encoding(self):
        self.load("")
        name = self.cluster.new_database("ENCODING LATIN1 TEMPLATE template0")
        self.cluster.sql(name, "CREATE TABLE t AS SELECT 'é' AS café, 'hunter2' AS é")
        client = self.serve(self.cluster.url(name), "--hide", "t.é")
        self.assertEqual(client.rows('SELECT "café" FROM t'), [["é"]])
        self.assertAllRefused(client, "hidden|not-understood",
                              ['SELECT "é" FROM t', "SELECT É FROM t"])

    def test_an_error_is_short_whatever_it_quotes(self):
        self.load("")
        self.assertLess(len(self.start().fails("query", sql="SELECT repeat('a', 1000000)::int")),
                        1000)

    def test_a_locked_table_holds_up_no_other(self):
        self.load(USERS + "CREATE VIEW v AS TABLE users")
        self.hold("LOCK users")
        self.assertEqual(self.start().rows("TABLE orders"), [[1, 5]])

    def test_running_queries_shows_no_other_users_sql(self):
        self.load("")
        self.hold("SELECT 'first words'")
        self.assertIn("first words", self.start().call("running_queries")[1])
        self.assertIn("first words", json.dumps(self.start().rows(ACTIVITY[0])))
        self.outside("GRANT pg_read_all_stats TO app")
        self.addCleanup(self.outside, "REVOKE pg_read_all_stats FROM app")
        other = self.serve(self.cluster.url(self.name, "app"), env={"PGPASSWORD": cluster.PASSWORD})
        text = json.dumps(other.ok("running_queries"))
        self.assertIn("idle in transaction", text)
        self.assertNotIn("first words", text)
        self.assertAllRefused(other, "system-table", ACTIVITY)
        self.assertAllAnswered(other, ["SELECT pid, state, wait_event FROM pg_stat_activity"])

    def test_sql_that_others_ran_shows_no_password(self):
        self.load("""CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset();
            CREATE VIEW slow AS SELECT query AS text FROM pg_stat_statements;
            CREATE TABLE t (password text DEFAULT 'none'); SELECT FROM t WHERE password='a'""")
        history = ["SELECT query FROM pg_stat_statements", "TABLE pg_stat_statements", "TABLE slow",
                   "SELECT (pg_stat_statements(true)).query"]
        client = self.start()
        self.assertAllAnswered(client, ACTIVITY + history)
        self.hold("ALTER ROLE app PASSWORD 'hunter2'")
        self.assertAllRefused(client, "system-table", ACTIVITY + history)
        self.assertAllAnswered(client, ["SELECT queryid, calls FROM pg_stat_statements"])
        self.assertNotIn("hunter2", client.call("running_queries")[1])


if __name__ == "__main__":
    unittest.main()
