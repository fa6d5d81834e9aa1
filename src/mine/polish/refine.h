/* Narrows a grammar by what the subject rejects of its output. */
#pragma once

#include "grammar/grammar.h"
#include "mine/subject.h"

/* A new, tidy grammar. It looks for the chain of alternatives that rejected sentences share, tries
 * that chain in accepted ones, and forbids it if it never works. What works only now and then, or
 * is needed by one of the `valid` inputs, gets a low weight instead. It ends when nearly all is
 * accepted, nothing more helps, or the budget is spent. NULL on failure. */
harrier_grammar *refine_grammar(struct subject *subject, const harrier_grammar *grammar,
                                const struct bytes *valid, size_t valid_count, uint64_t seed,
                                harrier_error *err);
