/* A Python function as a subject. Returning accepts, and an exception rejects. Verdicts come from
 * the code as it is, and traces from a second process that rewrites it; see python/harrier_trace.
 */
#pragma once

#include "mine/subject.h"

/* `spec` is FILE[:FUNCTION], where FILE may be a module's name. Of `limits` it uses the timeout,
 * the memory and the log. Both are borrowed. NULL on failure. */
struct subject *python_subject_open(const char *spec, const struct target *limits,
                                    struct subject_options options, harrier_error *err);

struct python_coverage {
    size_t reached, total; /* blocks: the bodies of functions, branches, loops and handlers */
};

/* What the inputs reach of the modules that the parser imports, in a process of their own. */
bool python_measure_coverage(const char *spec, const struct target *limits,
                             struct deadline deadline, const struct bytes *inputs, size_t count,
                             struct python_coverage *coverage, harrier_error *err);
