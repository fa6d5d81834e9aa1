#include "mine/blackbox/blackbox.h"
#include "mine/mining.h"

enum {
    MOST_SAMPLES = 300,
    ENOUGH_SAMPLES = 30,
    COMPARED = 200, /* sentences of each grammar, to choose between two */
    /* Verdicts alone do no better on a language this large. Groups and repetitions count. */
    RICH_RULES = 160
};

static const double FOR_VERDICTS = 0.9;
/* Of precision times recall. Below the first, the traces have probably misled. */
static const double TRUSTED_SCORE = 0.95, RICH_SCORE = 0.6;
/* Rules with the parser's own names are worth a little. */
static const double CLEARLY_BETTER = 1.03;

static void add_evenly(struct interner *to, const struct interner *from, size_t most) {
    size_t count = from->strings.count;
    for (size_t i = 0; i < count && to->strings.count < most; i += count / most + 1)
        intern(to, from->strings.items[count - 1 - i]);
}

/* The search's own inputs come last, since it strays into a parser's oddities. */
harrier_grammar *learn_from_verdicts(struct mining *mining, harrier_error *err) {
    struct interner chosen = {0};
    vec_each (sample, &mining->samples.strings) intern(&chosen, *sample);
    add_evenly(&chosen, &mining->walked, MOST_SAMPLES);
    if (mining->walked.strings.count < ENOUGH_SAMPLES)
        add_evenly(&chosen, &mining->mined->inputs, MOST_SAMPLES);
    mining_begin(mining, FOR_VERDICTS);
    harrier_grammar *grammar = blackbox_learn(
        mining->subject, chosen.strings.items, chosen.strings.count,
        (struct blackbox_options){mining->request->seed, mining->request->printable}, err);
    mining_end(mining);
    interner_free(&chosen);
    return grammar;
}

/* What was accepted is added to `valid`. */
static double precision_of(struct mining *mining, const harrier_grammar *grammar,
                           struct interner *valid) {
    struct interner drawn = {0};
    struct draw_request request = {COMPARED, USUAL_MIN_LENGTH, USUAL_MAX_LENGTH,
                                   mining->request->seed};
    evaluate_draw(grammar, request, &drawn);
    struct precision precision =
        evaluate_precision(mining->subject, drawn.strings.items, drawn.strings.count);
    interner_free(&drawn);
    drawn = (struct interner){0};
    request.max_length /= 32; /* A long one would have some rarity that the other grammar lacks. */
    evaluate_draw(grammar, request, &drawn);
    subject_keep_accepted(mining->subject, drawn.strings.items, drawn.strings.count, valid);
    interner_free(&drawn);
    return share_not_rejected(precision);
}

/* The mean over those of the sets that are not empty. */
static double recall_on(const harrier_grammar *grammar, const struct interner *const *sets,
                        size_t count) {
    double sum = 0, used = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = sets[i]->strings.count;
        sum += share_of(evaluate_recall(grammar, sets[i]->strings.items, size).parsed, size);
        used += size > 0;
    }
    return used > 0 ? sum / used : 1;
}

void seek_second_opinion(struct mining *mining) {
    struct mined *mined = mining->mined;
    struct interner generated = {0};
    const struct interner *valid[] = {&mining->samples, &mining->walked, &mining->unseen,
                                      &generated};
    double precision = precision_of(mining, mined->grammar, &generated);
    double score = precision * recall_on(mined->grammar, valid, COUNT_OF(valid) - 1);
    bool is_flat = examples_look_flat(&mining->examples);
    bool is_rich = mined->grammar->rules.count > RICH_RULES && score > RICH_SCORE;
    if ((is_flat || (score < TRUSTED_SCORE && !is_rich)) && !subject_spent(mining->subject)) {
        notice(mining->request->notices, "the traces show too little; trying verdicts alone");
        harrier_grammar *other = learn_from_verdicts(mining, &(harrier_error){0});
        double other_precision = other ? precision_of(mining, other, &generated) : 0;
        if (other &&
            other_precision * recall_on(other, valid, COUNT_OF(valid)) >
                CLEARLY_BETTER * precision * recall_on(mined->grammar, valid, COUNT_OF(valid))) {
            harrier_grammar *worse = mined->grammar;
            mined->grammar = other;
            mined->from_traces = false;
            other = worse;
        }
        grammar_free(other);
    }
    interner_free(&generated);
}
