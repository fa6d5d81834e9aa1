/* The faults of a grammar that only show once all of it is read. */
#pragma once

#include "grammar/builder.h"

/* The grammar has been analysed. False if it is of no use. */
bool grammar_diagnose(const harrier_grammar *grammar, const struct finish_options *options,
                      harrier_error *err);
