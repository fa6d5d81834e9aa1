#include "mine/blackbox/trial.h"

#include "base/hash.h"

enum {
    /* Most draws repeat an earlier sentence, whose answer is remembered. */
    QUICK_DRAWS = 18,
    FULL_DRAWS = 120,
    /* A rejection may be due to the words chosen: a duplicate name, a division by zero. */
    RESPELLINGS = 2,
    MOST_CLIMBS = 12
};

void judge_free(struct judge *judge) {
    table_free(&judge->refuted);
    spans_free(&judge->spans);
}

static bool accepts_somehow(struct vocabulary *vocabulary, u32_vec *sentence) {
    if (vocabulary_accepts(vocabulary, sentence)) return true;
    struct rng rng = {hash_bytes(bytes_at(sentence->items, sentence->count * sizeof(uint32_t)))};
    for (int attempt = 0; attempt < RESPELLINGS; attempt++) {
        vec_each (word, sentence) {
            const u32_vec *members = &vocabulary_class(vocabulary, *word)->members;
            *word = members->items[rng_below(&rng, members->count)];
        }
        if (vocabulary_accepts(vocabulary, sentence)) return true;
    }
    return false;
}

/* How far a trial sentence strays from the shortest that has the production. */
struct straying {
    unsigned above, beside, below;
};

/* One thing at a time finds most faults, and leaves no doubt whose they are. */
static struct straying straying_of(unsigned draw) {
    static const struct straying kinds[] = {{1, 0, 0}, {0, 0, 1}, {1, 0, 0}, {0, 0, 1}, {2, 0, 0},
                                            {0, 0, 2}, {1, 0, 1}, {1, 1, 0}, {2, 1, 2}};
    return kinds[draw % COUNT_OF(kinds)];
}

static void draw_surroundings(const struct draft *draft, uint32_t symbol, struct straying straying,
                              struct rng *rng, struct surroundings *around) {
    for (int climbs = 0; straying.above && symbol != draft->root && climbs < MOST_CLIMBS;
         climbs++) {
        const struct symbol_facts *facts = &draft->facts.items[symbol];
        struct mention mention = facts->mentions.items[rng_below(rng, facts->mentions.count)];
        straying.above -= draft->productions.items[mention.production].length > 1;
        symbol = draft_climb(draft, mention, straying.beside, rng, around);
    }
    draft_climb_to_root(draft, symbol, around);
}

static bool passes_draw(const struct draft *draft, uint32_t index, struct straying straying,
                        struct rng *rng) {
    const struct production *production = &draft->productions.items[index];
    struct surroundings around = {0};
    u32_vec middle = {0}, sentence = {0};
    draw_surroundings(draft, production->head, straying, rng, &around);
    draft_add_words(draft, production->body, production->length, straying.below, rng, &middle);
    surroundings_fill(&around, &middle, &sentence);
    bool passes = accepts_somehow(draft->vocabulary, &sentence);
    if (!passes && straying.beside && draft->facts.items[production->head].shortest != index) {
        /* Surroundings that take nothing are an older production's fault. */
        middle.count = 0;
        draft_add_words(draft, &production->head, 1, 0, NULL, &middle);
        surroundings_fill(&around, &middle, &sentence);
        passes = !accepts_somehow(draft->vocabulary, &sentence);
    }
    surroundings_free(&around);
    vec_free(&middle);
    vec_free(&sentence);
    return passes;
}

bool judge_production(struct judge *judge, uint32_t production, enum rigour rigour) {
    struct rng rng = rng_from(judge->seed, 0);
    unsigned draws = rigour == RIGOUR_FULL ? FULL_DRAWS : QUICK_DRAWS;
    for (unsigned draw = 0; draw < draws; draw++)
        if (!passes_draw(judge->draft, production, straying_of(draw), &rng)) return false;
    return !subject_spent(judge->draft->vocabulary->subject);
}

static uint64_t hash_production(struct production production) {
    return hash_mix(hash_bytes(bytes_at(production.body, production.length * sizeof(uint32_t))),
                    production.head);
}

static bool try_replacing(struct judge *judge, uint32_t index, struct production general,
                          enum rigour rigour) {
    struct draft *draft = judge->draft;
    /* Quick trials are of drafts that may be dropped, whose symbols will come to mean others. */
    if (rigour == RIGOUR_FULL && table_get(&judge->refuted, hash_production(general)) != NONE)
        return false;
    struct production old = draft->productions.items[index];
    draft->productions.items[index] = general;
    draft_analyse(draft);
    if (judge_production(judge, index, rigour)) return true;
    if (rigour == RIGOUR_FULL) table_add(&judge->refuted, hash_production(general));
    draft->productions.items[index] = old;
    draft_analyse(draft);
    return false;
}

/* Long stretches go first. The production itself derives nothing here, so the language grows. */
static bool generalise_once(struct judge *judge, uint32_t index, enum rigour rigour) {
    struct draft *draft = judge->draft;
    struct production old = draft->productions.items[index];
    spans_fill(&judge->spans, draft, old.body, old.length, index);
    for (uint32_t length = old.length; length > 0; length--) {
        for (uint32_t from = 0, to = length; to <= old.length; from++, to++) {
            for (uint32_t symbol = draft->root + 1; symbol < draft->symbol_count; symbol++) {
                bool no_change = (length == 1 && old.body[from] == symbol) ||
                                 (length == old.length && symbol == old.head);
                if (!no_change && spans_derives(&judge->spans, symbol, from, to) &&
                    try_replacing(judge, index, draft_splice(draft, old, from, to, symbol), rigour))
                    return true;
            }
        }
    }
    return false;
}

bool judge_generalise(struct judge *judge, uint32_t production, enum rigour rigour) {
    const struct draft *draft = judge->draft;
    /* Nonterminals that derive each other could take turns for ever. */
    size_t most = 2 * (size_t)draft->productions.items[production].length + 2, steps = 0;
    if (draft->productions.items[production].length > LONGEST_BODY) return false;
    while (steps < most && generalise_once(judge, production, rigour)) steps++;
    return steps;
}

static bool is_implied(struct judge *judge, uint32_t index) {
    struct production production = judge->draft->productions.items[index];
    spans_fill(&judge->spans, judge->draft, production.body, production.length, index);
    return spans_derives(&judge->spans, production.head, 0, production.length);
}

static void drop_implied(struct judge *judge) {
    struct draft *draft = judge->draft;
    draft_clean(draft);
    for (uint32_t i = (uint32_t)draft->productions.count; i-- > 0;) {
        if (!is_implied(judge, i)) continue;
        struct production *at = &draft->productions.items[i];
        memmove(at, at + 1, (--draft->productions.count - i) * sizeof *at);
        draft_analyse(draft);
    }
    draft_clean(draft);
}

void judge_revisit_all(struct judge *judge) {
    struct draft *draft = judge->draft;
    drop_implied(judge);
    for (uint32_t i = 0; i < draft->productions.count; i++) {
        if (subject_spent(draft->vocabulary->subject)) return;
        if (!judge_generalise(judge, i, RIGOUR_FULL)) continue;
        size_t count = draft->productions.count;
        drop_implied(judge);
        i -= (uint32_t)min_size(count - draft->productions.count, i);
    }
}
