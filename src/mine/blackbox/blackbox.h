/* Learns a grammar from a few valid inputs and the subject's verdicts alone. */
#pragma once

#include "grammar/grammar.h"
#include "mine/subject.h"

struct blackbox_options {
    uint64_t seed;
    bool printable; /* widen tokens only to printable ASCII, tabs and line ends */
};

/* A tidy, refined grammar; the best so far if the subject's budget ends. Samples that the subject
 * does not accept are passed over. NULL if none is left, or running failed. */
harrier_grammar *blackbox_learn(struct subject *subject, const struct bytes *samples, size_t count,
                                struct blackbox_options options, harrier_error *err);
