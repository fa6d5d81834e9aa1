/* Chooses a grammar's reader by the file's name. */
#include <ctype.h>
#include <strings.h>

#include "base/file.h"
#include "grammar/antlr/antlr.h"
#include "grammar/read.h"

static const char SEVERAL_FILES[] =
    "name one grammar file, an ANTLR lexer and parser (.g4), a yacc "
    "and a flex file (.y and .l), or several .abnf files";

uint8_t byte_in_case(uint8_t byte, enum letter_case letter_case) {
    if (byte > 0x7f || letter_case == CASE_AS_WRITTEN) return byte;
    return (uint8_t)(letter_case == CASE_LOWER ? tolower(byte) : toupper(byte));
}

static void fold_classes(harrier_grammar *grammar, enum letter_case letter_case) {
    vec_each (class, &grammar->classes) {
        struct byte_class folded = {0};
        for (unsigned byte = 0; byte <= UINT8_MAX; byte++)
            if (class_has(class, byte))
                class_add(&folded, byte_in_case((uint8_t)byte, letter_case));
        *class = folded;
    }
}

/* Literals that become equal merge, so all are numbered anew. */
static void fold_literals(harrier_grammar *grammar, enum letter_case letter_case) {
    struct interner folded = {0};
    struct buf text = {0};
    vec_each (alternative, &grammar->alternatives) {
        struct symbol *symbols = (struct symbol *)alternative->symbols;
        for (uint32_t i = 0; i < alternative->count; i++) {
            if (symbols[i].kind != SYMBOL_LITERAL) continue;
            buf_set(&text, grammar_literal(grammar, symbols[i]));
            for (size_t at = 0; at < text.size; at++)
                text.data[at] = byte_in_case(text.data[at], letter_case);
            symbols[i] = symbol_of(SYMBOL_LITERAL, intern(&folded, buf_bytes(&text)));
        }
    }
    buf_free(&text);
    interner_free(&grammar->literals);
    grammar->literals = folded;
}

/* `list` has a space after each. A template for configure, such as grammar.y.in, counts too. */
static bool has_extension(const char *path, const char *list) {
    const char *name = path_name(path);
    size_t length = strlen(name) - (strcmp(path_extension(name), ".in") ? 0 : strlen(".in"));
    for (size_t size; (size = strcspn(list, " ")); list += size + 1)
        if (length > size && !strncasecmp(name + length - size, list, size)) return true;
    return false;
}

/* A name such as /dev/stdin says nothing, but no .bnf file starts as JSON does. */
static bool is_json(const char *path, struct bytes text) {
    const char *start = (const char *)text.data;
    start += strspn(start, " \t\r\n");
    return has_extension(path, ".json ") ||
           (!has_extension(path, ".bnf ") && (*start == '{' || *start == '['));
}

harrier_grammar *grammar_read_plain(struct source source, const char *start, struct notices notices,
                                    harrier_error *err) {
    if (is_json(source.name, source.text)) return grammar_read_json(source, start, notices, err);
    return grammar_read_bnf(source, start, notices, err);
}

static harrier_grammar *plain_load(const struct grammar_request *request, harrier_error *err) {
    if (request->path_count != 1) return fail(err, "%s", SEVERAL_FILES), NULL;
    struct source source;
    if (!source_read(&source, request->paths[0], "grammar", GRAMMAR_FILE_LIMIT, err)) return NULL;
    return grammar_read_plain(source, request->start, request->notices, err);
}

#define FLEX_EXTENSIONS ".l .ll .lex .lpp .lxx .l++ .flex "
#define YACC_EXTENSIONS ".y .yy .ypp .yxx .y++ .yacc .lemon "

/* The last takes any other name. */
static const struct format {
    const char *extensions;
    harrier_grammar *(*load)(const struct grammar_request *request, harrier_error *err);
} FORMATS[] = {
    {".g4 ", antlr_load},
    {YACC_EXTENSIONS FLEX_EXTENSIONS, yacc_load},
    {".abnf ", abnf_load},
    {"", plain_load},
};

bool grammar_is_flex(const char *path) { return has_extension(path, FLEX_EXTENSIONS); }
bool grammar_is_yacc(const char *path) { return has_extension(path, YACC_EXTENSIONS); }

static const struct format *format_of(const char *path) {
    const struct format *format = FORMATS;
    while (*format->extensions && !has_extension(path, format->extensions)) format++;
    return format;
}

static harrier_grammar *read_grammar(const struct grammar_request *request, harrier_error *err) {
    const struct format *format = format_of(request->path_count ? request->paths[0] : "");
    for (size_t i = 1; i < request->path_count; i++)
        if (format_of(request->paths[i]) != format) return fail(err, "%s", SEVERAL_FILES), NULL;
    return format->load(request, err);
}

harrier_grammar *grammar_load(const struct grammar_request *request, harrier_error *err) {
    harrier_grammar *grammar = read_grammar(request, err);
    if (!grammar || request->letter_case == CASE_AS_WRITTEN) return grammar;
    fold_classes(grammar, request->letter_case);
    fold_literals(grammar, request->letter_case);
    return grammar;
}
