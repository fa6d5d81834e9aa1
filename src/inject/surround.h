/* A known prefix and suffix, as a lattice with a hole between them. */
#pragma once

#include "inject/task.h"

/* Fills an empty lattice. With a lexer, each edge next to the hole has a piece of its own. */
void surround_hole(struct task *task, struct bytes prefix, struct bytes suffix,
                   struct lattice *lattice);
/* The part of that which reads tokens. */
void surround_with_tokens(struct task *task, struct bytes prefix, struct bytes suffix,
                          struct lattice *lattice);
/* Ends a lattice of whole sentences. Under `may_comment`, the input may comment out the rest. */
void surround_finish(const struct task *task, bool may_comment, struct lattice *lattice);
