/* Weights from a file of their own, so that a grammar need not be edited. */
#pragma once

#include "grammar/grammar.h"

/* Sets the weights of the grammar's alternatives. docs/generating.md has the formats. */
bool grammar_apply_weights(harrier_grammar *grammar, const char *path, harrier_error *err);
