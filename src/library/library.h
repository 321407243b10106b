/* What the files of the public library share. */
#ifndef MOAT_LIBRARY_LIBRARY_H
#define MOAT_LIBRARY_LIBRARY_H

#include "gate/gate.h"
#include "sqlmoat/sqlmoat.h"

struct sqlmoat_policy {
  moat_options *options;
  moat_gate *gate; /* with no database */
};

/* Lives in the arena of its facts. */
struct sqlmoat_verdict {
  moat_facts facts;
  moat_verdict verdict;
  const char *json;
};

/* Starts `call` in a new verdict's arena, and has the gate judge the statement. */
sqlmoat_verdict *moat_library_judge(moat_call *call, moat_gate *gate, const char *sql,
                                    size_t length);
/* Refuses if the call has failed, and makes the verdict final. */
sqlmoat_verdict *moat_library_conclude(sqlmoat_verdict *result, const moat_call *call);
/* Hands the message of an error that is set to the library's caller. */
void moat_library_report(const moat_error *error, char **message);

#endif
