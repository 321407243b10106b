/* SQLite lets a column hold any type, and converts a value only by a type that it knows. Elsewhere
 * "5" equals no number and exceeds them all, and in a DATE column "2025" is below every date. */
#ifndef MOAT_TOOLS_LOOSE_TYPES_H
#define MOAT_TOOLS_LOOSE_TYPES_H

#include "tools/builder.h"

/* Whether the operand could mean either text or a number for this column. */
bool moat_loose_is_ambiguous(const moat_builder *builder, const moat_column *column,
                             const cJSON *operand);
/* Appends such an operand so that it is text for a row that holds text, and otherwise a number. */
void moat_loose_put_operand(moat_builder *builder, const char *before, const moat_column *column,
                            const cJSON *operand, const moat_value *value);
/* Fails for a "true" or "false" that would be stored as text in a column of numbers. */
bool moat_loose_check_assigned(const moat_builder *builder, const moat_column *column,
                               const cJSON *node);

#endif
