/* Statements on the scratch database. An alternative is repeated to make it likelier. */
#include "support/generator.h"

/* clang-format off */
const moat_fuzz_rule moat_fuzz_sql_rules[] = {
    {"statement",
     "«query»\n«query»\n«query»\n«query»\n«simple»\n«simple»\n«change»\n«change»\n«change»\n"
     "«with» «change»\n«ddl»\n«ddl»\n«other»\nEXPLAIN «statement»\n«simple»; «statement»\n"},
    {"simple",
     "SELECT «atom» FROM «table»\nSELECT * FROM «relation»\nSELECT «result» FROM «from»\n"
     "SELECT «column» FROM «table» «join» (SELECT «atom» AS «column») USING («column»)\n"
     "SELECT «column» FROM «table» NATURAL «join» (SELECT «atom» «column»)\n"
     "SELECT count(*) FROM «table» WHERE «value»\n"
     "WITH k AS (SELECT «atom») SELECT (SELECT * FROM k) FROM «table»\n"
     "SELECT «call» FROM «search index»\n"},
    {"search index", "f4\ne\nf\ne('a1')\n"},
    {"table", "u\nt\nt\nt\nu\n«object»\n«object»\nmain.«object»\n'T'\n\"t\"\n[u]\n"},
    {"object",
     "u\nt\nh\np\nc\nr\nn\nk\nv\nw\nj\ne\nf\nf4\nfv\nbox\nlog\ncopy\nf_data\ne_content\n"
     "sqlite_master\nsqlite_stat1\nsqlite_sequence\ndbstat\n"},
    {"column", "a\na\na\na\nid\nid\nid\ns\ns\nb\ng\nrowid\n\"S\"\n[a]\n\"a\"\n«rare column»\n"},
    {"rare column", "oid\nx\ne\nf\nrank\nkey\ntrue\ncolumn1\n\"s:1\"\nleft\nwindow\n`end`\n"},
    {"label", "t\nu\nx\ny\nk\nmain.t\nnew\nold\nexcluded\n"},
    {"alias", "\n\n\n\nx\nAS y\nAS t\n's'\nAS a\n"},
    {"literal",
     "1\n2\n3\n0\n'a1'\n'a2'\n'SECRET1'\nNULL\n-1.5e0\nx'41'\n0x7\n'it''s;--'\n«odd literal»\n"},
    {"odd literal", "1\ntrue\n?\n:p\n$a::b(c)\n1_0\n\"text\"\n/* ; */ 2\n'delete-all'\n"},
    {"atom", "a\n«column»\n«column»\n«literal»\n«literal»\n«label».«column»\n"},
    {"value",
     "«atom»\n«atom»\n«atom»\n«atom»\n«atom» «operator» «atom»\n«atom» «operator» «atom»\n"
     "«value» «operator» «value»\n«call»\n«compound value»\n«subquery»\n"},
    {"compound value",
     "(«value»)\nNOT «value»\n-«value»\n«value» COLLATE nocase\n«value» ISNULL\n«value» NOT NULL\n"
     "«value» NOT BETWEEN «atom» AND «atom»\n«value» BETWEEN «value» AND «value»\n"
     "«value» LIKE «atom» ESCAPE 'x'\n«value» IN («values»)\n«value» NOT IN ()\n"
     "CAST(«value» AS «type»)\nCASE «atom» WHEN «value» THEN «atom» END\n"
     "CASE WHEN «value» THEN 1 WHEN «atom» THEN 2 ELSE «value» END\n"
     "(«atom», «atom») = («atom», «atom»)\n"},
    {"subquery",
     "(SELECT «atom»)\n(«query»)\nEXISTS («query»)\n«atom» IN («simple»)\n"
     "(«atom», «atom») IN «table»\n«atom» IN json_each('[1]')\n(SELECT «value» FROM «table»)\n"},
    {"operator",
     "=\n=\n>\n<\n<>\n+\n*\n||\n&\nAND\nOR\nIS\nIS NOT\nIS DISTINCT FROM\nIS NOT DISTINCT FROM\n"
     "LIKE\nNOT GLOB\nMATCH\nNOT MATCH\n->>\n"},
    {"call",
     "count(*)\nhex(«value»)\nmax(«value»)\ncoalesce(«value», «atom»)\njson(«value»)\n"
     "\"abs\"(«atom»)\ngroup_concat(DISTINCT «value»)\ngroup_concat(«atom» ORDER BY «atom»)\n"
     "count(*) FILTER (WHERE «value»)\nsum(«atom») OVER («window»)\nrank() OVER win\n"
     "highlight(«rare column», 0, '<', '>')\nsnippet(f4)\noptimize(f4)\nload_extension('none')\n"
     "RAISE(ABORT, 'no')\nRAISE(IGNORE)\n"},
    {"window",
     "\nPARTITION BY «value» «frame»\nORDER BY «value» «frame»\nwin «frame»\n«frame»\n"},
    {"frame",
     "\nROWS UNBOUNDED PRECEDING\nROWS 1 PRECEDING EXCLUDE NO OTHERS\n"
     "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING EXCLUDE TIES\n"
     "GROUPS BETWEEN 1 PRECEDING AND «literal» FOLLOWING EXCLUDE CURRENT ROW\n"},
    {"values",
     "«atom»\n«value»\n«atom», «atom»\n«literal», «literal»\n«literal», «literal», «literal»\n"},
    {"result",
     "«atom»\n«atom»\n«value» «alias»\n«value» «alias»\n*\n«label».*\n«atom», «result»\n"},
    {"relation",
     "«table»\n«table»\n«table» «alias»\n«table» «alias»\n(«query») «alias»\n(«from») «alias»\n"
     "t INDEXED BY «index»\nu NOT INDEXED\n«table function» «alias»\n"},
    {"table function",
     "json_each('[1]')\njson_tree(«atom»)\ne('a1')\nf('s:SECRET1')\npragma_table_info('u')\n"
     "pragma_table_xinfo(«atom», 'main')\npragma_index_info('t_s')\npragma_optimize\n"
     "pragma_user_version()\npragma_table_list\nsqlite_stmt\nbytecode('SELECT 1')\n"},
    {"index", "t_a\nt_s\nt_e\n"},
    {"join", "JOIN\nJOIN\nLEFT JOIN\nFULL JOIN\nRIGHT OUTER JOIN\nCROSS JOIN\n"},
    {"from",
     "«relation»\n«relation»\n«relation»\n«from», «relation»\n"
     "«from» «join» «relation» ON «value»\n«from» «join» «relation» USING («column»)\n"
     "«from» NATURAL «join» «relation»\n"},
    {"where", "\nWHERE «value»\nWHERE «column» «operator» «literal»\nWHERE id = «literal»\n"},
    {"tail",
     "\n\n\nORDER BY «value»\nORDER BY «atom» DESC NULLS LAST, «atom» LIMIT 2\n"
     "LIMIT 3 OFFSET «literal»\nGROUP BY «value»\nGROUP BY «atom» HAVING «value»\n"
     "WINDOW win AS («window»), other AS ()\n"},
    {"select",
     "SELECT «result» FROM «from» «where»\nSELECT «result» FROM «from» «where»\n"
     "SELECT DISTINCT «result» FROM «from»\nSELECT «value» «alias»\nVALUES («values»)\n"
     "VALUES («atom»), («literal»)\n"},
    {"query",
     "«select» «tail»\n«select» «tail»\n«simple»\n«with» «select» «tail»\n"
     "«with» SELECT «result» FROM k\n«select» «set operator» «select» «tail»\n"},
    {"set operator", "UNION\nUNION ALL\nEXCEPT\nINTERSECT\n"},
    {"with",
     "WITH k AS («query»)\nWITH t AS MATERIALIZED («query»)\nWITH k(«column») AS («simple»)\n"
     "WITH k AS (SELECT * FROM x), x AS NOT MATERIALIZED («query»)\n"
     "WITH RECURSIVE k(a) AS (SELECT 1 UNION ALL SELECT a + 1 FROM k WHERE a < 3)\n"},
    {"or", "\n\n\n\nOR REPLACE\nOR IGNORE\nOR FAIL\nOR ROLLBACK\n"},
    {"returning", "\n\nRETURNING «result»\n"},
    {"set",
     "«column» = «value»\na = «literal»\na = «atom»\n(«column», id) = («atom», «literal»)\n"
     "a = 1, «set»\n"},
    {"upsert",
     "\n\n\nON CONFLICT DO NOTHING\nON CONFLICT (id) DO UPDATE SET «set» «where»\n"
     "ON CONFLICT («column») «where» DO NOTHING «upsert»\n"},
    {"step",
     "INSERT «or» INTO «object» (a) VALUES («literal») «upsert»\n"
     "INSERT «or» INTO «table» (id, «column») VALUES («literal», «literal») «upsert»\n"
     "INSERT INTO «table» SELECT * FROM «relation»\nINSERT INTO copy SELECT * FROM t\n"
     "INSERT INTO «table» («column») «query»\nREPLACE INTO «table» VALUES («values»)\n"
     "INSERT INTO n (n) VALUES ('delete-all')\nUPDATE «or» «object» SET «set» «where»\n"
     "UPDATE «or» «table» SET «set» «where»\nUPDATE «table» SET «set» FROM «from» «where»\n"
     "DELETE FROM «table» «where»\n"},
    {"change",
     "«step» «returning»\n«step» «returning»\n«step»\n"
     "INSERT INTO «table» AS x DEFAULT VALUES «returning»\n"
     "UPDATE t AS x INDEXED BY «index» SET «set» «where» «returning»\n"
     "DELETE FROM «table» «where» ORDER BY «atom» LIMIT 1\n"},
    {"new", "z\nz\nz\nIF NOT EXISTS «object»\nmain.z\ntemp.z\nsqlite_z\n"},
    {"type", "INT\n\nVARCHAR(10)\nDECIMAL(5, -2)\nUNSIGNED BIG INT\n"},
    {"definition", "x\nx «type» «constraint»\n«column» «type» «constraint» «constraint»\n"},
    {"constraint",
     "\nNOT NULL ON CONFLICT REPLACE DEFAULT 1\nDEFAULT («value»)\nDEFAULT -1\nDEFAULT word\n"
     "NULL\nCHECK («value»)\nAS («value»)\nGENERATED ALWAYS AS («atom») VIRTUAL\n"
     "UNIQUE ON CONFLICT REPLACE\nPRIMARY KEY DESC\nCONSTRAINT named COLLATE nocase\n«reference»\n"},
    {"reference",
     "REFERENCES «object»\nREFERENCES t («column») ON DELETE CASCADE ON UPDATE SET NULL\n"
     "REFERENCES p MATCH simple ON DELETE NO ACTION DEFERRABLE INITIALLY DEFERRED\n"
     "REFERENCES p NOT DEFERRABLE\n"},
    {"key",
     "\n, PRIMARY KEY (x AUTOINCREMENT)\n, UNIQUE (x) ON CONFLICT IGNORE CHECK («value»)\n"
     ", CONSTRAINT named FOREIGN KEY (x) «reference» «key»\n"},
    {"module",
     "fts5(a)\nfts5(s, content=«object»)\nfts5(a, c = 't', content_rowid=s)\n"
     "fts4(s, content=\"t\")\nfts4(a; (b), compress=load_extension, uncompress=hex)\n"
     "fts5vocab(«object», row)\nfts4aux(f4)\nrtree(id, a, b)\ndbstat\n"},
    {"event", "AFTER INSERT\nBEFORE DELETE\nUPDATE\nINSTEAD OF UPDATE OF «column»\n"},
    {"ddl",
     "CREATE TABLE «new» («definition» «key»)\n"
     "CREATE TABLE «new» (a PRIMARY KEY, «definition») WITHOUT ROWID\n"
     "CREATE TABLE «new» (a INT) STRICT, WITHOUT ROWID\nCREATE TABLE «new» AS «query»\n"
     "CREATE TEMP TABLE z (a)\nCREATE VIEW «new» AS «query»\nCREATE VIEW z (a) AS «simple»\n"
     "CREATE INDEX «new» ON «object» («value») «where»\nCREATE UNIQUE INDEX z ON t ('s' DESC)\n"
     "CREATE VIRTUAL TABLE «new» USING «module»\n"
     "CREATE TRIGGER «new» «event» ON «table» BEGIN «step»; END\n"
     "CREATE TRIGGER z «event» ON t FOR EACH ROW WHEN «value» BEGIN «query»; «step»; END\n"
     "DROP TABLE «table»\nDROP VIEW IF EXISTS «object»\nDROP INDEX «index»\n"
     "DROP TRIGGER IF EXISTS «trigger»\nALTER TABLE «table» «alteration»\n"
     "ALTER TABLE «table» «alteration»\nALTER TABLE «table» «alteration»\nANALYZE «maintained»\n"
     "REINDEX «maintained»\n"},
    {"trigger", "t_in\nt_up\nlog_in\nnothing_here\n"},
    {"maintained", "\n«table»\n«index»\nmain\nnocase\n"},
    {"alteration",
     "ADD «definition»\nADD COLUMN «definition»\nDROP «column»\nRENAME COLUMN «column» TO z\n"
     "RENAME TO z\nADD CONSTRAINT named CHECK («value»)\nADD CHECK («atom»)\n"
     "DROP CONSTRAINT named\nALTER «column» SET NOT NULL\nALTER COLUMN «column» DROP NOT NULL\n"},
    {"pragma",
     "table_info\nindex_list\nindex_xinfo\nforeign_key_list\ntable_list\nintegrity_check\n"
     "user_version\nforeign_keys\njournal_mode\nwritable_schema\noptimize\nmain.query_only\n"},
    {"other",
     "PRAGMA «pragma»\nPRAGMA «pragma»(«object»)\nPRAGMA «pragma»(«index»)\nPRAGMA «pragma» = ON\n"
     "PRAGMA «pragma» = -1\nEXPLAIN QUERY PLAN «query»\n«forbidden»\n"},
    {"forbidden",
     "BEGIN\nBEGIN IMMEDIATE TRANSACTION x\nEND\nROLLBACK\nROLLBACK TO SAVEPOINT x\nSAVEPOINT x\n"
     "RELEASE x\nVACUUM\nVACUUM main INTO 'copy.db'\nATTACH 'other.db' AS x\n"
     "ATTACH DATABASE ':memory:' AS x KEY ''\nDETACH x\n"},
    {0},
};
/* clang-format on */
