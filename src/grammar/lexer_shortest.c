/* Which rules ever win, which types ever reach the parser, and by what shortest text. */
#include "grammar/lexer_search.h"

enum { GUESS_STEP_LIMIT = 1 << 16 };

static uint32_t nearest_branch(const struct lexer *lexer, const struct lexer_node *split) {
    const uint32_t *branches = &lexer->branches.items[split->index];
    if (split->repeat) return branches[!split->lazy];
    while (lexer->nodes.items[*branches].distance != split->distance) branches++;
    return *branches;
}

/* A rule that the search did not settle must stay parseable: it is given its own shortest text. */
static void assume_it_wins(struct lexer *lexer, struct lexer_rule *rule) {
    if (lexer->nodes.items[rule->first_node].distance == NEVER_ENDS) return;
    u32_vec todo = {0};
    struct buf text = {0};
    vec_push(&todo, rule->first_node);
    for (size_t steps = 0; todo.count && steps < GUESS_STEP_LIMIT; steps++) {
        const struct lexer_node *node = &lexer->nodes.items[vec_pop(&todo)];
        if (node->kind == NODE_RETURN) continue;
        vec_push(&todo, node->kind == NODE_SPLIT ? nearest_branch(lexer, node) : node->next);
        if (node->kind == NODE_CALL) vec_push(&todo, lexer->rules.items[node->index].first_node);
        if (node->kind == NODE_CHAR) utf8_add(&text, lexer_set(lexer, node->index).items[0].first);
    }
    rule->wins = true;
    rule->shortest = arena_bytes(&lexer->arena, buf_bytes(&text));
    vec_free(&todo);
    buf_free(&text);
}

static bool search_mode(struct lexer *lexer, uint32_t mode, harrier_error *err) {
    struct automaton automaton;
    automaton_init(&automaton, lexer);
    struct lexer_search search = {&automaton, lexer->alphabet.samples, &lexer->arena};
    struct search_result *found = lexer_search(search, automaton_start(&automaton, mode));
    bool ok = true;
    for (size_t i = 0; ok && i < lexer->rules.count; i++) {
        struct lexer_rule *rule = &lexer->rules.items[i];
        if (rule->mode != mode || rule->fragment) continue;
        rule->wins = found[i].text.data != NULL;
        rule->shortest = found[i].text;
        if (!rule->wins && found[i].unsettled) assume_it_wins(lexer, rule);
        if (!rule->wins && automaton.overflowed)
            ok = fail_at(err, rule->place.source, rule->place.offset,
                         "no text was found for this rule, since the lexer's rules pass the limit "
                         "of %d ways to read one character; nest fewer optional fragments",
                         STEP_WORK_LIMIT);
    }
    free(found);
    automaton_free(&automaton);
    return ok;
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
        vec_each (rule, &lexer->rules) {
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

bool lexer_find_shortest_texts(struct lexer *lexer, harrier_error *err) {
    for (uint32_t mode = 0; mode < lexer->modes.count; mode++)
        if (!search_mode(lexer, mode, err)) return false;
    struct buf text = {0};
    find_live_types(lexer, &text);
    buf_free(&text);
    return true;
}
