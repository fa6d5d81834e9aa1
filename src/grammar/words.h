/* A grammar's keywords and operators, as a fuzzer's dictionary wants them. */
#pragma once

#include "grammar/grammar.h"

/* libFuzzer takes no longer word. */
enum { LONGEST_WORD = 64 };

/* Adds the literals, the words that rules spell out piece by piece, and a text of each token. */
void grammar_list_words(const harrier_grammar *grammar, struct interner *words);
