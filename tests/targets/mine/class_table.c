/* A Pascal: a table of character classes, Token structs returned by value, a malloc'd AST, NULL on
 * error, keywords by a switch on the first letter and the length. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { C_BAD, C_SPACE, C_DIGIT, C_ALPHA, C_PUNCT };
static const unsigned char classes[256] = {
    [' '] = C_SPACE,         ['\t'] = C_SPACE,        ['\n'] = C_SPACE,
    ['\r'] = C_SPACE,        ['0' ... '9'] = C_DIGIT, ['a' ... 'z'] = C_ALPHA,
    ['A' ... 'Z'] = C_ALPHA, ['(' ... '/'] = C_PUNCT, [':' ... '>'] = C_PUNCT};
typedef enum {
    TK_ERROR,
    TK_EOF,
    TK_IDENT,
    TK_NUMBER,
    TK_ASSIGN,
    TK_RELOP,
    TK_BEGIN = 128,
    TK_CALL,
    TK_CONST,
    TK_DO,
    TK_END,
    TK_ELSE,
    TK_IF,
    TK_ODD,
    TK_PROCEDURE,
    TK_REPEAT,
    TK_THEN,
    TK_UNTIL,
    TK_VAR,
    TK_WHILE
} TokenType;
typedef struct {
    int type;
    const char *start;
    int length;
} Token;
typedef struct {
    const char *cur, *end;
} Lexer;
typedef struct Node {
    Token tok;
    struct Node *kid[3], *all;
} Node;
typedef struct {
    Lexer lex;
    Token tok;
    Node *nodes;
    int depth;
} Parser;

static int rest(const char *s, int n, const char *word, int type) {
    return n == (int)strlen(word) + 1 && memcmp(s + 1, word, (size_t)n - 1) == 0 ? type : TK_IDENT;
}
static int word_type(const char *s, int n) {
    switch (s[0]) {
    case 'b': return rest(s, n, "egin", TK_BEGIN);
    case 'c': return n == 4 ? rest(s, n, "all", TK_CALL) : rest(s, n, "onst", TK_CONST);
    case 'd': return rest(s, n, "o", TK_DO);
    case 'e': return n == 3 ? rest(s, n, "nd", TK_END) : rest(s, n, "lse", TK_ELSE);
    case 'i': return n == 2 && s[1] == 'f' ? TK_IF : TK_IDENT;
    case 'o': return rest(s, n, "dd", TK_ODD);
    case 'p': return rest(s, n, "rocedure", TK_PROCEDURE);
    case 'r': return rest(s, n, "epeat", TK_REPEAT);
    case 't': return rest(s, n, "hen", TK_THEN);
    case 'u': return rest(s, n, "ntil", TK_UNTIL);
    case 'v': return rest(s, n, "ar", TK_VAR);
    case 'w': return rest(s, n, "hile", TK_WHILE);
    }
    return TK_IDENT;
}
static int class_at(Lexer *l) { return l->cur < l->end ? classes[(unsigned char)*l->cur] : C_BAD; }
static int follows(Lexer *l, char c) { return l->cur < l->end && *l->cur == c ? (l->cur++, 1) : 0; }
static Token scan(Lexer *l) {
    for (;;) {
        while (class_at(l) == C_SPACE) l->cur++;
        if (!follows(l, '{')) break;
        while (!follows(l, '}'))
            if (l->cur++ == l->end) return (Token){TK_ERROR, --l->cur, 0};
    }
    Token t = {TK_ERROR, l->cur, 0};
    if (l->cur == l->end)
        t.type = TK_EOF;
    else if (class_at(l) == C_DIGIT) {
        while (class_at(l) == C_DIGIT) l->cur++;
        t.type = TK_NUMBER;
    } else if (class_at(l) == C_ALPHA) {
        while (class_at(l) == C_ALPHA || class_at(l) == C_DIGIT) l->cur++;
        t.type = word_type(t.start, (int)(l->cur - t.start));
    } else if (class_at(l) == C_PUNCT) {
        t.type = (unsigned char)*l->cur++;
        if (t.type == ':' && follows(l, '='))
            t.type = TK_ASSIGN;
        else if (t.type == '<') {
            if (!follows(l, '=')) follows(l, '>');
            t.type = TK_RELOP;
        } else if (t.type == '>') {
            follows(l, '=');
            t.type = TK_RELOP;
        }
    }
    t.length = (int)(l->cur - t.start);
    return t;
}
static Token next(Parser *p) {
    Token t = p->tok;
    p->tok = scan(&p->lex);
    return t;
}
static Node *node(Parser *p, Token t) {
    Node *n = calloc(1, sizeof *n);
    n->tok = t;
    n->all = p->nodes;
    return p->nodes = n;
}
static Node *take(Parser *p, int type) { return p->tok.type == type ? node(p, next(p)) : NULL; }
static Node *expression(Parser *p);
static Node *factor(Parser *p) {
    if (p->tok.type == TK_IDENT || p->tok.type == TK_NUMBER) return node(p, next(p));
    if (!take(p, '(') || ++p->depth > 200) return NULL;
    Node *n = expression(p);
    p->depth--;
    return n && take(p, ')') ? n : NULL;
}
static Node *term(Parser *p) {
    Node *n = factor(p);
    while (n && (p->tok.type == '*' || p->tok.type == '/')) {
        Node *o = node(p, next(p));
        o->kid[0] = n;
        n = (o->kid[1] = factor(p)) ? o : NULL;
    }
    return n;
}
static Node *expression(Parser *p) {
    take(p, '-');
    Node *n = term(p);
    while (n && (p->tok.type == '+' || p->tok.type == '-')) {
        Node *o = node(p, next(p));
        o->kid[0] = n;
        n = (o->kid[1] = term(p)) ? o : NULL;
    }
    return n;
}
static Node *condition(Parser *p) {
    if (take(p, TK_ODD)) return expression(p);
    if (!expression(p) || !(take(p, '=') || take(p, TK_RELOP))) return NULL;
    return expression(p);
}
static Node *statement(Parser *p);
static Node *statements(Parser *p) {
    Node *n;
    do n = statement(p);
    while (n && take(p, ';'));
    return n;
}
static Node *statement(Parser *p) {
    Node *n = node(p, p->tok);
    switch (next(p).type) {
    case TK_IDENT: return take(p, TK_ASSIGN) && (n->kid[0] = expression(p)) ? n : NULL;
    case TK_CALL: return take(p, TK_IDENT);
    case TK_BEGIN: return (n->kid[0] = statements(p)) && take(p, TK_END) ? n : NULL;
    case TK_REPEAT:
        return (n->kid[0] = statements(p)) && take(p, TK_UNTIL) && condition(p) ? n : NULL;
    case TK_WHILE:
        return (n->kid[0] = condition(p)) && take(p, TK_DO) && (n->kid[1] = statement(p)) ? n
                                                                                          : NULL;
    case TK_IF:
        if (!(n->kid[0] = condition(p)) || !take(p, TK_THEN) || !(n->kid[1] = statement(p)))
            return NULL;
        return !take(p, TK_ELSE) || (n->kid[2] = statement(p)) ? n : NULL;
    default: return NULL;
    }
}
static Node *block(Parser *p) {
    if (take(p, TK_CONST)) {
        do
            if (!take(p, TK_IDENT) || !take(p, '=') || !take(p, TK_NUMBER)) return NULL;
        while (take(p, ','));
        if (!take(p, ';')) return NULL;
    }
    if (take(p, TK_VAR)) {
        do
            if (!take(p, TK_IDENT)) return NULL;
        while (take(p, ','));
        if (!take(p, ';')) return NULL;
    }
    while (take(p, TK_PROCEDURE))
        if (!take(p, TK_IDENT) || !take(p, ';') || !block(p) || !take(p, ';')) return NULL;
    return statement(p);
}
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 8192) return -1;
    Parser p = {.lex = {(const char *)data, (const char *)data + size}};
    next(&p);
    int ok = block(&p) && take(&p, '.') && p.tok.type == TK_EOF;
    while (p.nodes) {
        Node *n = p.nodes;
        p.nodes = n->all;
        free(n);
    }
    return ok ? 0 : -1;
}
