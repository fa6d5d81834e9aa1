#include "plugins/find_grammar.h"

#include <harrier/embed.h>
#include <stdio.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"
#include "grammar/read.h"

struct embedded_file {
    const char *name;
    struct bytes content;
};

/* Filled by constructors, before the engine starts. */
static struct {
    struct embedded_file grammar;
    const char *rule;
    VEC(struct embedded_file) files;
} embedded;

void harrier_embed(char role, const char *name, const char *start, const char *end) {
    if (role == 'r') {
        embedded.rule = name;
        return;
    }
    struct embedded_file file = {path_name(name), bytes_at(start, (size_t)(end - start))};
    if (role == 'g') embedded.grammar = file;
    vec_push(&embedded.files, file);
}

static void say(void *context, const char *text) {
    (void)context;
    struct buf safe = {0};
    text_add_lines(&safe, bytes_of(text));
    fprintf(stderr, "harrier: %s\n", buf_text(&safe));
    buf_free(&safe);
}

static const char *setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static harrier_grammar *load_file(const char *path, const char *rule, harrier_error *err) {
    struct grammar_request request = {
        .paths = (char *const *)&path, .path_count = 1, .start = rule, .notices.say = say};
    return grammar_load(&request, err);
}

/* An ANTLR grammar finds its imports beside it, so the files go into a folder for a moment. */
static harrier_grammar *load_from_folder(const char *rule, harrier_error *err) {
    char *folder = folder_make_temporary(err);
    if (!folder) return NULL;
    bool ok = true;
    vec_each (file, &embedded.files) {
        char *path = path_join(folder, file->name);
        ok = ok && file_write(path, file->content, err);
        free(path);
    }
    char *path = path_join(folder, embedded.grammar.name);
    harrier_grammar *grammar = ok ? load_file(path, rule, err) : NULL;
    harrier_error ignored;
    path_remove(folder, &ignored);
    free(path);
    free(folder);
    return grammar;
}

static harrier_grammar *load(harrier_error *err) {
    const char *path = setting("HARRIER_GRAMMAR", NULL);
    const char *rule = setting("HARRIER_RULE", path ? NULL : embedded.rule);
    if (path) return load_file(path, rule, err);
    if (!embedded.grammar.name) {
        error_set(err, HARRIER_BAD_INPUT,
                  "the mutator has no grammar; set HARRIER_GRAMMAR to a .g4, .bnf or .json file, "
                  "or embed one with <harrier/embed.h>");
        return NULL;
    }
    if (strcasecmp(path_extension(embedded.grammar.name), ".g4") == 0)
        return load_from_folder(rule, err);
    struct source source;
    source_from(&source, embedded.grammar.name, embedded.grammar.content);
    return grammar_read_plain(source, rule, (struct notices){.say = say}, err);
}

harrier_grammar *find_grammar(void) {
    harrier_error err;
    harrier_grammar *grammar = load(&err);
    if (grammar) return grammar;
    say(NULL, err.message);
    _Exit((int)err.fault);
}
