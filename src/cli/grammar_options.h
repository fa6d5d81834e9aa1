/* The options of every command that reads a grammar. */
#pragma once

#include "cli/command.h"
#include "grammar/grammar.h"

struct grammar_settings {
    struct words paths;
    const char *rule;
    bool lowercase, uppercase;
};

/* Each fills a struct grammar_settings. The first requires -g. */
extern const struct cli_option grammar_options[], optional_grammar_options[];

/* Loads the grammar, and prints its warnings. `*grammar` is NULL if -g was not given. Release it
 * with grammar_free. */
bool cli_grammar(const struct grammar_settings *settings, harrier_grammar **grammar,
                 harrier_error *err);
