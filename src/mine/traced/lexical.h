/* The rules of a lexer's open tokens, such as names and strings. A lexer's own tests say too much
 * of how it looks for keywords and too little of what it leaves to a library, so each is learned
 * from verdicts, in the places where it stands. The lexer says only which marks end it. */
#pragma once

#include "grammar/builder.h"
#include "mine/traced/merge.h"

/* Gives alternatives to the symbol of each merged rule that has places. */
void lexical_rules_write(const struct outline *outline, const struct merged *merged, bool printable,
                         struct builder *builder, const struct symbol *symbols);
