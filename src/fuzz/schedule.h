/* Which kept input one job mutates next. Each is picked in proportion to what it is expected to
 * find for the time that it takes. Only counts go into that, so that a seed replays. */
#pragma once

#include "base/rng.h"
#include "fuzz/corpus.h"
#include "syntax/tree.h"

/* One job's view of an entry. */
struct parent {
    const struct entry *entry;
    float finds; /* its mutants' worth so far */
    uint32_t picks;
    /* Its tree, made when first needed. */
    struct node *nodes;
    uint32_t node_count;
    bool parsed, is_sentence;
};

/* A zeroed one is empty. A parent's index is its entry's in the corpus. */
struct schedule {
    VEC(struct parent) parents;
    VEC(double) summed_weights; /* may be behind `parents` */
    uint64_t picks_since_weighing;
};

void schedule_free(struct schedule *schedule);
void schedule_add(struct schedule *schedule, const struct entry *entry);
/* Brings the weights up to date when that is worth its time. Call it before each batch. */
void schedule_refresh(struct schedule *schedule);
/* There must be a parent. A donor is picked in the same way, but not charged for it. */
uint32_t schedule_pick(struct schedule *schedule, struct rng *rng);
uint32_t schedule_pick_donor(const struct schedule *schedule, struct rng *rng);
/* Charges a parent as if it had been picked that many more times. */
void schedule_charge(struct schedule *schedule, uint32_t parent, uint32_t picks);

/* An index below `count`, which is not 0. `sums` are the running totals of the weights. */
uint32_t pick_by_weight(const double *sums, size_t count, struct rng *rng);

/* What finding the entry is worth: new edges count far more than new counts. */
float entry_worth(const struct entry *entry);
