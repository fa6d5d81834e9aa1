#include "grammar/naming.h"

static const char *take(struct naming *naming, struct bytes name) {
    uint32_t id = intern(&naming->taken, name);
    return (const char *)naming->taken.strings.items[id].data;
}

const char *naming_invent(struct naming *naming, const char *stem, uint32_t number) {
    struct buf name = {0};
    do {
        name.size = 0;
        buf_printf(&name, "%s_%u", stem, number++);
    } while (interner_find(&naming->taken, buf_bytes(&name)) != NONE);
    const char *invented = take(naming, buf_bytes(&name));
    buf_free(&name);
    return invented;
}

struct naming naming_make(const harrier_grammar *grammar, void (*respell)(struct buf *name)) {
    size_t count = grammar->rules.count;
    struct naming naming = {.of_rule = mem_new(count, sizeof *naming.of_rule)};
    uint32_t *last_number = mem_new(count, sizeof *last_number);
    struct buf name = {0};
    for (size_t rule = 0; rule < count; rule++) {
        const char *own = grammar->rules.items[rule].name;
        if (!own) continue;
        buf_set(&name, bytes_of(own));
        respell(&name);
        if (bytes_equal(buf_bytes(&name), bytes_of(own)))
            naming.of_rule[rule] = take(&naming, bytes_of(own));
    }
    for (uint32_t rule = 0; rule < count; rule++) {
        if (naming.of_rule[rule]) continue;
        buf_set(&name, bytes_of(grammar_rule_name(grammar, rule)));
        respell(&name);
        uint32_t *number = &last_number[grammar->rules.items[rule].owner];
        naming.of_rule[rule] = interner_find(&naming.taken, buf_bytes(&name)) == NONE
                                   ? take(&naming, buf_bytes(&name))
                                   : naming_invent(&naming, buf_text(&name), ++*number);
    }
    buf_free(&name);
    free(last_number);
    return naming;
}

void naming_free(struct naming *naming) {
    free((void *)naming->of_rule);
    interner_free(&naming->taken);
}

static int compare_places(const void *a, const void *b, void *grammar) {
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    const struct rule *rules = ((const harrier_grammar *)grammar)->rules.items;
    if (rules[left].place.offset != rules[right].place.offset)
        return rules[left].place.offset < rules[right].place.offset ? -1 : 1;
    return (left > right) - (left < right);
}

u32_vec rules_in_written_order(const harrier_grammar *grammar) {
    u32_vec order = {0};
    vec_push(&order, grammar->start);
    for (uint32_t rule = 0; rule < grammar->rules.count; rule++)
        if (rule != grammar->start && grammar->rules.items[rule].name &&
            grammar->rules.items[rule].count)
            vec_push(&order, rule);
    qsort_r(order.items + 1, order.count - 1, sizeof *order.items, compare_places, (void *)grammar);
    return order;
}
