#include "base/arena.h"

#include "base/sanitizer.h"

#include <stdio.h>
#include <string.h>

/* Under AddressSanitizer each allocation is a block of its own, so that overruns show. */
enum { BLOCK_SIZE = MOAT_SANITIZED ? 0 : 16 * 1024 };
enum { ALIGNMENT = 8 };

typedef struct block {
  struct block *next;
  char bytes[];
} block;

typedef struct adoption {
  struct adoption *next;
  void *object;
  GDestroyNotify release;
} adoption;

struct moat_arena {
  block *blocks;
  adoption *adoptions;
  char *free_start;
  size_t free_size;
  char first_block[];
};

moat_arena *moat_arena_new(void) {
  moat_arena *arena = g_malloc(sizeof(moat_arena) + BLOCK_SIZE);
  arena->blocks = NULL;
  arena->adoptions = NULL;
  moat_arena_reset(arena);
  return arena;
}

void moat_arena_free(moat_arena *arena) {
  if (arena) {
    moat_arena_reset(arena);
    g_free(arena);
  }
}

void moat_arena_reset(moat_arena *arena) {
  for (; arena->adoptions; arena->adoptions = arena->adoptions->next) {
    arena->adoptions->release(arena->adoptions->object);
  }
  while (arena->blocks) {
    block *next = arena->blocks->next;
    g_free(arena->blocks);
    arena->blocks = next;
  }
  arena->free_start = arena->first_block;
  arena->free_size = BLOCK_SIZE;
}

static char *add_block(moat_arena *arena, size_t size) {
  block *added = g_malloc(sizeof(block) + size);
  added->next = arena->blocks;
  arena->blocks = added;
  return added->bytes;
}

static void *take(moat_arena *arena, size_t size) {
  size_t padded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
  if (padded > arena->free_size) {
    if (size > BLOCK_SIZE / 4) {
      return add_block(arena, size);
    }
    arena->free_start = add_block(arena, BLOCK_SIZE);
    arena->free_size = BLOCK_SIZE;
  }
  void *taken = arena->free_start;
  arena->free_start += padded;
  arena->free_size -= padded;
  return taken;
}

void *moat_arena_alloc(moat_arena *arena, size_t size) {
  return memset(take(arena, size), 0, size);
}

char *moat_arena_copy(moat_arena *arena, const void *bytes, size_t length) {
  char *copy = take(arena, length + 1);
  if (length > 0) {
    memcpy(copy, bytes, length);
  }
  copy[length] = '\0';
  return copy;
}

char *moat_arena_strdup(moat_arena *arena, const char *text) {
  return text ? moat_arena_copy(arena, text, strlen(text)) : NULL;
}

char *moat_arena_vprintf(moat_arena *arena, const char *format, va_list arguments) {
  return moat_arena_adopt(arena, g_strdup_vprintf(format, arguments), g_free);
}

char *moat_arena_printf(moat_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = moat_arena_vprintf(arena, format, arguments);
  va_end(arguments);
  return text;
}

void *moat_arena_adopt(moat_arena *arena, void *object, GDestroyNotify release) {
  adoption *added = take(arena, sizeof(adoption));
  *added = (adoption){arena->adoptions, object, release};
  arena->adoptions = added;
  return object;
}

static void free_string(void *string) {
  g_string_free(string, TRUE);
}

GString *moat_arena_string(moat_arena *arena) {
  return moat_arena_adopt(arena, g_string_new(NULL), free_string);
}

static void free_table(void *table) {
  g_hash_table_unref(table);
}

GHashTable *moat_arena_table(moat_arena *arena, GHashFunc hash, GEqualFunc equal) {
  return moat_arena_adopt(arena, g_hash_table_new(hash, equal), free_table);
}

void *moat_arena_make_room(moat_arena *arena, void *items, size_t count, size_t *capacity,
                           size_t item_size) {
  if (count >= *capacity) {
    *capacity = MAX(count * 2, 4);
    void *grown = take(arena, *capacity * item_size);
    if (count > 0) {
      memcpy(grown, items, count * item_size);
    }
    items = grown;
  }
  memset((char *)items + count * item_size, 0, item_size);
  return items;
}
