/* The readers of plain grammars. Each takes its source, and returns NULL on failure. `start` is the
 * user's choice of start rule, or NULL. */
#pragma once

#include "grammar/grammar.h"

harrier_grammar *grammar_read_bnf(struct source source, const char *start, struct notices notices,
                                  harrier_error *err);
/* Any of the dialects, told apart by shape. */
harrier_grammar *grammar_read_json(struct source source, const char *start, struct notices notices,
                                   harrier_error *err);
/* Either, by the source's name or else by its text. */
harrier_grammar *grammar_read_plain(struct source source, const char *start, struct notices notices,
                                    harrier_error *err);
