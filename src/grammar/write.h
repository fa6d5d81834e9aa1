/* Writing grammars in other formats; grammar_write_bnf is in grammar.h. Each adds to `out`. */
#pragma once

#include "grammar/grammar.h"

/* As .bnf spells it. */
void bnf_add_class(struct buf *out, const struct byte_class *class);

/* The grammar has no lexer. What the format cannot carry is told to `notices`. */
void grammar_write_json(const harrier_grammar *grammar, struct notices notices, struct buf *out);
/* For libFuzzer's -dict and AFL's -x. */
void grammar_write_dictionary(const harrier_grammar *grammar, struct buf *out);
void grammar_write_dot(const harrier_grammar *grammar, struct buf *out);

/* A converted grammar has none of the comments, so it must not take the place of its source. */
bool grammar_check_not_source(const harrier_grammar *grammar, const char *path, harrier_error *err);
