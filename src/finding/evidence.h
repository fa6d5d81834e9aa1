/* What one run showed of a bug. */
#pragma once

#include "base/arena.h"
#include "exec/exec.h"
#include "finding/symbols.h"

enum trouble {
    TROUBLE_NONE,
    TROUBLE_CRASH,
    TROUBLE_KILLED, /* by a signal that no faulty instruction raises, such as SIGTERM */
    TROUBLE_EXIT,   /* a harness called exit() */
    TROUBLE_HANG,
    TROUBLE_MEMORY,
    TROUBLE_OTHER /* described by a caller of findings_add */
};

#define UBSAN_NAME "UndefinedBehaviorSanitizer"

enum access { ACCESS_UNKNOWN, ACCESS_READ, ACCESS_WRITE, ACCESS_EXECUTE };

/* A sanitizer adds stacks that say where memory was allocated or freed, or who raced. */
struct side_stack {
    const char *title;
    frame_vec frames;
};

enum { SIDE_STACK_LIMIT = 2 };

typedef VEC(const char *) name_vec;

/* A zeroed one says that nothing went wrong. */
struct evidence {
    enum trouble trouble;
    const char *kind;
    const char *message;   /* one line from the sanitizer or the C library; may be NULL */
    const char *sanitizer; /* such as "AddressSanitizer"; may be NULL */
    int signal;
    enum access access;
    bool has_address;
    uint64_t address;
    bool handled;   /* the target's own handler caught the signal */
    bool refaulted; /* and returned to the fault until the time limit */
    bool raised;    /* it is an exception of Python's */
    bool in_child;  /* it happened in a process that the target started */
    frame_vec frames;
    struct side_stack sides[SIDE_STACK_LIMIT];
    /* For a hang or a growth of memory, `frames` are those that stayed on the stack, and these
     * are the project's functions that came and went above them. */
    name_vec passing;
    unsigned loop_first, loop_last; /* the lines seen of the innermost own frame; 0 if unknown */
    struct bytes errors;   /* what the target wrote to standard error, and then the report */
    struct bytes exchange; /* with a server, as text */
    /* Another failure of the same run, such as a report that it survived, or a second leak. */
    struct evidence *next;
    struct arena arena;
};

/* Leaves it zeroed. */
void evidence_free(struct evidence *evidence);

/* Replaces `evidence` with what the executor saw, the gravest failure first. */
void evidence_from_outcome(struct evidence *evidence, const struct outcome *outcome,
                           struct symbols *symbols);

struct fault {
    int signal;
    uint64_t address, instruction, stack_pointer; /* all 0 if unknown */
};

/* Sets all that follows from a fatal signal and from `errors`, which must be set. */
void evidence_set_signal(struct evidence *evidence, struct fault fault);

/* Whether the stack says where it happened. If not, a traced run may. */
bool evidence_has_place(const struct evidence *evidence);

/* The frame to name in a list of findings; NULL if none is the project's. */
const struct frame *evidence_culprit(const struct evidence *evidence);

/* Whether the access was through a null pointer, or to a field behind one. */
bool evidence_near_null(const struct evidence *evidence);

static inline bool evidence_is(const struct evidence *evidence, const char *kind) {
    return strcmp(evidence->kind, kind) == 0;
}

/* Whether the failure is a limit that the run reached. */
static inline bool evidence_is_slow(const struct evidence *evidence) {
    return evidence->trouble == TROUBLE_HANG ||
           (evidence->trouble == TROUBLE_MEMORY && !evidence->message);
}

/* Whether each replay waits for a limit. */
static inline bool evidence_is_costly(const struct evidence *evidence) {
    return evidence_is_slow(evidence) || evidence->refaulted;
}

/* As finding.json has it: "crash", "hang" and so on. */
const char *trouble_name(enum trouble trouble);
