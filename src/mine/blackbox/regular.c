/* Angluin's L*, with the draft's sentences and the automaton's own as counterexamples. */
#include "mine/blackbox/regular.h"

#include "mine/blackbox/spans.h"

enum {
    MOST_CLASSES = 40,
    MOST_STATES = 48,   /* a language that needs more is probably counting something */
    MOST_SUFFIXES = 64, /* each is a bit of a row */
    DRAWS = 300,        /* sentences of the draft, and of each automaton */
    MOST_DETOURS = 24,
    LONGEST_WALK = 40,
    USUAL_WALK = 6 /* accepting states that it passes */
};

struct learner {
    struct vocabulary *vocabulary;
    size_t class_count;
    sentence_vec suffixes, access; /* the first of each is empty */
    uint64_t rows[MOST_STATES];    /* bit i: the state makes a sentence with suffix i */
    uint32_t next[MOST_STATES][MOST_CLASSES];
    u32_vec sentence;
};

bool regular_is_likely(const struct vocabulary *vocabulary) {
    vec_each (class, &vocabulary->classes) {
        if (class->nesting) return false;
    }
    return vocabulary->by_sort && vocabulary->classes.count <= MOST_CLASSES;
}

static uint32_t word_of(const struct learner *learner, size_t class) {
    return learner->vocabulary->classes.items[class].members.items[0];
}

static bool is_sentence(struct learner *learner, const u32_vec *start, const uint32_t *end,
                        size_t count) {
    u32_vec *sentence = &learner->sentence;
    sentence->count = 0;
    words_add(sentence, start->items, start->count);
    words_add(sentence, end, count);
    return sentence->count && !vocabulary_has_lost_word(learner->vocabulary, sentence) &&
           vocabulary_accepts(learner->vocabulary, sentence);
}

static uint64_t row_of(struct learner *learner, const u32_vec *start) {
    uint64_t row = 0;
    for (size_t i = 0; i < learner->suffixes.count; i++) {
        const u32_vec *suffix = &learner->suffixes.items[i];
        row |= (uint64_t)is_sentence(learner, start, suffix->items, suffix->count) << i;
    }
    return row;
}

/* NONE if no suffix finishes the words, and MOST_STATES if there is no room for their state. */
static uint32_t state_after(struct learner *learner, const u32_vec *words) {
    uint64_t row = row_of(learner, words);
    uint32_t state = 0;
    if (!row && words->count) return NONE;
    while (state < learner->access.count && learner->rows[state] != row) state++;
    if (state == learner->access.count && state < MOST_STATES) {
        learner->rows[state] = row;
        vec_push(&learner->access, words_copy(words));
    }
    return state;
}

/* False if the states or the budget ran out. */
static bool build(struct learner *learner) {
    sentence_vec_free(&learner->access);
    u32_vec words = {0};
    bool fits = state_after(learner, &words) == 0;
    for (size_t state = 0; state < learner->access.count && fits; state++) {
        for (size_t class = 0; class < learner->class_count && fits; class ++) {
            words.count = 0;
            words_add(&words, learner->access.items[state].items,
                      learner->access.items[state].count);
            vec_push(&words, word_of(learner, class));
            fits = (learner->next[state][class] = state_after(learner, &words)) != MOST_STATES;
        }
    }
    vec_free(&words);
    return fits && !subject_spent(learner->vocabulary->subject);
}

static uint32_t step(const struct learner *learner, uint32_t state, uint32_t word) {
    return state == NONE ? NONE : learner->next[state][learner->vocabulary->class_of.items[word]];
}

static bool accepts(const struct learner *learner, uint32_t state) {
    return state != NONE && learner->rows[state] & 1;
}

/* If the automaton is wrong about the words, adds the suffix that tells two states apart. */
static bool learn_from(struct learner *learner, const u32_vec *words) {
    uint32_t state = 0;
    vec_each (word, words) state = step(learner, state, *word);
    bool verdict = is_sentence(learner, words, NULL, 0);
    if (verdict == accepts(learner, state)) return false;
    state = 0;
    for (size_t at = 1; at <= words->count; at++) {
        state = step(learner, state, words->items[at - 1]);
        u32_vec rest = {.items = words->items + at, .count = words->count - at};
        if (verdict == (state != NONE && is_sentence(learner, &learner->access.items[state],
                                                     rest.items, rest.count)))
            continue;
        vec_push(&learner->suffixes, words_copy(&rest));
        break;
    }
    return true;
}

/* It ends at an accepting state, unless it grows too long first. */
static void walk(const struct learner *learner, struct rng *rng, u32_vec *words) {
    words->count = 0;
    for (uint32_t state = 0; words->count < LONGEST_WALK;) {
        uint32_t word = NONE, choices = 0;
        for (size_t class = 0; class < learner->class_count; class ++)
            if (learner->next[state][class] != NONE && rng_one_in(rng, ++choices))
                word = word_of(learner, class);
        if (word == NONE || (accepts(learner, state) && rng_one_in(rng, USUAL_WALK))) return;
        vec_push(words, word);
        state = step(learner, state, word);
    }
}

static bool find_mistake(struct learner *learner, const sentence_vec *known, uint64_t seed) {
    vec_each (sentence, known) {
        if (learn_from(learner, sentence)) return true;
    }
    struct rng rng = rng_from(seed, 0);
    u32_vec words = {0};
    bool found = false;
    for (int draw = 0; draw < DRAWS && !found; draw++) {
        walk(learner, &rng, &words);
        found = learn_from(learner, &words);
    }
    vec_free(&words);
    return found;
}

/* The samples and sentences of the draft, each word being the first of its class. */
static sentence_vec known_sentences(const struct learner *learner, const struct draft *draft,
                                    uint64_t seed) {
    sentence_vec known = {0};
    struct rng rng = rng_from(seed, 1);
    vec_each (sample, &draft->vocabulary->sentences) {
        vec_push(&known, words_copy(sample));
        vec_each (word, &vec_last(&known))
            *word = word_of(learner, draft->vocabulary->class_of.items[*word]);
    }
    for (unsigned draw = 0; draw < DRAWS; draw++) {
        vec_push(&known, (u32_vec){0});
        draft_add_words(draft, &draft->root, 1, draw % MOST_DETOURS, &rng, &vec_last(&known));
    }
    sentence_vec_sort(&known);
    return known;
}

static bool has_more_than(struct learner *learner, const struct draft *draft, uint64_t seed) {
    struct rng rng = rng_from(seed, 0);
    struct spans spans = {0};
    u32_vec words = {0};
    bool found = false;
    for (int draw = 0; draw < DRAWS && !found; draw++) {
        walk(learner, &rng, &words);
        found = !vocabulary_has_fusion(learner->vocabulary, &words) &&
                is_sentence(learner, &words, NULL, 0) && !spans_parse(&spans, draft, &words);
    }
    vec_free(&words);
    spans_free(&spans);
    return found;
}

/* A keyword needs no production where it is a mere name. */
static bool is_worth_writing(const struct learner *learner, uint32_t state, uint32_t class) {
    uint32_t name = learner->vocabulary->classes.items[class].as_name,
             target = learner->next[state][class];
    return target != NONE && (name == NONE || step(learner, state, name) != target);
}

static bool goes_on(const struct learner *learner, uint32_t state) {
    for (size_t class = 0; class < learner->class_count; class ++)
        if (learner->next[state][class] != NONE) return true;
    return false;
}

/* Either a production for each step, or the shorthand for each step that may be the last. */
static void add_steps(const struct learner *learner, struct draft *draft, bool shorthands) {
    uint32_t first = draft->root + 1;
    for (uint32_t state = 0; state < learner->access.count; state++) {
        for (uint32_t class = 0; class < learner->class_count; class ++) {
            if (!is_worth_writing(learner, state, class)) continue;
            uint32_t target = learner->next[state][class], body[] = {class, first + target};
            if (shorthands ? !accepts(learner, target) || !goes_on(learner, target)
                           : !accepts(learner, target) && !goes_on(learner, target))
                continue;
            size_t length = !shorthands && goes_on(learner, target) ? 2 : 1;
            vec_push(&draft->productions, draft_production(draft, first + state, body, length));
            draft->shorthands += shorthands;
        }
    }
}

static void write_productions(const struct learner *learner, struct draft *draft) {
    uint32_t first = draft->root + 1;
    draft->productions.count = 0;
    draft->symbol_count = first + (uint32_t)learner->access.count;
    vec_push(&draft->productions, draft_production(draft, draft->root, &first, 1));
    add_steps(learner, draft, false);
    add_steps(learner, draft, true);
    for (uint32_t state = 0; state < learner->access.count; state++)
        if (accepts(learner, state)) vec_push(&draft->optional, first + state);
    draft_analyse(draft);
}

void regular_improve(struct draft *draft, uint64_t seed) {
    if (!draft->productions.count) return;
    struct learner learner = {draft->vocabulary, .class_count = draft->root};
    sentence_vec known = known_sentences(&learner, draft, seed);
    vec_push(&learner.suffixes, (u32_vec){0});
    bool is_right = false;
    for (int round = 0; round < MOST_SUFFIXES && !is_right && build(&learner); round++)
        is_right = !find_mistake(&learner, &known, seed);
    if (is_right && !subject_spent(draft->vocabulary->subject) &&
        has_more_than(&learner, draft, seed))
        write_productions(&learner, draft);
    sentence_vec_free(&known);
    sentence_vec_free(&learner.suffixes);
    sentence_vec_free(&learner.access);
    vec_free(&learner.sentence);
}
