/* lua-tokens FILE: the kind of each token and, on a second line, any error. An error is a part of
 * the output, so the exit status is still 0. */
#include <stdio.h>
#include <stdlib.h>

#include "lexer.h"

static bool print_token(void *context, const struct lua_token *token) {
    (void)context;
    printf("%s%s", token->kind, token->is_last ? "" : " ");
    return true;
}

static void print_error(void *context, const char *message) {
    (void)context;
    printf("\n%s", message);
}

int main(int argc, char **argv) {
    size_t size;
    char *text = read_whole_file(argc > 1 ? argv[1] : NULL, &size);
    lua_lex(text, size, &(struct lua_listener){.on_token = print_token, .on_error = print_error});
    free(text);
    return finish_output(0);
}
