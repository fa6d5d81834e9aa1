/* Shrinking, one candidate at a time, for an engine that keeps the loop to itself. */
#pragma once

#include "grammar/grammar.h"

struct trimmer;

/* Borrows the grammar. */
NEVER_NULL struct trimmer *trimmer_new(const harrier_grammar *grammar);
void trimmer_free(struct trimmer *trimmer);

/* Both return whether there is a candidate to try. A sentence stays one. */
bool trimmer_start(struct trimmer *trimmer, struct bytes input, bool is_sentence);
bool trimmer_answer(struct trimmer *trimmer, bool keep);
/* Never empty. It is valid until the next call. */
struct bytes trimmer_candidate(const struct trimmer *trimmer);
