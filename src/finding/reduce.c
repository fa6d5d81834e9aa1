#include "finding/reduce.h"

#include "finding/identity.h"
#include "finding/minimise.h"

/* What a run costs of the budget if it waits for a limit. */
enum { BRIEF_RUN_COST = 100, SLOW_RUN_COST = 400 };
/* An input that only just exhausts the stack would not do so in another environment. So above a
 * size, such a cut is not tried unless it takes this share of the input. */
enum { EXHAUSTING_CUT_SHARE = 16, EXHAUSTING_SIZE = 256 };

struct reduction {
    struct replayer *replayer;
    struct reduce_budget *budget;
    enum replay_way way;
    struct identity wanted;
    enum access access;
    bool wanders; /* where it strikes is a matter of chance */
    bool screens; /* a candidate gets a process of its own only if it fails in a used one */
    size_t size;  /* of the smallest input so far */
    bool failed;
    harrier_error *err;
};

static bool is_wanted(const struct reduction *reduction, const struct evidence *evidence) {
    const struct identity *wanted = &reduction->wanted;
    struct identity found = {0};
    identity_of(evidence, &found);
    enum likeness likeness = identity_compare(wanted, &found);
    bool same = reduction->wanders ? likeness != LIKENESS_NONE
                                   : likeness == LIKENESS_SAME && found.site == wanted->site &&
                                         evidence->access == reduction->access;
    identity_free(&found);
    return same;
}

static bool is_spent(const struct reduce_budget *budget) {
    return !budget->runs || deadline_due(budget->deadline);
}

static void spend(struct reduce_budget *budget, uint64_t runs) {
    budget->runs -= runs < budget->runs ? runs : budget->runs;
}

static bool fails_in_used_process(struct reduction *reduction, struct bytes input) {
    struct evidence evidence = {0};
    reduction->failed =
        !replay(reduction->replayer, REPLAY_REUSING, input, &evidence, reduction->err);
    bool fails = evidence.trouble != TROUBLE_NONE;
    evidence_free(&evidence);
    return fails;
}

static enum shrink_answer still_fails(void *context, struct bytes candidate) {
    struct reduction *reduction = context;
    if (is_spent(reduction->budget)) return SHRINK_STOP;
    size_t size = reduction->size;
    if (reduction->wanders && size > EXHAUSTING_SIZE &&
        candidate.size > size - size / EXHAUSTING_CUT_SHARE)
        return SHRINK_DROP;
    if (reduction->screens && !fails_in_used_process(reduction, candidate)) {
        spend(reduction->budget, 1);
        return reduction->failed ? SHRINK_STOP : SHRINK_DROP;
    }
    struct evidence evidence = {0};
    reduction->failed =
        !replay(reduction->replayer, reduction->way, candidate, &evidence, reduction->err);
    uint64_t slow_cost = reduction->way == REPLAY_BRIEF ? BRIEF_RUN_COST : SLOW_RUN_COST;
    spend(reduction->budget, evidence_is_slow(&evidence) ? slow_cost : 1);
    bool kept = !reduction->failed && is_wanted(reduction, &evidence);
    if (kept) reduction->size = candidate.size;
    if (reduction->budget->progress)
        reduction->budget->progress(reduction->budget->context, reduction->size);
    evidence_free(&evidence);
    return reduction->failed ? SHRINK_STOP : kept ? SHRINK_KEEP : SHRINK_DROP;
}

static struct reduction reduction_for(struct replayer *replayer, struct reduce_budget *budget,
                                      const struct evidence *evidence, harrier_error *err) {
    struct reduction reduction = {.replayer = replayer,
                                  .budget = budget,
                                  .way = evidence_is_slow(evidence)             ? REPLAY_BRIEF
                                         : evidence_is(evidence, "memory-leak") ? REPLAY_FOR_LEAKS
                                                                                : REPLAY_QUICK,
                                  .access = evidence->access,
                                  .wanders = evidence_is_slow(evidence) ||
                                             evidence_is(evidence, "stack-overflow"),
                                  .err = err};
    identity_of(evidence, &reduction.wanted);
    return reduction;
}

bool reduce_input(struct replayer *replayer, struct shrinker shrinker, struct reduce_budget *budget,
                  struct buf *input, struct evidence *evidence, harrier_error *err) {
    struct reduction reduction = reduction_for(replayer, budget, evidence, err);
    struct buf smaller = {0};
    buf_set(&smaller, buf_bytes(input));
    reduction.size = input->size;
    /* A fork has other addresses than a fresh process, which some bugs notice. */
    if (reduction.way == REPLAY_QUICK && still_fails(&reduction, buf_bytes(input)) == SHRINK_DROP &&
        !reduction.wanders)
        reduction.way = REPLAY_WATCHED;
    reduction.screens = budget->reuse_process && reduction.way == REPLAY_QUICK &&
                        !fails_in_used_process(&reduction, bytes_of("")) && !reduction.failed &&
                        fails_in_used_process(&reduction, buf_bytes(input));
    if (!reduction.failed)
        minimise(&smaller, shrinker, (struct shrink_test){still_fails, &reduction});

    struct evidence last = {0};
    bool changed = !bytes_equal(buf_bytes(&smaller), buf_bytes(input));
    bool ok = !reduction.failed &&
              (!changed || replay(replayer, replay_way_for(evidence->kind, evidence->sanitizer),
                                  buf_bytes(&smaller), &last, err));
    bool unchecked = deadline_interrupted(budget->deadline);
    bool confirmed = ok && changed && is_wanted(&reduction, &last);
    identity_free(&reduction.wanted);
    if (confirmed || unchecked) buf_set(input, buf_bytes(&smaller));
    evidence_free(confirmed ? evidence : &last);
    if (confirmed) *evidence = last;
    buf_free(&smaller);
    return ok;
}

/* Tries the sequence without the inputs from `start` up to `end`. */
static void try_without(struct reduction *reduction, bytes_vec *inputs, size_t start, size_t end) {
    bytes_vec rest = {0};
    for (size_t i = 0; i < inputs->count; i++)
        if (i < start || i >= end) vec_push(&rest, inputs->items[i]);
    struct evidence evidence = {0};
    reduction->failed =
        !replay_sequence(reduction->replayer, rest.items, rest.count, &evidence, reduction->err);
    spend(reduction->budget,
          evidence_is_slow(&evidence) ? SLOW_RUN_COST : 1 + rest.count / BATCH_LIMIT);
    if (!reduction->failed && is_wanted(reduction, &evidence)) {
        bytes_vec longer = *inputs;
        *inputs = rest;
        rest = longer;
    }
    evidence_free(&evidence);
    vec_free(&rest);
}

bool reduce_sequence(struct replayer *replayer, struct reduce_budget *budget, bytes_vec *inputs,
                     const struct evidence *evidence, harrier_error *err) {
    struct reduction reduction = reduction_for(replayer, budget, evidence, err);
    for (size_t length = inputs->count; length > 1;) {
        length = (length + 1) / 2;
        for (size_t end = inputs->count - 1; end && !reduction.failed && !is_spent(budget);) {
            size_t start = end - min_size(length, end);
            try_without(&reduction, inputs, start, end);
            end = start;
        }
    }
    identity_free(&reduction.wanted);
    return !reduction.failed;
}
