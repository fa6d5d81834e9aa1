/* A query language. The program reads a file, cuts all of it into an array of tokens, and then
 * parses that. Keywords are found by their hashes. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "in_process.h"

enum kind {
    END,
    NAME,
    NUMBER,
    TEXT,
    OPEN,
    CLOSE,
    COMMA,
    SEMICOLON,
    STAR,
    PLUS,
    DOT,
    EQUAL,
    COMPARE
};
enum {
    SELECT = 20,
    FROM,
    WHERE,
    AND,
    OR,
    NOT,
    IN,
    AS,
    ORDER,
    BY,
    DESC,
    INSERT,
    INTO,
    VALUES,
    DELETE,
    NIL
};

struct token {
    int kind, line;
    const char *start;
};

static const char *const keywords[] = {"select", "from",   "where",  "and", "or",   "not",
                                       "in",     "as",     "order",  "by",  "desc", "insert",
                                       "into",   "values", "delete", "null"};
static struct token *tokens;
static int count, next, error_line;
static char text[1 << 16];

static unsigned hash(const char *start, size_t length) {
    unsigned sum = 5381;
    while (length--) sum = sum * 33 + (unsigned char)*start++;
    return sum;
}

static int word_kind(const char *start, size_t length) {
    unsigned sum = hash(start, length);
    for (int i = 0; i <= NIL - SELECT; i++)
        if (sum == hash(keywords[i], strlen(keywords[i]))) return SELECT + i;
    return NAME;
}

static void push(int kind, int line, const char *start) {
    tokens = realloc(tokens, (size_t)(count + 1) * sizeof *tokens); // NOLINT: it exits on failure
    if (!tokens) exit(2);
    tokens[count++] = (struct token){kind, line, start};
}

static void tokenize(const char *at) {
    static const char marks[] = "(),;*+.=";
    int line = 1;
    while (*at) {
        const char *start = at, *mark = strchr(marks, *at);
        if (isspace((unsigned char)*at)) {
            line += *at++ == '\n';
        } else if (at[0] == '-' && at[1] == '-') {
            at += strcspn(at, "\n");
        } else if (isalpha((unsigned char)*at)) {
            while (isalnum((unsigned char)*at) || *at == '_') at++;
            push(word_kind(start, (size_t)(at - start)), line, start);
        } else if (isdigit((unsigned char)*at)) {
            while (isdigit((unsigned char)*at)) at++;
            push(NUMBER, line, start);
        } else if (*at == '\'') {
            for (at++; *at != '\''; at++)
                if (!*at) exit(1);
            at++;
            push(TEXT, line, start);
        } else if (*at == '<' || *at == '>') {
            at += at[1] == '=' ? 2 : 1;
            push(COMPARE, line, start);
        } else if (mark) {
            at++;
            push(OPEN + (int)(mark - marks), line, start);
        } else {
            exit(1);
        }
    }
    push(END, line, at);
}

static struct token *peek(void) { return &tokens[next < count ? next : count - 1]; }

static int match(int kind) {
    if (peek()->kind != kind) return 0;
    next++;
    return 1;
}

static void expect(int kind) {
    if (match(kind)) return;
    error_line = peek()->line;
    exit(1);
}

static void query(void);
static void condition(void);

static void operand(void) {
    if (match(NAME)) {
        if (match(DOT)) expect(NAME);
    } else if (match(OPEN)) {
        peek()->kind == SELECT ? query() : condition();
        expect(CLOSE);
    } else if (!match(NUMBER) && !match(TEXT)) {
        expect(NIL);
    }
}

static void value(void) {
    do operand();
    while (match(PLUS) || match(STAR));
}

static void value_list(void) {
    expect(OPEN);
    do value();
    while (match(COMMA));
    expect(CLOSE);
}

static void test(void) {
    while (match(NOT)) continue;
    value();
    if (match(EQUAL) || match(COMPARE))
        value();
    else if (match(IN))
        value_list();
}

static void condition(void) {
    do test();
    while (match(AND) || match(OR));
}

static void query(void) {
    expect(SELECT);
    if (!match(STAR)) do {
            value();
            if (match(AS)) expect(NAME);
        } while (match(COMMA));
    expect(FROM);
    expect(NAME);
    if (match(WHERE)) condition();
    if (!match(ORDER)) return;
    expect(BY);
    value();
    match(DESC);
}

static void command(void) {
    if (match(INSERT)) {
        expect(INTO);
        expect(NAME);
        expect(VALUES);
        value_list();
    } else if (match(DELETE)) {
        expect(FROM);
        expect(NAME);
        if (match(WHERE)) condition();
    } else {
        query();
    }
    expect(SEMICOLON);
}

static int parse(const char *input, size_t size) {
    if (size >= sizeof text || memchr(input, 0, size)) return 1;
    memmove(text, input, size);
    text[size] = 0;
    count = next = 0;
    tokenize(text);
    do command();
    while (peek()->kind != END);
    return 0;
}

#ifndef HARNESS
static void report(void) {
    if (error_line) fprintf(stderr, "syntax error on line %d\n", error_line);
}

int main(int argc, char **argv) {
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!file) return 2;
    size_t size = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    atexit(report);
    return parse(text, size);
}
#endif
