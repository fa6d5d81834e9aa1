/* The language being learned: an automaton for each rule, whose arcs read a letter or call a rule.
 *
 * A rule means the place where it was found, its home: its phrases are whatever the subject accepts
 * there. A state means the same after some letters. So each arc can be put to the test by itself,
 * and if all hold, so does every sentence. */
#pragma once

#include "base/rng.h"
#include "mine/learn/table.h"

enum { MOST_RULES = 32, MOST_STATES = 600 };

struct arc {
    uint32_t to;
    uint32_t callee; /* NONE if it reads one of the letters */
    struct byte_class letters;
    struct byte_class doubtful; /* those of them that hold only in some surroundings */
};

struct net_state {
    struct table_row *row;
    struct bytes ending; /* the shortest test that it has to derive */
    bool accepts;
    VEC(struct arc) arcs; /* no letter is on two */
};

typedef VEC(struct net_state) net_state_vec;

/* A place where an opener and a closer may be repeated around what they hold, but only in pairs. */
struct nesting_place {
    struct setting inside;
    struct bytes opener, content, closer;
    uint32_t rule;         /* in a phrase of which it was found */
    bool may_stay_open;    /* as `if` may without `else` */
    struct table_row *row; /* inside it; NULL until that is asked about */
};

/* A statement such as `break` fits a rule only within some other construct, however deep. */
struct guest {
    struct bytes phrase;
    struct setting within;
    struct table_row *row; /* after its first letter */
};

struct net_rule {
    struct table_row *home;
    struct tests tests;
    net_state_vec states; /* the first is the start; there are none until it has an example */
    bool stands_alone;    /* it begins with no call of a rule that has most of its phrases */
    bool may_be_empty;    /* a call never takes that phrase, so the start does not accept */
    uint32_t nest;        /* one that it serves inside; a rule without any is never called */
    u32_vec phrases;      /* the examples, of any rule, that fit its home */
    /* How many examples have been tried at its home, taught to it, and tried at its calls. */
    size_t examples_seen, examples_taught, examples_at_calls;
    bytes_vec samples;                         /* stand for it in the rows after a call */
    size_t rules_at_sample, phrases_at_sample; /* when the first of those was chosen */
    VEC(struct guest) guests;
};

/* A rule that is wanted: those of the parent's phrases that fit another place too. */
struct narrowing {
    struct setting_list homes;
    uint32_t nest;
};

/* How a rule's phrases fare at a place, before `rest`. */
struct call_fit {
    uint32_t callee;
    struct bytes rest;
    size_t fitting, refused; /* both are 0 unless most fit */
    size_t weighed;          /* how many it had */
};

struct net {
    struct table_of_rows table;
    struct net_rule rules[MOST_RULES]; /* the first is the whole input */
    size_t rule_count;
    VEC(struct nesting_place) nests;
    struct interner examples;   /* each showed a rule something new */
    struct table misplaced;     /* those examples that are valid only in some surroundings */
    struct byte_class guests;   /* the letters that make them so */
    struct byte_class initials; /* of whole inputs, which need no surroundings */
    struct table doubts;        /* by doubt_key: arcs that are wrong, and too dear to mend */
    struct table too_dear;      /* tests that would add too many states */
    struct table done;          /* what need not be tried again */
    VEC(struct call_fit) fits;
    struct table fit_numbers, phrase_sizes; /* what calls.c has worked out */
    bool is_crossing;                       /* its examples are made up, and may be mere quirks */
    bool may_narrow;         /* there are enough examples to say what most phrases do */
    struct narrowing wanted; /* if it has homes */
    size_t mended;           /* counterexamples */
    struct rng rng;
    struct net_chart *chart;
};

void net_init(struct net *net, struct net_alphabet *alphabet, uint64_t seed);
void net_free(struct net *net);
void states_free(net_state_vec *states);
/* NONE if there is no room. */
uint32_t net_add_rule(struct net *net, const struct setting_list *homes, uint32_t nest);

static inline bool net_spent(const struct net *net) { return table_spent(&net->table); }
static inline bool rule_takes(struct net *net, uint32_t rule, struct bytes phrase) {
    return row_has_phrase(&net->table, net->rules[rule].home, phrase);
}
static inline struct bytes example_at(const struct net *net, uint32_t index) {
    return net->examples.strings.items[index];
}
static inline struct bytes nest_whole(const struct nesting_place *nest) {
    return bytes_at(nest->opener.data, nest->opener.size + nest->content.size + nest->closer.size);
}
uint64_t doubt_key(const struct net_state *state, unsigned letter);

/* Brings its `phrases` up to date, and returns them. */
const u32_vec *rule_phrases(struct net *net, uint32_t rule);
bool net_has_guest(const struct net *net, struct bytes phrase);
/* A name's arc also reads the letters that are spelt as names, and one for any high byte
 * reads characters of several. */
bool arc_reads(const struct net *net, const struct arc *arc, unsigned letter);
/* A sure letter of the arc, picked by `turn`, or the callee's first sample. False if there is none.
 */
bool arc_add_head(const struct net *net, const struct arc *arc, uint64_t turn, struct buf *out);

/* A bit for each that the first one leads to. */
uint64_t net_rules_in_use(const struct net *net);

/* chart.c */

struct net_position {
    uint32_t rule, state;
};

/* Whether the arcs lead from there to the end of the rule; for the second, by no doubtful letter.
 */
bool net_derives(struct net *net, struct net_position from, struct bytes rest);
bool net_generates(struct net *net, struct net_position from, struct bytes rest);
void net_chart_free(struct net_chart *chart);

static inline bool rule_derives(struct net *net, uint32_t rule, struct bytes phrase) {
    return net_derives(net, (struct net_position){rule, 0}, phrase);
}
