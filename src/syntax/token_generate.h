/* Random text for a grammar that has a lexer: it lexes to the very tokens that were derived. */
#pragma once

#include "base/rng.h"
#include "syntax/speller.h"

/* For one thread. What it makes depends on the grammar and on `rng` alone. */
struct token_generator;

/* Borrows the grammar, and reads its weights now. */
struct token_generator *token_generator_new(const harrier_grammar *grammar);
void token_generator_free(struct token_generator *generator);

/* As generator_add. The lexer starts in its default mode. */
bool token_generator_add(struct token_generator *generator, struct rng *rng, uint32_t rule,
                         size_t max_length, struct buf *out);

/* For changing a text: start this speller, give it what comes before, and continue from there. */
struct speller *token_generator_speller(struct token_generator *generator);
/* Adds to the speller's text a `symbol` of some `spare` bytes more than its shortest. The whole
 * stays within `max_length`. False, with nothing changed, if it finds none. */
bool token_generator_continue(struct token_generator *generator, struct rng *rng,
                              struct symbol symbol, size_t spare, size_t max_length);

/* Adds a sentence whose derivation has `alternative` in it, and as many others as it can that are
 * not yet `used`, which has a flag for each of the grammar's alternatives. Sets the flags of all
 * that it used. False, with nothing changed, if it finds none. */
bool token_generator_cover(struct token_generator *generator, struct rng *rng, uint32_t alternative,
                           size_t max_length, bool *used, struct buf *out);
