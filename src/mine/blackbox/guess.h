/* A few samples may lack a kind of bracket, or an operator or a keyword that takes another's place.
 */
#pragma once

#include "mine/blackbox/vocabulary.h"

/* Adds a valid text for each usual operator, and each word of the program, that the vocabulary
 * lacks and that is accepted where one of its own operators or keywords stands. In a
 * language without spaces it does the same for bytes inside words. */
void guess_samples(struct vocabulary *vocabulary, struct interner *samples);
