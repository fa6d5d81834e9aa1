#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(3, 0)
static void write_from(harrier_error *err, size_t start, const char *format, va_list arguments) {
    vsnprintf(err->message + start, sizeof err->message - start, format, arguments);
}

void error_set(harrier_error *err, harrier_fault fault, const char *format, ...) {
    /* The arguments may quote the message that this one replaces. */
    harrier_error fresh = {.fault = fault};
    va_list arguments;
    va_start(arguments, format);
    write_from(&fresh, 0, format, arguments);
    va_end(arguments);
    *err = fresh;
}

void error_set_errno(harrier_error *err, harrier_fault fault, const char *format, ...) {
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    err->fault = fault;
    write_from(err, 0, format, arguments);
    va_end(arguments);
    error_append(err, ": %s", strerror(cause));
    errno = cause;
}

void error_append(harrier_error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_from(err, strlen(err->message), format, arguments);
    va_end(arguments);
}

void notice(struct notices to, const char *format, ...) {
    if (!to.say) return;
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);
    to.say(to.context, text);
    free(text);
}
