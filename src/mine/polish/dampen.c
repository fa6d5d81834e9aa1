/* Each refused sentence is cut down to the least derivation that is still refused. Of the choices
 * left in that, the one that sentences can best do without is made rarer. */
#include "mine/polish/dampen.h"

#include <math.h>

#include "mine/polish/derivation.h"
#include "mine/polish/evaluate.h"

enum {
    MOST_ROUNDS = 24,
    SENTENCES = 600,
    JUDGED = 500,     /* sentences as a generator makes them */
    MOST_BLAMED = 40, /* sentences, in a round */
    LONGEST_SPARE = 2048,
    LONG_RUN = 300, /* items of a repetition, which a generator may well make */
    HOISTS = 4,
    /* Weights. A fuzzer should still try what is valid only now and then. */
    RARER_BY = 4,
    RAREST = 1024,
    HEAVIEST = 16
};

static const double GOOD_ENOUGH = 0.99;

struct damping {
    struct subject *subject;
    harrier_grammar *grammar;
    struct chances chances;
    struct rng rng;
    uint32_t *uses, *blames; /* for each alternative, in this round */
    struct derivation trial, shortest;
};

/* Blame */

static uint32_t rule_of(const struct damping *damping, const struct derivation *of, uint32_t step) {
    return damping->grammar->alternatives.items[of->steps.items[step].alternative].rule;
}

static bool try_graft(struct damping *damping, struct derivation *refused, uint32_t at,
                      const struct derivation *donor, uint32_t from) {
    enum answer answer;
    if (donor->steps.items[from].size >= refused->steps.items[at].size &&
        donor->steps.items[from].alternative == refused->steps.items[at].alternative)
        return false;
    derivation_graft(refused, at, donor, from, &damping->trial);
    struct bytes text = buf_bytes(&damping->trial.text);
    subject_ask(damping->subject, &text, 1, &answer);
    if (answer != ANSWER_NO) return false;
    struct derivation spare = *refused;
    *refused = damping->trial;
    damping->trial = spare;
    return true;
}

/* Puts in the step's place one of its rule from within it. */
static bool hoist(struct damping *damping, struct derivation *refused, uint32_t at) {
    u32_vec within = {0};
    for (uint32_t i = at + 1; i < at + refused->steps.items[at].size; i++)
        if (rule_of(damping, refused, i) == rule_of(damping, refused, at)) vec_push(&within, i);
    bool is_done = false;
    for (size_t next = within.count, tried = 0; next && !is_done; tried++) {
        is_done = try_graft(damping, refused, at, refused, within.items[next - 1]);
        next = tried + 1 == HOISTS ? next > 1 : next / 2;
    }
    vec_free(&within);
    return is_done;
}

static void blame(struct damping *damping, struct derivation *refused) {
    const uint32_t *shortest = damping->chances.lengths.shortest;
    for (uint32_t at = 0; at < refused->steps.count && !subject_spent(damping->subject); at++) {
        derive(&damping->chances, rule_of(damping, refused, at), 0, &damping->rng,
               &damping->shortest);
        if (try_graft(damping, refused, at, &damping->shortest, 0))
            at += refused->steps.items[at].size - 1;
        else
            while (hoist(damping, refused, at)) continue;
    }
    struct table counts = {0};
    uint32_t worst = NONE;
    double highest = 0;
    for (uint32_t at = 0; at < refused->steps.count; at++) {
        uint32_t alternative = refused->steps.items[at].alternative;
        uint32_t count = table_get(&counts, alternative) + 1; /* NONE becomes 0 */
        table_put(&counts, alternative, count);
        double share = (count + 1.0) * (count + 1.0) / damping->uses[alternative];
        if (alternative != shortest[rule_of(damping, refused, at)] && share > highest)
            highest = share, worst = alternative;
    }
    if (worst != NONE && !subject_spent(damping->subject)) damping->blames[worst]++;
    table_free(&counts);
}

static void draw(struct damping *damping, struct derivation *out) {
    struct rng *rng = &damping->rng;
    size_t spare = rng_below(rng, ((size_t)LONGEST_SPARE >> rng_below(rng, 5)) + 1);
    uint32_t target = (uint32_t)rng_below(rng, damping->grammar->alternatives.count);
    derive_towards(&damping->chances, target, rng_below(rng, LONG_RUN), spare, rng, out);
}

/* Returns how many sentences each blame stands for. */
static double blame_some(struct damping *damping) {
    struct derivation *drawn = mem_new(SENTENCES, sizeof *drawn);
    struct bytes texts[SENTENCES];
    enum answer answers[SENTENCES];
    size_t refused = 0;
    for (size_t i = 0; i < SENTENCES; i++) {
        draw(damping, &drawn[i]);
        texts[i] = buf_bytes(&drawn[i].text);
        vec_each (step, &drawn[i].steps) damping->uses[step->alternative]++;
    }
    subject_ask(damping->subject, texts, SENTENCES, answers);
    for (size_t i = 0; i < SENTENCES; i++) {
        if (answers[i] == ANSWER_NO && refused++ < MOST_BLAMED) blame(damping, &drawn[i]);
        derivation_free(&drawn[i]);
    }
    free(drawn);
    return fmax(1, (double)refused / MOST_BLAMED);
}

/* Weights */

/* A generator tunes the odds of a rule only while its weights are equal, so the first change starts
 * from those odds. */
static void write_odds_as_weights(harrier_grammar *grammar, const struct chances *chances,
                                  uint32_t index) {
    const struct rule *rule = &grammar->rules.items[index];
    const double *odds = chances->odds.of_alternative;
    double best = 0;
    if (rule_is_weighted(grammar, index)) return;
    for (uint32_t i = rule->first; i < rule->first + rule->count; i++) best = fmax(best, odds[i]);
    for (uint32_t i = rule->first; i < rule->first + rule->count && best > 0; i++)
        if (grammar->alternatives.items[i].weight)
            grammar->alternatives.items[i].weight = 1 + (uint32_t)((HEAVIEST - 1) * odds[i] / best);
}

/* Unless it is as rare as it may be, or is alone. */
static void make_rare(harrier_grammar *grammar, const struct chances *chances, uint32_t index) {
    struct alternative *rare = &grammar->alternatives.items[index];
    const struct rule *rule = &grammar->rules.items[rare->rule];
    struct alternative *siblings = grammar->alternatives.items + rule->first;
    write_odds_as_weights(grammar, chances, rare->rule);
    size_t heaviest = 0;
    for (uint32_t i = 0; i < rule->count; i++)
        if (&siblings[i] != rare) heaviest = max_size(heaviest, siblings[i].weight);
    if (!heaviest || heaviest / RAREST >= rare->weight) return;
    if (rare->weight >= RARER_BY) {
        rare->weight /= RARER_BY;
        return;
    }
    for (uint32_t i = 0; i < rule->count; i++)
        if (&siblings[i] != rare) siblings[i].weight *= RARER_BY;
}

static void run_round(struct damping *damping) {
    /* An alternative is made rarer once for each of these that its uses fail more often than. */
    static const double RISKS[] = {0, 0.05, 0.3};
    size_t count = damping->grammar->alternatives.count;
    damping->chances = chances_of(damping->grammar);
    memset(damping->uses, 0, count * sizeof *damping->uses);
    memset(damping->blames, 0, count * sizeof *damping->blames);
    double scale = blame_some(damping);
    for (uint32_t i = 0; i < count; i++)
        for (size_t level = 0; level < COUNT_OF(RISKS); level++)
            if (damping->blames[i] * scale > RISKS[level] * damping->uses[i])
                make_rare(damping->grammar, &damping->chances, i);
    chances_free(&damping->chances);
}

void dampen_grammar(struct subject *subject, harrier_grammar *grammar, uint64_t seed) {
    size_t count = grammar->alternatives.count;
    struct damping damping = {subject, grammar, .rng = rng_from(seed, 1),
                              mem_new(count, sizeof(uint32_t)), mem_new(count, sizeof(uint32_t))};
    for (size_t round = 0; round < MOST_ROUNDS && !subject_spent(subject); round++) {
        struct precision precision = evaluate_grammar(subject, grammar, JUDGED, seed + round);
        if (!precision.judged || share_not_rejected(precision) > GOOD_ENOUGH) break;
        run_round(&damping);
    }
    free(damping.uses);
    free(damping.blames);
    derivation_free(&damping.trial);
    derivation_free(&damping.shortest);
}
