/* Lexes the whole input. */
#include <harrier/target.h>
#include <string.h>

#include "lexer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The last operand of `a || b` has no edge of its own, but it has one of llvm-cov's counters. With
 * those as coverage too, the corpus keeps every branch that llvm-cov will look for. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
void __sanitizer_cov_8bit_counters_init(char *start, char *end);
__attribute__((weak)) extern char __start___llvm_prf_cnts[], __stop___llvm_prf_cnts[];

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    __sanitizer_cov_8bit_counters_init(__start___llvm_prf_cnts, __stop___llvm_prf_cnts);
    return 0;
}

/* One path through the lexer serves all 21 keywords, and one all other single characters. A branch
 * for each kind of token makes the corpus keep them all. */
// NOLINTBEGIN(bugprone-branch-clone)
static bool note_kind(void *context, const struct lua_token *token) {
    static volatile unsigned seen;
    (void)context;
#define KIND(text)                                                                                 \
    if (strcmp(token->kind, text) == 0) seen++;
#define FIVE(a, b, c, d, e) KIND(a) KIND(b) KIND(c) KIND(d) KIND(e)
    FIVE("and", "break", "do", "else", "elseif");
    FIVE("end", "false", "for", "function", "if");
    FIVE("in", "local", "nil", "not", "or");
    FIVE("repeat", "return", "then", "true", "until");
    FIVE("while", "+", "-", "*", "/");
    FIVE("%", "^", "#", "(", ")");
    FIVE("{", "}", "]", ";", ":");
    KIND(",");
    return true;
}
// NOLINTEND(bugprone-branch-clone)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct lua_listener listener = {.on_token = note_kind, .look_ahead = true};
    if (!lua_lex((const char *)data, size, &listener) && harrier_reject) harrier_reject();
    return 0;
}
