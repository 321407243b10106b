/* The syntax tree of one SQLite statement, and what the lexer and the grammar build it with.
 *
 * The tree keeps names and nesting, and drops what the facts do not depend on, such as which
 * operator joins two operands. Every repetition is a flat list, so its depth is bounded by the
 * parser's stack. */
#ifndef MOAT_SQL_SQLITE_TREE_H
#define MOAT_SQL_SQLITE_TREE_H

#include "sql/sqlite/sqlite.h"

/* Each kind is followed by its children. Those in [brackets] may be absent. */
typedef enum {
  NODE_LIST,
  NODE_NAME,

  NODE_LITERAL,   /* `name` is the text of a string, and NULL otherwise */
  NODE_COLUMN,    /* database.label.name */
  NODE_CALL,      /* [ARGUMENTS] and other expressions */
  NODE_RAISE,     /* [expression] */
  NODE_OPERATION, /* expressions; a QUERY, or the TABLE of `x IN t`, is one too */
  NODE_ARGUMENTS, /* expressions */

  NODE_QUERY,    /* [WITH], then SELECTs and VALUESs */
  NODE_WITH,     /* CTEs */
  NODE_CTE,      /* [NAMES] QUERY */
  NODE_SELECT,   /* RESULTS [FROM] [WHERE] [GROUPING] [WINDOWS] [ORDER] [LIMIT] */
  NODE_VALUES,   /* a LIST for each row */
  NODE_RESULTS,  /* RESULTs and STARs */
  NODE_RESULT,   /* an expression, with the alias `label` */
  NODE_STAR,     /* label.* */
  NODE_FROM,     /* TABLEs and SUBQUERYs */
  NODE_TABLE,    /* database.name AS label: [ARGUMENTS] [INDEXED] [ON | USING] */
  NODE_SUBQUERY, /* AS label: QUERY [ON | USING]; also a join in parentheses */
  NODE_INDEXED,
  NODE_ON,
  NODE_USING, /* NAMEs */
  NODE_NAMES,
  NODE_WHERE,
  NODE_GROUPING, /* GROUP BY or HAVING */
  NODE_WINDOWS,
  NODE_ORDER,
  NODE_LIMIT,

  NODE_STATEMENT,  /* has a `verb`; database.name is the target, and `label` its alias or detail */
  NODE_SET,        /* ASSIGNMENTs */
  NODE_ASSIGNMENT, /* NAMES, an expression */
  NODE_UPSERTS,    /* a LIST for each: [ORDER] [WHERE] [SET] [WHERE] */
  NODE_RETURNING,  /* as RESULTS */
  NODE_DEFINITION, /* of the column `name`: its constraints */
  NODE_CONSTRAINT, /* an expression, or the ORDER or NAMES of a key */
  NODE_GENERATED,  /* an expression */
  NODE_REFERENCES, /* to the table `name`: [NAMES] */
  NODE_MODULE,     /* WORDSs */
  NODE_WORDS,      /* one argument of a module: only a span */
  NODE_STEPS,      /* the STATEMENTs of a trigger */
  NODE_ATTACH,     /* this and the next two are statements that no mode allows */
  NODE_VACUUM,
  NODE_TRANSACTION,
} moat_node_kind;

enum {
  FLAG_QUOTED = 1 << 0,    /* a column in double quotes, which SQLite may take as text */
  FLAG_SEARCHED = 1 << 1,  /* a column to the left of MATCH */
  FLAG_NATURAL = 1 << 2,   /* a table that is joined so */
  FLAG_TEMPORARY = 1 << 3, /* CREATE TEMP */
  FLAG_REPLACE = 1 << 4,   /* a write or a key that resolves conflicts by deleting */
  FLAG_RESOLVES = 1 << 5,  /* a write or a key that resolves them in another stated way */
  FLAG_GROUP = 1 << 6,     /* a query that stands for a join in parentheses */
  FLAG_REMOVES = 1 << 7,   /* an ALTER that drops a constraint */
};

typedef struct moat_node {
  uint8_t kind; /* a moat_node_kind */
  uint8_t verb; /* a moat_sqlite_verb */
  uint16_t flags;
  uint32_t start, end;
  const char *database, *label, *name; /* without quotes, or NULL */
  struct moat_node *first, *last, *next;
} moat_node;

#define MOAT_EACH_CHILD(child, parent)                                        \
  for (const moat_node *(child) = (parent) ? (parent)->first : NULL; (child); \
       (child) = (child)->next)

/* The first child of that kind, or NULL. */
const moat_node *moat_node_child(const moat_node *parent, moat_node_kind kind);

/* What `facts->tree` points to. */
typedef struct {
  moat_sqlite_outline outline;
  const char *sql;
  const moat_node *root;
} moat_tree;

/* Sets `facts->tree`, `start` and `end`, or else a refusal. `sql[length]` is a NUL. */
void moat_sqlite_build_tree(const char *sql, size_t length, moat_facts *facts);

/* Whether a CREATE TABLE may hold a call, a generated column or REPLACE. Faster than a parse. */
bool moat_sqlite_may_compute(const char *sql);

/* A copy of a name or a string without its quotes, if it starts with one. */
const char *moat_sqlite_unquote(moat_arena *arena, const char *text, size_t length);

#endif
