/* A learned grammar, rewritten for people to read. */
#pragma once

#include "grammar/builder.h"

/* A new grammar of the same language, which has no lexer. Dead rules go, equal ones become one,
 * groups and trivial rules are inlined, recursion at either end becomes repetition, and
 * alternatives are factored into ? and classes. Named rules keep their names, and a rule with
 * unequal weights keeps its alternatives. Groups may be recursive. NULL on failure. */
harrier_grammar *tidy_grammar(const harrier_grammar *grammar, harrier_error *err);

/* A new rule with that name, or with a number after it if it is `taken`. */
struct symbol tidy_name_rule(struct builder *builder, struct interner *taken, const char *stem);
