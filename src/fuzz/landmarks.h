/* How far a parser got, from the twin's trace. Edges do not show that: a row of calls to expect()
 * takes no new one, and nor does a table. A landmark is a block, a call's site, the way through a
 * small call from that site, a value from a constant table, or a comparison that came out equal. */
#pragma once

#include "base/table.h"

struct call_way {
    uint64_t way;    /* a hash of its site, and of its own blocks and calls */
    uint64_t latest; /* the way of its last small call */
    size_t steps;
};

/* A zeroed one has seen nothing. */
struct landmarks {
    struct table seen;
    VEC(struct call_way) calls;
};

typedef VEC(uint64_t) landmark_vec;

enum landmark_news { NO_LANDMARK, NEW_IN_A_TABLE, NEW_IN_CODE };

/* Adds the new ones to `fresh`, unless that is NULL. */
enum landmark_news landmarks_note(struct landmarks *landmarks, struct bytes trace,
                                  landmark_vec *fresh);
bool landmarks_has_all(struct bytes trace, const landmark_vec *wanted);
void landmarks_free(struct landmarks *landmarks);

/* What a parser would rather have read. A zeroed one is empty. */
struct wishes {
    struct table seen;
    struct interner words; /* that it compared whole */
    struct interner texts; /* inputs that have what it compared them with */
};

/* Of the words, only the `known` are taken: a pattern in Python is shown by random examples. */
void wishes_note(struct wishes *wishes, const struct interner *known, struct bytes input,
                 struct bytes trace);
void wishes_free(struct wishes *wishes);
