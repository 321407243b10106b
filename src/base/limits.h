/* Fixed limits on input. docs/options.md states them for users. */
#ifndef MOAT_BASE_LIMITS_H
#define MOAT_BASE_LIMITS_H

enum {
  MOAT_MIB = 1024 * 1024,
  MOAT_MAX_MESSAGE_BYTES = 8 * MOAT_MIB,
  MOAT_MAX_SQL_BYTES = MOAT_MIB,
  MOAT_MAX_BATCH_STATEMENTS = 10000,
  MOAT_MAX_BATCH_SCHEMA_CHANGES = 300, /* the catalog is loaded again after each */
};

#endif
