#include "mine/learn/check.h"

#include "base/hash.h"
#include "base/text.h"
#include "mine/learn/nests.h"
#include "mine/learn/shrink.h"
#include "mine/learn/teach.h"

enum {
    WAYS_FOR_LETTERS = 6, /* and one for each mark among them */
    WAYS_FOR_A_CALL = 40,
    LONGEST_WAY = 16, /* arcs */
    MEMBERS_TRIED = 12,
    MOST_ROUNDS = 30,
    MOST_REFUSED = 60, /* that are looked into, of a rule in a round */
    MOST_BLAMED = 6,   /* arcs, for one of them */
    USUAL_GROWTH = 16  /* states; or half as many as there are */
};

/* Random ways */

/* Marks are few beside letters and digits, and more often mean something. */
static bool add_letter(struct net *net, struct arc arc, struct buf *out) {
    struct byte_class marks =
        alphabet_syntax(net->table.alphabet, class_without(arc.letters, &arc.doubtful));
    if (class_size(&marks) && rng_one_in(&net->rng, 3)) arc.letters = marks;
    return arc_add_head(net, &arc, rng_next(&net->rng), out);
}

static void add_way(struct net *net, struct net_position at, const struct arc *arc, size_t length,
                    struct buf *out) {
    const struct net_state *states = net->rules[at.rule].states.items;
    for (; length && states[at.state].arcs.count; length--, arc = NULL) {
        if (!arc)
            arc = &states[at.state].arcs.items[rng_below(&net->rng, states[at.state].arcs.count)];
        const struct net_rule *callee = arc->callee == NONE ? NULL : &net->rules[arc->callee];
        if (callee && callee->states.count && rng_one_in(&net->rng, 2))
            add_way(net, (struct net_position){arc->callee, 0}, NULL,
                    rng_below(&net->rng, length + 2), out);
        else if (callee && callee->phrases.count)
            buf_add(out,
                    example_at(net,
                               callee->phrases.items[rng_below(&net->rng, callee->phrases.count)]));
        else if (!add_letter(net, *arc, out))
            continue;
        at.state = arc->to;
    }
    buf_add(out, states[at.state].ending);
}

static size_t random_length(struct net *net) {
    return 1 + rng_below(&net->rng, 1 + ((size_t)LONGEST_WAY >> rng_below(&net->rng, 4)));
}

void check_add_way(struct net *net, struct net_position from, struct buf *out) {
    add_way(net, from, NULL, random_length(net), out);
}

static void add_ways_through(struct net *net, struct net_position from, const struct arc *arc,
                             struct interner *ways) {
    struct bytes path = net->rules[from.rule].states.items[from.state].row->path;
    struct buf way = {0};
    for (size_t i = 0; i < (arc->callee == NONE ? WAYS_FOR_LETTERS : WAYS_FOR_A_CALL); i++) {
        buf_set(&way, path);
        add_way(net, from, arc, 1 + random_length(net), &way);
        intern(ways, buf_bytes(&way));
    }
    struct byte_class marks =
        alphabet_syntax(net->table.alphabet, class_without(arc->letters, &arc->doubtful));
    class_each(letter, &marks) {
        buf_set(&way, path);
        buf_add_byte(&way, (uint8_t)letter);
        add_way(net, (struct net_position){from.rule, arc->to}, NULL, random_length(net), &way);
        intern(ways, buf_bytes(&way));
    }
    buf_free(&way);
}

/* Blame */

struct wrong_arc {
    struct net_position from;
    const struct table_row *row; /* of that state */
    struct arc arc;
    struct bytes head, rest;
};

static bool fits_at(struct net *net, struct net_position at, struct bytes head, struct bytes rest) {
    return row_takes(&net->table, net->rules[at.rule].states.items[at.state].row, head, rest);
}

/* Finds the first arc of a way by which `from` generates the rest. */
static bool find_first_arc(struct net *net, struct wrong_arc *wrong) {
    struct bytes all = wrong->rest;
    wrong->row = net->rules[wrong->from.rule].states.items[wrong->from.state].row;
    vec_each (arc, &net->rules[wrong->from.rule].states.items[wrong->from.state].arcs) {
        bool is_call = arc->callee != NONE;
        for (size_t size = is_call ? all.size : all.size > 0; size; size--) {
            wrong->head = bytes_at(all.data, size);
            wrong->rest = letters_from(all, size);
            wrong->arc = *arc;
            if ((is_call ? net_generates(net, (struct net_position){arc->callee, 0}, wrong->head)
                         : arc_reads(net, arc, all.data[0]) &&
                               !class_has(&arc->doubtful, all.data[0])) &&
                net_generates(net, (struct net_position){wrong->from.rule, arc->to}, wrong->rest))
                return true;
        }
    }
    return false;
}

static bool blame(struct net *net, uint32_t rule, struct bytes phrase, struct wrong_arc *wrong) {
    *wrong = (struct wrong_arc){{rule, 0}, .rest = phrase};
    for (size_t steps = 0; steps < 4 * phrase.size && find_first_arc(net, wrong); steps++) {
        struct net_position to = {wrong->from.rule, wrong->arc.to};
        if (wrong->arc.callee != NONE && !rule_takes(net, wrong->arc.callee, wrong->head))
            *wrong = (struct wrong_arc){{wrong->arc.callee, 0}, .rest = wrong->head};
        else if (!fits_at(net, to, NO_LETTERS, wrong->rest))
            wrong->from = to;
        else
            return !net_spent(net);
    }
    return false;
}

/* Mending */

static bool add_test(struct net *net, uint32_t rule, struct bytes test) {
    return teach_test(net, rule, test, max_size(USUAL_GROWTH, net->rules[rule].states.count / 2));
}

static bool is_active(const struct tests *tests, struct bytes text, const struct test_set *among) {
    uint32_t test = interner_find(&tests->texts, text);
    return test != NONE && test_set_has(among, test);
}

/* Either the phrase does not belong here, or it is unlike the samples in what may follow it. */
static bool mend_call(struct net *net, const struct wrong_arc *wrong) {
    uint32_t rule = wrong->from.rule;
    struct net_rule *callee = &net->rules[wrong->arc.callee];
    struct tests *tests = &net->rules[rule].tests;
    size_t known = net->examples.strings.count;
    if (intern(&net->examples, wrong->head) == known &&
        !fits_at(net, wrong->from, wrong->head,
                 net->rules[rule].states.items[wrong->arc.to].ending))
        return add_test(net, rule, NO_LETTERS);
    bool is_like_samples = true;
    vec_each (sample, &callee->samples)
        is_like_samples &=
            !bytes_equal(*sample, wrong->head) && fits_at(net, wrong->from, *sample, wrong->rest);
    if (is_like_samples ? callee->samples.count == MOST_SETTINGS
                        : is_active(tests, wrong->rest, &tests->active))
        return false;
    if (is_like_samples)
        vec_push(&callee->samples, example_at(net, intern(&net->examples, wrong->head)));
    return add_test(net, rule, wrong->rest);
}

/* Of all the arc's letters after which the rest does not fit. */
static bool cast_doubt(struct net *net, const struct wrong_arc *wrong) {
    const net_state_vec *states = &net->rules[wrong->from.rule].states;
    /* A test that was not kept may yet have changed the automaton. */
    if (wrong->from.state >= states->count || states->items[wrong->from.state].row != wrong->row)
        return false;
    const struct net_state *state = &states->items[wrong->from.state];
    struct byte_class doubtful = {0};
    class_each(letter, &wrong->arc.letters) if (!fits_at(net, wrong->from,
                                                         bytes_at(&(uint8_t){(uint8_t)letter}, 1),
                                                         wrong->rest)) class_add(&doubtful, letter);
    /* The state must keep a way out. */
    if (net_spent(net) || (state->ending.size && class_has(&doubtful, state->ending.data[0])))
        return false;
    class_each(letter, &doubtful) table_add(&net->doubts, doubt_key(state, letter));
    return class_size(&doubtful) && add_test(net, wrong->from.rule, NO_LETTERS);
}

static bool mend_letters(struct net *net, const struct wrong_arc *wrong) {
    struct tests *tests = &net->rules[wrong->from.rule].tests;
    struct tests before = *tests;
    if (!is_active(tests, wrong->rest, &tests->active))
        return add_test(net, wrong->from.rule, wrong->rest) || cast_doubt(net, wrong);
    if (is_active(tests, wrong->rest, &tests->splitters)) return cast_doubt(net, wrong);
    test_set_add(&tests->splitters, interner_find(&tests->texts, wrong->rest));
    if (add_test(net, wrong->from.rule, NO_LETTERS)) return true;
    tests->splitters = before.splitters;
    return cast_doubt(net, wrong);
}

struct refutation {
    struct net *net;
    uint32_t rule;
};

static bool refutes(void *context, struct bytes phrase) {
    struct refutation *of = context;
    return net_generates(of->net, (struct net_position){of->rule, 0}, phrase) &&
           !rule_takes(of->net, of->rule, phrase) && !net_spent(of->net);
}

static bool fits_renamed(struct refutation *of, struct buf *phrase, size_t at) {
    uint8_t own = phrase->data[at];
    phrase->data[at] = (uint8_t)of->net->table.alphabet->name;
    bool fits = rule_takes(of->net, of->rule, buf_bytes(phrase));
    phrase->data[at] = own;
    return fits;
}

/* Two names that must differ, and happen not to, are no arc's fault. */
static bool is_clash(struct refutation *of, struct buf *phrase) {
    const struct net_alphabet *alphabet = of->net->table.alphabet;
    for (size_t at = 1; at < phrase->size && !alphabet->is_spaced && alphabet->name != NONE; at++) {
        uint8_t own = phrase->data[at];
        const uint8_t *like = memrchr(phrase->data, own, at - 1);
        if (like && (is_word_byte(own) || own == ':') && fits_renamed(of, phrase, at) &&
            fits_renamed(of, phrase, (size_t)(like - phrase->data)))
            return true;
    }
    return false;
}

static void mend(struct net *net, uint32_t rule, struct bytes refused) {
    struct refutation of = {net, rule};
    struct buf phrase = {0};
    struct wrong_arc wrong;
    if (!refutes(&of, refused)) return;
    buf_set(&phrase, refused);
    shrink_sentence(net->table.alphabet, &phrase, refutes, &of);
    bool goes_on = table_add(&net->done, hash_mix(hash_bytes(buf_bytes(&phrase)), rule)) &&
                   !is_clash(&of, &phrase);
    for (size_t i = 0; i < MOST_BLAMED && goes_on; i++) {
        goes_on = blame(net, rule, buf_bytes(&phrase), &wrong) &&
                  (wrong.arc.callee == NONE ? mend_letters : mend_call)(net, &wrong);
        if (goes_on && !refutes(&of, buf_bytes(&phrase))) {
            net->mended++;
            break;
        }
    }
    buf_free(&phrase);
}

static void check_rule(struct net *net, uint32_t rule) {
    struct interner ways = {0};
    question_vec questions = {0};
    bytes_vec refused = {0};
    for (uint32_t state = 0; state < net->rules[rule].states.count; state++)
        vec_each (arc, &net->rules[rule].states.items[state].arcs)
            add_ways_through(net, (struct net_position){rule, state}, arc, &ways);
    vec_each (way, &ways.strings) vec_push(&questions, (struct question){.head = *way});
    settings_ask(&net->table, &net->rules[rule].home->settings, &questions);
    vec_each (question, &questions)
        if (!question->fits) vec_push(&refused, question->head);
    vec_sort(&refused, bytes_compare_by_size);
    size_t tried = 0;
    vec_each (way, &refused)
        if (tried < MOST_REFUSED && refutes(&(struct refutation){net, rule}, *way))
            mend(net, rule, *way), tried++;
    vec_free(&refused);
    vec_free(&questions);
    interner_free(&ways);
}

/* Groups of bytes */

/* Of the control bytes, the high ones, or the characters of several bytes. */
static void add_member(struct net *net, unsigned group, struct buf *out) {
    uint8_t byte;
    if (group == LETTER_UTF8) {
        utf8_add(out, (uint32_t)rng_between(&net->rng, 0x80, 0xd7ff));
        return;
    }
    do byte = (uint8_t)rng_next(&net->rng);
    while (letter_of_byte(byte) != group);
    buf_add_byte(out, byte);
}

static bool takes_members(struct net *net, const struct net_state *state, unsigned group,
                          struct bytes ending) {
    struct letter *letter = letter_at(net->table.alphabet, group);
    struct bytes own = letter->text;
    struct buf member = {0};
    bool takes = true;
    for (size_t i = 0; i < MEMBERS_TRIED && takes; i++, member.size = 0) {
        add_member(net, group, &member);
        letter->text = buf_bytes(&member);
        takes = setting_takes(&net->table, state->row->settings.of[0],
                              bytes_at(&(uint8_t){(uint8_t)group}, 1), ending);
    }
    letter->text = own;
    buf_free(&member);
    return takes || net_spent(net);
}

/* One member has stood for each so far. */
static void check_groups(struct net *net, const net_state_vec *states) {
    static const unsigned GROUPS[] = {LETTER_CONTROL, LETTER_HIGH, LETTER_UTF8};
    vec_each (state, states) {
        vec_each (arc, &state->arcs) {
            for (const unsigned *group = GROUPS; group < GROUPS + COUNT_OF(GROUPS); group++) {
                if (class_has(&arc->letters, *group) &&
                    table_add(&net->done, doubt_key(state, *group)) &&
                    !takes_members(net, state, *group, states->items[arc->to].ending))
                    table_add(&net->doubts, doubt_key(state, *group)),
                        class_add(&arc->doubtful, *group);
            }
        }
    }
}

void check_arcs(struct net *net) {
    for (size_t round = 0; round < MOST_ROUNDS && !net_spent(net); round++) {
        nests_give_rules(net);
        teach_all_again(net);
        size_t mended = net->mended;
        uint64_t used = net_rules_in_use(net);
        for (uint32_t rule = (uint32_t)net->rule_count; rule-- > 0;)
            if (used >> rule & 1) check_rule(net, rule);
        if (net->mended == mended) break;
    }
    for (size_t rule = 0; rule < net->rule_count && !net->table.alphabet->is_spaced; rule++)
        check_groups(net, &net->rules[rule].states);
}
