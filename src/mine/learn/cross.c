#include "mine/learn/cross.h"

#include "base/hash.h"
#include "mine/learn/check.h"
#include "mine/words.h"

enum {
    LONGEST_EDIT = 24,
    LONGEST_ITEM = 8,
    LONGEST_REPLACED = 3,
    MOST_ROUNDS = 32,
    SPLICES_FOR_A_STATE = 150,
    FEW_MARKS = 12,   /* of an arc over bytes: each is tried */
    ALL_LETTERS = 255 /* in place of how many an edit replaces */
};

/* Of what is left of the budget, so that what it adds is checked. */
static const double FOR_CROSSING = 0.6;

/* Each is tried only when the ones before it find nothing. */
enum cross_depth {
    OF_TESTS, /* what a call was thought to derive, it may not */
    AT_STATES,
    AFTER_ARCS,
    OF_SPLICES, /* letters that seem alike may differ only some way on */
    CROSS_DEPTHS
};

struct crossing {
    struct net *net;
    struct interner edits;     /* each is a number of letters, and what may replace them */
    struct bytes path, ending; /* of the place that is being tried */
    uint64_t root;
    enum cross_depth depth;
    struct interner trials;
    struct buf trial;
};

/* Edits */

static void add_edit(struct crossing *crossing, size_t length, struct bytes in) {
    struct buf *edit = &crossing->trial;
    buf_set(edit, bytes_at(&(uint8_t){(uint8_t)length}, 1));
    buf_add(edit, in);
    if (edit->size <= LONGEST_EDIT) intern(&crossing->edits, buf_bytes(edit));
}

/* How an arc's witness differs from its state's ending. */
static void add_difference(struct crossing *crossing, struct bytes ending, struct bytes witness) {
    add_edit(crossing, ALL_LETTERS, witness);
    while (ending.size && witness.size &&
           ending.data[ending.size - 1] == witness.data[witness.size - 1])
        ending.size--, witness.size--;
    add_edit(crossing, min_size(ending.size, ALL_LETTERS), witness);
    add_edit(crossing, min_size(witness.size, ALL_LETTERS), ending);
}

static void gather_edits(struct crossing *crossing, const net_state_vec *states) {
    struct buf witness = {0};
    vec_each (state, states) {
        vec_each (arc, &state->arcs) {
            witness.size = 0;
            if (!arc_add_head(crossing->net, arc, 0, &witness)) continue;
            buf_add(&witness, states->items[arc->to].ending);
            add_difference(crossing, state->ending, buf_bytes(&witness));
        }
    }
    buf_free(&witness);
}

/* Trials */

static void add_trial(struct crossing *crossing, struct bytes first, struct bytes second) {
    struct net *net = crossing->net;
    buf_set(&crossing->trial, crossing->path);
    buf_add(&crossing->trial, first);
    buf_add(&crossing->trial, second);
    struct bytes trial = buf_bytes(&crossing->trial);
    if (table_get(&net->done, hash_mix(crossing->root, hash_bytes(trial))) == NONE)
        intern(&crossing->trials, trial);
}

static void add_repetitions(struct crossing *crossing) {
    const struct net_alphabet *alphabet = crossing->net->table.alphabet;
    struct bytes path = crossing->path, ending = crossing->ending;
    struct buf item = {0};
    for (size_t size = 1; size <= min_size(path.size, LONGEST_ITEM); size++) {
        add_trial(crossing, letters_from(path, path.size - size), ending);
        class_each(letter, &alphabet->usable) {
            struct bytes text = letter_at(alphabet, letter)->text;
            if (text.size != 1 || !text.data[0] || !strchr(",;. ", text.data[0])) continue;
            buf_set(&item, bytes_at(&(uint8_t){(uint8_t)letter}, 1));
            buf_add(&item, letters_from(path, path.size - size));
            add_trial(crossing, buf_bytes(&item), ending);
        }
    }
    buf_free(&item);
}

static void add_trials(struct crossing *crossing, struct bytes path, struct bytes ending) {
    crossing->path = path;
    crossing->ending = ending;
    for (size_t at = 1; at <= ending.size; at++)
        add_trial(crossing, letters_from(ending, at), NO_LETTERS);
    add_repetitions(crossing);
    const struct net_alphabet *alphabet = crossing->net->table.alphabet;
    class_each(letter, &alphabet->usable) {
        /* A keyword may do for several letters, as in `odd x` for `x = y`. */
        size_t most = letter_at(alphabet, letter)->is_reserved ? LONGEST_REPLACED : 0;
        for (size_t at = 0; at <= min_size(most, ending.size) && crossing->depth == AT_STATES; at++)
            add_trial(crossing, bytes_at(&(uint8_t){(uint8_t)letter}, 1), letters_from(ending, at));
    }
    vec_each (edit, &crossing->edits.strings) {
        size_t length = edit->data[0] == ALL_LETTERS ? ending.size : edit->data[0];
        if (length <= ending.size)
            add_trial(crossing, letters_from(*edit, 1), letters_from(ending, length));
    }
}

/* An arc to a state that was met elsewhere may lead to more than that has. */
static void add_trials_after(struct crossing *crossing, const net_state_vec *states,
                             const struct net_state *state, const struct arc *arc) {
    const struct net_alphabet *alphabet = crossing->net->table.alphabet;
    struct buf path = {0};
    struct bytes ending = states->items[arc->to].ending;
    struct byte_class marks =
        alphabet_syntax(alphabet, class_without(arc->letters, &arc->doubtful));
    buf_set(&path, state->row->path);
    if (arc_add_head(crossing->net, arc, 0, &path)) add_trials(crossing, buf_bytes(&path), ending);
    size_t size = path.size;
    class_each(mark, &marks) {
        path.data[size - 1] = (uint8_t)mark;
        if (alphabet->is_spaced || class_size(&marks) <= FEW_MARKS)
            add_trials(crossing, buf_bytes(&path), ending);
    }
    /* It may differ only past what must come next, as the digits of an escape do. */
    const struct net_state *next = &states->items[arc->to];
    while (size > state->row->path.size && !next->accepts && next->arcs.count == 1 &&
           path.size < size + LONGEST_ITEM &&
           arc_add_head(crossing->net, next->arcs.items, 0, &path))
        next = &states->items[next->arcs.items->to];
    if (path.size > size) add_trials(crossing, buf_bytes(&path), next->ending);
    buf_free(&path);
}

/* The start of a random way from the state, and a random way from any other. */
static void add_splices(struct crossing *crossing, struct net_position from) {
    struct net *net = crossing->net;
    struct buf way = {0};
    for (size_t i = 0; i < SPLICES_FOR_A_STATE; i++, way.size = 0) {
        uint32_t other = (uint32_t)rng_below(&net->rng, net->rules[from.rule].states.count);
        check_add_way(net, from, &way);
        way.size = min_size(way.size, rng_between(&net->rng, 1, LONGEST_ITEM / 2));
        check_add_way(net, (struct net_position){from.rule, other}, &way);
        add_trial(crossing, buf_bytes(&way), NO_LETTERS);
    }
    buf_free(&way);
}

static void ask_trials(struct crossing *crossing, uint32_t rule, struct interner *lacked) {
    struct net *net = crossing->net;
    question_vec questions = {0};
    vec_each (trial, &crossing->trials.strings)
        vec_push(&questions, (struct question){.head = *trial});
    settings_ask(&net->table, &net->rules[rule].home->settings, &questions);
    vec_each (question, &questions) {
        if (question->fits && !rule_derives(net, rule, question->head))
            intern(lacked, question->head);
        else if (!question->fits && !net_spent(net))
            table_add(&net->done, hash_mix(crossing->root, hash_bytes(question->head)));
    }
    vec_free(&questions);
    interner_free(&crossing->trials);
}

/* A letter that comes twice may be a quote, of which there may be another kind. */
static void add_other_pairs(struct crossing *crossing, struct bytes phrase) {
    const struct net_alphabet *alphabet = crossing->net->table.alphabet;
    struct buf other = {0};
    crossing->path = NO_LETTERS;
    for (size_t first = 0; first < phrase.size; first++) {
        const uint8_t *second =
            memchr(phrase.data + first + 1, phrase.data[first], phrase.size - first - 1);
        if (!second || !is_punctuation(*second)) continue;
        buf_set(&other, phrase);
        class_each(letter, &alphabet->usable) {
            other.data[first] = other.data[second - phrase.data] = (uint8_t)letter;
            if (is_punctuation((uint8_t)letter)) add_trial(crossing, buf_bytes(&other), NO_LETTERS);
        }
    }
    buf_free(&other);
}

/* No coverage shows the range of a number. */
static void add_other_numbers(struct crossing *crossing, struct bytes phrase) {
    static const char *const NUMBERS[] = {"10", "12", "31", "59", "100", "255", "2000", "1.0"};
    for (size_t at = 0; at < phrase.size; at++) {
        crossing->path = bytes_at(phrase.data, at);
        for (size_t i = 0; i < COUNT_OF(NUMBERS) && is_digit(phrase.data[at]); i++)
            add_trial(crossing, bytes_of(NUMBERS[i]), letters_from(phrase, at + 1));
    }
}

/* Nor, where a pattern matches them all, which operators there are. */
static void add_other_operators(struct crossing *crossing, struct bytes phrase) {
    struct interner operators = {0};
    words_add_usual_operators(&operators);
    for (size_t at = 0; at < phrase.size; at++) {
        if (phrase.data[at] != '<' && phrase.data[at] != '>') continue;
        crossing->path = bytes_at(phrase.data, at);
        vec_each (other, &operators.strings)
            add_trial(crossing, *other, letters_from(phrase, at + 1));
    }
    interner_free(&operators);
}

/* Nor where space is optional, as it may be before any arc. */
static void add_spaces(struct crossing *crossing, const net_state_vec *states,
                       const struct net_state *state) {
    struct buf head = {0};
    vec_each (arc, &state->arcs) {
        buf_set(&head, bytes_of(" "));
        if (arc_add_head(crossing->net, arc, 0, &head))
            add_trial(crossing, buf_bytes(&head), states->items[arc->to].ending);
    }
    buf_free(&head);
}

static void cross_rule(struct crossing *crossing, uint32_t index, lack_handler *on_lack,
                       void *context) {
    struct net *net = crossing->net;
    const struct net_rule *rule = &net->rules[index];
    struct interner lacked = {0};
    crossing->root = rule->home->root;
    struct budget whole = subject_narrow(net->table.alphabet->subject, FOR_CROSSING);
    vec_each (phrase, &rule->phrases) {
        if (net->table.alphabet->is_spaced) break;
        add_other_pairs(crossing, example_at(net, *phrase));
        add_other_numbers(crossing, example_at(net, *phrase));
        add_other_operators(crossing, example_at(net, *phrase));
    }
    vec_each (state, &rule->states) {
        if (state->row->root != crossing->root || net_spent(net)) continue;
        crossing->path = state->row->path;
        if (!net->table.alphabet->is_spaced && !net->table.judge)
            add_spaces(crossing, &rule->states, state);
        test_each(test, &rule->tests.active) if (crossing->depth == OF_TESTS &&
                                                 test_set_has(&state->row->fits, test))
            add_trial(crossing, rule->tests.texts.strings.items[test], NO_LETTERS);
        if (crossing->depth == AT_STATES) add_trials(crossing, state->row->path, state->ending);
        vec_each (arc, &state->arcs)
            if (crossing->depth == AFTER_ARCS)
                add_trials_after(crossing, &rule->states, state, arc);
        if (crossing->depth == OF_SPLICES)
            add_splices(crossing,
                        (struct net_position){index, (uint32_t)(state - rule->states.items)});
        ask_trials(crossing, index, &lacked);
    }
    interner_free(&crossing->trials);
    subject_set_budget(net->table.alphabet->subject, whole);
    bytes_vec sorted = {0};
    vec_each (phrase, &lacked.strings) vec_push(&sorted, *phrase);
    vec_sort(&sorted, bytes_compare_by_size);
    vec_each (phrase, &sorted) {
        on_lack(context, index, *phrase);
        if (!net_spent(net) && !rule_derives(net, index, *phrase))
            table_add(&net->done, hash_mix(crossing->root, hash_bytes(*phrase)));
    }
    vec_free(&sorted);
    interner_free(&lacked);
}

static void cross_states(struct net *net, enum cross_depth depth, lack_handler *on_lack,
                         void *context) {
    static const char *const ESCAPES[] = {"\\n",   "\\x41", "\\u0041", "%41",    "&#65;",
                                          "&amp;", "&lt;",  "&gt;",    "&quot;", "&apos;"};
    struct crossing crossing = {net, .depth = depth};
    for (size_t i = 0; i < COUNT_OF(ESCAPES) && !net->table.alphabet->is_spaced; i++)
        add_edit(&crossing, 0, bytes_of(ESCAPES[i]));
    for (size_t rule = 0; rule < net->rule_count; rule++)
        gather_edits(&crossing, &net->rules[rule].states);
    uint64_t used = net_rules_in_use(net);
    for (uint32_t rule = (uint32_t)net->rule_count; rule-- > 0 && !net_spent(net);)
        if (used >> rule & 1) cross_rule(&crossing, rule, on_lack, context);
    interner_free(&crossing.edits);
    buf_free(&crossing.trial);
}

void cross_until_settled(struct net *net, lack_handler *on_lack, void *context) {
    struct subject *subject = net->table.alphabet->subject;
    for (size_t rounds = 0; !net_spent(net);) {
        check_arcs(net);
        size_t mended = net->mended;
        net->is_crossing = true;
        struct budget whole = subject_narrow(subject, FOR_CROSSING);
        for (enum cross_depth depth = 0; depth < CROSS_DEPTHS && rounds < MOST_ROUNDS;) {
            size_t before = net->mended;
            cross_states(net, depth, on_lack, context);
            rounds += net->mended > before;
            if (net->mended > mended && net->mended == before && depth == AT_STATES) break;
            depth = net->mended > before ? OF_TESTS : depth + 1;
        }
        subject_set_budget(subject, whole);
        net->is_crossing = false;
        if (net->mended == mended) break;
    }
}
