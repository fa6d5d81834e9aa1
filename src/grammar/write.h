/* Writing grammars in other formats; grammar_write_bnf is in grammar.h. Each adds to `out`. */
#pragma once

#include "grammar/grammar.h"

/* As .bnf spells them. */
void bnf_add_literal(struct buf *out, struct bytes text);
void bnf_add_class(struct buf *out, const struct byte_class *class);
