/* One implementation of a language, and what it says to an input. */
#pragma once

#include "exec/exec.h"

/* In a command, the path of a file to which it writes its output. */
#define OUTPUT_MARK "@out@"

enum { NO_STATUS = -1 };

struct reply {
    struct bytes output;
    struct bytes complaint; /* standard error */
    int status;             /* NO_STATUS if it was not recorded; `accepted` then means nothing */
    bool accepted;
    const char *failure; /* such as "crashed", if it gave no usable answer */
    bool skipped;        /* the deadline came first */
};

/* With these a shell says that it could not execute or find a command. */
static inline bool status_is_shells(int status) { return status == 126 || status == 127; }

bool command_writes_file(char *const *argv);

/* It belongs to the thread that opened it. */
struct implementation;

/* Borrows the target. Its output is the file, if it names one, or else the stream asked for. */
struct implementation *implementation_open(const struct target *target, bool from_stderr,
                                           struct exec_options options, harrier_error *err);
void implementation_close(struct implementation *implementation);
/* The reply is valid until the next question. `name` is for the log, and may be NULL. */
bool implementation_ask(struct implementation *implementation, struct bytes input, const char *name,
                        struct reply *reply, harrier_error *err);
