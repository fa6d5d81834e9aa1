/* How much a bug is likely to matter, judged from its symptom alone. */
#pragma once

#include "finding/evidence.h"

struct severity {
    const char *level; /* "high", "medium" or "low" */
    const char *reason;
};

struct severity severity_of(const struct evidence *evidence);

/* 0 for "high", and so on down. */
int severity_rank(const char *level);
enum { SEVERITY_RANKS = 3 };
const char *severity_level(int rank);
