#include "mine/polish/derivation.h"

/* Rules that derive nothing cost no bytes, so steps are limited as well. */
enum { STEPS_PER_BYTE = 16, FREE_STEPS = 64 };

struct derivation_frame {
    uint32_t step, next;
    uint32_t along; /* how much of the forced path leads here; NONE if it is off the path */
    size_t spare;
};

void derivation_free(struct derivation *derivation) {
    buf_free(&derivation->text);
    vec_free(&derivation->steps);
}

struct chances chances_of(const harrier_grammar *grammar) {
    struct chances chances = {grammar, .lengths = lengths_measure(grammar, MEASURE_WEIGHTED)};
    chances.odds = odds_tune(grammar, &chances.lengths);
    chances.routes = routes_find(grammar, &chances.lengths);
    return chances;
}

void chances_free(struct chances *chances) {
    lengths_free(&chances->lengths);
    odds_free(&chances->odds);
    free(chances->routes);
}

static size_t extra_length(const struct chances *chances, uint32_t alternative) {
    uint32_t rule = chances->grammar->alternatives.items[alternative].rule;
    return chances->lengths.of_alternative[alternative] - chances->lengths.of_rule[rule];
}

static uint32_t pick_alternative(const struct chances *chances, uint32_t index, size_t spare,
                                 struct rng *rng) {
    const struct rule *rule = &chances->grammar->rules.items[index];
    uint32_t picked = chances->lengths.shortest[index];
    double total = 0;
    for (uint32_t i = rule->first; i < rule->first + rule->count; i++) {
        if (extra_length(chances, i) > spare) continue;
        total += chances->odds.of_alternative[i];
        if (rng_unit(rng) * total < chances->odds.of_alternative[i]) picked = i;
    }
    return picked;
}

static uint8_t pick_byte(const struct byte_class *class, struct rng *rng) {
    unsigned byte = 0;
    for (size_t skip = rng_below(rng, class_size(class)); byte < 255; byte++)
        if (class_has(class, byte) && !skip--) break;
    return (uint8_t)byte;
}

/* Alternatives, each of which expands the symbol at `positions[i]` of the one before. */
struct way {
    u32_vec alternatives, positions;
};

struct deriver {
    const struct chances *chances;
    const struct way *forced;
    struct rng *rng;
    struct derivation *out;
    size_t last_free_step;
    VEC(struct derivation_frame) frames;
};

static void expand(struct deriver *deriver, uint32_t index, uint32_t along, size_t spare) {
    struct step step = {.start = (uint32_t)deriver->out->text.size};
    if (along != NONE)
        step.alternative = deriver->forced->alternatives.items[along];
    else if (deriver->out->steps.count >= deriver->last_free_step)
        step.alternative = deriver->chances->lengths.shortest[index];
    else
        step.alternative = pick_alternative(deriver->chances, index, spare, deriver->rng);
    size_t cost = extra_length(deriver->chances, step.alternative);
    vec_push(&deriver->frames, (struct derivation_frame){(uint32_t)deriver->out->steps.count, 0,
                                                         along, spare - min_size(cost, spare)});
    vec_push(&deriver->out->steps, step);
}

/* A symbol may take all that is spare or only a part, so that the first does not starve the rest.
 * What it leaves goes back. */
static void expand_child(struct deriver *deriver, uint32_t rule, uint32_t position) {
    struct derivation_frame *frame = &vec_last(&deriver->frames);
    const struct way *forced = deriver->forced;
    bool on_path = frame->along != NONE && frame->along + 1 < forced->positions.count &&
                   forced->positions.items[frame->along + 1] == position;
    size_t share = rng_one_in(deriver->rng, 4) ? frame->spare / 2 : frame->spare;
    frame->spare -= share;
    expand(deriver, rule, on_path ? frame->along + 1 : NONE, share);
}

static void derive_along(const struct chances *chances, uint32_t rule, const struct way *forced,
                         size_t spare, struct rng *rng, struct derivation *out) {
    const harrier_grammar *grammar = chances->grammar;
    struct deriver deriver = {chances, forced, rng, out,
                              .last_free_step = FREE_STEPS + spare * STEPS_PER_BYTE};
    struct buf *text = &out->text;
    text->size = out->steps.count = 0;
    expand(&deriver, rule, forced->alternatives.count ? 0 : NONE, spare);
    while (deriver.frames.count) {
        struct derivation_frame *frame = &vec_last(&deriver.frames);
        struct step *step = &out->steps.items[frame->step];
        const struct alternative *alternative = &grammar->alternatives.items[step->alternative];
        if (frame->next == alternative->count) {
            step->end = (uint32_t)text->size;
            step->size = (uint32_t)out->steps.count - frame->step;
            if (--deriver.frames.count) frame[-1].spare += frame->spare;
            continue;
        }
        uint32_t position = frame->next++;
        struct symbol symbol = alternative->symbols[position];
        if (symbol.kind == SYMBOL_LITERAL)
            buf_add(text, grammar->literals.strings.items[symbol.index]);
        else if (symbol.kind == SYMBOL_CLASS)
            buf_add_byte(text, pick_byte(&grammar->classes.items[symbol.index], rng));
        else
            expand_child(&deriver, symbol.index, position);
    }
    vec_free(&deriver.frames);
}

void derive(const struct chances *chances, uint32_t rule, size_t spare, struct rng *rng,
            struct derivation *out) {
    derive_along(chances, rule, &(struct way){0}, spare, rng, out);
}

static void add_way(const struct chances *chances, uint32_t alternative, struct way *way) {
    const harrier_grammar *grammar = chances->grammar;
    u32_vec upwards = {0};
    for (uint32_t at = alternative; at != NONE;) {
        uint32_t rule = grammar->alternatives.items[at].rule;
        vec_push(&upwards, at);
        /* A generator leaves a weighted choice to its weights, so the way ends before it. */
        if (rule_is_weighted(grammar, rule)) upwards.count = 0;
        at = chances->routes[rule].alternative;
    }
    while (upwards.count) {
        uint32_t at = vec_pop(&upwards);
        vec_push(&way->alternatives, at);
        vec_push(&way->positions, chances->routes[grammar->alternatives.items[at].rule].position);
    }
    vec_free(&upwards);
}

void derive_towards(const struct chances *chances, uint32_t alternative, size_t repeats,
                    size_t spare, struct rng *rng, struct derivation *out) {
    const struct alternative *last = &chances->grammar->alternatives.items[alternative];
    struct way way = {0};
    if (chances->lengths.of_alternative[alternative] != NEVER_ENDS &&
        chances->routes[last->rule].around != NEVER_ENDS)
        add_way(chances, alternative, &way);
    if (way.alternatives.count && vec_last(&way.alternatives) == alternative && last->count &&
        symbol_is_rule(last->symbols[0], last->rule)) {
        for (; repeats; repeats--) {
            vec_push(&way.alternatives, alternative);
            vec_push(&way.positions, 0);
        }
    }
    derive_along(chances, chances->grammar->start, &way, spare, rng, out);
    vec_free(&way.alternatives);
    vec_free(&way.positions);
}

void derivation_graft(const struct derivation *host, uint32_t at, const struct derivation *donor,
                      uint32_t from, struct derivation *out) {
    struct step old = host->steps.items[at], new = donor->steps.items[from];
    uint32_t longer = (new.end - new.start) - (old.end - old.start); /* it wraps if it is shorter */
    buf_set(&out->text, buf_bytes(&host->text));
    buf_replace(&out->text, old.start, old.end,
                bytes_slice(buf_bytes(&donor->text), new.start, new.end));
    out->steps.count = 0;
    for (uint32_t i = 0; i < at; i++) {
        struct step step = host->steps.items[i];
        if (i + step.size > at) step.end += longer, step.size += new.size - old.size;
        vec_push(&out->steps, step);
    }
    for (uint32_t i = from; i < from + new.size; i++) {
        struct step step = donor->steps.items[i];
        step.start += old.start - new.start, step.end += old.start - new.start;
        vec_push(&out->steps, step);
    }
    for (uint32_t i = at + old.size; i < host->steps.count; i++) {
        struct step step = host->steps.items[i];
        step.start += longer, step.end += longer;
        vec_push(&out->steps, step);
    }
}
