/* Errors go back to the caller; notices go to whoever listens. Neither is printed here. */
#pragma once

#include <harrier/error.h>

#include "base/mem.h"

PRINTF_LIKE(3, 4) void error_set(harrier_error *err, harrier_fault fault, const char *format, ...);
/* As error_set, then ": " and the text of errno. */
PRINTF_LIKE(3, 4)
void error_set_errno(harrier_error *err, harrier_fault fault, const char *format, ...);
/* Adds to the end of the message, as a caller does that knows the remedy. */
PRINTF_LIKE(2, 3) void error_append(harrier_error *err, const char *format, ...);

static inline bool error_false(void) { return false; }

/* Each yields false, for `return fail(...)`. They are macros so that analysers can see that. */
#define fail(err, ...) (error_set(err, HARRIER_BAD_INPUT, __VA_ARGS__), error_false())
#define fail_errno(err, ...) (error_set_errno(err, HARRIER_BAD_INPUT, __VA_ARGS__), error_false())
/* For faults of Harrier or its environment, not of the user's input. */
#define fail_system(err, ...) (error_set(err, HARRIER_FAILED, __VA_ARGS__), error_false())
#define fail_system_errno(err, ...)                                                                \
    (error_set_errno(err, HARRIER_FAILED, __VA_ARGS__), error_false())

/* Where warnings and remarks go. A zeroed one drops them. Any thread may call `say`. */
struct notices {
    void (*say)(void *context, const char *text);
    void *context;
};

PRINTF_LIKE(2, 3) void notice(struct notices to, const char *format, ...);
