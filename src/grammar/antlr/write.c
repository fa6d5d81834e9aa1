/* The files of a grammar that is written for ANTLR. */
#include "grammar/antlr/write.h"

#include <ctype.h>

#include "base/file.h"
#include "grammar/antlr/antlr.h"
#include "grammar/write.h"

static bool is_letter(uint8_t byte) { return byte < 128 && isalpha(byte); }

static void make_identifier(struct buf *name) {
    static const char *const reserved[] = {
        "catch",   "channels", "finally", "fragment", "grammar", "import",     "lexer",
        "locals",  "mode",     "options", "parser",   "private", "protected",  "public",
        "returns", "rule",     "throws",  "tokens",   "tree",    "parserRule", "scope"};
    for (size_t i = 0; i < name->size; i++)
        if (!is_letter(name->data[i]) && !isdigit(name->data[i])) name->data[i] = '_';
    if (!name->size || !is_letter(name->data[0])) buf_replace(name, 0, 0, bytes_of("r"));
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (!strcmp(buf_text(name), reserved[i])) buf_add_byte(name, '_');
}

static void make_rule_name(struct buf *name) {
    if (name->size && is_letter(name->data[0])) name->data[0] |= 0x20;
    make_identifier(name);
}

/* A combined grammar can have neither modes nor types without a rule. */
static bool needs_own_file(const struct lexer *lexer) {
    if (!lexer) return false;
    vec_each (rule, &lexer->rules)
        if (rule->change_count || g4_is_retyped(lexer, rule)) return true;
    return lexer->modes.count > 1;
}

static bool has_weights(const harrier_grammar *grammar) {
    vec_each (alternative, &grammar->alternatives)
        if (alternative->weight != 1) return true;
    return false;
}

static void tell_losses(const struct g4_writer *to, bool rewritten, struct notices notices) {
    if (has_weights(to->grammar)) notice(notices, "warning: ANTLR cannot carry weights");
    if (rewritten)
        notice(notices, "warning: left recursion that ANTLR refuses has been rewritten; "
                        "the language is the same, but the trees differ");
    if (to->grammar->lexer)
        notice(notices, "warning: labels, associativity, code and comments are not carried over");
    else if (!to->as_utf8)
        notice(notices,
               "warning: ANTLR reads characters, not bytes; have it read inputs as Latin-1");
}

/* `lexer_name` is NULL for a combined grammar. */
static bool write_parser(struct g4_writer *to, const char *name, const char *lexer_name,
                         struct notices notices, harrier_error *err) {
    buf_printf(to->out, "%sgrammar %s;\n", lexer_name ? "parser " : "", name);
    if (lexer_name) buf_printf(to->out, "\noptions { tokenVocab = %s; }\n", lexer_name);
    if (!to->grammar->lexer) {
        const char *start = to->names.of_rule[to->grammar->start];
        buf_printf(to->out, "\n%s\n    : %s EOF\n    ;\n", naming_invent(&to->names, "input", 1),
                   start);
    }
    bool rewritten = false;
    if (!g4_write_rules(to, &rewritten, err)) return false;
    if (!lexer_name) g4_write_tokens(to);
    tell_losses(to, rewritten, notices);
    return true;
}

static bool write_lexer(struct g4_writer *to, const char *parser_path, const char *name,
                        struct notices notices, harrier_error *err) {
    int folder_length = (int)(path_name(parser_path) - parser_path);
    char *path = mem_format("%.*s%s.g4", folder_length, parser_path, name);
    struct buf text = {0}, *parser_text = to->out;
    to->out = &text;
    buf_printf(&text, "lexer grammar %s;\n", name);
    g4_write_tokens(to);
    to->out = parser_text;
    bool ok =
        grammar_check_not_source(to->grammar, path, err) && file_write(path, buf_bytes(&text), err);
    if (ok) notice(notices, "wrote %s, since this lexer needs a file of its own", path);
    buf_free(&text);
    free(path);
    return ok;
}

bool antlr_write(const harrier_grammar *grammar, const char *path, struct notices notices,
                 harrier_error *err) {
    struct buf text = {0}, name = {0};
    struct bytes stem = bytes_at(path_name(path), (size_t)(path_extension(path) - path_name(path)));
    buf_add(&name, stem);
    make_identifier(&name);
    if (!bytes_equal(buf_bytes(&name), stem))
        notice(notices, "warning: ANTLR wants a file to be named as its grammar; rename it %s.g4",
               buf_text(&name));
    char *lexer_name =
        needs_own_file(grammar->lexer) ? mem_format("%sLexer", buf_text(&name)) : NULL;
    struct g4_writer to = {
        .grammar = grammar, .names = naming_make(grammar, make_rule_name), .out = &text};
    g4_prepare_terminals(&to);
    bool ok = write_parser(&to, buf_text(&name), lexer_name, notices, err) &&
              (!lexer_name || write_lexer(&to, path, lexer_name, notices, err)) &&
              file_write(path, buf_bytes(&text), err);
    g4_release_terminals(&to);
    naming_free(&to.names);
    free(lexer_name);
    buf_free(&name);
    buf_free(&text);
    return ok;
}
