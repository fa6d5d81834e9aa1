#include "grammar/lexer_automaton.h"

#include "base/hash.h"

enum {
    /* Only recursive rules make states without end. Between texts, this many are forgotten. */
    TRIM_SIZE = 32 << 20,
    /* Within one text, nothing matches past this. */
    SIZE_LIMIT = 256 << 20
};

static uint32_t stacks_push(struct stacks *stacks, uint32_t below, uint32_t top) {
    uint64_t key = (uint64_t)below << 32 | top;
    uint32_t number = table_get(&stacks->numbers, key);
    if (number != NONE) return number;
    if (!stacks->cells.count) vec_push(&stacks->cells, (struct stack_cell){0});
    number = (uint32_t)stacks->cells.count;
    vec_push(&stacks->cells, (struct stack_cell){top, below});
    table_put(&stacks->numbers, key, number);
    return number;
}

static void stacks_free(struct stacks *stacks) {
    vec_free(&stacks->cells);
    table_free(&stacks->numbers);
}

static size_t size_of(const struct automaton *automaton) {
    enum { CELL_SIZE = 40 }; /* with its slot in the table */
    return automaton->size +
           (automaton->calls.cells.count + automaton->modes.cells.count) * CELL_SIZE;
}

/* The state whose threads are those reached. */
static uint32_t settle(struct automaton *automaton) {
    struct bytes threads =
        bytes_at(automaton->reached.items, automaton->reached.count * sizeof(struct lexer_thread));
    uint32_t state = intern(&automaton->states, threads);
    if (state < automaton->accepted.count) return state;
    uint32_t accepted = NONE;
    vec_each (thread, &automaton->reached) {
        if (automaton->lexer->nodes.items[thread->node].kind != NODE_RETURN) continue;
        accepted = thread->rule;
        break;
    }
    vec_push(&automaton->accepted, accepted);
    size_t row_size = automaton->width * sizeof(uint32_t);
    vec_reserve(&automaton->next, automaton->next.count + automaton->width);
    memset(automaton->next.items + automaton->next.count, 0xff, row_size);
    automaton->next.count += automaton->width;
    automaton->size += row_size + threads.size;
    return state;
}

void automaton_init(struct automaton *automaton, const struct lexer *lexer) {
    *automaton = (struct automaton){.lexer = lexer, .width = lexer->alphabet.class_count + 1};
    settle(automaton);                    /* STATE_DEAD */
    stacks_push(&automaton->modes, 0, 0); /* FIRST_SITUATION */
    vec_each (mode, &lexer->modes) vec_push(&automaton->starts, NONE);
}

void automaton_free(struct automaton *automaton) {
    vec_free(&automaton->next);
    vec_free(&automaton->accepted);
    vec_free(&automaton->starts);
    interner_free(&automaton->states);
    stacks_free(&automaton->calls);
    stacks_free(&automaton->modes);
    vec_free(&automaton->reached);
    vec_free(&automaton->todo);
    table_free(&automaton->visited);
}

bool automaton_trim(struct automaton *automaton) {
    if (size_of(automaton) < TRIM_SIZE && !automaton->overflowed) return false;
    const struct lexer *lexer = automaton->lexer;
    automaton_free(automaton);
    automaton_init(automaton, lexer);
    return true;
}

static void queue(struct automaton *automaton, struct lexer_thread thread, uint32_t node) {
    thread.node = node;
    thread.lazy |= automaton->lexer->nodes.items[node].lazy;
    vec_push(&automaton->todo, thread);
}

static void queue_call(struct automaton *automaton, struct lexer_thread thread,
                       const struct lexer_node *call) {
    const struct lexer *lexer = automaton->lexer;
    /* A call at a rule's end needs no frame, which keeps right recursion finite. */
    if (lexer->nodes.items[call->next].kind != NODE_RETURN)
        thread.calls = stacks_push(&automaton->calls, thread.calls, call->next);
    queue(automaton, thread, lexer->rules.items[call->index].first_node);
}

static bool first_visit(struct automaton *automaton, struct lexer_thread thread) {
    uint64_t where = (uint64_t)thread.node << 32 | thread.calls;
    return table_add(&automaton->visited, hash_mix(hash_mix(thread.rule, where), thread.lazy));
}

/* Follows the queued thread through all that takes no character, best way first. Once its rule has
 * `matched`, the worse ways that passed a non-greedy decision are dropped. Returns `matched`. */
static bool follow(struct automaton *automaton, bool matched, bool at_end) {
    const struct lexer *lexer = automaton->lexer;
    while (automaton->todo.count && automaton->visited.count < STEP_WORK_LIMIT) {
        struct lexer_thread thread = vec_pop(&automaton->todo);
        if (!first_visit(automaton, thread)) continue;
        const struct lexer_node *node = &lexer->nodes.items[thread.node];
        if (node->kind == NODE_SPLIT) {
            for (uint32_t i = node->count; i--;)
                queue(automaton, thread, lexer->branches.items[node->index + i]);
        } else if (node->kind == NODE_CALL) {
            queue_call(automaton, thread, node);
        } else if (node->kind == NODE_RETURN && thread.calls) {
            struct stack_cell frame = automaton->calls.cells.items[thread.calls];
            thread.calls = frame.below;
            queue(automaton, thread, frame.top);
        } else if (node->kind == NODE_RETURN) {
            vec_push(&automaton->reached, thread);
            matched = true;
        } else if (node->kind == NODE_END && at_end) {
            queue(automaton, thread, node->next);
        } else if (!matched || !thread.lazy) {
            vec_push(&automaton->reached, thread);
        }
    }
    automaton->overflowed |= automaton->todo.count > 0;
    automaton->todo.count = 0;
    return matched;
}

static void begin_state(struct automaton *automaton) {
    /* Clearing costs the table's whole size, and most states are far smaller than the first. */
    enum { SMALL_TABLE = 256 };
    automaton->reached.count = 0;
    if (automaton->visited.capacity > SMALL_TABLE)
        table_free(&automaton->visited);
    else if (automaton->visited.count)
        table_clear(&automaton->visited);
}

static void enter_rule(struct automaton *automaton, uint32_t rule) {
    struct lexer_thread thread = {.rule = rule & INT32_MAX};
    queue(automaton, thread, automaton->lexer->rules.items[rule].first_node);
    follow(automaton, false, false);
}

uint32_t automaton_start_rule(struct automaton *automaton, uint32_t rule) {
    begin_state(automaton);
    enter_rule(automaton, rule);
    return settle(automaton);
}

uint32_t automaton_start(struct automaton *automaton, uint32_t mode) {
    if (automaton->starts.items[mode] != NONE) return automaton->starts.items[mode];
    const struct lexer *lexer = automaton->lexer;
    begin_state(automaton);
    for (uint32_t rule = 0; rule < lexer->rules.count; rule++)
        if (lexer->rules.items[rule].mode == mode && !lexer->rules.items[rule].fragment)
            enter_rule(automaton, rule);
    return automaton->starts.items[mode] = settle(automaton);
}

struct lexer_threads automaton_threads(const struct automaton *automaton, uint32_t state) {
    struct bytes stored = automaton->states.strings.items[state];
    return (struct lexer_threads){(const void *)stored.data,
                                  stored.size / sizeof(struct lexer_thread)};
}

uint32_t automaton_compute_step(struct automaton *automaton, uint32_t state, uint32_t class) {
    const struct lexer *lexer = automaton->lexer;
    automaton->overflowed |= size_of(automaton) > SIZE_LIMIT;
    if (automaton->overflowed) return STATE_DEAD;
    bool at_end = class == lexer->alphabet.class_count;
    struct lexer_threads threads = automaton_threads(automaton, state);
    uint32_t matched_rule = NONE;
    begin_state(automaton);
    vec_each (thread, &threads) {
        const struct lexer_node *node = &lexer->nodes.items[thread->node];
        bool matched = thread->rule == matched_rule;
        bool takes = at_end ? node->kind == NODE_END
                            : node->kind == NODE_CHAR &&
                                  alphabet_in_set(&lexer->alphabet, node->index, class);
        if (!takes || (matched && thread->lazy)) continue;
        queue(automaton, *thread, node->next);
        if (follow(automaton, matched, at_end)) matched_rule = thread->rule;
    }
    if (automaton->overflowed) return STATE_DEAD;
    uint32_t next = automaton->reached.count ? settle(automaton) : STATE_DEAD;
    return automaton->next.items[(size_t)state * automaton->width + class] = next;
}

uint32_t automaton_accepted_at_end(struct automaton *automaton, uint32_t state) {
    uint32_t last = automaton_step(automaton, state, automaton->width - 1);
    return automaton->accepted.items[last];
}

uint32_t situation_apply(struct automaton *automaton, uint32_t situation,
                         const struct lexer_rule *rule) {
    uint32_t stack = situation >> PENDING_BITS;
    for (uint32_t i = 0; i < rule->change_count; i++) {
        struct mode_change change = rule->changes[i];
        if (change.verb != MODE_PUSH) stack = automaton->modes.cells.items[stack].below;
        if (change.verb != MODE_POP) stack = stacks_push(&automaton->modes, stack, change.mode);
        if (!stack) return NONE;
    }
    uint32_t after = stack << PENDING_BITS;
    if (rule->outcome != MATCH_MORE) return after;
    if (rule->channel == CHANNEL_KEEP) return after | PENDING_MORE | (situation & PENDING_HIDDEN);
    return after | PENDING_MORE | (rule->channel == CHANNEL_HIDDEN ? PENDING_HIDDEN : 0);
}
