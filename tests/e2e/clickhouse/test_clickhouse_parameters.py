"""A value arrives exactly or is an error, on a real ClickHouse."""
import unittest

from harness import READ_WRITE
from local_server import ClickHouseCase

BERLIN = "DateTime('Europe/Berlin')"
TOKYO = "DateTime('Asia/Tokyo')"
UUID = "61f0c404-5cb3-11e7-907b-a6006ad3dba0"

# A type, a value, and what the server then holds.
EXACT = [
    ("Int8", "-128", -128), ("UInt8", 255.0, 255), ("Int32", "+1.5e3", 1500), ("UInt8", "-0", 0),
    ("INT(11) UNSIGNED", 2 ** 32 - 1, 2 ** 32 - 1), ("IntervalDay", -5, -5),
    ("Decimal(5, 2)", "1000000e-4", "100"), ("Decimal(9, 2)", "-.050", "-0.05"),
    ("NUMERIC(10, 2)", 1.23, "1.23"), ("Decimal(9, 0x2)", 1.23, "1.23"),
    ("Decimal32(2)", "0.0000123456e8", "1234.56"),
    ("Float32", 3.4028235e38, 3.4028235e38), ("Float32", -1e-45, -1e-45), ("Float32", "0e9", 0),
    ("DOUBLE PRECISION", 5e-324, 5e-324), ("Float64", "-Infinity", {"real": "-Infinity"}),
    ("BFloat16", 9.1835e-41, 9.1835e-41),
    ("Bool", "True", True), ("Bool", "FALSE", False), ("BOOLEAN", "yes", True), ("Bool", 0, False),
    ("Date", "2149-06-06", "2149-06-06"), ("Date32", "1960-2-29", "1960-02-29"),
    ("Time", "-999:59:59", "-999:59:59"), ("Time", "1:02:03.0", "01:02:03"),
    ("Time(3)", "-00:00:00.25", "-00:00:00.250"),
    ("DateTime('UTC')", "2025-03-01", "2025-03-01 00:00:00"),
    ("DateTime('UTC')", "2025-03-01 10:30", "2025-03-01 10:30:00"),
    ("DateTime('UTC')", "2025-03-01T10:00:00.000Z", "2025-03-01 10:00:00"),
    ("DateTime('UTC')", "2025-03-01 10:00:00-0330", "2025-03-01 13:30:00"),
    ("DateTime('UTC')", "2106-02-07 06:28:15", "2106-02-07 06:28:15"),
    ("DateTime('UTC')", 0, "1970-01-01 00:00:00"),
    ("DateTime('UTC')", "1740823200", "2025-03-01 10:00:00"),
    (TOKYO, "2025-03-01T10:00:00Z", "2025-03-01 19:00:00"),
    (TOKYO, "2106-02-07 15:28:15", "2106-02-07 15:28:15"),
    (BERLIN, "2025-03-30 03:00:00", "2025-03-30 03:00:00"),
    ("DateTime(3, 'UTC')", 1740823200.123, "2025-03-01 10:00:00.123"),
    ("DateTime64(0, 'UTC')", "9999-12-31T23:59:59Z", "9999-12-31 23:59:59"),
    ("DateTime64(2, 'UTC')", "2024-01-01T01:02:03.4500", "2024-01-01 01:02:03.45"),
    ("DateTime64(3, 'UTC')", 5, "1970-01-01 00:00:05.000"),
    ("DateTime64(3, 'UTC')", "1969-12-31T23:59:58.025Z", "1969-12-31 23:59:58.025"),
    ("DateTime64(3, 'UTC')", "0001-01-01T01:00:00+01", "0001-01-01 00:00:00.000"),
    ("DateTime64(3, 'Asia/Tokyo')", "1800-01-01 00:00:00.5", "1800-01-01 00:00:00.500"),
    ("NATIONAL CHAR VARYING(3)", "a\b\f'", "a\b\f'"), ("FixedString(2)", "a", "a\0"),
    ("Enum8('a' = 1)", "a", "a"), ("INET4", "1.2.3.4", "1.2.3.4"), ("UUID", UUID.upper(), UUID),
    ("Variant(Date, String)", "2025-02-28", "2025-02-28"), ("Dynamic", "it's", "it's"),
]

# What sqlmoat refuses, since the server might alter it.
ALTERED = {
    "UInt8": [300, -1, "-", "", "1,2", "1\0"], "Int8": [1.5, -129], "`UInt8`": [256],
    "Int256": [str(2 ** 255)], "INT(11) UNSIGNED": [-1], "IntervalDay": ["9" * 20],
    "Decimal(9, 2)": ["1.239", "-", ".", "1e-3", "1.2.3"], "Decimal(9)": [1.5], "Decimal": [1.5],
    "Decimal(9, 0x2)": [1.239], "NUMERIC(10, 2)": [1.239], "DEC(10, 2)": [1.239],
    "Float32": [1e39, 1e-50], "Float64": ["1e400", "1e-400", "0x10"], "BFloat16": [1e39, 1e-45],
    "Bool": [2, "maybe"],
    "Date": ["20250230", "99991231", "1960-05-05", "2149-06-07", "2025-03-01 10:00:00", 20000],
    "Date32": ["18000101", "1899-12-31", "2023-02-29", "2300-01-01"],
    "Time": ["10:30", "10:61:00", 90, "10:30:00.5"], "Time64(3)": ["10:30:00.1234"],
    "DateTime": [1740823200000, 5000000000, -1, "20250301100000", "20250301", 1740823200.5,
                 "2106-02-07 23:00:00", "2024-01-01 25:00:00", "2024-01-01 23:59:60",
                 "1970-01-01T00:00:00+01:00", "2025-03-01T10:00:00+99:00"],
    "TIMESTAMP": ["2025-02-30"], "DateTime32": ["1960-01-01"],
    TOKYO: ["1970-01-01 00:00:00", "2106-02-07 15:28:16"], BERLIN: ["2025-03-30 02:30:00"],
    "DateTime('America/Sao_Paulo')": ["2018-11-04"],
    "DateTime64(3)": [1740823200123456, 1740823200123, 1740823200.1234, "0000-01-01 00:00:00",
                      "2024-01-01 00:00:00.1234", "1969-12-31T23:59:59.75Z"],
    "DateTime64(3, 'Europe/Berlin')": ["2500-03-28 02:30:00.5"],
    "Variant(Date, String)": ["2025-02-30"], "Dynamic": ["2025-02-30"],
}

# What is left to the server, since it refuses it.
REJECTED = [
    ("Decimal(5, 2)", 1000), ("DateTime64(9, 'UTC')", "2263-01-01"), ("FixedString(3)", "abcd"),
    ("DateTime64(9)", "1600-01-01T00:00:00Z"), ("Enum8('a' = 1)", 257), ("IPv4", "256.1.1.1"),
    ("IPv6", "12345::"), ("UUID", UUID[:-1] + "z"), ("NoSuchType", 1),
]


def nestings(kind):
    """Each type around `kind`, with how it holds a value."""
    yield kind, lambda value: value
    if kind.startswith(("Variant", "Dynamic")):  # the server takes them in nothing else
        yield f"Array({kind})", lambda value: [value, value]
    else:
        yield f"Array(Nullable({kind}))", lambda value: [None, value]
        yield f"Map(String, Tuple(a Array({kind})))", lambda value: {"k": {"a": [value, value]}}


class Parameters(ClickHouseCase):
    def setUp(self):
        super().setUp()
        self.client = self.serve(self.new_database(
            f"CREATE TABLE t (at {BERLIN}) ENGINE = Memory"), *READ_WRITE)

    def error(self, sql, *params):
        return self.client.fails("execute", sql=sql, params=params)

    def assertAltered(self, kind, value):
        self.assertRegex(self.error(f"SELECT {{p1:{kind}}}", value), "parameter .*of type.* Write ")

    def test_exact_forms_arrive(self):
        for inner, value, held in EXACT:
            for kind, wrap in nestings(inner):
                with self.subTest(kind=kind, value=value):
                    self.assertEqual(self.client.rows(f"SELECT {{p1:{kind}}}", wrap(value)),
                                     [[wrap(held)]])

    def test_other_forms_are_refused(self):
        for inner, values in ALTERED.items():
            for value in values:
                for kind, wrap in nestings(inner):
                    with self.subTest(kind=kind, value=value):
                        self.assertAltered(kind, wrap(value))
        self.assertIn("Nullable", self.error("SELECT {p1:String}", None))
        self.assertAltered("Dynamic", None)

    def test_the_server_rejects_the_rest(self):
        for inner, value in REJECTED:
            for kind, wrap in nestings(inner):
                with self.subTest(kind=kind, value=value):
                    self.assertRegex(self.error(f"SELECT {{p1:{kind}}}", wrap(value)), "^Error")

    def test_each_alias_acts_as_its_type(self):
        values = [-1, 1.5, 1e39, "2025-02-30", "2025-03-01T10:00:00Z", "True",
                  *(2 ** bits - less for bits in (7, 8, 15, 16, 31, 32, 63, 64) for less in (0, 1))]

        def outcomes(kind):
            answers = [self.client.call("query", sql=f"SELECT {{p1:{kind}}} AS v", params=[value])
                       for value in values]
            return [ok and text for ok, text in answers]

        aliases = self.outside("SELECT alias_to, groupArray(name) FROM system.data_type_families "
                               "WHERE alias_to != '' GROUP BY alias_to")
        self.assertGreater(len(aliases), 10)
        for kind, names in aliases:
            arguments = {"FixedString": "(4)", "Enum": "('True')"}.get(kind, "")
            expected = outcomes(kind + arguments)
            for name in names:
                with self.subTest(name):
                    self.assertEqual(outcomes(name.lower() + arguments), expected)

    def test_a_name_must_fit_each_of_its_types(self):
        sql = "SELECT {p1:String}, {p1:Date}, {p1:DateTime('UTC')}"
        self.assertEqual(self.client.rows(sql, "2025-03-01"),
                         [["2025-03-01", "2025-03-01", "2025-03-01 00:00:00"]])
        self.assertIn("p1 of type Date:", self.error(sql, "2025-02-30"))
        self.assertIn("of its own", self.error("SELECT {p1:DateTime}, {p1:String}",
                                               "2025-03-01T10:00:00Z"))

    def test_the_sessions_zone_counts(self):
        zone = "SETTINGS session_timezone = 'Europe/Berlin'"
        sql = "SELECT toUnixTimestamp({p1:DateTime}) " + zone
        self.assertEqual(self.client.rows(sql, "2025-03-01 11:00:00"), [[1740823200]])
        for sql in [sql, f"INSERT INTO t {zone} VALUES ({{p1:DateTime}})"]:
            self.assertIn("01:30:00", self.error(sql, "2025-03-30 02:30:00"))

    def test_an_instant_in_a_repeated_hour(self):
        hours = {"2025-10-26T02:30:00+02:00": 1761438600, "2025-10-26T02:30:00+01:00": 1761442200}
        for kind in [BERLIN, "DateTime64(3, 'Europe/Berlin')"]:
            sql = f"SELECT toUnixTimestamp({{p1:{kind}}}), toUnixTimestamp({{p2:Array({kind})}}[1])"
            for at, seconds in hours.items():
                with self.subTest(kind=kind, at=at):
                    self.assertEqual(self.client.rows(sql, at, [at]), [[seconds, seconds]])

    def test_a_long_list_of_local_times(self):
        sql = f"SELECT length({{p1:Array({BERLIN})}})"
        days = ["2025-03-01"] * 6500
        self.assertEqual(self.client.rows(sql, days), [[6500]])
        self.assertIn("read '2025-03-30 02:30:00' as", self.error(sql, days + ["2025-03-30 02:30"]))

    def test_the_tools_keep_an_instant_in_a_repeated_hour(self):
        for at in ["2025-10-26T02:30:00+02:00", "2025-10-26T02:30:00+01:00"]:
            self.client.ok("create_t", data={"at": at})
            self.assertEqual(len(self.client.ok("get_t", filters={"at": at})["rows"]), 1)
        for at in ["20250301", "2025-03-30 02:30:00"]:
            self.assertIn("Write a time", self.client.fails("create_t", data={"at": at}))
        self.assertEqual(self.outside("SELECT toUnixTimestamp(at) FROM t ORDER BY at"),
                         [[1761438600], [1761442200]])

    def test_the_tools_fill_a_dynamic_column(self):
        self.outside("CREATE TABLE d (k UInt8, v Dynamic) ORDER BY k")
        rows = [[0, "2025-02-30"], [1, None], [2, "a\tb"]]
        for k, v in rows:
            self.client.ok("insert_row", table="d", values={"k": k, "v": v})
        self.assertEqual(self.outside("SELECT * FROM d ORDER BY k"), rows)
        self.assertEqual(self.client.ok("get_rows", table="d", filters={"v": "a\tb"})["rows"],
                         rows[2:])


if __name__ == "__main__":
    unittest.main()
