/* The files that a campaign starts from: the corpus of an earlier one, and the user's seeds. */
#pragma once

#include <stdatomic.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

struct seed {
    char *path;
    size_t size;
    bool stored; /* it is in OUT/corpus */
};

/* A zeroed one is empty. */
struct seeds {
    VEC(struct seed) files; /* the stored first, then the smallest first */
    size_t largest, too_large;
    atomic_size_t next, run, unparsed;
    atomic_size_t put_off; /* of those that count as run; see stages/resume.c */
};

/* Adds the files at or below `path`. Those over INPUT_LIMIT are left out, with a notice. */
bool seeds_add(struct seeds *seeds, const char *path, bool stored, struct notices notices,
               harrier_error *err);
/* Each seed goes to one caller. NULL when there are no more. */
const struct seed *seeds_take(struct seeds *seeds);
/* Leaves out the stored files that `other` has yet to hand out. */
void seeds_drop_untaken(struct seeds *seeds, const struct seeds *other);
/* How many the given build has yet to run. */
static inline size_t seeds_unfinished(const struct seeds *seeds) {
    return seeds->files.count - seeds->run + seeds->put_off;
}
void seeds_free(struct seeds *seeds);
