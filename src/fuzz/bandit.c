#include "fuzz/bandit.h"

/* Results fade by finds, not by runs, so that a long dry spell does not erase what is known. */
static const float REMEMBERED_FINDS = 150;
/* Each arm starts as if it had found this much at the average rate. */
static const float PRIOR_FINDS = 1.5F;
/* No arm falls below this part of its share: what found nothing so far may be needed next. */
static const float LEAST_FAVOUR = 0.2F, MOST_FAVOUR = 6;

static void fade(struct bandit *bandit) {
    for (size_t arm = 0; arm < bandit->arm_count; arm++) {
        bandit->finds[arm] *= 0.75F;
        bandit->cost[arm] -= bandit->cost[arm] / 4;
    }
}

/* How much better than the average the arm does. */
static float favour(const struct bandit *bandit, size_t arm, float average_rate) {
    float expected = (float)bandit->cost[arm] * average_rate;
    float ratio = (bandit->finds[arm] + PRIOR_FINDS) / (expected + PRIOR_FINDS);
    return ratio < LEAST_FAVOUR ? LEAST_FAVOUR : ratio > MOST_FAVOUR ? MOST_FAVOUR : ratio;
}

void bandit_update(struct bandit *bandit) {
    float finds = 0, cost = 1, summed[MOST_ARMS], sum = 0;
    for (size_t arm = 0; arm < bandit->arm_count; arm++) {
        finds += bandit->finds[arm];
        cost += (float)bandit->cost[arm];
    }
    for (size_t arm = 0; arm < bandit->arm_count; arm++)
        summed[arm] = sum += bandit->shares[arm] * favour(bandit, arm, finds / cost);
    for (size_t slot = 0, arm = 0; slot < BANDIT_SLOTS; slot++) {
        float point = ((float)slot + 0.5F) / BANDIT_SLOTS * sum;
        while (arm + 1 < bandit->arm_count && summed[arm] < point) arm++;
        bandit->slots[slot] = (uint8_t)arm;
    }
    if (finds > REMEMBERED_FINDS) fade(bandit);
}
