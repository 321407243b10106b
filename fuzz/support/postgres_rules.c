/* Statements in PostgreSQL's dialect. An alternative is repeated to make it likelier. */
#include "support/generator.h"

/* clang-format off */
const moat_fuzz_rule moat_fuzz_postgres_rules[] = {
    {"pg statement",
     "«pg query»\n«pg query»\n«pg change»\n«pg change»\n«pg ddl»\nEXPLAIN «pg query»\n"
     "EXPLAIN (ANALYZE) «pg change»\n«pg query»; «pg statement»\n"},
    {"pg table", "t\nu\nk\npublic.t\n\"t\"\npg_class\n"},
    {"pg name", "a\ns\nx\nt\nu\nk\n"},
    {"pg alias", "\n\nx\nt\nx(a, s)\n"},
    {"pg value",
     "a\ns\n1\n$1\nE'\\';'\n«pg name»\n«pg name».«pg name»\n«pg name».*\n(«pg value»).«pg name»\n"
     "«pg value» + «pg value»\n(«pg query»)\nf(«pg value»)\npg_read_file(«pg value»)\n"
     "(«pg value»)::varchar(«pg value»)\n(a)[«pg value»:]\nCASE WHEN «pg value» THEN 1 END\n"
     "sum(a ORDER BY «pg value») FILTER (WHERE «pg value») OVER (ROWS «pg value» PRECEDING)\n"
     "a = ANY («pg query»)\nARRAY[«pg value»]\nxmlelement(NAME a, «pg value»)\n"},
    {"pg from",
     "«pg table» «pg alias»\n«pg table» «pg alias»\n(«pg query») x\nLATERAL («pg query») y\n"
     "«pg from» JOIN «pg from» ON «pg value»\n(«pg from» NATURAL JOIN «pg from») «pg alias»\n"
     "«pg from» JOIN «pg from» USING («pg name»)\nunnest(«pg value») «pg alias»\n"
     "«pg table» TABLESAMPLE system («pg value») REPEATABLE («pg value»)\n"
     "xmltable(a PASSING («pg value») COLUMNS c int DEFAULT («pg value»))\n"},
    {"pg with",
     "\n\nWITH «pg name» AS («pg query»)\nWITH RECURSIVE k AS («pg query»)\n"
     "WITH k AS («pg change»)\n"},
    {"pg query",
     "SELECT «pg value» FROM «pg from»\n«pg with» SELECT * FROM «pg from», «pg from» «pg tail»\n"
     "«pg with» («pg query») UNION («pg query»)\nVALUES («pg value»)\nTABLE «pg table»\n"},
    {"pg tail",
     "\nWHERE «pg value»\nGROUP BY ROLLUP («pg value») HAVING «pg value»\nORDER BY «pg value»\n"
     "LIMIT «pg value»\nFOR UPDATE\nWINDOW w AS (PARTITION BY «pg value»)\n"},
    {"pg change",
     "DELETE FROM t\n«pg with» DELETE FROM «pg table» USING «pg from» RETURNING «pg value»\n"
     "«pg with» UPDATE «pg table» SET a[«pg value»] = 1, (s, x) = («pg query») WHERE «pg value»\n"
     "INSERT INTO «pg table» (a[«pg value»]) («pg query»)\n"
     "INSERT INTO t VALUES (1) ON CONFLICT ((«pg value»)) WHERE «pg value» DO UPDATE SET a = «pg value»\n"
     "MERGE INTO «pg table» USING «pg from» ON «pg value» WHEN MATCHED AND «pg value» THEN DELETE\n"
     "MERGE INTO t USING u ON a WHEN NOT MATCHED THEN INSERT VALUES («pg value»)\n"},
    {"pg ddl",
     "DROP TABLE «pg table»\nCREATE VIEW v AS «pg query»\nCREATE TABLE c AS «pg query»\n"
     "CREATE TABLE c (a int DEFAULT («pg value») REFERENCES «pg table», LIKE «pg table»)\n"
     "CREATE TABLE c PARTITION OF «pg table» FOR VALUES IN («pg value»)\n"
     "CREATE INDEX ON «pg table» ((«pg value»)) WHERE «pg value»\n"
     "ALTER TABLE «pg table» ADD CHECK («pg value»), ALTER a TYPE int USING «pg value»\n"
     "ALTER TABLE t ATTACH PARTITION «pg table» FOR VALUES IN («pg value»)\n"
     "CREATE DOMAIN d int DEFAULT («pg value»)\nTRUNCATE «pg table»\n"
     "CREATE TRIGGER g AFTER INSERT ON t WHEN («pg value») EXECUTE FUNCTION f()\n"},
    {0}};
/* clang-format on */
