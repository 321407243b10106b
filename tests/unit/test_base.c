#include "base/json.h"
#include "base/json_writer.h"
#include "base/limits.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/value.h"
#include "support/suite.h"

#include <math.h>
#include <string.h>

static const struct {
  const char *text;
  const char *problem;
} bad_json[] = {
    {"{\"a\":1,\"a\":2}", "duplicate key"},
    {"[{\"a\":1,\"\\u0061\":2}]", "duplicate key"},
    {"\"\xff\"", "UTF-8"},
    {"\"\xC0\x80\"", "UTF-8"},
    {"\"\\ud800\"", "surrogate"},
    {"\"\\udc00\\ud800\"", "surrogate"},
    {"\"\\uZZZZ\"", "escape"},
    {"\"a\tb\"", "control character"},
    {"01", "number"},
    {"1.", "number"},
    {"-", "number"},
    {"{} x", "malformed"},
    {"", "malformed"},
    {"[1,]", "malformed"},
};

START_TEST(rejects_what_cjson_would_take) {
  moat_error error = {.arena = moat_test_arena};
  ck_assert_ptr_null(moat_json_parse(bad_json[_i].text, strlen(bad_json[_i].text), &error));
  ck_assert_msg(strstr(error.message, bad_json[_i].problem), "%s", error.message);
}
END_TEST

static moat_value read_value(const char *json, moat_error *error) {
  moat_value value = {0};
  const cJSON *tree = moat_json_parse(json, strlen(json), error);
  ck_assert_msg(tree, "%s: %s", json, error->message);
  moat_value_read(tree, &value, error);
  return value;
}

static const char *written(const moat_value *value) {
  GString *out = moat_arena_string(moat_test_arena);
  moat_value_put(out, value);
  return out->str;
}

static const char *const exact_values[] = {
    "null",
    "true",
    "0",
    "-1",
    "9007199254740991",
    "5000000000000001",
    "{\"int\":\"9007199254740992\"}",
    "{\"int\":\"-9223372036854775808\"}",
    "1.0",
    "-0.0",
    "0.1",
    "0.30000000000000004",
    "1e+300",
    "5e-324",
    "123456789.125",
    "{\"real\":\"-Infinity\"}",
    "{\"real\":\"NaN\"}",
    "\"\"",
    "\"a\\u0000b\\n\\\"\\u001f é東😀\"",
    "{\"base64\":\"\"}",
    "{\"base64\":\"AP8=\"}",
    "{\"text_base64\":\"/w==\"}",
    "[1,{\"a\":12345678901234567890123}]",
};

START_TEST(values_make_the_round_trip) {
  moat_error error = {.arena = moat_test_arena};
  moat_value value = read_value(exact_values[_i], &error);
  value.untyped = true;
  ck_assert_ptr_null(error.message);
  ck_assert_str_eq(written(&value), exact_values[_i]);
}
END_TEST

static const char *const bad_values[] = {
    "{\"int\":\"1x\"}",      "{\"real\":\"\"}", "{\"base64\":\"A\"}",
    "{\"base64\":\"A*==\"}", "1e999",           "{\"truncated\":true,\"bytes\":9,\"text\":\"a\"}",
};

START_TEST(rejects_malformed_values) {
  moat_error error = {.arena = moat_test_arena};
  read_value(bad_values[_i], &error);
  ck_assert_int_eq(error.kind, MOAT_ERROR_FAILED);
}
END_TEST

START_TEST(random_doubles_read_back_the_same) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GString) out = g_string_new(NULL);
  for (int i = 0; i < 50000; i++) {
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    value = i % 2 && isfinite(value) ? value : (double)(int32_t)bits / pow(10, i % 12);
    moat_json_put_double(g_string_truncate(out, 0), value);
    if (g_ascii_strtod(out->str, NULL) != value || !strpbrk(out->str, ".e")) {
      ck_abort_msg("%a became %s", value, out->str);
    }
  }
}
END_TEST

START_TEST(random_text_reads_back_the_same) {
  static const char *const pieces[] = {"a",  "plain words", " ",    "!", "#", "]",        "\"",
                                       "\\", "\x1f",        "\x7f", "é", "😀", "\xC0\x80", ""};
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  for (int i = 0; i < 3000; i++) {
    GString *text = moat_arena_string(moat_test_arena);
    for (int count = i % 100 == 0 ? 3000 : i % 13; count > 0; count--) {
      const char *piece = pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))];
      g_string_append_len(text, piece, (gssize)MAX(strlen(piece), 1));
    }
    moat_error error = {.arena = moat_test_arena};
    moat_value back = read_value(
        written(&(moat_value){MOAT_TEXT, .bytes = text->str, .length = text->len}), &error);
    ck_assert(back.type == MOAT_TEXT && back.length == text->len &&
              memcmp(back.bytes, text->str, text->len) == 0);
  }
}
END_TEST

START_TEST(a_shortened_value_is_valid_json_within_its_limit) {
  static const char *const pieces[] = {"a", "\"", "\x01", "東", "\xff"};
  GString *text = moat_arena_string(moat_test_arena);
  while (text->len < 3000) {
    g_string_append(text, pieces[_i]);
  }
  for (size_t limit = 64; limit < 1000; limit += 37) {
    moat_error error = {.arena = moat_test_arena};
    GString *out = moat_arena_string(moat_test_arena);
    moat_value value = moat_value_text(text->str);
    ck_assert(!moat_value_put_within(out, &value, limit));
    ck_assert_uint_le(out->len, limit);
    ck_assert(
        cJSON_IsTrue(moat_json_get(moat_json_parse(out->str, out->len, &error), "truncated")));
  }
}
END_TEST

START_TEST(shown_text_cannot_act_on_a_terminal) {
  ck_assert_str_eq(moat_text_shown(moat_test_arena, "a\x1b[2J\n\xE2\x80\x8B\xff é"),
                   "a\\u001b[2J\\n\\u200b\\xff é");
}
END_TEST

static void collect_line(void *data, const char *text, size_t length) {
  g_string_append_c(g_string_append_len(data, text ? text : "LONG", text ? (gssize)length : -1),
                    '|');
}

START_TEST(lines_do_not_depend_on_how_input_arrives) {
  const char *input = "\xEF\xBB\xBFone\r\n\n  \r\ntwo \nthree";
  for (size_t piece = 1; piece <= strlen(input); piece++) {
    GString *seen = moat_arena_string(moat_test_arena);
    moat_lines lines = {collect_line, seen};
    for (size_t at = 0; at < strlen(input); at += piece) {
      moat_lines_feed(&lines, input + at, MIN(piece, strlen(input) - at));
    }
    moat_lines_end(&lines);
    ck_assert_str_eq(seen->str, "one|two|three|");
  }
}
END_TEST

START_TEST(a_line_past_the_limit_is_reported_once) {
  g_autofree char *piece = g_strnfill(MOAT_MIB, 'x');
  GString *seen = moat_arena_string(moat_test_arena);
  moat_lines lines = {collect_line, seen};
  for (int i = 0; i < 20; i++) {
    moat_lines_feed(&lines, piece, MOAT_MIB);
  }
  moat_lines_feed(&lines, "x\nnext\n", 7);
  ck_assert_str_eq(seen->str, "LONG|next|");
  ck_assert_uint_eq(lines.number, 2);
}
END_TEST

START_TEST(names_that_collide_in_glib_do_not_here) {
  GHashTable *hashes = moat_arena_table(moat_test_arena, NULL, NULL);
  for (unsigned number = 0; number < 1024; number++) {
    GString *name = moat_arena_string(moat_test_arena);
    for (unsigned bit = 0; bit < 10; bit++) {
      g_string_append(name, number >> bit & 1 ? "ab" : "bA");
    }
    g_hash_table_add(hashes, GUINT_TO_POINTER(moat_text_hash(name->str)));
  }
  ck_assert_uint_gt(g_hash_table_size(hashes), 1000);
}
END_TEST

void moat_test_cases(TCase *cases) {
  moat_test_add_table(cases, rejects_what_cjson_would_take, bad_json);
  moat_test_add_table(cases, values_make_the_round_trip, exact_values);
  moat_test_add_table(cases, rejects_malformed_values, bad_values);
  tcase_add_test(cases, random_doubles_read_back_the_same);
  tcase_add_test(cases, random_text_reads_back_the_same);
  tcase_add_loop_test(cases, a_shortened_value_is_valid_json_within_its_limit, 0, 5);
  tcase_add_test(cases, names_that_collide_in_glib_do_not_here);
  tcase_add_test(cases, shown_text_cannot_act_on_a_terminal);
  tcase_add_test(cases, lines_do_not_depend_on_how_input_arrives);
  tcase_add_test(cases, a_line_past_the_limit_is_reported_once);
}
