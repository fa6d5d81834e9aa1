#include "fuzz/schedule.h"

#include <math.h>

/* An untried parent is taken to have found its own worth in this many picks. */
static const float PRIOR_PICKS = 12;
/* Mutants of a valid input get further into the target. */
static const float VALID_BONUS = 2;
static const float NEW_COUNT_WORTH = 0.08F;

float entry_worth(const struct entry *entry) { return entry->new_edges ? 1 : NEW_COUNT_WORTH; }

void schedule_free(struct schedule *schedule) {
    vec_each (parent, &schedule->parents) free(parent->nodes);
    vec_free(&schedule->parents);
    vec_free(&schedule->summed_weights);
}

void schedule_add(struct schedule *schedule, const struct entry *entry) {
    vec_push(&schedule->parents, (struct parent){.entry = entry});
}

static float weight(const struct parent *parent) {
    const struct entry *entry = parent->entry;
    float expected =
        (entry_worth(entry) + parent->finds / 2) / ((float)parent->picks + PRIOR_PICKS);
    float cost = (float)entry->cost;
    /* More than the plain cost: in a long input an edit is also less likely to land well. */
    return expected * (entry->valid ? VALID_BONUS : 1) / (cost * sqrtf(cost));
}

void schedule_refresh(struct schedule *schedule) {
    size_t count = schedule->parents.count, weighed = schedule->summed_weights.count;
    /* Weighing a parent costs far less than a pick's mutants, but there may be many. */
    if (weighed && schedule->picks_since_weighing < count / (weighed < count ? 256 : 32)) return;
    schedule->picks_since_weighing = schedule->summed_weights.count = 0;
    double sum = 0;
    vec_each (parent, &schedule->parents)
        vec_push(&schedule->summed_weights, sum += weight(parent));
}

uint32_t pick_by_weight(const double *sums, size_t count, struct rng *rng) {
    size_t low = 0, left = count;
    double point = rng_unit(rng) * sums[left - 1];
    for (; left > 1; left -= left / 2) low += sums[low + left / 2 - 1] <= point ? left / 2 : 0;
    return (uint32_t)low;
}

uint32_t schedule_pick_donor(const struct schedule *schedule, struct rng *rng) {
    return pick_by_weight(schedule->summed_weights.items, schedule->summed_weights.count, rng);
}

uint32_t schedule_pick(struct schedule *schedule, struct rng *rng) {
    uint32_t parent = schedule_pick_donor(schedule, rng);
    schedule_charge(schedule, parent, 1);
    return parent;
}

void schedule_charge(struct schedule *schedule, uint32_t parent, uint32_t picks) {
    uint32_t *charged = &schedule->parents.items[parent].picks;
    if (__builtin_add_overflow(*charged, picks, charged)) *charged = UINT32_MAX;
    schedule->picks_since_weighing += picks;
}
