/* Mutants that get past name lookup and type checks; see semantics/composer.h. */
#include "fuzz/havoc.h"
#include "grammar/words.h"
#include "semantics/composer.h"
#include "semantics/grower.h"

enum {
    /* Each mutant is likely to run, and to differ, so a parent needs fewer. */
    MUTANTS_PER_PARENT = 8,
    MOST_EDITS = 3,
    LONGEST_STRING = 256,
    EDGES_OF_A_BUILT_IN = 3, /* fewer are mostly those of one more error */
};

enum { BY_TREE, BY_GRAMMAR, IN_STRING, FIRST_COMPOSED };

static const struct {
    composer_edit *edit;
    float share;
} EDITS[] = {
    [BY_TREE] = {NULL, 16},  [BY_GRAMMAR] = {NULL, 8}, [IN_STRING] = {NULL, 6},
    {compose_replace, 12},   {compose_insert, 12},     {compose_wrap, 6},
    {compose_arguments, 20}, {compose_atom, 6},        {compose_guess, 14},
    {compose_call, 24},      {compose_join, 10},       {compose_define, 5},
    {compose_delete, 1},
};

/* What is to be learned from a mutant's run. */
struct proposed {
    uint32_t traits_end;
    struct guess_tally *place;
    bool blames_traits; /* nothing else can be the cause if it fails */
};

struct programs {
    struct composer *composer;
    struct validity validity; /* by which it has learned */
    const harrier_grammar *grammar;
    size_t parents_seen, words_seen, keywords_seen;
    struct havoc havoc;
    struct buf made;
    u32_vec traits, new_edges;
    struct proposed proposed[LARGEST_BATCH];
};

static void release(void *state) {
    struct programs *programs = state;
    if (programs->composer) composer_free(programs->composer);
    free(programs->composer);
    buf_free(&programs->made);
    vec_free(&programs->traits);
    vec_free(&programs->new_edges);
    *programs = (struct programs){0};
}

static void begin(struct worker *worker, struct programs *programs) {
    release(programs);
    programs->composer = mem_new(1, sizeof *programs->composer);
    programs->validity = worker->validity;
    programs->grammar = worker->trees.grammar;
    struct language *language = &programs->composer->language;
    const struct dictionary *dictionary = &worker->dictionary;
    struct interner keywords = {0};
    if (programs->grammar) grammar_list_words(programs->grammar, &keywords);
    vec_each (word, &keywords.strings) language_add_keyword(language, *word, true);
    interner_free(&keywords);
    vec_each (word, &dictionary->lists[WORDS_COPIED])
        language_add(language, dictionary->words.strings.items[*word]);
    if (dictionary->lists[WORDS_COPIED].count > language->keywords.count)
        language->likeliest = language->facts.count;
    struct bandit *bandit = &programs->havoc.bandit;
    bandit->arm_count = COUNT_OF(EDITS);
    for (size_t arm = 0; arm < COUNT_OF(EDITS); arm++) {
        bool generates = arm == BY_GRAMMAR || EDITS[arm].edit == compose_call;
        if ((programs->grammar || arm > BY_GRAMMAR) &&
            !(generates && worker->campaign->options.no_generation))
            bandit->arms[arm].share = EDITS[arm].share;
    }
}

/* Runs the words that the target treats unlike others, to see which of them are values. */
static bool sort_keywords(struct worker *worker, struct programs *programs) {
    const struct interner *keywords = &worker->keywords;
    const struct bytes *words = vec_at(&keywords->strings, programs->keywords_seen);
    struct language *language = &programs->composer->language;
    for (; programs->keywords_seen < keywords->strings.count && !batch_is_full(&worker->batch);)
        batch_add(&worker->batch, keywords->strings.items[programs->keywords_seen++], NO_LINEAGE);
    if (!trial_run(worker, (struct trial){0})) return false;
    for (size_t i = 0; i < worker->batch.count; i++) {
        if (outcome_is_valid(&worker->outcomes[i], worker->validity))
            language_add_value(language, words[i]);
        else
            language_add_keyword(language, words[i], false);
    }
    return worker_keep(worker);
}

static void catch_up(struct worker *worker, struct programs *programs) {
    while (programs->parents_seen < worker->queue.parents.count) {
        const struct entry *entry = queue_entry(&worker->queue, programs->parents_seen++);
        if (entry->new_edges) composer_study(programs->composer, entry->text, entry->valid);
    }
}

/* Edits that need the worker */

static bool mutate_tree(struct worker *worker, struct programs *programs, struct bytes text) {
    static const enum tree_mutation KINDS[] = {TREE_REGENERATE, TREE_ALTERNATIVE, TREE_ALTERNATIVE,
                                               TREE_SPLICE,     TREE_SPLICE,      TREE_INSERT_ITEM};
    struct composer *composer = programs->composer;
    struct parsed parent = trees_parsed(&worker->trees, text),
                  donor = trees_parsed(&worker->trees, worker_pick_donor(worker).text);
    programs->made.size = 0;
    if (!parent.node_count ||
        !tree_mutate(worker->trees.mutator, &worker->rng,
                     KINDS[rng_below(&worker->rng, COUNT_OF(KINDS))], &parent,
                     donor.node_count ? &donor : &parent, text.size + pick_growth(&worker->rng),
                     &programs->made) ||
        !composer_begin(composer, &worker->rng, buf_bytes(&programs->made)))
        return false;
    struct splice change = splice_between(text, buf_bytes(&programs->made));
    const uint8_t *start = programs->made.data + change.range.start,
                  *end = start + change.with.size;
    struct range part = {0};
    for (const struct text_term *term = composer->terms; term < composer->terms + composer->count;
         term++) {
        part.start += term->data + term->size <= start;
        part.end += term->data < end;
    }
    composer->focus = (struct range){part.start, max_size(part.start, part.end)};
    composer_fit_names(composer, composer->focus);
    return true;
}

static bool add_sentence(struct worker *worker, struct programs *programs) {
    const harrier_grammar *grammar = programs->grammar;
    programs->made.size = 0;
    return generator_add(worker->trees.generator, &worker->rng, grammar->start,
                         grammar->rules.items[grammar->start].min_length +
                             2 * pick_growth(&worker->rng),
                         &programs->made) &&
           composer_add_statement(programs->composer, buf_bytes(&programs->made));
}

/* Formats, dates and patterns are languages of their own. */
static bool edit_string(struct worker *worker, struct composer *composer) {
    struct text_term *string = NULL;
    size_t seen = 0;
    for (struct text_term *term = composer->terms; term < composer->terms + composer->count; term++)
        if (term->symbol == SYMBOL_STRING && rng_one_in(&worker->rng, ++seen)) string = term;
    if (!string || string->size > LONGEST_STRING) return false;
    struct terms other = donors_string(&composer->donors, &worker->rng);
    uint8_t *text = arena_new(&composer->texts, LONGEST_STRING + 2, 1);
    struct mutant content = {.data = (uint8_t *)memcpy(text, string->data, string->size) + 1,
                             .size = string->size - 2U,
                             .limit = LONGEST_STRING,
                             .rng = &worker->rng,
                             .donor = other.count && rng_one_in(&worker->rng, 2)
                                          ? bytes_at(other.items->data + 1, other.items->size - 2U)
                                          : worker_pick_donor(worker).text,
                             .dictionary = &worker->dictionary};
    if (!(rng_one_in(&worker->rng, 3) ? edit_stack : edit_any_small)(&content)) return false;
    text[content.size + 1] = text[0];
    *string = (struct text_term){text, (uint16_t)(content.size + 2), 0, SYMBOL_STRING, NONE};
    return true;
}

static bool apply(struct worker *worker, struct programs *programs, unsigned arm,
                  struct bytes text) {
    return arm == BY_TREE      ? mutate_tree(worker, programs, text)
           : arm == BY_GRAMMAR ? add_sentence(worker, programs)
           : arm == IN_STRING  ? edit_string(worker, programs->composer)
                               : EDITS[arm].edit(programs->composer);
}

static void seal(struct worker *worker, struct programs *programs, struct lineage lineage,
                 bool blames_traits) {
    const struct composer *composer = programs->composer;
    struct batch *batch = &worker->batch;
    size_t start = batch->data.size;
    composer_write(composer, &batch->data);
    batch->data.size = min_size(batch->data.size, start + worker->max_length);
    vec_each (trait, &composer->traits) vec_push(&programs->traits, *trait);
    programs->proposed[batch->count] = (struct proposed){
        (uint32_t)programs->traits.count, composer->place, blames_traits && !composer->place};
    batch_seal(batch, lineage);
}

static void add_mutant(struct worker *worker, struct programs *programs, struct pick pick) {
    struct composer *composer = programs->composer;
    struct bandit *bandit = &programs->havoc.bandit;
    unsigned arm = bandit_pull(bandit, &worker->rng);
    if (!composer_begin(composer, &worker->rng, pick.text) ||
        !apply(worker, programs, arm, pick.text))
        return;
    bool varies_literals =
        arm == IN_STRING || EDITS[arm].edit == compose_atom || EDITS[arm].edit == compose_arguments;
    pick.lineage.arm = &bandit->arms[arm];
    bool blames_traits =
        queue_entry(&worker->queue, pick.lineage.parent)->valid && arm != IN_STRING;
    for (size_t left = MOST_EDITS; --left && rng_one_in(&worker->rng, 3);)
        if ((arm = bandit_pull(bandit, &worker->rng)) >= FIRST_COMPOSED &&
            !EDITS[arm].edit(composer)) {
            blames_traits = false; /* it may be half made */
            break;
        }
    if (composer_is_new(composer, varies_literals))
        seal(worker, programs, pick.lineage, blames_traits);
}

static size_t count_new_edges(struct worker *worker, struct programs *programs,
                              const struct outcome *outcome) {
    struct entry entry = {.features = outcome->features,
                          .feature_count = outcome->feature_count,
                          .valid = outcome_is_valid(outcome, worker->validity)};
    programs->new_edges.count = 0;
    corpus_list_new_edges(worker->campaign->corpus, &entry, &programs->new_edges);
    return programs->new_edges.count;
}

static void learn(struct worker *worker, struct programs *programs) {
    for (size_t i = 0, at = 0; i < worker->batch.count; at = programs->proposed[i++].traits_end) {
        const struct outcome *outcome = &worker->outcomes[i];
        struct proposed proposed = programs->proposed[i];
        bool clean = outcome_is_valid(outcome, worker->validity);
        if (outcome->ending == RUN_SKIPPED) continue;
        for (; at < proposed.traits_end && (clean || proposed.blames_traits); at++)
            odds_count(&programs->composer->odds, programs->traits.items[at], clean);
        if (!proposed.place) continue;
        proposed.place->tries += proposed.place->tries < UINT32_MAX;
        proposed.place->finds += count_new_edges(worker, programs, outcome) >= EDGES_OF_A_BUILT_IN;
    }
}

static bool step(struct worker *worker, void *state) {
    struct programs *programs = state;
    if (!programs->composer || programs->grammar != worker->trees.grammar ||
        programs->validity.test != worker->validity.test ||
        programs->validity.edge != worker->validity.edge)
        begin(worker, programs);
    const struct interner *words = &worker->dictionary.words;
    while (programs->words_seen < words->strings.count)
        language_add(&programs->composer->language, words->strings.items[programs->words_seen++]);
    if (programs->keywords_seen < worker->keywords.strings.count)
        return sort_keywords(worker, programs);
    catch_up(worker, programs);
    if (programs->havoc.batches++ % BATCHES_PER_DEAL == 0) bandit_deal(&programs->havoc.bandit);
    programs->traits.count = 0;
    while (worker->batch.count < worker->batch.capacity / 2 &&
           composer_follow_up(programs->composer, &worker->rng))
        seal(worker, programs, NO_LINEAGE, false);
    for (size_t picks = 0; picks < BATCH_LIMIT && !batch_is_full(&worker->batch); picks++) {
        if (programs->grammar) trees_evict(&worker->trees);
        struct pick pick = worker_pick(worker);
        for (size_t i = 0; i < MUTANTS_PER_PARENT && !batch_is_full(&worker->batch); i++)
            add_mutant(worker, programs, pick);
    }
    if (!trial_run(worker, (struct trial){0})) return false;
    learn(worker, programs);
    return worker_keep(worker);
}

const struct stage programs_stage = {.name = "programs",
                                     .needs = NEEDS_VALIDITY | NEEDS_TEXT | NEEDS_NO_FRAMING,
                                     .share = 80,
                                     .step = step,
                                     .state_size = sizeof(struct programs),
                                     .release = release};
