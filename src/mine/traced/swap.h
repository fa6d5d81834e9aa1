/* Swap tests: which of a function's facts hold in some places where it is called? */
#pragma once

#include "mine/traced/outline.h"

enum { MOST_PLACES = 4 };

/* Phrases of one function whose surroundings are taken to be alike. */
struct places {
    uint32_t phrases[MOST_PLACES];
    size_t count;
};

struct swap_result {
    bool *holds;       /* for each fact; the caller sets those that are known */
    uint64_t refusals; /* a hash of which texts of its callees' were refused */
    bool is_narrow;    /* a good part of those were */
};

/* Up to MOST_PLACES of the phrases, as different in their surroundings as can be. */
struct places places_among(const struct outline *outline, const u32_vec *phrases);
void swap_test(const struct outline *outline, uint32_t index, struct places places,
               struct swap_result *result);
