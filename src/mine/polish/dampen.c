/* Each use of an alternative is taken to spoil its sentence with some chance of its own. Those
 * chances are fitted to the verdicts by expectation and maximisation. */
#include "mine/polish/dampen.h"

#include "mine/polish/revision.h"
#include "mine/polish/tidy.h"

enum {
    MOST_ROUNDS = 10,
    SENTENCES = 2000,
    LONGEST_SPARE = 1024,
    FITTING_STEPS = 60,
    TOLERATED = 1 /* rejection in a round */
};

/* An alternative is made rarer once for each of these that its chance is above. */
static const double RISKS[] = {0.004, 0.01, 0.1, 0.4};
static const double FIRST_GUESS = 0.01, LEAST_BLAME = 1.9;
/* Accepted uses that each alternative is credited with, so that one rejection proves little. */
static const double BENEFIT_OF_DOUBT = 2;

struct evidence {
    double *uses, *risks, *blames; /* for each alternative */
    u32_vec suspects;              /* of each rejected sentence, ending in NONE */
    size_t rejected;
};

/* Short sentences place the blame, and long ones meet what is rare. */
static void draw(const struct chances *chances, struct rng *rng, struct buf *text,
                 step_vec *steps) {
    size_t spare = rng_below(rng, ((size_t)LONGEST_SPARE >> rng_below(rng, 5)) + 1);
    uint32_t target = (uint32_t)rng_below(rng, chances->grammar->alternatives.count);
    if (rng_one_in(rng, 2) || !derive_towards(chances, target, spare, rng, text, steps))
        derive(chances, chances->grammar->start, NULL, spare, rng, text, steps);
}

static void gather(struct subject *subject, const struct chances *chances, struct rng *rng,
                   struct evidence *evidence) {
    const harrier_grammar *grammar = chances->grammar;
    struct interner texts = {0};
    struct buf text = {0};
    step_vec steps = {0};
    u32_vec ends = {0};
    for (size_t i = 0; i < 4 * SENTENCES && ends.count < SENTENCES; i++) {
        size_t first = steps.count;
        text.size = 0;
        draw(chances, rng, &text, &steps);
        if (intern(&texts, buf_bytes(&text)) < ends.count)
            steps.count = first;
        else
            vec_push(&ends, (uint32_t)steps.count);
    }
    enum answer *answers = mem_new(ends.count + 1, sizeof *answers);
    subject_ask(subject, texts.strings.items, ends.count, answers);
    for (size_t i = 0, at = 0; i < ends.count; at = ends.items[i++]) {
        for (; at < ends.items[i] && answers[i] <= ANSWER_YES; at++) {
            uint32_t alternative = steps.items[at].alternative;
            if (grammar->rules.items[grammar->alternatives.items[alternative].rule].count < 2)
                continue;
            evidence->uses[alternative]++;
            if (answers[i] == ANSWER_NO) vec_push(&evidence->suspects, alternative);
        }
        if (answers[i] != ANSWER_NO) continue;
        vec_push(&evidence->suspects, NONE);
        evidence->rejected++;
    }
    free(answers);
    vec_free(&ends);
    vec_free(&steps);
    buf_free(&text);
    interner_free(&texts);
}

static void fit(struct evidence *evidence, size_t count) {
    const uint32_t *suspects = evidence->suspects.items;
    for (size_t i = 0; i < count; i++) evidence->risks[i] = FIRST_GUESS;
    for (size_t step = 0; step < FITTING_STEPS; step++) {
        memset(evidence->blames, 0, count * sizeof *evidence->blames);
        for (size_t first = 0, end = 0; first < evidence->suspects.count; first = ++end) {
            double unspoilt = 1;
            for (; suspects[end] != NONE; end++) unspoilt *= 1 - evidence->risks[suspects[end]];
            for (size_t i = first; i < end && unspoilt < 1; i++)
                evidence->blames[suspects[i]] += evidence->risks[suspects[i]] / (1 - unspoilt);
        }
        for (size_t i = 0; i < count; i++)
            evidence->risks[i] = evidence->blames[i] / (evidence->uses[i] + BENEFIT_OF_DOUBT);
    }
}

/* NULL if there is nothing to change. */
static harrier_grammar *run_round(struct subject *subject, const harrier_grammar *grammar,
                                  struct rng *rng) {
    size_t count = grammar->alternatives.count;
    struct chances chances = chances_of(grammar);
    struct evidence evidence = {mem_new(count, sizeof(double)), mem_new(count, sizeof(double)),
                                .blames = mem_new(count, sizeof(double))};
    if (chances.lengths.of_rule[grammar->start] != NEVER_ENDS)
        gather(subject, &chances, rng, &evidence);
    fit(&evidence, count);
    struct revision *revision = revision_new(&chances);
    bool changed = false;
    for (uint32_t i = 0; i < count && evidence.rejected > TOLERATED; i++)
        for (size_t level = 0; level < COUNT_OF(RISKS) && evidence.blames[i] >= LEAST_BLAME;
             level++)
            if (evidence.risks[i] > RISKS[level]) changed |= revision_make_rare(revision, i);
    harrier_grammar *rough = changed ? revision_build(revision) : NULL;
    harrier_grammar *revised = rough ? tidy_grammar(rough, &(harrier_error){0}) : NULL;
    grammar_free(rough);
    revision_free(revision);
    chances_free(&chances);
    free(evidence.uses);
    free(evidence.risks);
    free(evidence.blames);
    vec_free(&evidence.suspects);
    return revised;
}

harrier_grammar *dampen_grammar(struct subject *subject, harrier_grammar *grammar, uint64_t seed) {
    struct rng rng = rng_from(seed, 1);
    for (size_t round = 0; round < MOST_ROUNDS && !subject_spent(subject); round++) {
        harrier_grammar *revised = run_round(subject, grammar, &rng);
        if (!revised) break;
        grammar_free(grammar);
        grammar = revised;
    }
    return grammar;
}
