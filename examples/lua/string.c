/* lua-string FILE: the decoded bytes of the first token. It exits 1 unless that is a string, since
 * the output alone cannot tell an error from "". */
#include <stdio.h>
#include <stdlib.h>

#include "lexer.h"

static bool print_value(void *is_string, const struct lua_token *token) {
    if (token->value) fwrite(token->value, 1, token->value_size, stdout);
    *(bool *)is_string = token->is_string;
    return false;
}

static void print_error(void *context, const char *message) {
    (void)context;
    fprintf(stderr, "%s\n", message);
}

int main(int argc, char **argv) {
    size_t size;
    bool is_string = false;
    char *text = read_whole_file(argc > 1 ? argv[1] : NULL, &size);
    if (lua_lex(text, size,
                &(struct lua_listener){
                    .on_token = print_value, .on_error = print_error, .context = &is_string}) &&
        !is_string)
        fputs("the first token is not a string\n", stderr);
    free(text);
    return finish_output(!is_string);
}
