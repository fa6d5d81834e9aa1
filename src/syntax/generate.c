#include "syntax/generate.h"

#include "base/file.h"
#include "syntax/generator/openings.h"
#include "syntax/token_generate.h"

enum {
    /* Room is made for this many steps at once, so that the steps need not check. */
    BURST = 256,
    /* If none of this many slots fits, a rule takes its shortest text. */
    DRAWS_TO_FIT = 3,
    /* Weights can favour a cycle that adds no text, so steps are bounded too. */
    STEPS_PER_BYTE = 8,
    LONGEST_KEPT_TEXT = 256,
    /* With a lexer, a derivation may have no spelling that fits. */
    ATTEMPTS = 20
};

struct harrier_generator {
    const harrier_grammar *grammar;
    struct buf sentence;                /* for harrier_generate */
    struct token_generator *for_tokens; /* if the grammar has a lexer; then nothing else is used */
    struct tables tables;
    struct openings openings;
    struct bytes *shortest; /* for each rule, once it has been needed */
    u32_vec stack;          /* of tables, above the end mark */
    int64_t slack;          /* bytes to spare if all on the stack take their shortest text */
};

harrier_generator *generator_new(const harrier_grammar *grammar) {
    harrier_generator *generator = mem_new(1, sizeof *generator);
    generator->grammar = grammar;
    if (grammar->lexer) {
        generator->for_tokens = token_generator_new(grammar);
    } else {
        tables_init(&generator->tables, grammar);
        generator->shortest = mem_new(grammar->rules.count, sizeof *generator->shortest);
    }
    return generator;
}

void generator_free(harrier_generator *generator) {
    if (!generator) return;
    if (generator->for_tokens) token_generator_free(generator->for_tokens);
    tables_free(&generator->tables);
    openings_free(&generator->openings);
    vec_free(&generator->stack);
    buf_free(&generator->sentence);
    free(generator->shortest);
    free(generator);
}

/* The lower half of `random` chooses the slot. */
static inline const struct slot *draw_slot(const struct tables *tables, uint32_t index,
                                           uint64_t random) {
    struct choice_table table = tables->all.items[index];
    uint64_t scaled = (random & UINT32_MAX) * table.count;
    uint32_t own = table.first + (uint32_t)(scaled >> 32);
    struct alias alias = tables->aliases.items[own];
    /* A mask, since compilers turn a condition into a branch that no processor can predict. */
    uint32_t keeps = 0 - (uint32_t)((uint32_t)scaled < alias.keep);
    return &tables->slots.items[(own & keeps) | (alias.other & ~keeps)];
}

/* The upper half of `random` fills the holes. Returns the end of the text. */
static inline uint8_t *write_slot(const struct tables *tables, const struct slot *slot,
                                  uint64_t random, uint8_t *text) {
    memcpy(text, slot, SLOT_COPY);
    for (size_t i = 0; i < SLOT_HOLES; i++) {
        const struct alphabet *alphabet = &tables->alphabets.items[slot->hole_alphabet[i]];
        text[slot->hole_at[i]] =
            alphabet->bytes[(random >> (32 + 16 * i) & 0xffff) * alphabet->size >> 16];
    }
    return text + slot->length;
}

static inline uint32_t *push_slot(const struct slot *slot, uint32_t *top) {
    memcpy(top, (const uint8_t *)slot + offsetof(struct slot, pushes), SLOT_COPY);
    return top + slot->push_count;
}

/* The hot loop. It stops early at a slot that does not fit, and leaves that step undone, its
 * draw included: so the text does not depend on which tables were already made. Returns the number
 * of steps taken. */
static size_t run_burst(harrier_generator *generator, struct rng *shared_rng, size_t most_steps,
                        struct buf *out) {
    vec_reserve(&generator->stack, generator->stack.count + (BURST + 1) * SLOT_PUSHES);
    /* Copies, which the compiler knows that writing text cannot change. */
    const struct tables tables = {.all = generator->tables.all,
                                  .slots = generator->tables.slots,
                                  .aliases = generator->tables.aliases,
                                  .alphabets = generator->tables.alphabets};
    struct rng rng = *shared_rng;
    int64_t slack = generator->slack;
    uint8_t *text = buf_reserve(out, BURST * SLOT_TEXT + SLOT_COPY);
    uint32_t *top = generator->stack.items + generator->stack.count;
    size_t steps = 0;
    for (; steps < most_steps; steps++) {
        struct rng advanced = rng;
        uint64_t random = rng_next(&advanced);
        const struct slot *slot = draw_slot(&tables, top[-1], random);
        if (slot->extra > slack) break;
        rng = advanced;
        slack -= slot->extra;
        top = push_slot(slot, top - 1);
        text = write_slot(&tables, slot, random, text);
    }
    *shared_rng = rng;
    generator->slack = slack;
    generator->stack.count = (size_t)(top - generator->stack.items);
    out->size = (size_t)(text - out->data);
    return steps;
}

static void add_shortest(harrier_generator *generator, uint32_t rule, struct buf *out) {
    struct tables *tables = &generator->tables;
    struct bytes *kept = &generator->shortest[rule];
    if (kept->data) {
        buf_add(out, *kept);
        return;
    }
    size_t start = out->size;
    grammar_add_shortest(tables->grammar, &tables->lengths, symbol_of(SYMBOL_RULE, rule), out);
    if (out->size - start <= LONGEST_KEPT_TEXT)
        *kept = arena_bytes(&tables->arena, bytes_slice(buf_bytes(out), start, out->size));
}

/* Expands the top of the stack in a way that is sure to fit. */
static void step_with_care(harrier_generator *generator, struct rng *rng, int draws,
                           struct buf *out) {
    u32_vec *stack = &generator->stack;
    uint32_t table = vec_pop(stack);
    if (table > tables_end_mark(&generator->tables)) draws = 1;
    while (draws--) {
        uint64_t random = rng_next(rng);
        const struct slot *slot = draw_slot(&generator->tables, table, random);
        if (slot->extra > generator->slack) continue;
        generator->slack -= slot->extra;
        vec_reserve(stack, stack->count + SLOT_PUSHES + 1);
        stack->count = (size_t)(push_slot(slot, stack->items + stack->count) - stack->items);
        uint8_t *end = write_slot(&generator->tables, slot, random, buf_reserve(out, SLOT_COPY));
        out->size = (size_t)(end - out->data);
        return;
    }
    add_shortest(generator, table, out);
}

static void fill_stack(harrier_generator *generator, struct rng *rng, uint32_t rule,
                       size_t max_length) {
    struct tables *tables = &generator->tables;
    const struct opening *opening =
        rule == tables->grammar->start
            ? openings_draw(&generator->openings, tables, rng, max_length)
            : NULL;
    const uint32_t *first = opening ? generator->openings.stacks.items + opening->first : &rule;
    size_t count = opening ? opening->count : 1;
    vec_reserve(&generator->stack, count + 1);
    generator->stack.items[0] = tables_end_mark(tables);
    memcpy(generator->stack.items + 1, first, count * sizeof *first);
    generator->stack.count = count + 1;
    generator->slack =
        (int64_t)max_length - (opening ? opening->min_length : tables->lengths.of_rule[rule]);
}

bool generator_add(harrier_generator *generator, struct rng *rng, uint32_t rule, size_t max_length,
                   struct buf *out) {
    if (generator->for_tokens)
        return token_generator_add(generator->for_tokens, rng, rule, max_length, out);
    struct tables *tables = &generator->tables;
    max_length = min_size(max_length, INPUT_LIMIT);
    if (tables->lengths.of_rule[rule] > max_length) return false;
    fill_stack(generator, rng, rule, max_length);

    size_t steps_left = STEPS_PER_BYTE * max_length + BURST;
    while (generator->stack.count > 1 && steps_left) {
        size_t burst = min_size(BURST, steps_left), taken = run_burst(generator, rng, burst, out);
        steps_left -= taken;
        if (taken == burst || generator->stack.count == 1) continue;
        uint32_t table = vec_last(&generator->stack);
        if (tables->all.items[table].count) {
            step_with_care(generator, rng, DRAWS_TO_FIT, out);
            steps_left--;
        } else {
            tables_make(tables, table);
        }
    }
    while (generator->stack.count > 1) step_with_care(generator, rng, 0, out);
    return true;
}

bool generator_check_room(const harrier_grammar *grammar, size_t max_length, harrier_error *err) {
    struct lengths lengths = lengths_measure(grammar, MEASURE_WEIGHTED);
    uint32_t least = lengths.of_rule[grammar->start];
    lengths_free(&lengths);
    const char *name = grammar_rule_name(grammar, grammar->start);
    if (least == NEVER_ENDS)
        return fail(err, "every text of '%s' needs an alternative of weight 0; raise one", name);
    if (least > INPUT_LIMIT)
        return fail(err, "the shortest text of '%s' is over the limit of %d MiB", name,
                    INPUT_LIMIT >> 20);
    return least <= max_length ||
           fail(err, "the shortest text of '%s' has %u bytes; raise --max-len from %zu", name,
                least, max_length);
}

bool generator_add_numbered(harrier_generator *generator, uint64_t seed, uint64_t index,
                            size_t max_length, struct buf *out, harrier_error *err) {
    const harrier_grammar *grammar = generator->grammar;
    struct rng rng = rng_from(seed, index);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (generator_add(generator, &rng, grammar->start, max_length, out)) return true;
    return generator_check_room(grammar, max_length, err) &&
           fail(err,
                "found no text of at most %zu bytes that the lexer reads back as '%s'; raise "
                "--max-len, or check that its tokens can be told apart",
                max_length, grammar_rule_name(grammar, grammar->start));
}

harrier_generator *harrier_generator_new(const harrier_grammar *grammar) {
    return generator_new(grammar);
}

void harrier_generator_free(harrier_generator *generator) { generator_free(generator); }

bool harrier_generate(harrier_generator *generator, uint64_t seed, uint64_t index, void *text,
                      size_t capacity, size_t *size, harrier_error *err) {
    struct buf *sentence = &generator->sentence;
    sentence->size = 0;
    if (!generator_add_numbered(generator, seed, index, capacity, sentence, err)) return false;
    if (sentence->size) memcpy(text, sentence->data, sentence->size);
    *size = sentence->size;
    return true;
}
