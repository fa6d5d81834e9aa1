/* Who consumed each byte of the input: the last to look at it before the next was consumed. */
#pragma once

#include "mine/traced/lexicon.h"

struct owner {
    const struct look *look;    /* NULL if nothing looked at the byte */
    const struct look *matched; /* the last test that found it equal to a constant, or NULL */
};

struct touch {
    const struct look *look;
    uint32_t earlier; /* the byte's touch before this one, or NONE */
    bool is_strong;   /* a test made while the parser was at this byte */
};

/* A zeroed one is empty. */
struct owners {
    VEC(struct owner) of; /* by offset, with one more for the end */
    VEC(struct touch) touches;
    u32_vec latest;          /* by offset: its last touch */
    bool is_murky;           /* a second pass over a quoted text left some of it out */
    uint32_t reach;          /* one more than the furthest offset that was tested */
    struct table rescanning; /* calls that went back to count lines */
};

/* Only the first `length` bytes get owners. With a lexer, only its own looks count. */
void owners_find(struct owners *owners, const struct run *run, const struct lexicon *lexicon,
                 size_t length);
void owners_free(struct owners *owners);

/* A place in the syntax of C's numbers, after `byte` in `state`, which starts as 0. */
uint32_t number_state_after(uint32_t state, uint8_t byte);
