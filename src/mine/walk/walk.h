/* Finds valid inputs without knowing which call consumed what, and so also for a parser whose
 * structure is in tables, or whose trees come out wrong.
 *
 * Texts grow from the left by tokens. One that shows a new block or value is tried with every token
 * after it, and each that the parser takes is finished in the shortest known way. */
#pragma once

#include "mine/traced/lexicon.h"

/* Adds short inputs that between them show each state and token that was found. The lexicon gets
 * any keywords that it lacked. */
void walk_inputs(struct subject *subject, struct lexicon *lexicon, struct interner *accepted);
