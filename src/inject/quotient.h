/* Injection into a known context. */
#pragma once

#include "inject/request.h"

/* The most bytes of prefix and suffix together. */
enum { CONTEXT_LIMIT = 1 << 17 };

struct quotient {
    bool found;
    /* If none was found: there is none. False after an interrupt, or if the lexer refused
     * candidates that the parser's rules allowed. */
    bool certain;
    struct buf input; /* the caller frees it */
};

/* The shortest input that makes a sentence, with the request's goal in it if there is one. */
bool quotient_find(const struct inject_request *request, struct bytes prefix, struct bytes suffix,
                   struct quotient *result, harrier_error *err);

/* A grammar of bytes for all the inputs that make a sentence, with the goal or without.
 * `*language` is NULL if there are none. */
bool quotient_language(const struct inject_request *request, struct bytes prefix,
                       struct bytes suffix, harrier_grammar **language, harrier_error *err);

/* For those two. */
bool quotient_check_size(struct bytes prefix, struct bytes suffix, harrier_error *err);
bool quotient_too_hard(harrier_error *err);
