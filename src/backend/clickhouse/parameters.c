/* A statement's `params`, into the arguments of its request. */
#include "backend/clickhouse/encode.h"
#include "backend/clickhouse/link.h"
#include "base/text.h"

#include <string.h>

/* 3 for "p3"; 0 for any other kind of name. */
static size_t number_in(const char *name) {
  guint64 number = 0;
  return *name == 'p' && g_ascii_string_to_unsigned(name + 1, 10, 1, G_MAXINT, &number, NULL)
             ? number
             : 0;
}

/* The server takes one text for a name, whatever types it has. */
static bool put_parameter(moat_ch_encoder *encoder, GString *out,
                          const moat_ch_parameter *parameter, const moat_value *value) {
  moat_error *error = encoder->error;
  g_autoptr(GString) first = NULL;
  MOAT_EACH (sql, parameter->types) {
    moat_ch_type type = moat_ch_type_parse(error->arena, *sql);
    g_autoptr(GString) text = g_string_new(NULL);
    bool ok = moat_ch_encode(encoder, text, &type, value) &&
              (!first || g_string_equal(first, text) ||
               moat_fail(error, "its other type takes the value in another form. Give each type "
                                "a parameter of its own."));
    if (!ok) {
      error->message = moat_arena_printf(error->arena, "parameter %s of type %s: %s",
                                         moat_text_shown(error->arena, parameter->name),
                                         moat_text_shown(error->arena, *sql), error->message);
      return false;
    }
    if (!first) {
      moat_ch_put_argument(out, moat_arena_printf(error->arena, "param_%s", parameter->name),
                           text->str, text->len);
      first = g_steal_pointer(&text);
    }
  }
  return true;
}

/* Has the server read the values and write them back. formatDateTime heeds no setting. */
static bool settle(moat_ch_link *link, moat_context *context, const moat_ch_doubt *doubt) {
  moat_arena *arena = context->arena;
  const char *sql = moat_arena_printf(
      arena,
      doubt->is_time ? "SELECT toString(arrayMap(t -> formatDateTime(t, '%%F %%T'), {a:Array(%s)}))"
      : doubt->is_list ? "SELECT toString({a:Array(%s)})"
                       : "SELECT toString({a:%s})",
      doubt->type);
  GString *arguments = moat_arena_string(arena);
  moat_ch_put_argument(arguments, "param_a", doubt->text->str, doubt->text->len);
  moat_ch_rows rows = {0};
  if (!moat_ch_collect(link, context, &(moat_ch_query){sql, strlen(sql), arguments->str}, &rows)) {
    return false;
  }
  const char *echo = rows.count > 0 ? rows.items[0][0] : "";
  char *sent = doubt->text->str;
  if (!doubt->is_list) {
    moat_ch_unescape(sent, doubt->text->len);
  }
  size_t member = 0;
  for (size_t i = 0; sent[i] == echo[i]; i++) {
    if (!sent[i]) {
      return true;
    }
    member = doubt->is_list && (i == 0 || sent[i] == ',') ? i + 1 : member;
  }
  const char *stops = doubt->is_list ? ",]" : "";
  return moat_fail(&context->error, "a parameter of type %s: the server would read %s as %s. %s",
                   moat_text_shown(arena, doubt->type),
                   moat_text_excerpt(arena, sent + member, strcspn(sent + member, stops)),
                   moat_text_excerpt(arena, echo + member, strcspn(echo + member, stops)),
                   doubt->is_time
                       ? "Write a time that the zone's clocks show, within the type's range."
                       : "Write it as the server does, or give the parameter a plainer type.");
}

bool moat_ch_put_parameters(moat_ch_link *link, moat_context *context, GString *out,
                            const moat_ch_tree *tree, const moat_statement *statement) {
  bool numbered = true;
  size_t highest = 0;
  MOAT_EACH (parameter, tree->parameters) {
    numbered &= number_in(parameter->name) > 0;
    highest = MAX(highest, number_in(parameter->name));
  }
  size_t wanted = numbered ? highest : tree->parameters.count;
  if (statement->param_count != wanted) {
    return (tree->keeps_parameters && statement->param_count == 0) ||
           moat_fail(&context->error, "the statement takes %zu params, and %zu were given. %s",
                     wanted, statement->param_count, moat_clickhouse_dialect.parameter_help);
  }
  moat_ch_encoder encoder = {&context->error};
  /* Which of these the server heeds depends on where the setting stands. */
  *MOAT_PUSH(context->arena, encoder.zones) = link->profile.zone;
  MOAT_EACH (zone, tree->zones) {
    *MOAT_PUSH(context->arena, encoder.zones) = **zone ? *zone : link->profile.zone;
  }
  for (size_t i = 0; i < tree->parameters.count; i++) {
    const moat_ch_parameter *parameter = &tree->parameters.items[i];
    size_t place = numbered ? number_in(parameter->name) - 1 : i;
    if (!put_parameter(&encoder, out, parameter, &statement->params[place])) {
      return false;
    }
  }
  MOAT_EACH (doubt, encoder.doubts) {
    if (!settle(link, context, doubt)) {
      return false;
    }
  }
  return true;
}
