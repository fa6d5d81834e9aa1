/* include/harrier/grammar.h */
#include "base/encoding.h"
#include "grammar/read.h"
#include "grammar/weights.h"

/* Takes the fields that the caller's version of the header has. */
static bool take_options(const harrier_grammar_options *given, harrier_grammar_options *options,
                         harrier_error *err) {
    *options = (harrier_grammar_options){0};
    if (!given) return true;
    if (given->size < sizeof given->size)
        return fail(err, "set the options' size to sizeof(harrier_grammar_options)");
    for (size_t i = sizeof *options; i < given->size; i++)
        if (((const uint8_t *)given)[i])
            return fail(err, "an option is set that only a later version of Harrier knows");
    memcpy(options, given, min_size(given->size, sizeof *options));
    return true;
}

static harrier_grammar *weighted(harrier_grammar *grammar, const char *path, harrier_error *err) {
    if (!grammar || !path || grammar_apply_weights(grammar, path, err)) return grammar;
    grammar_free(grammar);
    return NULL;
}

harrier_grammar *harrier_grammar_load(const char *path, const harrier_grammar_options *given,
                                      harrier_error *err) {
    harrier_grammar_options options;
    if (!take_options(given, &options, err)) return NULL;
    char *const paths[] = {(char *)path, (char *)options.second_path};
    struct grammar_request request = {.paths = paths,
                                      .path_count = options.second_path ? 2 : 1,
                                      .start = options.start_rule,
                                      .notices = {options.warn, options.warn_context}};
    return weighted(grammar_load(&request, err), options.weights_path, err);
}

harrier_grammar *harrier_grammar_read(const char *text, size_t size,
                                      const harrier_grammar_options *given, harrier_error *err) {
    harrier_grammar_options options;
    if (!take_options(given, &options, err)) return NULL;
    if (size > GRAMMAR_FILE_LIMIT)
        return fail(err, "this grammar is over the limit of %d MiB", GRAMMAR_FILE_LIMIT >> 20),
               NULL;
    if (!encoding_check(bytes_at(text, size), "grammar", "text", err)) return NULL;
    struct source source;
    source_from(&source, "grammar", bytes_at(text, size));
    struct notices notices = {options.warn, options.warn_context};
    return weighted(grammar_read_plain(source, options.start_rule, notices, err),
                    options.weights_path, err);
}

void harrier_grammar_free(harrier_grammar *grammar) { grammar_free(grammar); }
