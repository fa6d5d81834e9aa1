#include "mine/traced/doubt.h"

static uint32_t end_of_text(const struct reading *reading) {
    return reading->wants.count ? reading->wants.items[0]->time : NONE;
}

static bool is_unknown(const struct examples *examples, const struct visit *visit) {
    return table_get(&examples->blocks, visit->site) == NONE;
}

void doubt_learn(struct table *error_blocks, const struct examples *examples) {
    const struct run *run = &examples->reading.run;
    uint32_t since = end_of_text(&examples->reading);
    vec_each (visit, &run->visits) {
        const struct call *call = &run->calls.items[visit->call];
        if (visit->time < since || call->scanner != NONE || !is_unknown(examples, visit)) continue;
        if (call->left != NONE) table_add(error_blocks, visit->site);
        return;
    }
}

bool doubt_applies(const struct table *error_blocks, const struct examples *examples) {
    uint32_t until = end_of_text(&examples->reading);
    vec_each (visit, &examples->reading.run.visits) {
        if (visit->time > until || !error_blocks->count) break;
        if (table_get(error_blocks, visit->site) != NONE && is_unknown(examples, visit))
            return true;
    }
    return false;
}
