/* From token types to text that lexes back to them. The speller follows the lexer as it writes, so
 * a name never spells a keyword, neighbours never glue, and modes are kept. What parts two tokens
 * comes from the grammar's own skipped and hidden rules. */
#pragma once

#include "base/rng.h"
#include "grammar/lexer.h"

/* For one thread. */
struct speller;

enum spacing {
    SPACING_TIGHT,  /* a separator only where one is needed */
    SPACING_SPACED, /* a space between tokens, where the lexer allows one */
    SPACING_VARIED  /* nothing, blanks or comments, by chance */
};

/* Borrows the lexer. */
struct speller *speller_new(const struct lexer *lexer);
void speller_free(struct speller *speller);

/* Begins an empty text. `rng` is borrowed until the next start. */
void speller_start(struct speller *speller, struct rng *rng, enum spacing spacing);

/* Each of the next three is false, with nothing changed, if what it adds cannot come here. */

/* Adds a token, after a separator if need be. Its text may be some `spare` characters longer than
 * the shortest. After TOKEN_EOF no other can be added. */
bool speller_add(struct speller *speller, uint32_t type, size_t spare);
/* Adds text that is whole tokens and skipped text, after a separator if need be. */
bool speller_add_text(struct speller *speller, struct bytes text);
/* Ends the text, which may take a last separator. */
bool speller_finish(struct speller *speller);

/* Both are valid until the next change. */
struct bytes speller_text(const struct speller *speller);
const token_vec *speller_tokens(const struct speller *speller);

/* A moment to come back to. Going back forgets the marks made after it. */
struct spelling_mark {
    uint32_t size, token_count;
    uint32_t situation;            /* as in grammar/lexer_automaton.h */
    uint32_t token_start;          /* of the token that `more` has begun */
    uint32_t first_run, run_count; /* the earlier matches that could still grow */
    bool ended;
};

struct spelling_mark speller_mark(const struct speller *speller);
void speller_rewind(struct speller *speller, struct spelling_mark mark);
