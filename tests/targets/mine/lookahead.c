/* A harness for a small C-like language. The lexer runs one token ahead of the parser, and finds
 * keywords in a table with strcmp. Errors leave by longjmp. */
#include <ctype.h>
#include <harrier/target.h>
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

enum { IF = 256, ELSE, WHILE, DO, RETURN, VAR, FUNC, BREAK };
enum { NAME = 300, NUMBER, STRING, EQUAL, UNEQUAL, AT_MOST, AT_LEAST, AND, OR, END };

static const char *const keywords[] = {"if",     "else", "while", "do",
                                       "return", "var",  "func",  "break"};
static const uint8_t *at, *end;
static int token, loops;
static jmp_buf failure;

static void fail(void) { longjmp(failure, 1); }
static int peek(void) { return at < end ? *at : -1; }

static int pair(int second, int both, int alone) {
    if (peek() != second) return alone;
    at++;
    return both;
}

static int word(void) {
    char text[16];
    size_t length = 0;
    for (; isalnum(peek()) || peek() == '_'; at++)
        if (length + 1 < sizeof text) text[length++] = (char)*at;
    text[length] = 0;
    for (int i = 0; i <= BREAK - IF; i++)
        if (strcmp(text, keywords[i]) == 0) return IF + i;
    return NAME;
}

static int string(void) {
    while (peek() != '"') {
        if (peek() < ' ') fail();
        if (*at++ != '\\') continue;
        if (peek() != 'n' && peek() != '"' && peek() != '\\') fail();
        at++;
    }
    at++;
    return STRING;
}

static int lex(void) {
    for (;;) {
        if (isspace(peek()))
            at++;
        else if (peek() == '#')
            while (at < end && *at != '\n') at++;
        else
            break;
    }
    if (at == end) return END;
    if (isalpha(*at) || *at == '_') return word();
    if (isdigit(*at)) {
        while (isdigit(peek())) at++;
        return NUMBER;
    }
    int byte = *at++;
    switch (byte) {
    case '"': return string();
    case '=': return pair('=', EQUAL, byte);
    case '!': return pair('=', UNEQUAL, byte);
    case '<': return pair('=', AT_MOST, byte);
    case '>': return pair('=', AT_LEAST, byte);
    case '&': return pair('&', AND, byte);
    case '|': return pair('|', OR, byte);
    default: return byte;
    }
}

static void advance(void) { token = lex(); }

static int accept(int wanted) {
    if (token != wanted) return 0;
    advance();
    return 1;
}

static void expect(int wanted) {
    if (!accept(wanted)) fail();
}

static int expression(void);

/* Each of these says whether what it read can be assigned to. */
static int primary(void) {
    if (accept(NAME)) return 1;
    if (accept(NUMBER) || accept(STRING)) return 0;
    expect('(');
    expression();
    expect(')');
    return 0;
}

static int postfix(void) {
    for (int is_place = primary();;) {
        if (accept('[')) {
            expression();
            expect(']');
            is_place = 1;
        } else if (accept('(')) {
            if (token != ')') do
                    expression();
                while (accept(','));
            expect(')');
            is_place = 0;
        } else {
            return is_place;
        }
    }
}

static int unary(void) {
    if (!accept('-') && !accept('!')) return postfix();
    unary();
    return 0;
}

static int product(void) {
    int is_place = unary();
    for (; token == '*' || token == '/' || token == '%'; is_place = 0) advance(), unary();
    return is_place;
}

static int sum(void) {
    int is_place = product();
    for (; token == '+' || token == '-'; is_place = 0) advance(), product();
    return is_place;
}

static int comparison(void) {
    int is_place = sum();
    if (token != '<' && token != '>' && (token < EQUAL || token > AT_LEAST)) return is_place;
    advance();
    sum();
    return 0;
}

static int logic(void) {
    int is_place = comparison();
    for (; accept(AND) || accept(OR); is_place = 0) comparison();
    return is_place;
}

static int expression(void) {
    if (logic() && accept('=')) expression();
    return 0;
}

static void condition(void) {
    expect('(');
    expression();
    expect(')');
}

static void statement(void);

static void block(void) {
    expect('{');
    while (!accept('}')) statement();
}

static void loop_body(void) {
    loops++;
    statement();
    loops--;
}

static void statement(void) {
    switch (token) {
    case '{': block(); return;
    case IF:
        advance();
        condition();
        statement();
        if (accept(ELSE)) statement();
        return;
    case WHILE:
        advance();
        condition();
        loop_body();
        return;
    case DO:
        advance();
        loop_body();
        expect(WHILE);
        condition();
        break;
    case BREAK:
        if (!loops) fail();
        advance();
        break;
    case RETURN:
        advance();
        if (token != ';') expression();
        break;
    case VAR:
        advance();
        expect(NAME);
        if (accept('=')) expression();
        break;
    default: expression();
    }
    expect(';');
}

static void function(void) {
    expect(NAME);
    expect('(');
    if (accept(NAME))
        while (accept(',')) expect(NAME);
    expect(')');
    block();
}

static void program(void) {
    for (advance(); token != END;) accept(FUNC) ? function() : statement();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    at = data, end = data + size, loops = 0;
    if (setjmp(failure))
        harrier_reject();
    else
        program();
    return 0;
}
