#include "cli/grammar_options.h"

#include "cli/output.h"

#define FIELD(name) .offset = offsetof(struct grammar_settings, name)

/* clang-format off */
#define ROWS(needed)                                                                               \
    {"grammar", .letter = 'g', .value = "GRAMMAR", .type = OPTION_TEXTS, FIELD(paths),             \
     .required = (needed), .help = "A .g4, .bnf or .json grammar; twice for a split ANTLR pair"},  \
    {"rule", .value = "NAME", .type = OPTION_TEXT, FIELD(rule),                                    \
     .help = "Start from this rule of the grammar"},                                               \
    {"lowercase", .type = OPTION_FLAG, FIELD(lowercase),                                           \
     .help = "Put the grammar's ASCII letters in lower case"},                                     \
    {"uppercase", .type = OPTION_FLAG, FIELD(uppercase),                                           \
     .help = "Put the grammar's ASCII letters in upper case"}
/* clang-format on */

const struct cli_option grammar_options[] = {ROWS(true), {0}};
const struct cli_option optional_grammar_options[] = {ROWS(false), {0}};

bool cli_grammar(const struct grammar_settings *settings, harrier_grammar **grammar,
                 harrier_error *err) {
    struct grammar_request request = {
        .paths = settings->paths.items,
        .path_count = settings->paths.count,
        .start = settings->rule,
        .notices = cli_notices(),
        /* Given both, Poirot takes lower case. */
        .letter_case = settings->lowercase   ? CASE_LOWER
                       : settings->uppercase ? CASE_UPPER
                                             : CASE_AS_WRITTEN,
    };
    *grammar = NULL;
    if (!request.path_count)
        return (!request.start && request.letter_case == CASE_AS_WRITTEN) ||
               fail(err, "--rule, --lowercase and --uppercase need a grammar; name it with -g");
    *grammar = grammar_load(&request, err);
    return *grammar != NULL;
}
