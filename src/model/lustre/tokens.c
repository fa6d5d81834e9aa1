#include "model/lustre/tokens.h"

#include <ctype.h>
#include <stdio.h>

/* Four for each term that a model may have. */
enum { TOKEN_LIMIT = 16 << 20 };

static const char *const keywords[] = {
    "and",   "assert",   "bool", "condact", "const",   "div",    "else",     "enum",
    "false", "floor",    "if",   "int",     "let",     "mod",    "node",     "not",
    "of",    "function", "or",   "pre",     "returns", "struct", "subrange", "real",
    "tel",   "then",     "true", "type",    "var",     "xor"};
static const char *const directives[] = {"--%PROPERTY", "--%MAIN", "--%IVC", "--%REALIZABLE"};
static const char *const pairs[] = {"->", "=>", "<=", ">=", "<>", ":="};

static bool in_name(char c) { return isalnum((unsigned char)c) || (c && strchr("_~!", c)); }

static size_t count_digits(const char *text) { return strspn(text, "0123456789"); }

/* The length of the first of `words` that `text` starts with; 0 if none. */
static size_t match(const char *text, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (string_starts_with(text, words[i])) return strlen(words[i]);
    return 0;
}

static bool is_keyword(struct bytes word) {
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (word.data[0] == (uint8_t)keywords[i][0] && bytes_equal(word, bytes_of(keywords[i])))
            return true;
    return false;
}

static bool skip_blanks(const struct tokens *in, size_t *at) {
    const char *text = (const char *)in->source->text.data;
    for (;;) {
        const char *here = text + *at;
        if (isspace((unsigned char)*here)) {
            ++*at;
        } else if (here[0] == '-' && here[1] == '-' && here[2] != '%') {
            *at += strcspn(here, "\n\r");
        } else if (here[0] == '(' && here[1] == '*') {
            const char *end = strstr(here + 2, "*)");
            if (!end) return fail_at(in->err, in->source, *at, "this comment has no closing *)");
            *at = (size_t)(end + 2 - text);
        } else {
            return true;
        }
    }
}

static bool scan_token(const struct tokens *in, struct lustre_token *token) {
    const char *text = (const char *)in->source->text.data + token->offset;
    size_t size = count_digits(text);
    token->kind = TOKEN_FIXED;
    if (token->offset == in->source->text.size) {
        token->kind = TOKEN_END;
    } else if (size) {
        size_t fraction = text[size] == '.' ? count_digits(text + size + 1) : 0;
        token->kind = fraction ? TOKEN_REAL : TOKEN_INTEGER;
        if (fraction) size += 1 + fraction;
    } else if (in_name(*text)) {
        while (in_name(text[size])) size++;
        if (!is_keyword(bytes_at(text, size))) token->kind = TOKEN_NAME;
    } else if (strncmp(text, "--%", 3) == 0) {
        size = match(text, directives, COUNT_OF(directives));
        if (!size)
            return fail_at(in->err, in->source, token->offset,
                           "unknown directive; there are --%%PROPERTY, --%%MAIN, --%%IVC and "
                           "--%%REALIZABLE (for a comment, put a space before the %%)");
    } else if (*text && strchr("()[]{},;:.=<>+-*/", *text)) {
        size = max_size(1, match(text, pairs, COUNT_OF(pairs)));
    } else {
        return fail_at(in->err, in->source, token->offset, "this character is not part of Lustre%s",
                       isascii(*text) ? "" : ", which is ASCII outside its comments");
    }
    token->size = (uint32_t)size;
    return true;
}

bool tokens_scan(struct tokens *in) {
    size_t at = 0, line_start = 0;
    struct lustre_token token = {.line = 1};
    do {
        size_t from = at;
        if (!skip_blanks(in, &at)) return false;
        for (; from < at; from++) {
            if (in->source->text.data[from] != '\n') continue;
            token.line++;
            line_start = from + 1;
        }
        token.offset = (uint32_t)at;
        token.column = (uint32_t)(at - line_start + 1);
        if (!scan_token(in, &token)) return false;
        if (in->all.count == TOKEN_LIMIT)
            return fail_at(in->err, in->source, at, "here the file passes the limit of %d tokens",
                           TOKEN_LIMIT);
        vec_push(&in->all, token);
        at += token.size;
    } while (token.kind != TOKEN_END);
    return true;
}

const struct lustre_token *tokens_peek(const struct tokens *in, size_t ahead) {
    return &in->all.items[min_size(in->next + ahead, in->all.count - 1)];
}

struct bytes tokens_text(const struct tokens *in, const struct lustre_token *token) {
    return bytes_slice(in->source->text, token->offset, token->offset + token->size);
}

bool tokens_at(const struct tokens *in, size_t ahead, const char *fixed) {
    const struct lustre_token *token = tokens_peek(in, ahead);
    return token->kind == TOKEN_FIXED && bytes_equal(tokens_text(in, token), bytes_of(fixed));
}

bool tokens_accept(struct tokens *in, const char *fixed) {
    if (!tokens_at(in, 0, fixed)) return false;
    in->next++;
    return true;
}

bool tokens_expect(struct tokens *in, const char *fixed) {
    if (tokens_accept(in, fixed)) return true;
    char wanted[32];
    snprintf(wanted, sizeof wanted, "'%s'", fixed);
    return fail_expected(in, wanted);
}

void tokens_unexpected(const struct tokens *in, const char *wanted) {
    enum { MOST_SHOWN = 60 };
    const struct lustre_token *token = tokens_peek(in, 0);
    if (token->kind == TOKEN_END)
        error_set_at(in->err, in->source, token->offset, "expected %s, but the file ends", wanted);
    else
        error_set_at(in->err, in->source, token->offset, "expected %s, but found '%.*s'", wanted,
                     (int)min_size(token->size, MOST_SHOWN), tokens_text(in, token).data);
}
