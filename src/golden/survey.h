/* Asks an implementation about every case, on several cores. */
#pragma once

#include "golden/set.h"

struct survey {
    const struct target *target;
    bool from_stderr;
    struct exec_options options;
    unsigned jobs;
    const struct golden_case *cases;
    size_t count;
    /* Called from any job, once for each case. */
    bool (*on_reply)(void *context, size_t index, const struct reply *reply, harrier_error *err);
    void *context;
    /* Called now and then by one job; may be NULL. */
    void (*on_progress)(size_t done, size_t count);
};

/* An interrupt is an error: a part of a survey would mislead. */
bool survey_run(const struct survey *survey, harrier_error *err);
