#include "semantics/donors.h"

#include "base/hash.h"

/* Past this, the older donors are forgotten. */
enum { MOST_DONOR_TERMS = 1 << 20, LONGEST_VALUE = 24, GROUP_SIZE = 12 };

static bool ends_statement(uint32_t symbol) { return symbol == ';' || symbol == '\n'; }
static bool ends_item(uint32_t symbol) { return symbol == ',' || ends_statement(symbol); }
static bool opens_item(uint32_t symbol) {
    return symbol == SYMBOL_EDGE || symbol == '=' || ends_item(symbol) ||
           symbol_depth_change(symbol) > 0;
}

/* After the term or the bracketed group at `at`; `at` itself if that closes one. */
static size_t unit_end(struct terms terms, size_t at) {
    int depth = 0;
    for (size_t end = at; end < terms.count; end++) {
        depth += symbol_depth_change(terms.items[end].symbol);
        if (depth <= 0) return depth ? at : end + 1;
    }
    return at;
}

size_t terms_item_end(struct terms terms, size_t start) {
    size_t at = start, next;
    while (!ends_item(terms_symbol(terms, at)) && (next = unit_end(terms, at)) > at) at = next;
    return at;
}

struct range terms_any_run(struct terms terms, struct range starts, struct rng *rng) {
    size_t start = starts.start + rng_below(rng, starts.end - starts.start), end = start;
    if (rng_one_in(rng, 3)) return (struct range){start, terms_item_end(terms, start)};
    for (size_t units = 1 + rng_below(rng, 1 + rng_below(rng, 6)); units--;)
        end = unit_end(terms, end);
    return (struct range){start, end};
}

struct range terms_statement(struct terms terms, size_t index) {
    struct range statement = {0};
    while (statement.end < terms.count) {
        bool ends = ends_statement(terms.items[statement.end].symbol);
        if (ends && statement.end >= index) break;
        statement.end = max_size(unit_end(terms, statement.end), statement.end + 1);
        if (ends) statement.start = statement.end;
    }
    return statement;
}

void donors_free(struct donors *donors) {
    vec_each (group, &donors->by_ends) vec_free(group);
    vec_each (group, &donors->by_word) vec_free(group);
    vec_free(&donors->by_ends);
    vec_free(&donors->by_word);
    vec_free(&donors->terms);
    vec_free(&donors->clean);
    vec_free(&donors->failing);
    vec_free(&donors->strings);
    table_free(&donors->groups);
    table_free(&donors->shapes);
    *donors = (struct donors){0};
}

static struct terms terms_of(const struct donors *donors, struct range run) {
    return (struct terms){donors->terms.items + run.start, run.end - run.start};
}

static uint64_t shape_of(struct terms terms) {
    uint64_t shape = 0;
    for (const struct text_term *term = terms.items; term < terms.items + terms.count; term++)
        shape = hash_mix(shape, (uint64_t)term->word << 32 | term->symbol);
    return shape;
}

/* A full group trades its longest member for a shorter one. */
static void join_group(struct donors *donors, group_vec *groups, uint64_t key, struct range run) {
    key = 2 * key + (groups == &donors->by_word); /* One table serves both. */
    uint32_t index = table_get(&donors->groups, key);
    if (index == NONE) {
        table_put(&donors->groups, key, index = (uint32_t)groups->count);
        vec_push(groups, (run_vec){0});
    }
    run_vec *group = &groups->items[index];
    if (group->count < GROUP_SIZE) {
        vec_push(group, run);
        return;
    }
    struct range *longest = group->items;
    vec_each (member, group)
        if (member->end - member->start > longest->end - longest->start) longest = member;
    if (longest->end - longest->start >= run.end - run.start) *longest = run;
}

static void add_value(struct donors *donors, struct range run) {
    struct terms value = terms_of(donors, run);
    if (!value.count || value.count > LONGEST_VALUE || !table_add(&donors->shapes, shape_of(value)))
        return;
    const struct text_term *first = value.items, *last = first + value.count - 1;
    bool is_word = first->symbol == SYMBOL_WORD || first->symbol == SYMBOL_VALUE;
    if (!is_word &&
        (symbol_depth_change(last->symbol) < 0 || value.count == 1 ||
         last->symbol == first->symbol) &&
        first->symbol != '(')
        join_group(donors, &donors->by_ends, (uint64_t)first->symbol << 32 | last->symbol, run);
    if (first->symbol >= FIRST_KEYWORD_SYMBOL && first < last) first++;
    if (first->word != NONE && first->symbol < FIRST_KEYWORD_SYMBOL &&
        (first == last || last->symbol == ')'))
        join_group(donors, &donors->by_word, (uint64_t)(first - value.items) << 32 | first->word,
                   run);
}

void donors_add(struct donors *donors, struct terms program, bool clean) {
    if (donors->terms.count > MOST_DONOR_TERMS) donors_free(donors);
    size_t first = donors->terms.count;
    for (size_t i = 0; i < program.count; i++) vec_push(&donors->terms, program.items[i]);
    vec_push(clean ? &donors->clean : &donors->failing, (struct range){first, donors->terms.count});
    for (size_t i = 0; i < program.count; i++) {
        const struct text_term *term = &program.items[i];
        if (term->symbol == SYMBOL_STRING &&
            table_add(&donors->shapes, hash_bytes(term_text(term))))
            vec_push(&donors->strings, (struct range){first + i, first + i + 1});
        if (clean && opens_item(terms_symbol(program, i - 1)))
            add_value(donors, (struct range){first + i, first + terms_item_end(program, i)});
    }
}

static struct terms any_of(const struct donors *donors, const run_vec *runs, struct rng *rng) {
    /* The latest have been used least. */
    size_t reach = rng_one_in(rng, 3) ? (runs->count + 7) / 8 : runs->count;
    return reach ? terms_of(donors, runs->items[runs->count - 1 - rng_below(rng, reach)])
                 : (struct terms){0};
}

struct terms donors_program(const struct donors *donors, struct rng *rng, bool clean) {
    return any_of(donors, clean ? &donors->clean : &donors->failing, rng);
}

struct terms donors_string(const struct donors *donors, struct rng *rng) {
    return any_of(donors, &donors->strings, rng);
}

struct terms donors_value(const struct donors *donors, struct rng *rng) {
    const group_vec *groups = rng_one_in(rng, 2) ? &donors->by_ends : &donors->by_word;
    if (!groups->count) return (struct terms){0};
    const run_vec *group = &groups->items[rng_below(rng, groups->count)];
    struct terms one = any_of(donors, group, rng), other = any_of(donors, group, rng);
    return one.count <= other.count ? one : other;
}
