/* The audit log: one line of JSON for each tool call, and one before each change. */
#ifndef MOAT_TRANSPORT_AUDIT_H
#define MOAT_TRANSPORT_AUDIT_H

#include "worker/supervisor.h"

typedef struct moat_audit moat_audit;

moat_audit *moat_audit_open(const moat_options *options, moat_loop *loop, moat_error *error);
/* Waits a moment for what is not written yet. */
void moat_audit_close(moat_audit *audit);

moat_change_log *moat_audit_changes(moat_audit *audit);
void moat_audit_call(moat_audit *audit, const moat_job *job, const moat_answer *answer,
                     int64_t microseconds);
/* Writes what it can without waiting. */
void moat_audit_flush(moat_audit *audit);

#endif
