#include "fuzz/mutator.h"

#include "fuzz/edit.h"

enum {
    /* A parent gets a few arms, and each arm a few tries in a row, which the processor predicts. */
    ARMS_PER_PICK = 4,
    TRIES_PER_ARM = 4,
    MUTANTS_PER_PICK = ARMS_PER_PICK * TRIES_PER_ARM,
    BATCHES_PER_UPDATE = 32,
    /* Earley steps for each byte: enough for real grammars, and a bound on ambiguous ones. */
    PARSE_EFFORT = 400,
    /* A tree costs some thirty times its text, so the largest inputs go without. */
    LARGEST_PARSED = 64 << 10,
    /* Once trees take this much, only small inputs get one. */
    NODE_BYTES_ENOUGH = 32 << 20,
    ALWAYS_PARSED = 256,
};

enum method { BY_EDIT, BY_STACKING, BY_TREE, BY_TREE_AND_EDIT, BY_GENERATING };

struct arm {
    float share;
    enum mutator_family family;
    enum method method;
    enum tree_mutation tree;
    edit *edit;
};

#define BYTES(function, share)                                                                     \
    { share, FAMILY_BYTES, BY_EDIT, .edit = (function) }
#define TOKENS(function, share)                                                                    \
    { share, FAMILY_TOKENS, BY_EDIT, .edit = (function) }
#define TREE(kind, share)                                                                          \
    { share, FAMILY_TREES, BY_TREE, .tree = (kind) }

static const struct arm arms[] = {
    BYTES(edit_set_byte, 8),
    BYTES(edit_insert_byte, 8),
    BYTES(edit_nudge_byte, 3),
    BYTES(edit_integer, 2),
    BYTES(edit_delete, 3),
    BYTES(edit_copy, 5),
    BYTES(edit_splice, 6),
    BYTES(edit_cross_over, 5),
    BYTES(edit_character, 2),
    BYTES(edit_insert_word, 4),
    BYTES(edit_overwrite_word, 2),
    TOKENS(edit_replace_token, 6),
    TOKENS(edit_insert_token, 6),
    TOKENS(edit_append_token, 6),
    TOKENS(edit_delete_tokens, 2),
    TOKENS(edit_splice_tokens, 8),
    TOKENS(edit_splice_brackets, 4),
    TOKENS(edit_wrap, 4),
    TOKENS(edit_number, 2),
    BYTES(edit_repeat, 0.6F),
    TOKENS(edit_nest, 0.3F),
    TOKENS(edit_enumerate, 0.4F),
    {12, FAMILY_BYTES, .method = BY_STACKING},
    TREE(TREE_REGENERATE, 20),
    TREE(TREE_ALTERNATIVE, 20),
    TREE(TREE_SPLICE, 30),
    TREE(TREE_RECURSE, 3),
    TREE(TREE_DELETE_ITEM, 2),
    TREE(TREE_COPY_ITEM, 4),
    TREE(TREE_INSERT_ITEM, 12),
    TREE(TREE_SWAP, 4),
    TREE(TREE_LIFT, 2),
    TREE(TREE_BREAK, 6),
    {8, FAMILY_TREES, .method = BY_TREE_AND_EDIT},
    {2, FAMILY_TREES, .method = BY_GENERATING},
};

_Static_assert(COUNT_OF(arms) <= MOST_ARMS, "the bandit needs a place for each arm");

/* On an input that parses only in part, trees get this much of their share. */
static const float PARTIAL_TREE_SHARE = 0.3F;

static void set_shares(struct mutator *mutator) {
    for (size_t kind = 0; kind < PARENT_KIND_COUNT; kind++) {
        struct bandit *bandit = &mutator->bandits[kind];
        float trees = !mutator->grammar ? 0 : kind == PARENT_SENTENCE ? 1 : PARTIAL_TREE_SHARE;
        bandit->arm_count = COUNT_OF(arms);
        for (size_t arm = 0; arm < COUNT_OF(arms); arm++)
            bandit->shares[arm] = arms[arm].share * (arms[arm].family == FAMILY_TREES ? trees : 1);
        bandit_update(bandit);
    }
}

void mutator_init(struct mutator *mutator, struct rng rng, size_t max_length) {
    *mutator = (struct mutator){.rng = rng, .max_length = max_length};
    set_shares(mutator);
}

static void drop_grammar(struct mutator *mutator) {
    if (!mutator->grammar) return;
    mutator->node_bytes = 0;
    parser_free(mutator->parser);
    generator_free(mutator->generator);
    tree_mutator_free(mutator->trees);
    vec_each (parent, &mutator->schedule.parents) {
        free(parent->nodes);
        *parent =
            (struct parent){.entry = parent->entry, .finds = parent->finds, .picks = parent->picks};
    }
}

void mutator_free(struct mutator *mutator) {
    drop_grammar(mutator);
    schedule_free(&mutator->schedule);
    dictionary_free(&mutator->dictionary);
    vec_free(&mutator->nodes);
}

void mutator_use_grammar(struct mutator *mutator, const harrier_grammar *grammar) {
    drop_grammar(mutator);
    mutator->grammar = grammar;
    mutator->parser = parser_new(grammar);
    mutator->generator = generator_new(grammar);
    mutator->trees = tree_mutator_new(grammar);
    parser_limit_effort(mutator->parser, PARSE_EFFORT);
    set_shares(mutator);
}

bool mutator_is_sentence(struct mutator *mutator, struct bytes text) {
    return mutator->grammar && text.size <= LARGEST_PARSED &&
           parser_parse(mutator->parser, mutator->grammar->start, text, NULL) == PARSE_ACCEPTED;
}

static struct parsed parsed_parent(struct mutator *mutator, uint32_t index) {
    struct parent *parent = &mutator->schedule.parents.items[index];
    struct bytes text = parent->entry->text;
    size_t largest = mutator->node_bytes < NODE_BYTES_ENOUGH ? LARGEST_PARSED : ALWAYS_PARSED;
    if (mutator->grammar && !parent->parsed && text.size <= largest) {
        node_vec *nodes = &mutator->nodes;
        parent->is_sentence = parser_parse_parts(mutator->parser, text, nodes);
        parent->nodes = mem_copy(nodes->items, nodes->count * sizeof *nodes->items);
        parent->node_count = (uint32_t)nodes->count;
        parent->parsed = true;
        mutator->node_bytes += nodes->count * sizeof *nodes->items;
    }
    return (struct parsed){text, parent->nodes, parent->node_count};
}

/* One of the edits that leave an input about as long as it was. */
static bool small_edit(struct draft *draft) {
    static edit *const edits[] = {edit_set_byte,     edit_insert_byte,  edit_nudge_byte,
                                  edit_integer,      edit_delete,       edit_copy,
                                  edit_splice,       edit_insert_word,  edit_replace_token,
                                  edit_insert_token, edit_splice_tokens};
    return edits[rng_below(draft->rng, COUNT_OF(edits))](draft);
}

static bool stack_edits(struct draft *draft) {
    bool changed = false;
    for (size_t count = 2 + rng_below(draft->rng, rng_one_in(draft->rng, 4) ? 7 : 2); count--;)
        changed |= small_edit(draft);
    return changed;
}

static bool generate(struct mutator *mutator, struct buf *out) {
    enum { SHORTEST_BOUND = 16, BOUND_SCALES = 6 };
    size_t bound = (size_t)SHORTEST_BOUND << rng_below(&mutator->rng, BOUND_SCALES);
    uint32_t start = mutator->grammar->start;
    bound = min_size(bound + mutator->grammar->rules.items[start].min_length, mutator->max_length);
    return generator_add(mutator->generator, &mutator->rng, start, bound, out);
}

/* Adds to `out` what the arm's edits, if it has any, start from. */
static bool begin_mutant(struct mutator *mutator, const struct arm *arm,
                         const struct parsed *parent, const struct parsed *donor, struct buf *out) {
    static const enum tree_mutation growing[] = {TREE_REGENERATE, TREE_ALTERNATIVE, TREE_SPLICE,
                                                 TREE_INSERT_ITEM};
    if (arm->method == BY_GENERATING) return generate(mutator, out);
    if (arm->method == BY_EDIT || arm->method == BY_STACKING) {
        buf_add(out, bytes_at(parent->text.data, min_size(parent->text.size, mutator->max_length)));
        return true;
    }
    enum tree_mutation kind =
        arm->method == BY_TREE ? arm->tree : growing[rng_below(&mutator->rng, COUNT_OF(growing))];
    return parent->node_count && tree_mutate(mutator->trees, &mutator->rng, kind, parent, donor,
                                             mutator->max_length, out);
}

static bool make_mutant(struct mutator *mutator, const struct arm *arm, const struct parsed *parent,
                        const struct parsed *donor, struct buf *out, uint32_t *word) {
    size_t start = out->size;
    if (!begin_mutant(mutator, arm, parent, donor, out)) return false;
    if (arm->method == BY_TREE || arm->method == BY_GENERATING) return true;
    struct draft draft = {.size = out->size - start,
                          .limit = mutator->max_length,
                          .rng = &mutator->rng,
                          .donor = donor->text,
                          .dictionary = &mutator->dictionary,
                          .word = NONE};
    out->size = start;
    draft.data = buf_reserve(out, draft.limit);
    if (!(arm->edit                    ? arm->edit(&draft)
          : arm->method == BY_STACKING ? stack_edits(&draft)
                                       : small_edit(&draft)))
        return false;
    out->size += draft.size;
    *word = draft.word;
    return true;
}

static void pull_arm(struct mutator *mutator, uint32_t index, struct batch *batch) {
    struct parsed parent = parsed_parent(mutator, index);
    struct parsed donor =
        parsed_parent(mutator, schedule_pick_donor(&mutator->schedule, &mutator->rng));
    enum parent_kind kind =
        mutator->schedule.parents.items[index].is_sentence ? PARENT_SENTENCE : PARENT_OTHER;
    struct bandit *bandit = &mutator->bandits[kind];
    unsigned arm = bandit_pull(bandit, &mutator->rng);
    for (size_t i = 0; i < TRIES_PER_ARM && !batch_is_full(batch); i++) {
        struct lineage lineage = {index, kind * MOST_ARMS + arm, NONE};
        size_t start = batch->data.size;
        if (!make_mutant(mutator, &arms[arm], &parent, &donor, &batch->data, &lineage.word)) break;
        bandit_charge(bandit, arm, RUN_OVERHEAD + batch->data.size - start);
        batch_seal(batch, lineage);
    }
}

static void add_mutants(struct mutator *mutator, struct batch *batch) {
    uint32_t index = schedule_pick(&mutator->schedule, &mutator->rng);
    for (size_t i = 0; i < ARMS_PER_PICK; i++) pull_arm(mutator, index, batch);
}

void mutator_fill(struct mutator *mutator, struct batch *batch) {
    schedule_refresh(&mutator->schedule);
    if (++mutator->batches % BATCHES_PER_UPDATE == 0)
        for (size_t kind = 0; kind < PARENT_KIND_COUNT; kind++)
            bandit_update(&mutator->bandits[kind]);
    while (!batch_is_full(batch)) add_mutants(mutator, batch);
}

void mutator_fill_generated(struct mutator *mutator, struct batch *batch) {
    struct lineage lineage = {NONE, COUNT_OF(arms) - 1, NONE};
    for (size_t tries = batch->capacity; tries-- && !batch_is_full(batch);)
        if (generate(mutator, &batch->data)) batch_seal(batch, lineage);
}

void mutator_reward(struct mutator *mutator, struct lineage lineage, const struct entry *kept) {
    float worth = entry_worth(kept);
    if (lineage.word != NONE && kept->new_edges)
        dictionary_reward(&mutator->dictionary, lineage.word);
    if (lineage.parent == NONE) return;
    mutator->schedule.parents.items[lineage.parent].finds += worth;
    if (lineage.mutator < MUTATOR_COMPARES)
        mutator->bandits[lineage.mutator / MOST_ARMS].finds[lineage.mutator % MOST_ARMS] += worth;
}

void mutator_blame(struct mutator *mutator, struct lineage lineage, uint32_t runs) {
    if (lineage.word != NONE) dictionary_blame(&mutator->dictionary, lineage.word);
    if (lineage.parent == NONE) return;
    schedule_charge(&mutator->schedule, lineage.parent, runs / MUTANTS_PER_PICK);
    if (lineage.mutator < MUTATOR_COMPARES)
        bandit_charge(&mutator->bandits[lineage.mutator / MOST_ARMS], lineage.mutator % MOST_ARMS,
                      (size_t)runs * RUN_OVERHEAD);
}

enum mutator_family lineage_family(struct lineage lineage) {
    if (lineage.mutator == NONE) return FAMILY_OTHER;
    if (lineage.mutator == MUTATOR_COMPLETION) return FAMILY_TOKENS;
    if (lineage.mutator == MUTATOR_NESTS) return FAMILY_NESTS;
    return lineage.mutator == MUTATOR_COMPARES ? FAMILY_COMPARES
                                               : arms[lineage.mutator % MOST_ARMS].family;
}
