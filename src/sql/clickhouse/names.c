/* The tables that a statement names, and the aliases and CTEs that look like them. */
#include "base/text.h"
#include "sql/clickhouse/reader.h"

struct moat_ch_cte {
  const char *name;
  unsigned depth;
  size_t unions; /* the reader's count when it was defined */
  moat_ch_cte *older;
  moat_ch_cte *hidden; /* the older one of the same name */
};

moat_ch_node *moat_ch_node_new(moat_ch_reader *r, moat_ch_node_kind kind,
                               const moat_ch_token *token) {
  if (kind == MOAT_CH_NAME && moat_ch_token_in(token, "NULL TRUE FALSE")) {
    return NULL;
  }
  moat_ch_node *node = MOAT_NEW(r->arena, moat_ch_node);
  *node = (moat_ch_node){kind, {NULL, token}};
  return node;
}

moat_ch_node *moat_ch_qualify(moat_ch_node *node, const moat_ch_token *name) {
  if (!node || node->kind != MOAT_CH_NAME || node->path.database) {
    return NULL;
  }
  node->path = (moat_ch_path){node->path.name, name};
  return node;
}

void moat_ch_append(moat_ch_list *list, moat_ch_node *node) {
  if (list->count < G_N_ELEMENTS(list->first)) {
    list->first[list->count] = node;
  }
  list->count++;
}

const char *moat_ch_value(moat_ch_reader *r, const moat_ch_token *token) {
  return token ? moat_ch_token_value(r->arena, token) : NULL;
}

moat_ch_reference *moat_ch_refer(moat_ch_reader *r, moat_ch_form form, moat_action action,
                                 const char *database, const char *table) {
  moat_ch_reference *reference = MOAT_PUSH(r->arena, r->tree->references);
  reference->form = form;
  reference->access = (moat_access){
      .action = action, .database = database, .table = table, .every_column = table != NULL};
  return reference;
}

moat_ch_reference *moat_ch_name_table(moat_ch_reader *r, moat_action action, moat_ch_path path) {
  return moat_ch_refer(r, MOAT_CH_TABLE, action, moat_ch_value(r, path.database),
                       moat_ch_value(r, path.name));
}

void moat_ch_name_database(moat_ch_reader *r, moat_action action, const moat_ch_token *name) {
  moat_ch_refer(r, MOAT_CH_TABLE, action, moat_ch_value(r, name), NULL);
}

void moat_ch_name_any_table(moat_ch_reader *r, const char *through) {
  moat_ch_refer(r, MOAT_CH_TABLE, MOAT_ACTION_DESCRIBE, NULL, NULL)->access.through = through;
}

static const moat_ch_cte *find_cte(const moat_ch_reader *r, const moat_access *access) {
  return r->ctes && !access->database ? g_hash_table_lookup(r->ctes, access->table) : NULL;
}

void moat_ch_name_source(moat_ch_reader *r, moat_ch_path path) {
  moat_ch_reference *reference = moat_ch_name_table(r, MOAT_ACTION_READ, path);
  const moat_ch_cte *cte = find_cte(r, &reference->access);
  if (!cte) {
    return;
  }
  reference->form = MOAT_CH_SHADOWED;
  /* Under every setting, a read's top-level SELECT sees the CTEs of its own WITH. */
  if (cte->depth == 0 && path.name->depth == 0 && cte->unions == r->unions &&
      r->facts->class == MOAT_CLASS_UNKNOWN) {
    reference->form = MOAT_CH_CTE;
  }
}

void moat_ch_name_set(moat_ch_reader *r, const moat_ch_node *node) {
  if (node && node->kind == MOAT_CH_NAME) {
    moat_ch_reference *reference = moat_ch_name_table(r, MOAT_ACTION_READ, node->path);
    reference->form = find_cte(r, &reference->access) ? MOAT_CH_SHADOWED : MOAT_CH_GUESS;
    reference->place = node->path.name->text;
  }
}

void moat_ch_alias(moat_ch_reader *r, const moat_ch_token *alias, const moat_ch_node *node) {
  *MOAT_PUSH(r->arena, r->aliases) = (moat_ch_node){MOAT_CH_NAME, {NULL, alias}, node};
}

static void open_cte(moat_ch_reader *r, const moat_ch_token *name) {
  if (!r->ctes) {
    r->ctes = moat_text_table(r->arena);
  }
  const char *text = moat_ch_value(r, name);
  moat_ch_cte *cte = MOAT_NEW(r->arena, moat_ch_cte);
  *cte = (moat_ch_cte){text, name->depth, r->unions, r->newest_cte,
                       g_hash_table_lookup(r->ctes, text)};
  r->newest_cte = cte;
  g_hash_table_insert(r->ctes, (char *)text, cte);
}

const moat_ch_token *moat_ch_start_cte(moat_ch_reader *r, const moat_ch_node *name,
                                       const moat_ch_token *as) {
  if (!name || name->kind == MOAT_CH_STRING || name->path.database) {
    moat_ch_syntax_error(r, as);
    return as;
  }
  if (r->recursive) {
    open_cte(r, name->path.name);
  }
  return name->path.name;
}

void moat_ch_define_cte(moat_ch_reader *r, const moat_ch_token *name) {
  open_cte(r, name);
}

void moat_ch_leave(moat_ch_reader *r, const moat_ch_token *bracket) {
  for (; r->newest_cte && r->newest_cte->depth > bracket->depth;
       r->newest_cte = r->newest_cte->older) {
    g_hash_table_insert(r->ctes, (char *)r->newest_cte->name, r->newest_cte->hidden);
  }
}

/* Each alias, with the chain of what it stands for anywhere in the statement. */
static GHashTable *index_aliases(moat_ch_reader *r) {
  GHashTable *index = moat_text_table(r->arena);
  MOAT_EACH (alias, r->aliases) {
    const char *name = moat_ch_value(r, alias->path.name);
    alias->next = g_hash_table_lookup(index, name);
    g_hash_table_insert(index, (char *)name, alias);
  }
  return index;
}

/* The first place where the outermost SELECT defines each alias. Any other may be out of sight. */
static GHashTable *index_outer_aliases(moat_ch_reader *r) {
  GHashTable *index = moat_text_table(r->arena);
  for (size_t i = r->unions == 0 ? r->aliases.count : 0; i-- > 0;) {
    const moat_ch_token *alias = r->aliases.items[i].path.name;
    if (alias->depth == 0) {
      g_hash_table_insert(index, (char *)moat_ch_value(r, alias), (char *)alias->text);
    }
  }
  return index;
}

/* In `WITH t AS s SELECT 1 IN s`, the server reads the table t. */
static void follow_aliases(moat_ch_reader *r) {
  GHashTable *index = index_aliases(r);
  GHashTable *outer = index_outer_aliases(r);
  MOAT_EACH (name, r->literal_names) {
    if (g_hash_table_contains(index, *name)) {
      moat_ch_name_any_table(r, NULL);
      moat_facts_forbid(r->facts, MOAT_RULE_UNKNOWN,
                        "%s is both an alias and the name of a database or table. Write the name "
                        "as a string.",
                        moat_text_shown(r->arena, *name));
    }
  }
  for (size_t i = 0; i < r->tree->references.count; i++) {
    moat_ch_reference *reference = &r->tree->references.items[i];
    const char *name = reference->access.table;
    void *chain = NULL;
    if ((reference->form == MOAT_CH_GUESS || reference->form == MOAT_CH_SHADOWED) &&
        !reference->access.database && g_hash_table_lookup_extended(index, name, NULL, &chain)) {
      const char *defined = g_hash_table_lookup(outer, name);
      if (defined && reference->place && defined < reference->place) {
        reference->form = MOAT_CH_SHADOWED;
      }
      g_hash_table_insert(index, (char *)name, NULL);
    }
    for (const moat_ch_node *alias = chain; alias; alias = alias->next) {
      moat_ch_name_set(r, alias->argument);
    }
  }
}

void moat_ch_finish_names(moat_ch_reader *r) {
  bool has_guess = r->literal_names.count > 0;
  MOAT_EACH (reference, r->tree->references) {
    /* A CTE can use one that is defined after it. */
    if (reference->form == MOAT_CH_TABLE && reference->access.action == MOAT_ACTION_READ &&
        r->ctes && !reference->access.database &&
        g_hash_table_contains(r->ctes, reference->access.table)) {
      reference->form = MOAT_CH_GUESS;
    }
    has_guess |= reference->form == MOAT_CH_GUESS || reference->form == MOAT_CH_SHADOWED;
  }
  if (has_guess && r->aliases.count > 0) {
    follow_aliases(r);
  }
  MOAT_EACH (reference, r->tree->references) {
    moat_access access = reference->access;
    if (reference->form == MOAT_CH_PATTERN) {
      access = (moat_access){.action = MOAT_ACTION_DESCRIBE, .through = access.through};
    }
    if (reference->form != MOAT_CH_SHADOWED && reference->form != MOAT_CH_CTE) {
      moat_ch_add_access(r->facts, access);
    }
  }
}
