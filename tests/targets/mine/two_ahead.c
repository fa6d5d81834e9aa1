/* A Pratt parser with two tokens of lookahead, tables of function pointers, and a count of errors.
 */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum {
    ILLEGAL,
    END,
    IDENT,
    INT,
    ASSIGN,
    PLUS,
    MINUS,
    BANG,
    STAR,
    LT,
    EQ,
    NOT_EQ,
    COMMA,
    SEMICOLON,
    LPAREN,
    RPAREN,
    LBRACE,
    RBRACE,
    FUNCTION,
    LET,
    TRUE,
    FALSE,
    IF,
    ELSE,
    RETURN,
    NTYPES
} Type;
typedef struct {
    Type type;
    char literal[32];
} Token;
typedef struct {
    const uint8_t *input;
    size_t length, read;
    int ch;
    Token cur, peek;
    int errors, depth;
} Parser;
enum { LOWEST, EQUALS, LESS, SUM, PRODUCT, PREFIX, CALL };

static void read_char(Parser *p) {
    p->ch = p->read < p->length ? p->input[p->read] : -1;
    p->read++;
}
static bool is_letter(int c) {
    return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') || c == '_';
}
static bool is_digit(int c) { return '0' <= c && c <= '9'; }
static Type lookup_ident(const char *s) {
    if (!strcmp(s, "fn")) return FUNCTION;
    if (!strcmp(s, "let")) return LET;
    if (!strcmp(s, "true")) return TRUE;
    if (!strcmp(s, "false")) return FALSE;
    if (!strcmp(s, "if")) return IF;
    if (!strcmp(s, "else")) return ELSE;
    if (!strcmp(s, "return")) return RETURN;
    return IDENT;
}
static void lex(Parser *p, Token *t) {
    static const char marks[] = "=+-!*<,;(){}";
    static const Type types[] = {ASSIGN, PLUS,      MINUS,  BANG,   STAR,   LT,
                                 COMMA,  SEMICOLON, LPAREN, RPAREN, LBRACE, RBRACE};
    while (p->ch == ' ' || p->ch == '\t' || p->ch == '\n' || p->ch == '\r') read_char(p);
    if (p->ch < 0)
        t->type = END;
    else if (is_letter(p->ch)) {
        size_t n = 0;
        for (; is_letter(p->ch); read_char(p))
            if (n < sizeof t->literal - 1) t->literal[n++] = (char)p->ch;
        t->literal[n] = 0;
        t->type = lookup_ident(t->literal);
    } else if (is_digit(p->ch)) {
        while (is_digit(p->ch)) read_char(p);
        t->type = INT;
    } else {
        const char *mark = p->ch ? strchr(marks, p->ch) : NULL;
        t->type = mark ? types[mark - marks] : ILLEGAL;
        read_char(p);
        if ((t->type == ASSIGN || t->type == BANG) && p->ch == '=') {
            t->type = t->type == BANG ? NOT_EQ : EQ;
            read_char(p);
        }
    }
}
static void next_token(Parser *p) {
    p->cur = p->peek;
    lex(p, &p->peek);
}
static bool expect_peek(Parser *p, Type t) {
    if (p->peek.type != t) {
        p->errors++;
        return false;
    }
    next_token(p);
    return true;
}
static void parse_expression(Parser *p, int precedence);
static void parse_statement(Parser *p);
static const int precedences[NTYPES] = {
    [EQ] = EQUALS, [NOT_EQ] = EQUALS, [LT] = LESS,    [PLUS] = SUM,
    [MINUS] = SUM, [STAR] = PRODUCT,  [LPAREN] = CALL};

static void parse_block(Parser *p) {
    if (!expect_peek(p, LBRACE)) return;
    for (next_token(p); p->cur.type != RBRACE && !p->errors; next_token(p)) parse_statement(p);
}
static void parse_literal(Parser *p) { (void)p; }
static void parse_prefix(Parser *p) {
    next_token(p);
    parse_expression(p, PREFIX);
}
static void parse_grouped(Parser *p) {
    next_token(p);
    parse_expression(p, LOWEST);
    expect_peek(p, RPAREN);
}
static void parse_if(Parser *p) {
    if (!expect_peek(p, LPAREN)) return;
    parse_grouped(p);
    parse_block(p);
    if (p->peek.type == ELSE) {
        next_token(p);
        parse_block(p);
    }
}
static void parse_function(Parser *p) {
    if (!expect_peek(p, LPAREN)) return;
    if (p->peek.type != RPAREN)
        while (expect_peek(p, IDENT) && p->peek.type == COMMA) next_token(p);
    if (expect_peek(p, RPAREN)) parse_block(p);
}
static void parse_infix(Parser *p) {
    int precedence = precedences[p->cur.type];
    next_token(p);
    parse_expression(p, precedence);
}
static void parse_call(Parser *p) {
    if (p->peek.type != RPAREN) {
        next_token(p);
        parse_expression(p, LOWEST);
        while (p->peek.type == COMMA) {
            next_token(p);
            next_token(p);
            parse_expression(p, LOWEST);
        }
    }
    expect_peek(p, RPAREN);
}
static void (*const prefix_fns[NTYPES])(Parser *) = {
    [IDENT] = parse_literal,  [INT] = parse_literal, [TRUE] = parse_literal,
    [FALSE] = parse_literal,  [BANG] = parse_prefix, [MINUS] = parse_prefix,
    [LPAREN] = parse_grouped, [IF] = parse_if,       [FUNCTION] = parse_function};
static void parse_expression(Parser *p, int precedence) {
    if (!prefix_fns[p->cur.type] || p->depth > 400) {
        p->errors++;
        return;
    }
    p->depth++;
    prefix_fns[p->cur.type](p);
    while (!p->errors && precedence < precedences[p->peek.type]) {
        next_token(p);
        (p->cur.type == LPAREN ? parse_call : parse_infix)(p);
    }
    p->depth--;
}
static void parse_statement(Parser *p) {
    if (p->cur.type == LET) {
        if (!expect_peek(p, IDENT) || !expect_peek(p, ASSIGN)) return;
        next_token(p);
    } else if (p->cur.type == RETURN)
        next_token(p);
    parse_expression(p, LOWEST);
    expect_peek(p, SEMICOLON);
}
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Parser p = {.input = data, .length = size};
    read_char(&p);
    next_token(&p);
    for (next_token(&p); p.cur.type != END && !p.errors; next_token(&p)) parse_statement(&p);
    return p.errors ? -1 : 0;
}
