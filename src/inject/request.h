/* What both kinds of injection search are asked. */
#pragma once

#include "base/clock.h"
#include "grammar/grammar.h"

struct inject_request {
    const harrier_grammar *grammar;
    const char *goal;                /* one symbol, written as in a .bnf file; may be NULL */
    struct byte_class avoid;         /* bytes that the input must not hold */
    const char *comment;             /* after a sentence it begins a comment; may be NULL */
    const struct source *dictionary; /* lines of <rule>=text; may be NULL */
    struct notices notices;
    struct deadline deadline; /* only an interrupt counts */
};

/* `bytes` may be NULL. */
static inline void request_avoid(struct inject_request *request, const char *bytes) {
    for (; bytes && *bytes; bytes++) class_add(&request->avoid, (uint8_t)*bytes);
}
