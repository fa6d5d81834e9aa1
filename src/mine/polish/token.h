/* Widens a token from examples by probing: learns the smallest automaton that agrees with the
 * subject's verdicts (Angluin's L*), and writes it with classes and repetition. */
#pragma once

#include "grammar/builder.h"
#include "mine/subject.h"

/* The text around a token in an accepted input. */
struct token_context {
    struct bytes prefix, suffix;
};

struct token_request {
    /* A text belongs to the token if it is accepted in all of these. Only the first, and those that
     * turn out to be stricter, cost many queries. At most 64. */
    const struct token_context *contexts;
    size_t context_count;
    const struct bytes *examples; /* at least one; the result parses them all */
    size_t example_count;
    const struct bytes *keywords; /* of the language; a name is kept from spelling a short one */
    size_t keyword_count;
    /* Bytes that end the token or mean something else, such as operators. They are tried only
     * between quotes, or if an example has them. */
    struct byte_class foreign;
    bool closed; /* the examples are keywords, of which only the case is in doubt */
    bool unique; /* no text may come twice, so long ones are generated */
    /* If not NULL, says whether an accepted input has a text that long as one token at `start`. */
    bool (*is_one_token)(void *context, struct bytes input, size_t start, size_t size);
    void *context;
    bool printable; /* try only printable ASCII, tabs and line ends */
};

/* Gives `rule` its alternatives. If the budget is spent first, they are the best so far. */
void token_widen(struct subject *subject, const struct token_request *request,
                 struct builder *builder, struct symbol rule);
