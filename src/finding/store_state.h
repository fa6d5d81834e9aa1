/* What the files behind store.h share. */
#pragma once

#include <pthread.h>

#include "base/table.h"
#include "finding/identity.h"
#include "finding/record.h"
#include "finding/reduce.h"
#include "finding/store.h"

struct finding {
    struct identity identity;
    json_t *record;
    struct finding_summary summary; /* the record's main keys, and the current count of hits */
    struct buf smallest;            /* of the inputs that hit it, until it is minimised */
    bool claimed;                   /* a thread has begun to minimise it */
};

struct finding_store {
    struct store_options options;
    struct symbols *symbols;
    char *fingerprint; /* of the target */

    /* Held while a new bug is confirmed, so that two threads do not both store it. */
    pthread_mutex_t confirming;
    pthread_mutex_t lock; /* for all below, and never held across a run */
    VEC(struct finding *) findings;
    /* From what a campaign's process shows of a bug to its number, where a fresh one differs. */
    struct table aliases;
    VEC(struct replayer *) idle;
    bool has_replayed;
    struct arena arena;
};

struct replayer *store_take_replayer(struct finding_store *store);
void store_return_replayer(struct finding_store *store, struct replayer *replayer);

/* These are called with the lock held. */

/* The finding that is this bug, or NULL. It may be one that no longer reproduced. */
struct finding *store_find(const struct finding_store *store, const struct identity *identity);
/* Adds a finding, or starts `old` afresh if that is given. Writes `input`, and nothing else. */
struct finding *store_begin(struct finding_store *store, struct finding *old,
                            const struct identity *identity, struct bytes input, const char *origin,
                            harrier_error *err);
/* Records the present target, and the command that runs it on the finding. */
void store_set_target(const struct finding_store *store, struct finding *finding);
/* Writes the finding's other files, and brings its summary up to date. */
bool store_write(struct finding_store *store, struct finding *finding, struct bytes minimised,
                 harrier_error *err);

/* And these without. */

/* Runs an old finding again, if the target has changed. */
bool store_recheck(struct finding_store *store, struct finding *finding, harrier_error *err);
/* As findings_examine, with `seen` in place of the suspect's outcome. It takes `seen`. */
bool store_examine(struct finding_store *store, const struct suspect *suspect,
                   struct evidence *seen, enum verdict *verdict, struct finding_summary *summary,
                   harrier_error *err);
