/* Fills batches with mutants: picks a parent, then a way to mutate it by bytes, tokens or tree. */
#pragma once

#include "fuzz/bandit.h"
#include "fuzz/batch.h"
#include "fuzz/dictionary.h"
#include "fuzz/schedule.h"
#include "syntax/generate.h"
#include "syntax/mutate.h"
#include "syntax/parse.h"

/* What a run in a batch costs whatever its input, in bytes of input. */
enum { RUN_OVERHEAD = 48 };

/* What works on a sentence of the grammar differs from what works on anything else. */
enum parent_kind { PARENT_OTHER, PARENT_SENTENCE, PARENT_KIND_COUNT };

/* For one job. */
struct mutator {
    struct rng rng;
    size_t max_length;
    struct schedule schedule;
    struct dictionary dictionary;
    struct bandit bandits[PARENT_KIND_COUNT];
    uint64_t batches;
    /* All NULL without a grammar. */
    const harrier_grammar *grammar;
    harrier_parser *parser;
    harrier_generator *generator;
    struct tree_mutator *trees;
    node_vec nodes;
    size_t node_bytes; /* of all parents' trees */
};

void mutator_init(struct mutator *mutator, struct rng rng, size_t max_length);
void mutator_free(struct mutator *mutator);
/* Borrows the grammar, which replaces any earlier one. */
void mutator_use_grammar(struct mutator *mutator, const harrier_grammar *grammar);
bool mutator_is_sentence(struct mutator *mutator, struct bytes text);

void mutator_fill(struct mutator *mutator, struct batch *batch);
/* With fresh sentences; there must be a grammar. */
void mutator_fill_generated(struct mutator *mutator, struct batch *batch);
/* Credits whatever made an input that was kept. */
void mutator_reward(struct mutator *mutator, struct lineage lineage, const struct entry *kept);

/* Charges whatever made an input that failed, and so took as long as `runs` others. */
void mutator_blame(struct mutator *mutator, struct lineage lineage, uint32_t runs);

enum mutator_family {
    FAMILY_BYTES,
    FAMILY_TOKENS,
    FAMILY_TREES,
    FAMILY_COMPARES,
    FAMILY_NESTS,
    FAMILY_OTHER,
    FAMILY_COUNT
};

/* For the lineage of an input made from a comparison's operand, of a nest, and of a completion. */
enum { MUTATOR_COMPARES = PARENT_KIND_COUNT * MOST_ARMS, MUTATOR_NESTS, MUTATOR_COMPLETION };

enum mutator_family lineage_family(struct lineage lineage);
