/* Shrinking by tree. */
#pragma once

#include "base/shrinker.h"
#include "grammar/grammar.h"

/* Borrows the grammar. The shrinker keeps no state, so threads may share it. */
struct shrinker tree_shrinker(const harrier_grammar *grammar);
