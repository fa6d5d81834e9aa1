/* A harness for a scripting language. Keywords come from a switch on their letters; expressions
 * from a table of precedences. After an error the parser sets a flag and reads on. */
#include <harrier/target.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum kind { END = 128, ERROR, NAME, NUMBER, STRING, ARROW, LET, LOOP, IF, IN, ELSE, FOR, FN, TRUE };

struct token {
    int kind;
    const char *start;
    size_t length;
};

struct parser {
    const char *at;
    struct token current, previous;
    bool failed;
};

static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || c == '_'; }
static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static int if_rest(const char *start, size_t length, size_t known, const char *rest, int kind) {
    return length == known + strlen(rest) && memcmp(start + known, rest, length - known) == 0
               ? kind
               : NAME;
}

static int word_kind(const char *start, size_t length) {
    if (length < 2) return NAME;
    switch (start[0]) {
    case 'e': return if_rest(start, length, 1, "lse", ELSE);
    case 't': return if_rest(start, length, 1, "rue", TRUE);
    case 'i': return length > 2 ? NAME : start[1] == 'f' ? IF : start[1] == 'n' ? IN : NAME;
    case 'f': return start[1] == 'n' && length == 2 ? FN : if_rest(start, length, 1, "or", FOR);
    case 'l':
        return start[1] == 'e' ? if_rest(start, length, 2, "t", LET)
                               : if_rest(start, length, 1, "oop", LOOP);
    default: return NAME;
    }
}

static void skip_blanks(struct parser *parser) {
    for (;;) {
        char c = *parser->at;
        if (c == ' ' || c == '\n' || c == '\t')
            parser->at++;
        else if (c == '/' && parser->at[1] == '/')
            while (*parser->at && *parser->at != '\n') parser->at++;
        else
            return;
    }
}

static int scan_kind(struct parser *parser) {
    const char *start = parser->at;
    if (!*start) return END;
    char c = *parser->at++;
    if (is_letter(c)) {
        while (is_letter(*parser->at) || is_digit(*parser->at)) parser->at++;
        return word_kind(start, (size_t)(parser->at - start));
    }
    if (is_digit(c)) {
        while (is_digit(*parser->at)) parser->at++;
        if (*parser->at == '.' && is_digit(parser->at[1])) do
                parser->at++;
            while (is_digit(*parser->at));
        return NUMBER;
    }
    if (c == '"') {
        while (*parser->at && *parser->at != '"') parser->at++;
        return *parser->at ? (parser->at++, STRING) : ERROR;
    }
    if (c == '=' && *parser->at == '>') return parser->at++, ARROW;
    return c > 0 ? c : ERROR;
}

static struct token scan(struct parser *parser) {
    skip_blanks(parser);
    struct token token = {.start = parser->at};
    token.kind = scan_kind(parser);
    token.length = (size_t)(parser->at - token.start);
    return token;
}

static void advance(struct parser *parser) {
    parser->previous = parser->current;
    parser->current = scan(parser);
}

static bool check(const struct parser *parser, int kind) { return parser->current.kind == kind; }

static bool match(struct parser *parser, int kind) {
    if (!check(parser, kind)) return false;
    advance(parser);
    return true;
}

static void consume(struct parser *parser, int kind) {
    if (!match(parser, kind)) parser->failed = true;
}

static void expression(struct parser *parser, int least);
static void block(struct parser *parser);

static void items(struct parser *parser, int closer) {
    if (!check(parser, closer)) do
            expression(parser, 1);
        while (match(parser, ','));
    consume(parser, closer);
}

static void lambda(struct parser *parser) {
    while (match(parser, NAME)) continue;
    if (match(parser, ARROW))
        expression(parser, 1);
    else
        block(parser);
}

static void prefix(struct parser *parser) {
    advance(parser);
    switch (parser->previous.kind) {
    case NAME:
    case NUMBER:
    case STRING:
    case TRUE: break;
    case '-':
    case '!': expression(parser, 4); break;
    case '[': items(parser, ']'); break;
    case FN: lambda(parser); break;
    case '(':
        expression(parser, 1);
        consume(parser, ')');
        break;
    default: parser->failed = true;
    }
}

static void expression(struct parser *parser, int least) {
    static const int precedences[256] = {
        ['<'] = 1, ['>'] = 1, ['+'] = 2, ['-'] = 2, ['*'] = 3, ['/'] = 3, ['('] = 5, ['.'] = 5};
    prefix(parser);
    for (int precedence; (precedence = precedences[parser->current.kind]) >= least;) {
        advance(parser);
        if (parser->previous.kind == '(')
            items(parser, ')');
        else if (parser->previous.kind == '.')
            consume(parser, NAME);
        else
            expression(parser, precedence + 1);
    }
}

static void if_statement(struct parser *parser) {
    expression(parser, 1);
    block(parser);
    if (match(parser, ELSE)) match(parser, IF) ? if_statement(parser) : block(parser);
}

static void statement(struct parser *parser) {
    if (match(parser, IF)) {
        if_statement(parser);
    } else if (match(parser, LOOP)) {
        block(parser);
    } else if (match(parser, FOR)) {
        consume(parser, NAME);
        consume(parser, IN);
        expression(parser, 1);
        block(parser);
    } else {
        if (match(parser, LET)) consume(parser, NAME), consume(parser, '=');
        expression(parser, 1);
        consume(parser, ';');
    }
}

static void block(struct parser *parser) {
    consume(parser, '{');
    while (!check(parser, '}') && !check(parser, END)) statement(parser);
    consume(parser, '}');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    struct parser parser = {.at = text, .failed = strlen(text) != size};
    advance(&parser);
    while (!check(&parser, END)) statement(&parser);
    if (parser.failed) harrier_reject();
    free(text);
    return 0;
}
