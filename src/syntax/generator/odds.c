#include "syntax/generator/odds.h"

enum {
    /* An alternative that needs this many more choices than its rule's simplest is half as likely.
     */
    HALVING_WORK = 16,
    /* Lists go on with twice the odds, or most would have no more than one item. */
    LIST_BOOST = 2,
    /* The expectations of real grammars have settled by then. */
    TUNING_ROUNDS = 24,
    /* Weights can make an expectation infinite. */
    MOST_WORK = 1000000
};

static double work_of(const struct odds *odds, const struct alternative *alternative) {
    double work = 0;
    for (uint32_t i = 0; i < alternative->count; i++) {
        struct symbol symbol = alternative->symbols[i];
        if (symbol.kind == SYMBOL_RULE) work += odds->work_of_rule[symbol.index];
    }
    return work < MOST_WORK ? work : MOST_WORK;
}

static bool continues_list(const struct rule *rule, const struct alternative *alternative) {
    if (rule->count != 2 || alternative->count < 2) return false;
    return symbol_is_rule(alternative->symbols[0], alternative->rule) !=
           symbol_is_rule(alternative->symbols[alternative->count - 1], alternative->rule);
}

static void tune_rule(const harrier_grammar *grammar, const struct lengths *lengths, uint32_t index,
                      struct odds *odds) {
    const struct rule *rule = &grammar->rules.items[index];
    uint32_t end = rule->first + rule->count, live = 0;
    double least = MOST_WORK, total = 0, *work = odds->work_of_alternative;
    for (uint32_t i = rule->first; i < end; i++) {
        if (lengths->of_alternative[i] == NEVER_ENDS) continue;
        work[i] = work_of(odds, &grammar->alternatives.items[i]);
        if (work[i] < least) least = work[i];
        live++;
    }
    bool weighted = rule_is_weighted(grammar, index);
    for (uint32_t i = rule->first; i < end; i++) {
        const struct alternative *alternative = &grammar->alternatives.items[i];
        if (lengths->of_alternative[i] == NEVER_ENDS) continue;
        double boost = continues_list(rule, alternative) ? LIST_BOOST : 1;
        total += odds->of_alternative[i] =
            weighted ? alternative->weight : boost / (HALVING_WORK + work[i] - least);
    }
    odds->work_of_rule[index] = live > 1;
    for (uint32_t i = rule->first; i < end && live; i++) {
        odds->of_alternative[i] /= total;
        odds->work_of_rule[index] += odds->of_alternative[i] * work[i];
    }
}

struct odds odds_tune(const harrier_grammar *grammar, const struct lengths *lengths) {
    struct odds odds = {mem_new(grammar->alternatives.count, sizeof(double)),
                        mem_new(grammar->rules.count, sizeof(double)),
                        mem_new(grammar->alternatives.count, sizeof(double))};
    /* Backwards, since most rules are numbered before those that they mention. */
    for (int round = 0; round < TUNING_ROUNDS; round++)
        for (uint32_t rule = (uint32_t)grammar->rules.count; rule-- > 0;)
            tune_rule(grammar, lengths, rule, &odds);
    return odds;
}

void odds_free(struct odds *odds) {
    free(odds->of_alternative);
    free(odds->work_of_rule);
    free(odds->work_of_alternative);
}
