/* The search from C: can a user's name add a negation to a directory filter?
 *
 *     cc filter.c $(pkg-config --cflags --libs harrier) && ./a.out
 */
#include <harrier/inject.h>
#include <harrier/parse.h>
#include <stdio.h>
#include <string.h>

static const char GRAMMAR[] = "filter ::= '(' ('&' filter+ | negation | word '=' word) ')';"
                              "negation ::= '!' filter;"
                              "word ::= [a-z]+;";

/* Builds the query as the program does, and says whether it is well formed. */
static harrier_answer oracle(void *parser, const char *input, size_t size) {
    (void)size;
    char query[256];
    int length = snprintf(query, sizeof query, "(&(user=%s)(active=yes))", input);
    if (length < 0 || (size_t)length >= sizeof query) return HARRIER_ORACLE_REJECTS;
    harrier_verdict verdict = harrier_parse(parser, query, (size_t)length, false);
    return verdict == HARRIER_ACCEPTED ? HARRIER_ORACLE_ACCEPTS : HARRIER_ORACLE_REJECTS;
}

int main(void) {
    harrier_error err;
    harrier_grammar *grammar = harrier_grammar_read(GRAMMAR, strlen(GRAMMAR), NULL, &err);
    harrier_parser *parser = grammar ? harrier_parser_new(grammar) : NULL;
    harrier_inject_options options = {.size = sizeof options,
                                      .goal = "negation",
                                      .hole = "word",
                                      .oracle = oracle,
                                      .oracle_context = parser};
    harrier_injection *result = parser ? harrier_inject(grammar, &options, &err) : NULL;
    int status = result ? 0 : 2;
    if (!result)
        fprintf(stderr, "%s\n", err.message);
    else if (harrier_injection_input(result))
        printf("Injection: %s\n", harrier_injection_input(result));
    else
        printf("No injection up to depth %d\n", harrier_injection_certain_depth(result));
    harrier_injection_free(result);
    harrier_parser_free(parser);
    harrier_grammar_free(grammar);
    return status;
}
