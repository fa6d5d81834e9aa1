/* From a draft over classes of words to a grammar over bytes. */
#pragma once

#include "mine/blackbox/draft.h"

/* Widens each class into a token, and puts the layout back. NULL on failure. */
harrier_grammar *spell_draft(const struct draft *draft, bool printable, harrier_error *err);
