/* The tools and resources, as a worker serves them. Each function appends to `call->text`, or
 * returns false with the error set: MOAT_ERROR_NOT_FOUND for an unknown tool, URI or cursor. */
#ifndef MOAT_TOOLS_TOOLS_H
#define MOAT_TOOLS_TOOLS_H

#include "gate/gate.h"

typedef enum {
  MOAT_LANE_READ,
  MOAT_LANE_WRITE,  /* may change data, so on SQLite only the one writer takes it */
  MOAT_LANE_STATUS, /* wants `front_status`, and must be answered while all workers are busy */
} moat_lane;

/* From the name alone, so that the front can ask. */
moat_lane moat_tools_lane(const char *name);

/* The JSON array of tools that `call->mode` allows. */
bool moat_tools_list(moat_call *call);
/* The text of the result. `arguments` is an object from moat_json_parse, or NULL. */
bool moat_tools_call(moat_call *call, const char *name, const cJSON *arguments);

/* The schema prompt, as plain text. */
bool moat_tools_instructions(moat_call *call);

/* These write the members of an MCP result, with no braces around them: `"resources":[…]` and
 * perhaps `"nextCursor"`; `"resourceTemplates":[…]`; `"contents":[…]`. `cursor` may be NULL. */
bool moat_resources_list(moat_call *call, const char *cursor);
bool moat_resources_list_templates(moat_call *call);
bool moat_resources_read(moat_call *call, const char *uri);

#endif
