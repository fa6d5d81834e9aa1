/* A draft puts words side by side that no sample does, and some of those must not touch. */
#pragma once

#include "mine/blackbox/draft.h"

/* Sets `needs_gap` for each class that one of its followers has to be kept apart from. */
void gaps_find_needed(struct draft *draft);
