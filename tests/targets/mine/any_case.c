/* A BASIC: case-insensitive keywords, statements end at a newline, longjmp on error. */
#include <ctype.h>
#include <setjmp.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

enum tok {
    T_EOF,
    T_NL,
    T_NUM,
    T_STR,
    T_NAME,
    T_LE,
    T_GE,
    T_NE,
    T_LET = 256,
    T_PRINT,
    T_INPUT,
    T_IF,
    T_THEN,
    T_ELSE,
    T_ENDIF,
    T_FOR,
    T_TO,
    T_STEP,
    T_NEXT,
    T_WHILE,
    T_WEND,
    T_GOTO,
    T_AND,
    T_OR,
    T_NOT
};
static const struct {
    const char *name;
    int tok;
} keywords[] = {{"LET", T_LET},     {"PRINT", T_PRINT}, {"INPUT", T_INPUT},
                {"IF", T_IF},       {"THEN", T_THEN},   {"ELSE", T_ELSE},
                {"ENDIF", T_ENDIF}, {"FOR", T_FOR},     {"TO", T_TO},
                {"STEP", T_STEP},   {"NEXT", T_NEXT},   {"WHILE", T_WHILE},
                {"WEND", T_WEND},   {"GOTO", T_GOTO},   {"AND", T_AND},
                {"OR", T_OR},       {"NOT", T_NOT},     {0, 0}};
struct parser {
    const uint8_t *src;
    size_t len, pos;
    int tok, depth;
    jmp_buf fail;
};

static int peek(struct parser *P) { return P->pos < P->len ? P->src[P->pos] : -1; }
static void die(struct parser *P) { longjmp(P->fail, 1); }

static void advance(struct parser *P) {
    while (peek(P) == ' ' || peek(P) == '\t') P->pos++;
    if (peek(P) == '\'')
        while (peek(P) != '\n' && peek(P) != -1) P->pos++;
    int c = peek(P);
    if (c == -1) {
        P->tok = T_EOF;
        return;
    }
    if (isdigit(c)) {
        while (isdigit(peek(P))) P->pos++;
        if (peek(P) == '.') {
            P->pos++;
            while (isdigit(peek(P))) P->pos++;
        }
        P->tok = T_NUM;
    } else if (isalpha(c)) {
        char word[64];
        int n = 0;
        while (isalnum(peek(P))) {
            if (n < 63) word[n++] = toupper(peek(P));
            P->pos++;
        }
        word[n] = 0;
        P->tok = T_NAME;
        for (int i = 0; keywords[i].name; i++)
            if (!strcmp(word, keywords[i].name)) P->tok = keywords[i].tok;
        if (P->tok == T_NAME && peek(P) == '$') P->pos++;
    } else if (c == '"') {
        P->pos++;
        while (peek(P) != '"') {
            if (peek(P) == -1 || peek(P) == '\n') die(P);
            P->pos++;
        }
        P->pos++;
        P->tok = T_STR;
    } else {
        P->pos++;
        if (c == '\n')
            P->tok = T_NL;
        else if (c == '<' && peek(P) == '=') {
            P->pos++;
            P->tok = T_LE;
        } else if (c == '<' && peek(P) == '>') {
            P->pos++;
            P->tok = T_NE;
        } else if (c == '>' && peek(P) == '=') {
            P->pos++;
            P->tok = T_GE;
        } else if (c && strchr("+-*/()=<>,;", c))
            P->tok = c;
        else
            die(P);
    }
}
static int match(struct parser *P, int t) {
    if (P->tok != t) return 0;
    advance(P);
    return 1;
}
static void expect(struct parser *P, int t) {
    if (!match(P, t)) die(P);
}
static void expression(struct parser *P);
static void block(struct parser *P);

static void primary(struct parser *P) {
    if (++P->depth > 200) die(P);
    if (match(P, '-'))
        primary(P);
    else if (match(P, '(')) {
        expression(P);
        expect(P, ')');
    } else if (match(P, T_NAME)) {
        if (match(P, '(')) {
            expression(P);
            expect(P, ')');
        }
    } else if (!match(P, T_NUM) && !match(P, T_STR))
        die(P);
    P->depth--;
}
static void term(struct parser *P) {
    do primary(P);
    while (match(P, '*') || match(P, '/'));
}
static void sum(struct parser *P) {
    do term(P);
    while (match(P, '+') || match(P, '-'));
}
static void relation(struct parser *P) {
    while (match(P, T_NOT)) {
    }
    sum(P);
    switch (P->tok) {
    case '=':
    case '<':
    case '>':
    case T_LE:
    case T_GE:
    case T_NE: advance(P); sum(P);
    }
}
static void expression(struct parser *P) {
    do relation(P);
    while (match(P, T_AND) || match(P, T_OR));
}

static void statement(struct parser *P) {
    switch (P->tok) {
    case T_LET: advance(P); /* fall through */
    case T_NAME:
        expect(P, T_NAME);
        expect(P, '=');
        expression(P);
        break;
    case T_PRINT:
        advance(P);
        if (P->tok != T_NL) do
                expression(P);
            while (match(P, ',') || match(P, ';'));
        break;
    case T_INPUT:
        advance(P);
        do expect(P, T_NAME);
        while (match(P, ','));
        break;
    case T_GOTO:
        advance(P);
        expect(P, T_NUM);
        break;
    case T_IF:
        advance(P);
        expression(P);
        expect(P, T_THEN);
        expect(P, T_NL);
        block(P);
        if (match(P, T_ELSE)) {
            expect(P, T_NL);
            block(P);
        }
        expect(P, T_ENDIF);
        break;
    case T_FOR:
        advance(P);
        expect(P, T_NAME);
        expect(P, '=');
        expression(P);
        expect(P, T_TO);
        expression(P);
        if (match(P, T_STEP)) expression(P);
        expect(P, T_NL);
        block(P);
        expect(P, T_NEXT);
        match(P, T_NAME);
        break;
    case T_WHILE:
        advance(P);
        expression(P);
        expect(P, T_NL);
        block(P);
        expect(P, T_WEND);
        break;
    case T_NL: break;
    default: die(P);
    }
    expect(P, T_NL);
}
static void block(struct parser *P) {
    if (++P->depth > 200) die(P);
    while (P->tok != T_EOF && P->tok != T_ELSE && P->tok != T_ENDIF && P->tok != T_NEXT &&
           P->tok != T_WEND)
        statement(P);
    P->depth--;
}
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct parser P = {.src = data, .len = size};
    if (setjmp(P.fail)) return -1;
    advance(&P);
    block(&P);
    return P.tok == T_EOF ? 0 : -1;
}
