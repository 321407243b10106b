/* Results about the schema and the server, within --max-bytes and paged by `offset`. --max-rows is
 * for data, and does not apply. */
#ifndef MOAT_TOOLS_LISTING_H
#define MOAT_TOOLS_LISTING_H

#include "gate/page.h"
#include "tools/tool.h"

/* A result of "columns" and "rows", as a query gives. `names` may be NULL if a report sets them. */
void moat_grid_start(moat_page *page, moat_call *call, const moat_arguments *arguments,
                     const char *const *names, size_t count);
/* Skips rows before the offset. False once the page is full. */
bool moat_grid_add(moat_page *page, const moat_value *row);
void moat_grid_finish(moat_page *page);

/* A result with some members of its own, then lists of objects. `offset` counts those objects,
 * through all the lists. The first one is always given, shortened if it must be. */
typedef struct {
  GString *out;
  size_t max_bytes;
  uint64_t offset;
  uint64_t seen;     /* objects that were skipped or written */
  size_t item_start; /* of the one being written */
  bool in_list;
  bool more; /* set it to end the page early */
} moat_listing;

void moat_listing_start(moat_listing *listing, moat_call *call, uint64_t offset);
/* Adds a member, to the result or to the open item. Nothing for NULL; a long text is shortened. */
void moat_listing_add_text(moat_listing *listing, const char *key, const char *text);
void moat_listing_add_names(moat_listing *listing, const char *key, const moat_names *names);
void moat_listing_open_list(moat_listing *listing, const char *key);
/* Whether the next object is on this page. If so, add its members and close it. */
bool moat_listing_open_item(moat_listing *listing);
void moat_listing_close_item(moat_listing *listing);
void moat_listing_finish(moat_listing *listing);

#endif
