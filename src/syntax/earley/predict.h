/* Earley's predictions. They depend only on the rules awaited and on the next symbol, so each is
 * worked out once and shared by every place where it applies. */
#pragma once

#include "syntax/earley/dots.h"

/* Two runs of `entries`: the dots that await a rule, sorted by that rule, and then the dots before
 * a terminal that matches. */
struct prediction {
    uint32_t first_waiting, first_matching, end;
};

struct predicted {
    uint32_t awaited, dot;
};

/* A zeroed one is empty. */
struct predictor {
    struct table known;
    VEC(struct prediction) predictions;
    VEC(struct predicted) entries;
    u32_vec rules; /* scratch */
    struct table rules_met;
};

/* `awaited` holds distinct rules in any order. Returns an index into `predictions`. */
uint32_t predict(struct predictor *predictor, const struct dots *dots, const u32_vec *awaited,
                 uint32_t next);
void predictor_free(struct predictor *predictor);

/* The first entry of the prediction that awaits `rule`; `end` is set past the last. */
static inline const struct predicted *predicted_waiters(const struct predictor *predictor,
                                                        uint32_t index, uint32_t rule,
                                                        const struct predicted **end) {
    struct prediction prediction = predictor->predictions.items[index];
    const struct predicted *first = predictor->entries.items + prediction.first_waiting,
                           *limit = predictor->entries.items + prediction.first_matching;
    for (size_t count = (size_t)(limit - first); count > 1; count -= count / 2)
        first += first[count / 2 - 1].awaited < rule ? count / 2 : 0;
    first += first < limit && first->awaited < rule;
    for (*end = first; *end < limit && (*end)->awaited == rule;) ++*end;
    return first;
}
