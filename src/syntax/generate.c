#include "syntax/generate.h"

#include "base/file.h"
#include "syntax/generator/lane.h"
#include "syntax/token_generate.h"

enum {
    /* Enough to keep a processor busy. */
    LANES = 3,
    /* With a lexer, a derivation may have no spelling that fits. */
    ATTEMPTS = 20
};

/* A lane's part of a series. */
struct share {
    uint64_t next, end;
    struct sentences *made;
};

struct harrier_generator {
    const harrier_grammar *grammar;
    struct token_generator *for_tokens; /* if the grammar has a lexer, in place of the tables */
    struct tables tables;
    struct openings openings;
    struct lane lanes[LANES];
    struct sentences made[LANES];
};

void sentences_end(struct sentences *sentences) {
    vec_push(&sentences->ends, sentences->text.size);
    buf_add_byte(&sentences->text, sentences->terminator);
}

struct bytes sentences_at(const struct sentences *sentences, size_t index) {
    size_t start = index ? sentences->ends.items[index - 1] + 1 : 0;
    return bytes_slice(buf_bytes(&sentences->text), start, sentences->ends.items[index]);
}

void sentences_free(struct sentences *sentences) {
    buf_free(&sentences->text);
    vec_free(&sentences->ends);
}

static void sentences_move(struct sentences *to, struct sentences *from) {
    vec_each (end, &from->ends) vec_push(&to->ends, to->text.size + *end);
    buf_add(&to->text, buf_bytes(&from->text));
    from->text.size = from->ends.count = 0;
}

harrier_generator *generator_new(const harrier_grammar *grammar) {
    harrier_generator *generator = mem_new(1, sizeof *generator);
    generator->grammar = grammar;
    if (grammar->lexer)
        generator->for_tokens = token_generator_new(grammar);
    else
        tables_init(&generator->tables, grammar);
    return generator;
}

void generator_free(harrier_generator *generator) {
    if (!generator) return;
    if (generator->for_tokens) token_generator_free(generator->for_tokens);
    tables_free(&generator->tables);
    openings_free(&generator->openings);
    for (size_t i = 0; i < LANES; i++) {
        vec_free(&generator->lanes[i].stack);
        sentences_free(&generator->made[i]);
    }
    free(generator);
}

static void begin(harrier_generator *generator, struct lane *lane, uint32_t rule,
                  size_t max_length) {
    const struct opening *opening = NULL;
    if (rule == generator->grammar->start)
        opening = openings_draw(&generator->openings, &generator->tables, &lane->rng, max_length);
    lane_begin(lane, &generator->tables, rule, max_length, opening, &generator->openings);
}

bool generator_add(harrier_generator *generator, struct rng *rng, uint32_t rule, size_t max_length,
                   struct buf *out) {
    max_length = min_size(max_length, INPUT_LIMIT);
    if (generator->for_tokens)
        return token_generator_add(generator->for_tokens, rng, rule, max_length, out);
    if (generator->tables.lengths.of_rule[rule] > max_length) return false;
    struct lane *lane = generator->lanes;
    lane->rng = *rng;
    lane->out = out;
    begin(generator, lane, rule, max_length);
    lanes_run(lane, 1, &generator->tables);
    *rng = lane->rng;
    return true;
}

static void begin_next(harrier_generator *generator, struct series series, struct lane *lane,
                       struct share *share) {
    lane->rng = rng_from(series.seed, series.first + share->next++);
    lane->out = &share->made->text;
    begin(generator, lane, generator->grammar->start, series.max_length);
}

static void make_in_lanes(harrier_generator *generator, struct series series,
                          struct sentences *out) {
    struct lane *lanes = generator->lanes;
    struct share shares[LANES];
    size_t count = min_size(LANES, series.count);
    for (size_t i = 0; i < count; i++) {
        generator->made[i].terminator = out->terminator;
        shares[i] = (struct share){series.count * i / count, series.count * (i + 1) / count,
                                   i ? &generator->made[i] : out};
        begin_next(generator, series, &lanes[i], &shares[i]);
    }
    for (size_t busy = count; busy;) {
        size_t done = lanes_run(lanes, busy, &generator->tables);
        sentences_end(shares[done].made);
        if (shares[done].next < shares[done].end) {
            begin_next(generator, series, &lanes[done], &shares[done]);
            continue;
        }
        struct lane idle = lanes[done];
        shares[done] = shares[--busy];
        lanes[done] = lanes[busy];
        lanes[busy] = idle;
    }
    for (size_t i = 1; i < count; i++) sentences_move(out, &generator->made[i]);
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

static bool make_one_by_one(harrier_generator *generator, struct series series,
                            struct sentences *out) {
    for (size_t i = 0; i < series.count; i++) {
        struct rng rng = rng_from(series.seed, series.first + i);
        int attempts = 0;
        while (!generator_add(generator, &rng, generator->grammar->start, series.max_length,
                              &out->text))
            if (++attempts == ATTEMPTS) return false;
        sentences_end(out);
    }
    return true;
}

bool generator_make_series(harrier_generator *generator, struct series series,
                           struct sentences *out, harrier_error *err) {
    const harrier_grammar *grammar = generator->grammar;
    series.max_length = min_size(series.max_length, INPUT_LIMIT);
    out->text.size = out->ends.count = 0;
    if (!grammar->lexer && generator->tables.lengths.of_rule[grammar->start] <= series.max_length) {
        make_in_lanes(generator, series, out);
        return true;
    }
    if (make_one_by_one(generator, series, out)) return true;
    return generator_check_room(grammar, series.max_length, err) &&
           fail(err,
                "found no text of at most %zu bytes that the lexer reads back as '%s'; raise "
                "--max-len, or check that its tokens can be told apart",
                series.max_length, grammar_rule_name(grammar, grammar->start));
}

harrier_generator *harrier_generator_new(const harrier_grammar *grammar) {
    return generator_new(grammar);
}

void harrier_generator_free(harrier_generator *generator) { generator_free(generator); }

bool harrier_generate(harrier_generator *generator, uint64_t seed, uint64_t index, void *text,
                      size_t capacity, size_t *size, harrier_error *err) {
    struct sentences *made = generator->made; /* the first lane writes straight to the result */
    if (!generator_make_series(generator, (struct series){seed, index, 1, capacity}, made, err))
        return false;
    *size = made->ends.items[0];
    if (*size) memcpy(text, made->text.data, *size);
    return true;
}
