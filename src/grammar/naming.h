/* Names for the rules of a grammar that is being written out. */
#pragma once

#include "grammar/grammar.h"

struct naming {
    const char **of_rule; /* all differ; a rule without a name takes its owner's and a number */
    struct interner taken;
};

/* `respell` changes a name into one that the format allows. Names that need no change keep it. */
struct naming naming_make(const harrier_grammar *grammar, void (*respell)(struct buf *name));
/* A further name: `stem`, then the first number from `number` that makes it new. */
const char *naming_invent(struct naming *naming, const char *stem, uint32_t number);
void naming_free(struct naming *naming);

/* The named rules that have alternatives: the start rule, and then the others as they were
 * defined. The caller frees the vector. */
u32_vec rules_in_written_order(const harrier_grammar *grammar);
