/* Edits of a text that has a lexer. The pieces go through a speller, so that each stays the tokens
 * that it was, with a separator wherever two would glue. */
#pragma once

#include "syntax/parse.h"
#include "syntax/token_generate.h"

/* For one thread. */
struct respeller {
    const harrier_grammar *grammar;
    struct token_generator *generator;
    struct speller *speller; /* the generator's */
    harrier_parser *parser;  /* only if EOF can come in the middle of the grammar */

    struct rng *rng;
    const struct parsed *input, *donor;
    bool exact;     /* the result must be a sentence, so all of it is spelt */
    bool failed;    /* a piece could not come where it was put */
    bool moved_end; /* a piece from the end of a text, which may rely on EOF, is not last */
};

/* Borrows the grammar. */
struct respeller *respeller_new(const harrier_grammar *grammar);
void respeller_free(struct respeller *respeller);

/* Begins with the input up to `start`. The caller has set `rng`, `input` and `donor`. Unless
 * `keeps_language`, only the tokens at the joints are minded; what comes before them goes straight
 * to `out`. */
void respell_begin(struct respeller *respeller, size_t start, bool keeps_language, struct buf *out);
void respell_add(struct respeller *respeller, struct bytes piece);
/* Goes on with the input from `resumes`, and adds all to `out`. False if it is not what was meant.
 */
bool respell_end(struct respeller *respeller, size_t resumes, struct buf *out);
