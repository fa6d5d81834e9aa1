/* Walks the tree from the root, so that large cuts come first, and tries at each node: its rule's
 * shortest text, a descendant in its place, and fewer items. Only shorter texts are tried. */
#include "syntax/shrink.h"

#include "base/hash.h"
#include "grammar/analysis.h"
#include "grammar/lexer.h"
#include "syntax/generate.h"
#include "syntax/parse.h"
#include "syntax/speller.h"

enum {
    /* Enough for any ordinary grammar; beyond it, trees of parts do. */
    PARSE_STEPS_PER_BYTE = 500,
    MOST_LIFTS = 16,
    MOST_CHILDREN_TRIED = 8,
    /* Only the test knows when time is up, so the work between two questions is bounded: in bytes
     * and nodes handled, about a tenth of a second. */
    MOST_IDLE_WORK = 100000000,
    PARSE_WORK_PER_BYTE = 100
};

struct shrinking {
    const harrier_grammar *grammar;
    harrier_parser *parser;
    harrier_generator *generator; /* these two only with a lexer */
    struct speller *speller;
    struct lengths lengths;
    struct shrink_test test;
    struct buf *input, candidate, shortest;
    node_vec tree;
    u32_vec places;     /* scratch: nodes, or offsets */
    struct table tried; /* hashes of candidates */
    size_t idle_work;
    bool is_sentence, stopped;
};

static void charge(struct shrinking *work, size_t amount) {
    work->idle_work += amount;
    work->stopped |= work->idle_work > MOST_IDLE_WORK;
}

static struct bytes text_between(const struct shrinking *work, size_t start, size_t end) {
    return bytes_slice(buf_bytes(work->input), start, end);
}

static bool derives(struct shrinking *work, uint32_t rule, struct bytes text) {
    charge(work, text.size * PARSE_WORK_PER_BYTE);
    return parser_parse(work->parser, rule, text, NULL) == PARSE_ACCEPTED;
}

/* Tokens that become neighbours may glue together. Gives the candidate separators where they do. */
static bool part_tokens(struct shrinking *work, size_t start, size_t end, struct bytes piece) {
    struct rng rng = rng_from(0, 0);
    speller_start(work->speller, &rng, SPACING_TIGHT);
    if (!speller_add_text(work->speller, text_between(work, 0, start)) ||
        !speller_add_text(work->speller, piece) ||
        !speller_add_text(work->speller, text_between(work, end, work->input->size)) ||
        !speller_finish(work->speller))
        return false;
    buf_set(&work->candidate, speller_text(work->speller));
    return true;
}

/* If the test keeps the result, it becomes the input, and the tree is out of date. */
static bool try_replacing(struct shrinking *work, size_t start, size_t end, struct bytes piece) {
    if (work->stopped || piece.size >= end - start) return false;
    buf_set(&work->candidate, text_between(work, 0, start));
    buf_add(&work->candidate, piece);
    buf_add(&work->candidate, text_between(work, end, work->input->size));
    bool minds_tokens = work->speller && work->is_sentence;
    if (minds_tokens && !part_tokens(work, start, end, piece)) return false;
    struct bytes candidate = buf_bytes(&work->candidate);
    charge(work, candidate.size);
    if (candidate.size >= work->input->size || !table_add(&work->tried, hash_bytes(candidate)))
        return false;
    if (minds_tokens && !derives(work, work->grammar->start, candidate)) return false;
    enum shrink_answer answer = work->test.ask(work->test.context, candidate);
    work->idle_work = 0;
    work->stopped = answer == SHRINK_STOP;
    if (answer == SHRINK_KEEP) buf_set(work->input, candidate);
    return answer == SHRINK_KEEP;
}

static bool try_text(struct shrinking *work, const struct node *node, size_t start, size_t end) {
    return try_replacing(work, node->start, node->end, text_between(work, start, end));
}

/* With a lexer, the separators between tokens are not known beforehand. */
static bool find_short_text(struct shrinking *work, const struct node *node) {
    const harrier_grammar *grammar = work->grammar;
    work->shortest.size = 0;
    if (node->rule >= grammar->rules.count) {
        struct bytes text = {0};
        uint32_t type = node->rule - (uint32_t)grammar->rules.count;
        bool found = lexer_shortest_text(grammar->lexer, type, &text);
        buf_add(&work->shortest, text);
        return found;
    }
    size_t least = work->lengths.of_rule[node->rule];
    if (!grammar->lexer && least < node_length(node)) {
        struct symbol rule = symbol_of(SYMBOL_RULE, node->rule);
        grammar_add_shortest(grammar, &work->lengths, rule, &work->shortest);
        return true;
    }
    struct rng rng = rng_from(0, node->rule);
    for (size_t spare = 0; least + spare < node_length(node); spare = 2 * spare + 1)
        if (generator_add(work->generator, &rng, node->rule, least + spare, &work->shortest))
            return true;
    return false;
}

static bool try_shortest(struct shrinking *work, const struct node *node) {
    return find_short_text(work, node) &&
           try_replacing(work, node->start, node->end, buf_bytes(&work->shortest));
}

/* First those that are far down, by halves, so that a long list or deep nesting goes in few steps;
 * then the nearest. */
static bool try_descendants(struct shrinking *work, const struct node *node) {
    work->places.count = 0;
    charge(work, node->size);
    for (uint32_t i = 1; i < node->size; i++)
        if (node[i].rule == node->rule) vec_push(&work->places, i);
    for (size_t rank = work->places.count; rank > 1; rank /= 2) {
        const struct node *inner = node + work->places.items[rank - 1];
        if (try_text(work, node, inner->start, inner->end)) return true;
    }
    for (size_t rank = 0, tried = 0, next = 0; rank < work->places.count && tried < MOST_LIFTS;
         rank++) {
        const struct node *inner = node + work->places.items[rank];
        if (work->places.items[rank] < next) continue;
        if (try_text(work, node, inner->start, inner->end)) return true;
        next = work->places.items[rank] + inner->size;
        tried++;
    }
    return false;
}

static bool try_if_derived(struct shrinking *work, const struct node *node, size_t start,
                           size_t end) {
    return start < end && end - start < node_length(node) && !work->stopped &&
           derives(work, node->rule, text_between(work, start, end)) &&
           try_text(work, node, start, end);
}

/* A child, or all up to it, or all from it, may be another alternative: f(x) for f(x) + y. */
static bool try_children(struct shrinking *work, const struct node *node) {
    const struct node *child = node + 1;
    for (int i = 0; i < MOST_CHILDREN_TRIED && child < node + node->size; i++, child += child->size)
        if (try_if_derived(work, node, child->start, child->end) ||
            try_if_derived(work, node, node->start, child->end) ||
            try_if_derived(work, node, child->start, node->end))
            return true;
    return false;
}

/* `places` has the offsets between items. Removes runs of items, of half the length each round. */
static bool try_removing_runs(struct shrinking *work, size_t fewest_items) {
    size_t size = work->input->size;
    uint32_t *edges = work->places.items;
    size_t items = work->places.count - 1;
    for (size_t run = items; run > 1 && !work->stopped;) {
        run = (run + 1) / 2;
        for (size_t end = items, start; end > 0; end = start) {
            start = end - min_size(run, end);
            uint32_t removed = edges[end] - edges[start];
            if (items - (end - start) < fewest_items ||
                !try_replacing(work, edges[start], edges[end], bytes_of("")))
                continue;
            for (size_t i = end; i <= items; i++) edges[start + i - end] = edges[i] - removed;
            items -= end - start;
        }
    }
    return work->input->size < size;
}

static bool try_fewer_items(struct shrinking *work, const struct node *node, struct symbol item) {
    uint32_t width = (uint32_t)repeated_width(work->grammar, item);
    work->places.count = 0;
    for (uint32_t at = node->start; width && at < node->end; at += width)
        vec_push(&work->places, at);
    for (const struct node *child = node + 1; child < node + node->size; child += child->size)
        vec_push(&work->places, child->start);
    vec_push(&work->places, node->end);
    return try_removing_runs(work, work->grammar->rules.items[node->rule].form == RULE_PLUS);
}

/* In a text that is no sentence, the parts and the gaps between them are the items. */
static bool try_fewer_parts(struct shrinking *work) {
    work->places.count = 0;
    vec_push(&work->places, 0);
    for (size_t i = 0; i < work->tree.count; i += work->tree.items[i].size) {
        const struct node *root = &work->tree.items[i];
        if (root->start > vec_last(&work->places)) vec_push(&work->places, root->start);
        vec_push(&work->places, root->end);
    }
    if (work->input->size > vec_last(&work->places))
        vec_push(&work->places, (uint32_t)work->input->size);
    return try_removing_runs(work, 0);
}

static bool shrink_node(struct shrinking *work, const struct node *node) {
    if (!node_length(node)) return false;
    const struct symbol *item = node_repeated(work->grammar, node);
    return try_shortest(work, node) || (item && try_fewer_items(work, node, *item)) ||
           try_descendants(work, node) || (!item && try_children(work, node));
}

static void parse_input(struct shrinking *work) {
    work->is_sentence = parser_parse_parts(work->parser, buf_bytes(work->input), &work->tree);
}

/* Takes out the skipped text between tokens, from the end, so that the tree holds for the rest. */
static void drop_gaps(struct shrinking *work) {
    size_t end = work->input->size;
    for (size_t i = work->tree.count; i--;) {
        const struct node *token = &work->tree.items[i];
        if (token->rule < work->grammar->rules.count) continue;
        try_replacing(work, token->end, end, bytes_of(""));
        end = token->start;
    }
    try_replacing(work, 0, end, bytes_of(""));
}

static void shrink_once(struct shrinking *work) {
    parse_input(work);
    if (!work->is_sentence && try_fewer_parts(work)) parse_input(work);
    /* A change leaves the nodes before it much as they were, so the walk goes on from there. */
    for (size_t i = 0; i < work->tree.count && !work->stopped;) {
        if (shrink_node(work, &work->tree.items[i]))
            parse_input(work);
        else
            i++;
    }
    if (work->speller && work->is_sentence) drop_gaps(work);
}

static void shrink(const void *context, struct buf *input, struct shrink_test test) {
    const harrier_grammar *grammar = context;
    struct shrinking work = {.grammar = grammar,
                             .parser = parser_new(grammar),
                             .generator = grammar->lexer ? generator_new(grammar) : NULL,
                             .speller = grammar->lexer ? speller_new(grammar->lexer) : NULL,
                             .lengths = lengths_measure(grammar, MEASURE_ALL),
                             .test = test,
                             .input = input};
    parser_limit_effort(work.parser, PARSE_STEPS_PER_BYTE);
    for (size_t size = SIZE_MAX; input->size < size && !work.stopped;) {
        size = input->size;
        shrink_once(&work);
    }
    parser_free(work.parser);
    generator_free(work.generator);
    speller_free(work.speller);
    lengths_free(&work.lengths);
    buf_free(&work.candidate);
    buf_free(&work.shortest);
    vec_free(&work.tree);
    vec_free(&work.places);
    table_free(&work.tried);
}

struct shrinker tree_shrinker(const harrier_grammar *grammar) {
    return (struct shrinker){shrink, grammar};
}
