/* How likely a generator should be to take each alternative.
 *
 * With equal odds most grammars either stop at once or grow without end, so that the first subtree
 * takes all the room. Here an alternative is the less likely the more choices it is expected to
 * lead to, which keeps every expectation finite. Weights that differ are obeyed as they stand. */
#pragma once

#include "grammar/analysis.h"

struct odds {
    double *of_alternative; /* a rule's add up to 1; 0 if it is dead */
    /* How many choices are expected in a derivation. */
    double *work_of_rule, *work_of_alternative;
};

struct odds odds_tune(const harrier_grammar *grammar, const struct lengths *lengths);
void odds_free(struct odds *odds);
