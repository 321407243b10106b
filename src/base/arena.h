/* Memory that is released all at once. Allocation aborts when the system has none left. */
#ifndef MOAT_BASE_ARENA_H
#define MOAT_BASE_ARENA_H

#include <glib.h>
#include <stdarg.h>
#include <stddef.h>

typedef struct moat_arena moat_arena;

moat_arena *moat_arena_new(void);
void moat_arena_free(moat_arena *arena);
/* Releases everything allocated so far, and keeps the first block for reuse. */
void moat_arena_reset(moat_arena *arena);

/* Zeroed, and aligned for any of our types. */
void *moat_arena_alloc(moat_arena *arena, size_t size) G_GNUC_MALLOC
    __attribute__((returns_nonnull));
#define MOAT_NEW(arena, type) ((type *)moat_arena_alloc((arena), sizeof(type)))
#define MOAT_NEW_ARRAY(arena, type, count) \
  ((type *)moat_arena_alloc((arena), sizeof(type) * (count)))

/* A copy with a NUL after it. */
char *moat_arena_copy(moat_arena *arena, const void *bytes, size_t length);
/* NULL stays NULL. */
char *moat_arena_strdup(moat_arena *arena, const char *text);
char *moat_arena_printf(moat_arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
char *moat_arena_vprintf(moat_arena *arena, const char *format, va_list arguments)
    G_GNUC_PRINTF(2, 0);

/* Calls `release(object)` when the arena is reset or freed, newest first. Returns `object`. */
void *moat_arena_adopt(moat_arena *arena, void *object, GDestroyNotify release);
/* An empty string and an empty hash table that end with the arena. */
GString *moat_arena_string(moat_arena *arena);
GHashTable *moat_arena_table(moat_arena *arena, GHashFunc hash, GEqualFunc equal);

/* A growing array in an arena; zeroed is empty. Growth moves the items. */
#define MOAT_VEC(type) \
  struct {             \
    type *items;       \
    size_t count;      \
    size_t capacity;   \
  }

/* Appends a zeroed item and gives its address. `vec` is evaluated more than once. */
#define MOAT_PUSH(arena, vec)                                                             \
  ((vec).items = moat_arena_make_room((arena), (vec).items, (vec).count, &(vec).capacity, \
                                      sizeof(__typeof__(*(vec).items))),                  \
   &(vec).items[(vec).count++])

/* Loops with `item` pointing at each element. Do not push to `vec` meanwhile. */
#define MOAT_EACH(item, vec)                                                                     \
  for (__typeof__(*(vec).items) *(item) = (vec).items, *const item##_end =                       \
                                                           (item) ? (item) + (vec).count : NULL; \
       (item) != item##_end; (item)++)

typedef MOAT_VEC(const char *) moat_names;

/* For MOAT_PUSH. */
void *moat_arena_make_room(moat_arena *arena, void *items, size_t count, size_t *capacity,
                           size_t item_size) __attribute__((returns_nonnull));

#endif
