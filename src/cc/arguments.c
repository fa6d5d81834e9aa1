#include "cc/arguments.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/file.h"

/* A response file may name others, so only a count stops one that names itself. */
enum { MOST_RESPONSE_FILES = 2000 };

/* Each table is a list of shell patterns. */
static const char *const TAKES_VALUE[] = {"-[oxlLIDUABTFeuz]",
                                          "-M[FTQJ]",
                                          "-X*er",
                                          "-Xclang",
                                          "-Xpreprocessor",
                                          "-mllvm",
                                          "-include",
                                          "-include-pch",
                                          "-imacros",
                                          "-isystem",
                                          "-iquote",
                                          "-idirafter",
                                          "-iprefix",
                                          "-iwithprefix",
                                          "-iwithprefixbefore",
                                          "-isysroot",
                                          "-imultilib",
                                          "-ivfsoverlay",
                                          "-cxx-isystem",
                                          "--sysroot",
                                          "--param",
                                          "-target",
                                          "-arch",
                                          "-rpath",
                                          "-specs",
                                          "-wrapper",
                                          "-aux-info",
                                          "-dumpbase",
                                          "-dumpbase-ext",
                                          "-dumpdir",
                                          "--config",
                                          "--output",
                                          "--language",
                                          "--include",
                                          "--serialize-diagnostics",
                                          NULL};

static const char *const DROPPED[] = {
    /* Link-time optimisation would make objects that cannot carry their variants. */
    "-flto*", "-fwhole-program-vtables", "-fvirtual-function-elimination",
    /* A finding's stack needs symbols and unwind tables. */
    "-s", "-Wl,-s", "-Wl,--strip-all", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
    /* These are meant for another engine. */
    "-fsanitize-coverage=*", "-fno-sanitize-coverage=*", NULL};

/* Libraries that bring a fuzzer's main. Harrier's runtime takes their place. */
static const char *const ENGINES[] = {
    "-lFuzzingEngine",         "libFuzzingEngine.a", "-lFuzzer",        "libFuzzer.a",
    "libclang_rt.fuzzer[.-]*", "libAFLDriver.a",     "libharrier-rt.a", NULL};
static const char *const ENGINE_PARTS[] = {"libclang_rt.fuzzer_*", NULL};

static const char *const GIVEN_ONLY[] = {"-[cor]",
                                         "-o*",
                                         "--output*",
                                         "-x*",
                                         "--language*",
                                         "-M*",
                                         "-Wp,-M*",
                                         "-fsanitize*",
                                         "-fno-sanitize*",
                                         "-static-lib*san",
                                         "-shared-lib*san",
                                         "-l*san",
                                         "--coverage",
                                         "-fprofile-*",
                                         "-ftest-coverage",
                                         "-fcoverage-*",
                                         "-pg",
                                         "-save-temps*",
                                         "--save-temps*",
                                         "-gsplit-dwarf*",
                                         "-fstack-usage",
                                         "-fdump-*",
                                         "-ftime-trace*",
                                         "-aux-info",
                                         "--serialize-diagnostics",
                                         "-v",
                                         NULL};

static const char *const STATIC[] = {"-static", "--static", "-static-pie", "--static-pie", NULL};

static const char *const STOPS_AT_TEXT[] = {"-[ESM]", "-MM",       "-fsyntax-only", "-emit-llvm",
                                            "-###",   "--analyze", "--precompile",  NULL};

static const char *const SOURCES[] = {"*.[cCi]", "*.cc",  "*.cp", "*.cpp", "*.CPP",
                                      "*.cxx",   "*.c++", "*.ii", NULL};
static const char *const ASSEMBLY[] = {"*.[sS]", "*.sx", NULL};
static const char *const HEADERS[] = {"*.[hH]", "*.hh", "*.hp", "*.hpp", "*.hxx", "*.h++", NULL};

static bool matches(const char *word, const char *const *patterns) {
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, word, 0) == 0) return true;
    return false;
}

/* Reads one word into `word`, and returns where it ended. */
static const char *read_quoted_word(const char *text, struct buf *word) {
    char quote = 0;
    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
        if (*text == '\\' && text[1])
            buf_add_byte(word, (uint8_t) * ++text);
        else if (*text == quote)
            quote = 0;
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else
            buf_add_byte(word, (uint8_t)*text);
    }
    return text;
}

void words_add_split(word_vec *words, struct arena *arena, const char *text) {
    struct buf word = {0};
    while (*(text += strspn(text, " \t\n\v\f\r"))) {
        word.size = 0;
        text = read_quoted_word(text, &word);
        vec_push(words, arena_string(arena, buf_text(&word)));
    }
    buf_free(&word);
}

static void push_reversed(word_vec *stack, word_vec *words) {
    while (words->count) vec_push(stack, vec_pop(words));
}

/* As for a compiler, "@name" stays a word if there is no such file. */
static bool expand_response_files(char *const *words, struct arena *arena, word_vec *out,
                                  harrier_error *err) {
    word_vec pending = {0}, found = {0};
    struct buf text = {0};
    size_t files = 0;
    for (; *words; words++) vec_push(&found, *words);
    push_reversed(&pending, &found);
    while (pending.count && files <= MOST_RESPONSE_FILES) {
        const char *word = vec_pop(&pending);
        if (word[0] == '@' && file_read(word + 1, "response file", INPUT_LIMIT, &text, err)) {
            files++;
            words_add_split(&found, arena, buf_text(&text));
            push_reversed(&pending, &found);
        } else {
            vec_push(out, word);
        }
    }
    buf_free(&text);
    vec_free(&found);
    vec_free(&pending);
    return files <= MOST_RESPONSE_FILES ||
           fail(err, "over the limit of %d response files; does one name itself?",
                MOST_RESPONSE_FILES);
}

/* Takes libFuzzer out of a -fsanitize= list. NULL if nothing is left. */
static const char *read_sanitizers(struct arguments *arguments, const char *word,
                                   struct arena *arena) {
    char *rest = arena_string(arena, strchr(word, '=') + 1);
    const char *kept = NULL;
    for (const char *name; (name = strsep(&rest, ","));) {
        arguments->links_engine |= strcmp(name, "fuzzer") == 0;
        arguments->thread_sanitized |= strcmp(name, "thread") == 0;
        arguments->memory_sanitized |= strcmp(name, "memory") == 0;
        if (strcmp(name, "fuzzer") != 0 && strcmp(name, "fuzzer-no-link") != 0)
            kept =
                arena_format(arena, "%s%s%s", kept ? kept : "-fsanitize=", kept ? "," : "", name);
    }
    return kept;
}

static enum argument_kind kind_of_input(const char *path, const char *language) {
    if (language) return strstr(language, "header") ? ARGUMENT_HEADER : ARGUMENT_SOURCE;
    if (matches(path, SOURCES) || matches(path, ASSEMBLY) || strcmp(path, "-") == 0)
        return ARGUMENT_SOURCE;
    return matches(path, HEADERS) ? ARGUMENT_HEADER : ARGUMENT_FILE;
}

static enum argument_kind kind_of_option(const char *word) {
    if (matches(word, DROPPED)) return ARGUMENT_DROPPED;
    if (string_starts_with(word, "-fsanitize-coverage-"))
        return ARGUMENT_OPTION; /* what to leave out */
    if (matches(word, GIVEN_ONLY)) return ARGUMENT_GIVEN_ONLY;
    if (matches(word, STATIC)) return ARGUMENT_STATIC;
    return string_starts_with(word, "-l") ? ARGUMENT_LIBRARY : ARGUMENT_OPTION;
}

static enum product product_of(const char *word) {
    if (matches(word, STOPS_AT_TEXT)) return PRODUCT_TEXT;
    if (strcmp(word, "-c") == 0) return PRODUCT_OBJECTS;
    if (strcmp(word, "-r") == 0 || strcmp(word, "-Wl,-r") == 0) return PRODUCT_PARTIAL;
    if (strcmp(word, "-shared") == 0 || strcmp(word, "--shared") == 0) return PRODUCT_SHARED;
    return PRODUCT_PROGRAM;
}

static void read_option(struct arguments *arguments, struct argument *option, const char **language,
                        struct arena *arena) {
    const char *word = option->word;
    option->kind = kind_of_option(word);
    arguments->is_static |= option->kind == ARGUMENT_STATIC;
    if (product_of(word) < arguments->product) arguments->product = product_of(word);
    if (string_starts_with(word, "-o") || string_starts_with(word, "--output")) {
        arguments->output = argument_value(option);
    } else if (string_starts_with(word, "-x") || string_starts_with(word, "--language")) {
        *language = strcmp(argument_value(option), "none") == 0 ? NULL : argument_value(option);
    } else if (string_starts_with(word, "-fsanitize=")) {
        const char *kept = read_sanitizers(arguments, word, arena);
        if (kept) option->word = kept;
        if (!kept) option->kind = ARGUMENT_DROPPED;
        arguments->sanitized |= kept != NULL;
    }
}

/* A header that was precompiled for the given build suits no variant, which must read the header
 * itself. CMake names the two as `-Xclang -include-pch -Xclang FILE` and `-Xclang -include ...`. */
static void find_included_headers(struct arguments *arguments) {
    struct argument *end = vec_at(&arguments->list, arguments->list.count);
    vec_each (option, &arguments->list) {
        if (option->kind != ARGUMENT_OPTION || !option->value) continue;
        bool paired = strcmp(option->word, "-Xclang") == 0 && option + 1 < end && option[1].value;
        const char *name = paired ? option->value : option->word;
        if (strcmp(name, "-include") == 0 || strcmp(name, "--include") == 0) {
            option->kind = ARGUMENT_INCLUDE;
            option->header = option[paired].value;
        } else if (paired && strcmp(name, "-include-pch") == 0) {
            option->kind = ARGUMENT_GIVEN_ONLY;
        }
        if (paired && option->kind != ARGUMENT_OPTION) option[1].kind = ARGUMENT_GIVEN_ONLY;
    }
}

static void drop_if_engine(struct arguments *arguments, struct argument *input) {
    if (input->kind != ARGUMENT_FILE && input->kind != ARGUMENT_LIBRARY) return;
    bool engine = matches(path_name(input->word), ENGINES);
    arguments->links_engine |= engine;
    if (engine || matches(path_name(input->word), ENGINE_PARTS)) input->kind = ARGUMENT_DROPPED;
}

static void sort_words(struct arguments *arguments, const word_vec *words, struct arena *arena) {
    const char *language = NULL;
    bool linkable = false;
    for (size_t i = 0; i < words->count; i++) {
        struct argument argument = {.word = words->items[i]};
        if (argument.word[0] != '-' || !argument.word[1]) {
            argument.kind = kind_of_input(argument.word, language);
            argument.language = language;
            arguments->has_input = true;
            linkable |= argument.kind != ARGUMENT_HEADER;
        } else {
            if (matches(argument.word, TAKES_VALUE) && i + 1 < words->count)
                argument.value = words->items[++i];
            read_option(arguments, &argument, &language, arena);
            linkable |= argument.kind == ARGUMENT_LIBRARY;
        }
        drop_if_engine(arguments, &argument);
        vec_push(&arguments->list, argument);
    }
    arguments->has_input |= linkable;
    if (!linkable) arguments->product = PRODUCT_TEXT;
}

bool arguments_read(struct arguments *arguments, char *const *words, struct arena *arena,
                    harrier_error *err) {
    *arguments = (struct arguments){.product = PRODUCT_PROGRAM};
    word_vec expanded = {0};
    bool ok = expand_response_files(words, arena, &expanded, err);
    if (ok) sort_words(arguments, &expanded, arena);
    find_included_headers(arguments);
    vec_free(&expanded);
    return ok;
}

const char *argument_value(const struct argument *argument) {
    if (argument->value) return argument->value;
    const char *equals = argument->word[1] == '-' ? strchr(argument->word, '=') : NULL;
    return equals ? equals + 1 : argument->word + 2;
}

bool argument_mentions(const struct argument *argument, const char *text) {
    return argument->word[0] == '-' &&
           (strstr(argument->word, text) || (argument->value && strstr(argument->value, text)));
}

bool arguments_mention(const struct arguments *arguments, const char *text) {
    vec_each (argument, &arguments->list)
        if (argument_mentions(argument, text)) return true;
    return false;
}

bool argument_is_stdin(const struct argument *source) {
    return strcmp(source->word, "-") == 0 || strcmp(source->word, "/dev/stdin") == 0;
}

bool argument_is_assembly(const struct argument *source) {
    return source->language ? string_starts_with(source->language, "assembler")
                            : matches(source->word, ASSEMBLY);
}

void argument_add_to(word_vec *command, const struct argument *argument) {
    vec_push(command, argument->word);
    if (argument->value) vec_push(command, argument->value);
}
