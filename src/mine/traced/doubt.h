/* Some parsers note an error and read on, so that a hopeless text looks like any other. They give
 * themselves away by the block that notes it: no accepted input has run that, and it is the first
 * such when a good text is cut short. */
#pragma once

#include "mine/traced/examples.h"

/* The examples' reading is of a rejected beginning of an accepted input. */
void doubt_learn(struct table *error_blocks, const struct examples *examples);
/* Did the parser note an error before it came to the end of the text? */
bool doubt_applies(const struct table *error_blocks, const struct examples *examples);
