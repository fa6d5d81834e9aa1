#include "mine/blackbox/blackbox.h"
#include "mine/mining.h"

enum {
    MOST_SAMPLES = 300,
    ENOUGH_SAMPLES = 30,
    GOOD_SAMPLES = 16 /* so many of the user's need no help from the search */
};

static const double FOR_VERDICTS = 0.9;

static void add_evenly(struct interner *to, const struct interner *from, size_t most) {
    size_t count = from->strings.count;
    for (size_t i = 0; i < count && to->strings.count < most; i += count / most + 1)
        intern(to, from->strings.items[count - 1 - i]);
}

/* The search's own inputs come last, since it strays into a parser's oddities. */
harrier_grammar *learn_from_verdicts(struct mining *mining, harrier_error *err) {
    struct interner chosen = {0};
    vec_each (sample, &mining->samples.strings) intern(&chosen, *sample);
    size_t most =
        chosen.strings.count < GOOD_SAMPLES ? MOST_SAMPLES : chosen.strings.count + ENOUGH_SAMPLES;
    add_evenly(&chosen, &mining->walked, most);
    if (mining->walked.strings.count < ENOUGH_SAMPLES && most == MOST_SAMPLES)
        add_evenly(&chosen, &mining->mined->inputs, MOST_SAMPLES);
    mining_begin(mining, FOR_VERDICTS);
    harrier_grammar *grammar = blackbox_learn(
        mining->subject, chosen.strings.items, chosen.strings.count,
        (struct blackbox_options){mining->request->seed, mining->request->printable}, err);
    mining_end(mining);
    interner_free(&chosen);
    return grammar;
}
