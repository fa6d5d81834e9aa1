/* What traces add to a grammar: names. A rule is named after the function that the parser calls as
 * often as the rule occurs, in input after input. That needs no guess at who read which byte, and
 * cannot change the language. */
#pragma once

#include "grammar/grammar.h"
#include "mine/subject.h"

/* A tidy grammar of the same language, in which alternatives that have a function are rules of
 * their own. Sets `named` to how many names the traces gave. NULL on failure. */
harrier_grammar *traces_name_rules(struct subject *subject, const harrier_grammar *grammar,
                                   const struct interner *inputs, size_t *named,
                                   harrier_error *err);

/* Adds a line for each run of tests that one function made of one byte. */
void traces_describe(struct subject *subject, struct bytes trace, struct buf *out);
