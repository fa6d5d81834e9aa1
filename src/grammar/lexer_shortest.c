/* Which rules ever win, which types ever reach the parser, and by what shortest text. */
#include "grammar/lexer_automaton.h"

/* The search ends by itself unless a rule that never wins is recursive or nearly so. */
enum { VISIT_LIMIT = 100000, SEARCH_SIZE_LIMIT = 24 << 20, GUESS_STEP_LIMIT = 1 << 16 };

struct visit {
    uint32_t state, parent, class;
};

struct search {
    struct lexer *lexer;
    struct automaton automaton;
    VEC(struct visit) visits; /* breadth first, so shorter texts come first */
    struct table seen;
    u32_vec path;
    struct buf text;
};

static void set_shortest(struct search *search, uint32_t rule, uint32_t visit) {
    struct lexer *lexer = search->lexer;
    if (rule == NONE || lexer->rules.items[rule].wins) return;
    for (; visit; visit = search->visits.items[visit].parent)
        vec_push(&search->path, search->visits.items[visit].class);
    search->text.size = 0;
    while (search->path.count)
        utf8_add(&search->text, lexer->alphabet.samples[vec_pop(&search->path)]);
    lexer->rules.items[rule].wins = true;
    lexer->rules.items[rule].shortest = arena_bytes(&lexer->arena, buf_bytes(&search->text));
}

/* Sets a bit for each class that takes on a rule that has not yet won. */
static void find_useful_classes(const struct search *search, uint32_t state, uint64_t *useful) {
    const struct lexer *lexer = search->lexer;
    const struct alphabet *alphabet = &lexer->alphabet;
    struct lexer_threads threads = automaton_threads(&search->automaton, state);
    memset(useful, 0, alphabet->words * sizeof *useful);
    vec_each(thread, &threads) {
        const struct lexer_node *node = &lexer->nodes.items[thread->node];
        if (node->kind != NODE_CHAR || lexer->rules.items[thread->rule].wins) continue;
        for (size_t i = 0; i < alphabet->words; i++)
            useful[i] |= alphabet->members[node->index * alphabet->words + i];
    }
}

/* False if it had to stop early. */
static bool explore(struct search *search, uint64_t *useful) {
    struct automaton *automaton = &search->automaton;
    for (uint32_t at = 0; at < search->visits.count; at++) {
        if (at > VISIT_LIMIT || automaton->size > SEARCH_SIZE_LIMIT || automaton->overflowed)
            return false;
        uint32_t state = search->visits.items[at].state;
        find_useful_classes(search, state, useful);
        for (uint32_t class = 0; class + 1 < automaton->width; class ++) {
            if (!(useful[class / 64] >> class % 64 & 1)) continue;
            uint32_t next = automaton_step(automaton, state, class);
            if (!table_add(&search->seen, next)) continue;
            vec_push(&search->visits, (struct visit){next, at, class});
            set_shortest(search, automaton->accepted.items[next],
                         (uint32_t)search->visits.count - 1);
        }
    }
    return true;
}

static uint32_t nearest_branch(const struct lexer *lexer, const struct lexer_node *split) {
    const uint32_t *branches = &lexer->branches.items[split->index];
    if (split->repeat) return branches[!split->lazy];
    while (lexer->nodes.items[*branches].distance != split->distance) branches++;
    return *branches;
}

/* A rule that the search did not settle must stay parseable: it is given its own shortest text. */
static void assume_it_wins(struct search *search, struct lexer_rule *rule) {
    struct lexer *lexer = search->lexer;
    if (lexer->nodes.items[rule->first_node].distance == NEVER_ENDS) return;
    u32_vec *todo = &search->path;
    search->text.size = 0;
    vec_push(todo, rule->first_node);
    for (size_t steps = 0; todo->count && steps < GUESS_STEP_LIMIT; steps++) {
        const struct lexer_node *node = &lexer->nodes.items[vec_pop(todo)];
        if (node->kind == NODE_RETURN) continue;
        vec_push(todo, node->kind == NODE_SPLIT ? nearest_branch(lexer, node) : node->next);
        if (node->kind == NODE_CALL) vec_push(todo, lexer->rules.items[node->index].first_node);
        if (node->kind == NODE_CHAR)
            utf8_add(&search->text, lexer_set(lexer, node->index).items[0].first);
    }
    todo->count = 0;
    rule->wins = true;
    rule->shortest = arena_bytes(&lexer->arena, buf_bytes(&search->text));
}

static void search_mode(struct search *search, uint32_t mode) {
    struct lexer *lexer = search->lexer;
    struct automaton *automaton = &search->automaton;
    automaton_init(automaton, lexer);
    uint32_t start = automaton_start(automaton, mode);
    search->visits.count = 0;
    vec_push(&search->visits, (struct visit){.state = start});
    uint64_t *useful = mem_new(lexer->alphabet.words, sizeof *useful);
    bool complete = explore(search, useful);
    free(useful);
    /* Texts that are empty, or must end the input, serve only where there is no other. */
    set_shortest(search, automaton->accepted.items[start], 0);
    for (uint32_t at = 0; at < search->visits.count; at++)
        set_shortest(search, automaton_accepted_at_end(automaton, search->visits.items[at].state),
                     at);
    vec_each(rule, &lexer->rules) {
        if (!complete && rule->mode == mode && !rule->fragment && !rule->wins)
            assume_it_wins(search, rule);
    }
    table_free(&search->seen);
    automaton_free(automaton);
}

/* Keeps `text` if it is the first or the shortest, and says whether it was. */
static bool offer(struct lexer *lexer, struct token_type *best, struct bytes text) {
    if (best->live && best->shortest.size <= text.size) return false;
    best->live = true;
    best->shortest = arena_bytes(&lexer->arena, text);
    return true;
}

/* A mode is live once it can be entered; its text is the least that `more` has then left pending.
 * Popping only returns to modes that were live already. */
static void find_live_types(struct lexer *lexer, struct buf *text) {
    struct token_type *modes = mem_new(lexer->modes.count, sizeof *modes);
    modes[0].live = true;
    for (bool changed = true; changed;) {
        changed = false;
        vec_each(rule, &lexer->rules) {
            if (!rule->wins || !modes[rule->mode].live) continue;
            buf_set(text, modes[rule->mode].shortest);
            buf_add(text, rule->shortest);
            if (situation_emits(FIRST_SITUATION, rule))
                offer(lexer, &lexer->types.items[rule->type], buf_bytes(text));
            if (rule->outcome != MATCH_MORE) text->size = 0;
            for (uint32_t i = 0; i < rule->change_count; i++)
                if (rule->changes[i].verb != MODE_POP)
                    changed |= offer(lexer, &modes[rule->changes[i].mode], buf_bytes(text));
        }
    }
    free(modes);
}

void lexer_find_shortest_texts(struct lexer *lexer) {
    struct search search = {.lexer = lexer};
    for (uint32_t mode = 0; mode < lexer->modes.count; mode++) search_mode(&search, mode);
    find_live_types(lexer, &search.text);
    vec_free(&search.visits);
    vec_free(&search.path);
    buf_free(&search.text);
}
