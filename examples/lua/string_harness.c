/* Prints the value of the string literal with which the input begins, and rejects any other input.
 */
#include <harrier/target.h>
#include <stdio.h>

#include "lexer.h"

/* Built with -1, it keeps only whole literals, and so a whole one for each path through the lexer.
 */
#ifndef ON_REJECTION
#define ON_REJECTION 0
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool print_string(void *is_string, const struct lua_token *token) {
    if (token->is_string) fwrite(token->value, 1, token->value_size, stdout);
    *(bool *)is_string = token->is_string;
    return false;
}

static void print_error(void *context, const char *message) {
    (void)context;
    fprintf(stderr, "%s\n", message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bool is_string = false;
    if (size && (data[0] == '"' || data[0] == '\'' || data[0] == '['))
        lua_lex((const char *)data, size,
                &(struct lua_listener){
                    .on_token = print_string, .on_error = print_error, .context = &is_string});
    if (is_string) return 0;
    if (harrier_reject) harrier_reject();
    return ON_REJECTION;
}
