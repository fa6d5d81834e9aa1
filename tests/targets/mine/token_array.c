/* An SQL subset: the whole input is cut into a token array first; keywords by binary search. */
#include <ctype.h>
#include <harrier/target.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum {
    K_AND,
    K_AS,
    K_ASC,
    K_BY,
    K_DELETE,
    K_DESC,
    K_FROM,
    K_IN,
    K_INSERT,
    K_INTO,
    K_IS,
    K_LIMIT,
    K_NOT,
    K_NULL,
    K_OR,
    K_ORDER,
    K_SELECT,
    K_SET,
    K_UPDATE,
    K_VALUES,
    K_WHERE,
    NKEYWORDS,
    IDENT,
    NUMBER,
    STRING,
    COMMA,
    LPAREN,
    RPAREN,
    STAR,
    DOT,
    SEMI,
    EQ,
    CMP,
    ADDOP,
    END
} Kind;
static const char *const names[NKEYWORDS] = {
    "and",   "as",  "asc",  "by", "delete", "desc",   "from", "in",     "insert", "into", "is",
    "limit", "not", "null", "or", "order",  "select", "set",  "update", "values", "where"};
typedef struct {
    Kind kind;
    const char *text;
    size_t len;
} Token;
static Token *toks;
static size_t ntoks, cur;

static Kind lookup(const char *s, size_t n) {
    int lo = 0, hi = NKEYWORDS - 1;
    while (lo <= hi) {
        int mid = (lo + hi) / 2, c = strncasecmp(s, names[mid], n);
        if (c == 0 && names[mid][n]) c = -1;
        if (c == 0) return (Kind)mid;
        if (c < 0)
            hi = mid - 1;
        else
            lo = mid + 1;
    }
    return IDENT;
}
static bool tokenize(const char *s, const char *end) {
    while (s < end) {
        const char *start = s;
        Kind k;
        if (isspace((unsigned char)*s)) {
            s++;
            continue;
        }
        if (isalpha((unsigned char)*s) || *s == '_') {
            while (s < end && (isalnum((unsigned char)*s) || *s == '_')) s++;
            k = lookup(start, (size_t)(s - start));
        } else if (isdigit((unsigned char)*s)) {
            while (s < end && isdigit((unsigned char)*s)) s++;
            k = NUMBER;
        } else if (*s == '\'') {
            const char *q = memchr(s + 1, '\'', (size_t)(end - s - 1));
            if (!q) return false;
            s = q + 1;
            k = STRING;
        } else
            switch (*s++) {
            case ',': k = COMMA; break;
            case '(': k = LPAREN; break;
            case ')': k = RPAREN; break;
            case '*': k = STAR; break;
            case '.': k = DOT; break;
            case ';': k = SEMI; break;
            case '=': k = EQ; break;
            case '+':
            case '-': k = ADDOP; break;
            case '<':
                if (s < end && (*s == '=' || *s == '>')) s++;
                k = CMP;
                break;
            case '>':
                if (s < end && *s == '=') s++;
                k = CMP;
                break;
            default: return false;
            }
        toks[ntoks++] = (Token){k, start, (size_t)(s - start)};
    }
    toks[ntoks++] = (Token){END, end, 0};
    return true;
}
static bool eat(Kind k) {
    if (toks[cur].kind != k) return false;
    cur++;
    return true;
}
static bool parse_expr(void);
static bool parse_select(void);
static bool parse_expr_list(void) {
    do {
        if (!parse_expr()) return false;
    } while (eat(COMMA));
    return true;
}
static bool parse_column(void) { return eat(IDENT) && (!eat(DOT) || eat(IDENT)); }
static bool parse_operand(void) {
    if (eat(NUMBER) || eat(STRING) || eat(K_NULL)) return true;
    if (eat(LPAREN))
        return (toks[cur].kind == K_SELECT ? parse_select() : parse_expr()) && eat(RPAREN);
    return parse_column();
}
static bool parse_value(void) {
    do {
        if (!parse_operand()) return false;
    } while (eat(ADDOP) || eat(STAR));
    return true;
}
static bool parse_predicate(void) {
    if (eat(K_NOT)) return parse_predicate();
    if (!parse_value()) return false;
    if (eat(EQ) || eat(CMP)) return parse_value();
    if (eat(K_IS)) {
        eat(K_NOT);
        return eat(K_NULL);
    }
    if (eat(K_IN)) return eat(LPAREN) && parse_expr_list() && eat(RPAREN);
    return true;
}
static bool parse_expr(void) {
    do {
        if (!parse_predicate()) return false;
    } while (eat(K_AND) || eat(K_OR));
    return true;
}
static bool parse_where(void) { return !eat(K_WHERE) || parse_expr(); }
static bool parse_select(void) {
    if (!eat(K_SELECT)) return false;
    if (!eat(STAR)) do {
            if (!parse_expr() || (eat(K_AS) && !eat(IDENT))) return false;
        } while (eat(COMMA));
    if (!eat(K_FROM)) return false;
    do {
        if (!eat(IDENT)) return false;
    } while (eat(COMMA));
    if (!parse_where()) return false;
    if (eat(K_ORDER)) {
        if (!eat(K_BY) || !parse_column()) return false;
        if (!eat(K_ASC)) eat(K_DESC);
    }
    return !eat(K_LIMIT) || eat(NUMBER);
}
static bool parse_insert(void) {
    if (!eat(K_INTO) || !eat(IDENT)) return false;
    if (eat(LPAREN)) {
        do {
            if (!eat(IDENT)) return false;
        } while (eat(COMMA));
        if (!eat(RPAREN)) return false;
    }
    return eat(K_VALUES) && eat(LPAREN) && parse_expr_list() && eat(RPAREN);
}
static bool parse_update(void) {
    if (!eat(IDENT) || !eat(K_SET)) return false;
    do {
        if (!eat(IDENT) || !eat(EQ) || !parse_value()) return false;
    } while (eat(COMMA));
    return parse_where();
}
static bool parse_statement(void) {
    if (eat(K_INSERT)) return parse_insert();
    if (eat(K_UPDATE)) return parse_update();
    if (eat(K_DELETE)) return eat(K_FROM) && eat(IDENT) && parse_where();
    return parse_select();
}
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    toks = malloc((size + 1) * sizeof *toks);
    ntoks = cur = 0;
    bool ok = size < 8192 && tokenize((const char *)data, (const char *)data + size);
    if (ok) do
            ok = parse_statement() && eat(SEMI);
        while (ok && toks[cur].kind != END);
    free(toks);
    if (!ok && harrier_reject) harrier_reject();
    return 0;
}
