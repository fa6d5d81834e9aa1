/* A few samples may lack an operator or a keyword that takes another's place. */
#pragma once

#include "mine/blackbox/vocabulary.h"

/* Adds a valid text for each usual operator, and each word of the program, that the vocabulary
 * lacks and that is accepted where one of its own operators or keywords stands. */
void guess_samples(struct vocabulary *vocabulary, struct interner *samples);
