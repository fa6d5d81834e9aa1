/* Puts productions to the test, and makes them as general as passes it. */
#pragma once

#include "mine/blackbox/spans.h"

/* Longer productions are not searched for parts; a set of their positions fits in 64 bits. */
enum { LONGEST_BODY = 63 };

enum rigour { RIGOUR_QUICK, RIGOUR_FULL };

struct judge {
    struct draft *draft;
    uint64_t seed;
    struct table refuted; /* hashes of productions; a draft only grows, so they stay wrong */
    struct spans spans;
};

void judge_free(struct judge *judge);

/* Whether the subject accepts the production in the places of its head, with the many forms of its
 * parts. The draft must be analysed. */
bool judge_production(struct judge *judge, uint32_t production, enum rigour rigour);
/* Puts nonterminals in place of what they derive in a production, as long as it still passes. */
bool judge_generalise(struct judge *judge, uint32_t production, enum rigour rigour);
/* Generalises every production, and drops those that the others imply. */
void judge_revisit_all(struct judge *judge);
