/* lua-literals FOLDER FILE...: writes each string literal of each file, as it is spelt there, to a
 * numbered file in FOLDER. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lexer.h"

struct cutter {
    const char *folder, *text;
    size_t previous_end, count;
};

/* The lexer does not say where a token starts. Blanks and comments come before it, and a comment
 * may hold quotes, so it is the last place from which all the rest is one string with this value.
 */
struct probe {
    const struct lua_token *wanted;
    size_t size;
    bool matches;
};

static bool compare_token(void *context, const struct lua_token *token) {
    struct probe *probe = context;
    probe->matches = token->is_string && token->end == probe->size &&
                     token->value_size == probe->wanted->value_size &&
                     memcmp(token->value, probe->wanted->value, token->value_size) == 0;
    return false;
}

static size_t find_start(const struct cutter *cutter, const struct lua_token *token) {
    size_t start = token->end;
    for (struct probe probe = {.wanted = token}; !probe.matches && start > cutter->previous_end;) {
        probe.size = token->end - --start;
        if (strchr("\"'[", cutter->text[start]))
            lua_lex(cutter->text + start, probe.size,
                    &(struct lua_listener){.on_token = compare_token, .context = &probe});
    }
    return start;
}

static void write_literal(struct cutter *cutter, size_t start, size_t end) {
    char path[FILENAME_MAX];
    snprintf(path, sizeof path, "%s/%06zu", cutter->folder, cutter->count++);
    FILE *file = fopen(path, "wb");
    if (file && fwrite(cutter->text + start, 1, end - start, file) == end - start &&
        fclose(file) == 0)
        return;
    perror(path);
    exit(2);
}

static bool cut(void *context, const struct lua_token *token) {
    struct cutter *cutter = context;
    if (token->is_string) write_literal(cutter, find_start(cutter, token), token->end);
    cutter->previous_end = token->end;
    return true;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("Usage: lua-literals FOLDER FILE...\n", stderr);
        return 2;
    }
    struct cutter cutter = {.folder = argv[1]};
    for (int i = 2; i < argc; i++) {
        size_t size;
        char *text = read_whole_file(argv[i], &size);
        cutter.text = text;
        cutter.previous_end = 0;
        lua_lex(text, size, &(struct lua_listener){.on_token = cut, .context = &cutter});
        free(text);
    }
    return 0;
}
