#include "syntax/earley/context.h"

#include "base/hash.h"
#include "syntax/earley/chart.h"

void contexts_begin(struct chart *chart) {
    struct contexts *contexts = &chart->contexts;
    contexts->rules = mem_new(chart->dots.grammar->rules.count, sizeof *contexts->rules);
    vec_push(&contexts->sequels, (struct sequel){NONE, GOAL_CONTEXT});
    vec_push(&contexts->all, (struct context){0, 1});
}

void contexts_free(struct contexts *contexts) {
    vec_free(&contexts->all);
    vec_free(&contexts->sequels);
    table_free(&contexts->by_hash);
    vec_free(&contexts->todo);
    free(contexts->rules);
    free(contexts->gathered.slots);
    *contexts = (struct contexts){0};
}

static struct awaited_rule *about(struct chart *chart, uint32_t rule) {
    struct awaited_rule *known = &chart->contexts.rules[rule];
    if (known->position != chart->position + 1)
        *known = (struct awaited_rule){chart->position + 1, NONE, NONE, RULE_UNSEEN};
    return known;
}

/* Leo's chains are not needed here, so `top` links the waiters of one rule. */
void contexts_note_waiters(struct chart *chart) {
    for (uint32_t i = 0; i < chart->waiters.count; i++) {
        struct awaited_rule *known = about(chart, chart->waiters.items[i].awaited);
        chart->waiters.items[i].top = known->last_waiter;
        known->last_waiter = i;
    }
}

static void gather(struct contexts *contexts, struct sequel sequel) {
    if (!pair_set_add(&contexts->gathered, sequel.dot, sequel.context)) return;
    vec_push(&contexts->sequels, sequel);
    contexts->hash += hash_mix(1, (uint64_t)sequel.dot << 32 | sequel.context);
}

static void gather_all_of(struct chart *chart, uint32_t index) {
    struct contexts *contexts = &chart->contexts;
    struct context context = contexts->all.items[index];
    chart->effort += context.count;
    for (uint32_t i = context.first; i < context.first + context.count; i++) {
        struct sequel sequel = contexts->sequels.items[i];
        if (sequel.context == OWN_CONTEXT) sequel.context = index;
        gather(contexts, sequel);
    }
}

static void gather_waiter(struct chart *chart, uint32_t dot, uint32_t context) {
    if (chart_is_last_symbol(chart, dot))
        gather_all_of(chart, context);
    else
        gather(&chart->contexts, (struct sequel){dot + 1, context});
}

static uint32_t add_context(struct contexts *contexts) {
    vec_push(&contexts->all, (struct context){0});
    return (uint32_t)contexts->all.count - 1;
}

static void gather_predicted(struct chart *chart, uint32_t rule, uint32_t dot) {
    uint32_t owner = chart->dots.all.items[dot].owner;
    struct awaited_rule *known = about(chart, owner);
    if (known->state == RULE_SETTLED) {
        gather_waiter(chart, dot, known->context);
        return;
    }
    if (owner == rule && chart_is_last_symbol(chart, dot)) return; /* it adds nothing */
    /* A cycle through other rules: the owner gets a number now, and so equals no other context. */
    if (owner != rule && known->context == NONE) known->context = add_context(&chart->contexts);
    gather(&chart->contexts,
           (struct sequel){dot + 1, owner == rule ? OWN_CONTEXT : known->context});
}

static const struct predicted *predicted_here(const struct chart *chart, uint32_t rule,
                                              const struct predicted **end) {
    return predicted_waiters(&chart->predictor, vec_last(&chart->columns).prediction, rule, end);
}

static void settle(struct chart *chart, uint32_t rule) {
    struct contexts *contexts = &chart->contexts;
    struct awaited_rule *known = about(chart, rule);
    uint32_t first = (uint32_t)contexts->sequels.count;
    pair_set_clear(&contexts->gathered);
    contexts->hash = 0;
    if (chart->position == chart->start && rule == chart->goals->items[0])
        gather_all_of(chart, GOAL_CONTEXT);
    for (uint32_t i = known->last_waiter; i != NONE; i = chart->waiters.items[i].top)
        gather_waiter(chart, chart->waiters.items[i].item.dot, chart->waiters.items[i].item.origin);
    const struct predicted *end, *predicted = predicted_here(chart, rule, &end);
    for (; predicted < end; predicted++) gather_predicted(chart, rule, predicted->dot);

    known->state = RULE_SETTLED;
    if (known->context == NONE) {
        /* A sum ignores the order, and at 64 bits it can stand for the set. */
        known->context = table_get(&contexts->by_hash, contexts->hash);
        if (known->context != NONE) {
            contexts->sequels.count = first;
            return;
        }
        known->context = add_context(contexts);
        table_put(&contexts->by_hash, contexts->hash, known->context);
    }
    contexts->all.items[known->context] =
        (struct context){first, (uint32_t)contexts->sequels.count - first};
}

/* Settles first the rules that predicted it. */
uint32_t contexts_of(struct chart *chart, uint32_t rule) {
    u32_vec *todo = &chart->contexts.todo;
    vec_push(todo, rule);
    while (todo->count) {
        uint32_t next = vec_last(todo);
        struct awaited_rule *known = about(chart, next);
        chart->effort++;
        if (known->state != RULE_UNSEEN) {
            if (known->state == RULE_OPENED) settle(chart, next);
            todo->count--;
            continue;
        }
        known->state = RULE_OPENED;
        const struct predicted *end, *predicted = predicted_here(chart, next, &end);
        for (; predicted < end; predicted++) {
            uint32_t owner = chart->dots.all.items[predicted->dot].owner;
            if (about(chart, owner)->state == RULE_UNSEEN) vec_push(todo, owner);
        }
    }
    return about(chart, rule)->context;
}
