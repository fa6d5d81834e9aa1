#include "mine/learn/hypothesis.h"

#include "base/hash.h"
#include "mine/learn/calls.h"

enum { MOST_CALLS = 2 }; /* from one state */

struct automaton_draft {
    struct net *net;
    uint32_t rule;
    const struct tests *tests;
    net_state_vec states;
    VEC(struct test_set) needs; /* of each */
    struct table numbers;       /* by a hash of that */
};

static struct bytes test_text(const struct automaton_draft *made, uint32_t test) {
    return made->tests->texts.strings.items[test];
}

static uint32_t add_state(struct automaton_draft *made, struct table_row *row,
                          struct test_set needs) {
    struct net_state state = {row, .accepts = test_set_has(&needs, 0)};
    test_each(test,
              &needs) if (!state.ending.data || test_text(made, test).size < state.ending.size)
        state.ending = test_text(made, test);
    table_put(&made->numbers, hash_bytes(bytes_at(&needs, sizeof needs)),
              (uint32_t)made->states.count);
    vec_push(&made->states, state);
    vec_push(&made->needs, needs);
    return (uint32_t)made->states.count - 1;
}

/* NONE if the row needs nothing. */
static uint32_t state_for(struct automaton_draft *made, struct table_row *row) {
    struct test_set needs = row_needs(&made->net->table, row);
    if (!test_set_size(&needs)) return NONE;
    uint32_t state = table_get(&made->numbers, hash_bytes(bytes_at(&needs, sizeof needs)));
    return state != NONE ? state : add_state(made, row, needs);
}

/* Returns the row for what the calls leave. */
static struct table_row *add_calls(struct automaton_draft *made, uint32_t from) {
    struct net *net = made->net;
    struct table_row *row = made->states.items[from].row;
    for (uint32_t calls = 0, callee;
         calls < MOST_CALLS &&
         (callee = calls_choose(net, made->rule, row, net->may_narrow && !calls)) != NONE;
         calls++) {
        const struct net_rule *rule = &net->rules[callee];
        struct table_row *after = row_after_call(&net->table, row, rule->home, &rule->samples);
        struct arc arc = {state_for(made, after), .callee = callee};
        if (arc.to == NONE) break;
        vec_push(&made->states.items[from].arcs, arc);
        row = row_beside_call(&net->table, row, rule->home, after);
    }
    return row;
}

static void add_letters(struct automaton_draft *made, uint32_t from, struct arc arc) {
    struct net_state *state = &made->states.items[from];
    const struct net_alphabet *alphabet = made->net->table.alphabet;
    bool is_for_names = alphabet->name != NONE && class_has(&arc.letters, alphabet->name);
    class_each(letter, &arc.letters) is_for_names &=
        !letter_at(alphabet, letter)->is_open || letter == alphabet->name;
    class_each(letter, &arc.letters) {
        /* A keyword that passes for a name would clash with itself. */
        if (class_has(&made->net->guests, letter) ||
            (is_for_names && letter_at(alphabet, letter)->is_reserved) ||
            (made->net->doubts.count &&
             table_get(&made->net->doubts, doubt_key(state, letter)) != NONE))
            class_add(&arc.doubtful, letter);
    }
    vec_each (own, &state->arcs) {
        if (own->callee != NONE || own->to != arc.to) continue;
        own->letters = class_or(own->letters, &arc.letters);
        own->doubtful = class_or(own->doubtful, &arc.doubtful);
        return;
    }
    vec_push(&state->arcs, arc);
}

/* What is known of the letters that may come next. */
struct next_letters {
    struct table_row *row;
    struct test_set needs;
    struct byte_class live;         /* those that have no arc yet */
    VEC(struct byte_class) columns; /* for each test that every letter was tried before */
};

/* Every letter is tried before the shortest of what follows each one that begins a test. */
static void try_letters(struct automaton_draft *made, struct next_letters *next) {
    const struct net_alphabet *alphabet = made->net->table.alphabet;
    uint32_t shortest[MOST_LETTERS];
    struct byte_class firsts = {0};
    test_each(test, &next->needs) {
        struct bytes text = test_text(made, test);
        if (!text.size || (class_has(&firsts, text.data[0]) &&
                           test_text(made, shortest[text.data[0]]).size <= text.size))
            continue;
        class_add(&firsts, text.data[0]);
        shortest[text.data[0]] = test;
    }
    struct byte_class tried = class_or(firsts, &alphabet->usable);
    struct test_set rests = {0};
    class_each(letter, &firsts) test_set_add(&rests, made->tests->rests.items[shortest[letter]]);
    next->live = firsts;
    test_each(rest, &rests) {
        struct byte_class column = row_letters(&made->net->table, next->row, rest, &tried).needs;
        /* Where any byte will do, characters of several are no news. */
        if (!alphabet->is_spaced && class_has(&column, LETTER_HIGH))
            class_remove(&column, LETTER_UTF8);
        /* A name may fit only for its spelling, as the q of `&quot;` does. */
        if (!alphabet->is_spaced && alphabet->name != NONE &&
            !(class_has(&column, 'j') && class_has(&column, 'q')))
            class_remove(&column, alphabet->name);
        next->live = class_or(next->live, &column);
        vec_push(&next->columns, column);
    }
}

/* The live letters that no test tells from `leader`, which leads to the state `to`. */
static struct byte_class letters_like(struct automaton_draft *made, const struct next_letters *next,
                                      unsigned leader, uint32_t to) {
    struct byte_class like = next->live;
    vec_each (column, &next->columns)
        like = class_has(column, leader) ? class_and(like, column) : class_without(like, column);
    if (to == NONE) return like;
    const struct test_set *derived = &made->needs.items[to];
    test_each(test,
              &next->needs) if (test && !test_set_has(derived, made->tests->rests.items[test]))
        class_remove(&like, test_text(made, test).data[0]);
    test_each(test, &made->tests->splitters) {
        if (!test_set_has(derived, test) || class_size(&like) < 2) continue;
        struct letter_cells cells = row_letters(&made->net->table, next->row, test, &like);
        like = class_and(like, &cells.fits);
    }
    return like;
}

/* They may stand wherever the rule's nest may. */
static void add_guests(struct automaton_draft *made, uint32_t from, const struct table_row *row) {
    struct net *net = made->net;
    const struct net_rule *rule = &net->rules[made->rule];
    vec_each (guest, &rule->guests) {
        struct bytes nest = nest_whole(&net->nests.items[rule->nest]);
        bool is_wanted = !from || row_takes(&net->table, row, nest, NO_LETTERS);
        vec_each (arc, &made->states.items[from].arcs)
            is_wanted &= arc->callee == NONE ? !class_has(&arc->letters, guest->phrase.data[0])
                                             : !rule_derives(net, arc->callee, guest->phrase);
        struct arc arc = {is_wanted ? state_for(made, guest->row) : NONE, .callee = NONE};
        class_add(&arc.letters, guest->phrase.data[0]);
        if (arc.to != NONE) add_letters(made, from, arc);
    }
}

static void expand(struct automaton_draft *made, uint32_t from) {
    struct table_of_rows *table = &made->net->table;
    struct next_letters next = {.row = add_calls(made, from)};
    next.needs = row_needs(table, next.row);
    try_letters(made, &next);
    while (class_size(&next.live) && !table_spent(table)) {
        unsigned leader = alphabet_usual(table->alphabet, &next.live);
        uint32_t to = state_for(made, row_after_letter(table, next.row, leader));
        struct arc arc = {to, NONE, .letters = letters_like(made, &next, leader, to)};
        class_add(&arc.letters, leader);
        next.live = class_without(next.live, &arc.letters);
        if (to != NONE) add_letters(made, from, arc);
    }
    add_guests(made, from, next.row);
    vec_free(&next.columns);
}

bool hypothesis_build(struct net *net, uint32_t index, size_t most_states) {
    struct net_rule *rule = &net->rules[index];
    struct automaton_draft made = {net, index, .tests = &rule->tests};
    struct test_set needs = row_needs(&net->table, rule->home);
    bool may_be_empty = test_set_has(&needs, 0);
    needs.bits[0] &= ~(uint64_t)1;
    add_state(&made, rule->home, needs);
    for (uint32_t state = 0;
         state < made.states.count && made.states.count <= most_states && !net_spent(net); state++)
        expand(&made, state);
    bool ok = made.states.count <= most_states && !net_spent(net);
    states_free(ok ? &rule->states : &made.states);
    if (ok) rule->states = made.states, rule->may_be_empty = may_be_empty;
    vec_free(&made.needs);
    table_free(&made.numbers);
    return ok;
}
