#include "mine/blackbox/trial.h"

#include "base/hash.h"
#include "mine/blackbox/naming.h"

enum {
    /* Most draws repeat an earlier sentence, whose answer is remembered. */
    ODD_DRAWS = 16, /* the first, which are also tried with the least plain numbers */
    QUICK_DRAWS = 24,
    SLIGHT_DRAWS = 96,
    FULL_DRAWS = 200,
    AUDIT_DRAWS = 1000,
    LESSONS_PER_AUDIT = 8 /* the shortest rejected sentences; others mostly repeat them */
};

void judge_free(struct judge *judge) {
    table_free(&judge->refuted);
    spans_free(&judge->spans);
    spans_free(&judge->sentence_spans);
    sentence_vec_free(&judge->rejected);
    vec_free(&judge->forbidden);
}

void judge_start_over(struct judge *judge) {
    table_clear(&judge->refuted);
    judge->forbidden.count = 0;
    for (uint32_t i = 0; i < judge->rejected.count; i++)
        if (!spans_parse(&judge->sentence_spans, judge->draft, &judge->rejected.items[i]))
            vec_push(&judge->forbidden, i);
}

/* How far a trial sentence strays from the shortest that has the production. */
struct straying {
    unsigned above, beside, below;
};

/* A small change finds most faults. Crowded sentences find those that take a rare combination. */
static struct straying straying_of(unsigned draw) {
    static const struct straying slight[] = {{1, 0, 0}, {0, 0, 1}, {1, 0, 0}, {0, 0, 1},
                                             {2, 0, 0}, {0, 0, 2}, {1, 0, 1}, {1, 1, 0}};
    static const struct straying crowded[] = {
        {2, 1, 2}, {3, 2, 4}, {2, 4, 8}, {5, 2, 6}, {4, 6, 12}};
    return draw < SLIGHT_DRAWS ? slight[draw % COUNT_OF(slight)]
                               : crowded[draw % COUNT_OF(crowded)];
}

static u32_vec draw_sentence(const struct draft *draft, uint32_t index, struct straying straying,
                             struct rng *rng) {
    const struct production *production = &draft->productions.items[index];
    struct surroundings around = {0};
    u32_vec middle = {0}, sentence = {0};
    draft_surround(draft, production->head, straying.above, straying.beside, rng, &around);
    draft_add_words(draft, production->body, production->length, straying.below, rng, &middle);
    surroundings_fill(&around, &middle, &sentence);
    surroundings_free(&around);
    vec_free(&middle);
    return sentence;
}

static void reduce_rejected(struct judge *judge, u32_vec *sentence) {
    while (reduce_once(judge->reducer, sentence, SUBJECT_REJECTS_IT)) continue;
}

/* A rejected sentence with much else in it may be an older production's fault. */
static bool is_to_blame(struct judge *judge, uint32_t index, u32_vec *sentence) {
    reduce_rejected(judge, sentence);
    struct spans *spans = &judge->sentence_spans;
    spans_parse(spans, judge->draft, sentence);
    spans_fill(spans, judge->draft, spans->symbols.items, sentence->count, index);
    return !spans_derives(spans, judge->draft->root, 0, sentence->count);
}

static bool passes_draw(struct judge *judge, uint32_t index, unsigned draw, struct rng *rng) {
    u32_vec sentence = draw_sentence(judge->draft, index, straying_of(draw), rng);
    bool passes = vocabulary_accepts_somehow(judge->draft->vocabulary, &sentence) ||
                  (draw >= SLIGHT_DRAWS && !is_to_blame(judge, index, &sentence));
    if (passes && draw < ODD_DRAWS && vocabulary_accepts(judge->draft->vocabulary, &sentence))
        passes = naming_suits_all_numbers(judge->draft->vocabulary, &sentence);
    vec_free(&sentence);
    return passes;
}

bool judge_production(struct judge *judge, uint32_t production, enum rigour rigour) {
    vec_each (index, &judge->forbidden) {
        if (spans_parse(&judge->sentence_spans, judge->draft, &judge->rejected.items[*index]))
            return false;
    }
    struct rng rng = rng_from(judge->seed, 0);
    unsigned draws = rigour == RIGOUR_FULL ? FULL_DRAWS : QUICK_DRAWS;
    for (unsigned draw = 0; draw < draws; draw++)
        if (!passes_draw(judge, production, draw, &rng)) return false;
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

size_t judge_audit(struct judge *judge) {
    const struct draft *draft = judge->draft;
    struct rng rng = rng_from(judge->seed, 1 + judge->rejected.count);
    sentence_vec rejected = {0};
    for (unsigned draw = 0; draw < AUDIT_DRAWS; draw++) {
        u32_vec sentence =
            draw_sentence(draft, draw % (uint32_t)draft->productions.count,
                          straying_of(SLIGHT_DRAWS + (unsigned)rng_below(&rng, AUDIT_DRAWS)), &rng);
        if (vocabulary_accepts_somehow(draft->vocabulary, &sentence) ||
            subject_spent(draft->vocabulary->subject))
            vec_free(&sentence);
        else
            vec_push(&rejected, sentence);
    }
    size_t count = rejected.count;
    sentence_vec_sort(&rejected);
    for (size_t i = 0; i < count; i++) {
        if (i >= LESSONS_PER_AUDIT) {
            vec_free(&rejected.items[i]);
            continue;
        }
        reduce_rejected(judge, &rejected.items[i]);
        vec_push(&judge->rejected, rejected.items[i]);
    }
    vec_free(&rejected);
    return count;
}
