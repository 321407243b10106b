/* The parts of the schema that tell what a statement brings into play without naming it. */
#include "backend/postgres/schema.h"

static void read_function(const moat_pg_loader *loader) {
  moat_pg_object *object = moat_pg_load_object(loader, MOAT_PG_FUNCTION);
  object->function.language = (moat_pg_language)moat_pg_load_number(loader, 3);
  object->function.body = moat_pg_load_text(loader, 4);
  object->function.is_volatile = moat_pg_load_truth(loader, 5);
  object->function.takes_one = moat_pg_load_truth(loader, 6);
  object->asks_role = moat_pg_load_truth(loader, 7);
  const moat_pg_object *first = moat_pg_base_type(loader->schema, moat_pg_load_number(loader, 8));
  object->function.takes_row =
      first && (first->type.category == 'C' || first->type.category == 'P');
}

/* The server's own functions count as native, in whatever language. */
const moat_pg_part moat_pg_functions = {
    "SELECT p.oid, nspname, proname,"
    " CASE WHEN p.oid < 16384 OR lanname IN ('c', 'internal') THEN 0"
    "  WHEN lanname IN ('sql', 'plpgsql') THEN 1 ELSE 2 END,"
    " CASE WHEN p.oid < 16384 THEN NULL WHEN lanname IN ('c', 'internal') THEN prosrc"
    "  WHEN prosrc <> '' THEN concat(pg_get_expr(proargdefaults, 0) || ';', prosrc)"
    "  WHEN $1 THEN pg_get_functiondef(p.oid) END,"
    " provolatile = 'v', pronargs > 0 AND pronargs - pronargdefaults <= 1, proacl IS NOT NULL,"
    " CASE WHEN pronargs = 1 AND provariadic <> 0 THEN provariadic ELSE proargtypes[0] END"
    " FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace"
    " JOIN pg_language l ON l.oid = prolang WHERE prokind <> 'p' AND nspname !~ '^pg_t'",
    read_function, .deparses = true};

static void read_part(const moat_pg_loader *loader) {
  const moat_pg_object *table = moat_pg_load_reference(loader, MOAT_PG_RELATION, 2);
  const char *home = moat_pg_load_text(loader, 0);
  const char *name = moat_pg_load_text(loader, 1);
  moat_source *owner = MOAT_NEW(loader->arena, moat_source);
  *owner = table ? (moat_source){table->schema, table->name} : (moat_source){home, name};
  g_hash_table_insert(loader->schema->names.parts, (char *)moat_pg_key(loader->arena, home, name),
                      owner);
}

const moat_pg_part moat_pg_parts = {
    "SELECT nspname, relname, CASE relkind WHEN 'S' THEN (SELECT min(refobjid::int8) FROM pg_depend"
    "  WHERE classid = 'pg_class'::regclass AND objid = c.oid AND refclassid = classid)"
    "  ELSE indrelid::int8 END"
    " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
    " LEFT JOIN pg_index ON indexrelid = c.oid"
    " WHERE relkind IN ('i', 'I', 'S', 'c') AND nspname !~ '^pg_t'",
    read_part};

static void read_kinship(const moat_pg_loader *loader) {
  moat_pg_object *parent = moat_pg_load_reference(loader, MOAT_PG_RELATION, 0);
  moat_pg_object *child = moat_pg_load_reference(loader, MOAT_PG_RELATION, 1);
  if (!parent || !child) {
    return;
  }
  *MOAT_PUSH(loader->arena, parent->relation.children) = child;
  if (parent->relation.table && !child->relation.partition) {
    parent->relation.table->has_heirs = true;
  }
  *MOAT_PUSH(loader->arena, child->relation.parents) = parent;
  *MOAT_PUSH(loader->arena, parent->edges) =
      (moat_pg_edge){child, MOAT_PG_VIA_STRUCTURE, MOAT_PG_ON_READ | MOAT_PG_ON_WRITE};
  if (child->relation.partition) { /* an UPDATE can move a row */
    *MOAT_PUSH(loader->arena, parent->edges) = (moat_pg_edge){
        child, MOAT_PG_VIA_STRUCTURE, MOAT_PG_ON_UPDATE, MOAT_PG_ON_INSERT | MOAT_PG_ON_DELETE};
  }
}

const moat_pg_part moat_pg_family = {"SELECT inhparent, inhrelid FROM pg_inherits", read_kinship};

static moat_pg_object *load_end(const moat_pg_loader *loader, int field) {
  char class = moat_pg_load_letter(loader, field);
  moat_pg_object *object = moat_pg_load_reference(loader,
                                                  class == 'r'   ? MOAT_PG_RELATION
                                                  : class == 'f' ? MOAT_PG_FUNCTION
                                                                 : MOAT_PG_DATA_TYPE,
                                                  field + 1);
  return object && class == 'w'
             ? moat_pg_by_oid(loader->schema, MOAT_PG_RELATION, object->type.relation)
             : object;
}

static void read_edge(const moat_pg_loader *loader) {
  moat_pg_object *from = load_end(loader, 0);
  moat_pg_edge edge = {load_end(loader, 2), (moat_pg_via)moat_pg_load_letter(loader, 4),
                       (unsigned)moat_pg_load_number(loader, 5),
                       (unsigned)moat_pg_load_number(loader, 6),
                       .arguments = moat_pg_load_text(loader, 8)};
  if (!from || !edge.to || (from == edge.to && edge.via == MOAT_PG_VIA_DEFINITION)) {
    return;
  }
  if (edge.to->class == MOAT_PG_RELATION) {
    bool system = moat_pg_is_system_schema(edge.to->schema); /* pg_depend omits their columns */
    edge.every_column = system || moat_pg_load_number(loader, 7) < 0;
    edge.column = moat_pg_column_name(edge.to, moat_pg_load_number(loader, 7));
    if (edge.via == MOAT_PG_VIA_DEFINITION && from->relation.table) {
      *MOAT_PUSH(loader->arena, from->relation.table->sources) =
          system ? (moat_source){0}
                 : (moat_source){edge.to->schema, edge.to->name, edge.column, edge.every_column};
    }
  }
  *MOAT_PUSH(loader->arena, from->edges) = edge;
}

/* Each row: from (class, OID), to (class, OID), via, when, passes, column (-1 for all), arguments.
 * The classes are r, f and t, and w for the relation that has a row type.
 *
 * pg_depend leaves out the server's own objects and whole rows, so those are taken from the stored
 * trees. A whole row of a join has no type of its own, but needs the join to have an alias. A
 * trigger's test of whether OLD and NEW differ shows nothing, and is cut out. Patterns have no
 * capturing groups, which are several times slower. */
/* clang-format off */
const moat_pg_part moat_pg_edges = {
    "WITH trees (catalog, id, class, owner, via, uses, passes, tree) AS ("
    " SELECT tableoid, oid, 'r', ev_class, CASE ev_type WHEN '1' THEN 'd' ELSE 'r' END,"
    "  CASE ev_type WHEN '1' THEN 31 WHEN '2' THEN 4 WHEN '3' THEN 2 ELSE 8 END,"
    "  CASE ev_type WHEN '1' THEN 0 ELSE 15 END, concat(ev_action, ev_qual)"
    "  FROM pg_rewrite WHERE oid >= 16384"
    " UNION ALL SELECT NULL, oid, 'r', adrelid, 's', 6, 1, adbin::text FROM pg_attrdef"
    " UNION ALL SELECT NULL, oid, 'r', conrelid, 's', 6, 1, conbin::text FROM pg_constraint"
    "  WHERE conbin IS NOT NULL AND conrelid >= 16384"
    " UNION ALL SELECT NULL, oid, 't', contypid, 'd', 63, 1, conbin::text FROM pg_constraint"
    "  WHERE conbin IS NOT NULL AND contypid >= 16384"
    " UNION ALL SELECT NULL, oid, 't', oid, 's', 63, 1, typdefaultbin::text FROM pg_type"
    "  WHERE oid >= 16384 AND typdefaultbin IS NOT NULL),"
    " triggers AS (SELECT *, regexp_replace(tgqual, '\\{DISTINCTEXPR [^{}]*"
    "(\\{VAR [^{}]*:varattno 0 [^{}]*\\} ?){2}', '', 'g') AS condition,"
    "  (tgtype & 4) / 2 + (tgtype & 8) + (tgtype & 16) / 4 + (tgtype & 32) / 2"
    "  AS uses FROM pg_trigger WHERE NOT tgisinternal AND tgenabled <> 'D')"
    " SELECT class, owner, CASE WHEN m[1] LIKE ':relid%' THEN 'r' WHEN m[1] LIKE ':var%' THEN 'w'"
    "  WHEN m[1] LIKE '%type%' THEN 't' ELSE 'f' END,"
    "  reverse(split_part(reverse(m[1]), ' ', 1))::oid, via, uses, passes,"
    "  CASE WHEN m[1] LIKE ':var%' OR joined THEN -1 ELSE 0 END, NULL FROM (SELECT *,"
    "   strpos(tree, '} :rtindex') > 0 AND strpos(tree, ':varattno 0 ') > 0 AS joined"
    "   FROM (SELECT class, owner, via, uses, passes, tree FROM trees UNION ALL"
    "    SELECT 'r', tgrelid, 'r', uses, 1, condition FROM triggers WHERE tgqual IS NOT NULL) a"
    "   OFFSET 0) b,"
    "  regexp_matches(tree, ':(?:funcid|opfuncid|aggfnoid|winfnoid|relid|row_typeid|"
    "varattno 0 :vartype) [1-9][0-9]*|:(?:result|const)type [0-9]{5,}', 'g') m"
    "  WHERE via <> 's' OR m[1] NOT LIKE ':var%'"
    " UNION SELECT class, owner, 'r', refobjid, via, uses, passes, refobjsubid, NULL"
    "  FROM trees JOIN pg_depend ON classid = catalog AND objid = id"
    "  WHERE refclassid = 'pg_class'::regclass AND refobjsubid > 0"
    " UNION SELECT 'r', tgrelid, 'r', tgrelid, 'r', uses, 1, substr(m[1], 11)::int, NULL"
    "  FROM triggers, regexp_matches(condition, ':varattno [0-9]+', 'g') m"
    " UNION SELECT 'r', tgrelid, 'r', tgrelid, 'r', uses, 1, -1, NULL FROM triggers"
    "  WHERE tgoldtable IS NOT NULL OR tgnewtable IS NOT NULL"
    " UNION SELECT 'r', tgrelid, 'f', tgfoid, 't', uses, 1, 0, encode(tgargs, 'escape')"
    "  FROM triggers"
    " UNION SELECT 'r', confrelid, 'r', conrelid, 's', uses, passes, 0, NULL FROM pg_constraint,"
    "  LATERAL (VALUES (16, 16, 'c'), (4, 4, confupdtype),"
    "   (8, CASE confdeltype WHEN 'c' THEN 8 ELSE 4 END, confdeltype)) v (uses, passes, action)"
    "  WHERE contype = 'f' AND action IN ('c', 'n', 'd')"
    " UNION SELECT 'r', attrelid, 't', atttypid, 's', 63, 1, 0, NULL FROM pg_attribute"
    "  WHERE attrelid >= 16384 AND atttypid >= 16384"
    " UNION SELECT 'f', objid, CASE WHEN refclassid = classid THEN 'f' ELSE 't' END, refobjid, 'd',"
    "  63, 1, 0, NULL FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid >= 16384"
    "  AND refclassid IN (classid, 'pg_type'::regclass)"
    " UNION SELECT 'f', aggfnoid::oid, 'f', f::oid, 'd', 63, 1, 0, NULL FROM pg_aggregate,"
    "  unnest(ARRAY[aggtransfn, aggfinalfn]) f WHERE aggfnoid::oid >= 16384"
    " UNION SELECT 't', amproclefttype, 'f', amproc::oid, 's', 63, 1, 0, NULL FROM pg_amproc"
    "  WHERE amproclefttype >= 16384",
    read_edge};
/* clang-format on */

static void read_conversion(const moat_pg_loader *loader) {
  moat_pg_object *function = moat_pg_load_reference(loader, MOAT_PG_FUNCTION, 1);
  if (function) {
    *MOAT_PUSH(loader->arena, loader->schema->conversions) = (moat_pg_conversion){
        moat_pg_load_text(loader, 0), function, (Oid)moat_pg_load_number(loader, 2),
        (Oid)moat_pg_load_number(loader, 3), moat_pg_load_truth(loader, 4)};
  }
}

const moat_pg_part moat_pg_conversions = {
    "SELECT oprname, oprcode::oid, oprleft, oprright, false FROM pg_operator WHERE oid >= 16384"
    " UNION ALL SELECT NULL, castfunc, castsource, casttarget, castcontext <> 'e' FROM pg_cast"
    " WHERE oid >= 16384",
    read_conversion};

static void inherit_from(const moat_catalog *catalog, const moat_scope *scope, moat_table *table,
                         const moat_table *relative, bool must_be_allowed) {
  moat_arena *arena = catalog->arena;
  moat_source source = {relative->database, relative->name};
  if (moat_scope_hides_table(scope, source.database, source.table) ||
      (must_be_allowed && !moat_scope_allows_table(scope, source.database, source.table))) {
    *MOAT_PUSH(arena, table->sources) = source;
  }
  MOAT_EACH (column, table->columns) {
    source.column = column->name;
    if (moat_scope_hides_column(scope, source.database, source.table, column->name) &&
        moat_catalog_column(catalog, relative, column->name)) {
      *MOAT_PUSH(arena, column->sources) = source;
    }
  }
}

/* To allow a table is to allow its partitions' rows, but not those of other tables under it. */
void moat_pg_inherit_hiding(moat_pg_schema *schema, const moat_scope *scope) {
  moat_arena *arena = schema->catalog->arena;
  GHashTableIter iterator;
  void *value = NULL;
  g_hash_table_iter_init(&iterator, schema->by_oid[MOAT_PG_RELATION]);
  while (g_hash_table_iter_next(&iterator, NULL, &value)) {
    const moat_pg_object *child = value;
    moat_pg_objects ancestors = {0};
    moat_pg_relatives(arena, child, true, &ancestors);
    MOAT_EACH (ancestor, ancestors) {
      moat_table *below = child->relation.table;
      moat_table *above = (*ancestor)->relation.table;
      if (below && above) {
        inherit_from(schema->catalog, scope, below, above, false);
        inherit_from(schema->catalog, scope, above, below, !child->relation.partition);
      }
    }
  }
}
