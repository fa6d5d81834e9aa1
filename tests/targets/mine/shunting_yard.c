/* Turtle graphics: keywords are known by their hash, worked out at start-up; expressions by
 * shunting-yard with a precedence table; numbers by strtod; an error flag. */
#include <ctype.h>
#include <harrier/target.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    FORWARD,
    BACK,
    LEFT,
    RIGHT,
    PENUP,
    PENDOWN,
    REPEAT,
    IF,
    IFELSE,
    MAKE,
    TO,
    END,
    SETXY,
    NWORDS,
    WORD,
    VARIABLE,
    NUMBER,
    PUNCT,
    DONE
};
static const char *const spelling[NWORDS] = {"forward", "back",   "left", "right",  "penup",
                                             "pendown", "repeat", "if",   "ifelse", "make",
                                             "to",      "end",    "setxy"};
static struct {
    uint32_t hash;
    int word;
} table[64];
static const struct {
    char op;
    int precedence;
} operators[] = {{'<', 1}, {'>', 1}, {'=', 1}, {'+', 2}, {'-', 2}, {'*', 3}, {'/', 3}};
static char *cursor, punct;
static int token, failed, nesting;

static uint32_t fnv(const char *s, size_t n) {
    uint32_t h = 2166136261u;
    while (n--) h = (h ^ (unsigned char)*s++) * 16777619u;
    return h;
}
static int slot(uint32_t h) {
    int i = h % 64;
    while (table[i].hash && table[i].hash != h) i = (i + 1) % 64;
    return i;
}
static void setup(void) {
    for (int w = 0; w < NWORDS; w++) {
        uint32_t h = fnv(spelling[w], strlen(spelling[w]));
        int i = slot(h);
        table[i].hash = h;
        table[i].word = w;
    }
}
static void lex(void) {
    while (isspace((unsigned char)*cursor)) cursor++;
    punct = 0;
    if (!*cursor)
        token = DONE;
    else if (isdigit((unsigned char)*cursor)) {
        strtod(cursor, &cursor);
        token = NUMBER;
    } else if (*cursor == ':' && islower((unsigned char)cursor[1])) {
        do cursor++;
        while (islower((unsigned char)*cursor));
        token = VARIABLE;
    } else if (islower((unsigned char)*cursor)) {
        char *start = cursor;
        while (islower((unsigned char)*cursor)) cursor++;
        int i = slot(fnv(start, (size_t)(cursor - start)));
        token = table[i].hash ? table[i].word : WORD;
    } else {
        punct = *cursor++;
        token = PUNCT;
    }
}
static int precedence(char c) {
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        if (operators[i].op == c) return operators[i].precedence;
    return 0;
}
static void expression(void) {
    char stack[128];
    int top = 0, open = 0, want_operand = 1;
    for (; !failed; lex()) {
        if (top == sizeof stack)
            failed = 1;
        else if (want_operand) {
            if (token == NUMBER || token == VARIABLE)
                want_operand = 0;
            else if (punct == '(') {
                stack[top++] = '(';
                open++;
            } else
                failed = 1;
        } else if (precedence(punct)) {
            while (top && precedence(stack[top - 1]) >= precedence(punct)) top--;
            stack[top++] = punct;
            want_operand = 1;
        } else if (punct == ')' && open) {
            while (stack[--top] != '(') {
            }
            open--;
        } else
            break;
    }
    if (open) failed = 1;
}
static void require(int ok) {
    if (ok)
        lex();
    else
        failed = 1;
}
static void command(void);
static void list(void) {
    if (++nesting > 100) failed = 1;
    require(punct == '[');
    while (!failed && punct != ']') command();
    require(punct == ']');
    nesting--;
}
static void command(void) {
    int word = token;
    lex();
    switch (word) {
    case FORWARD:
    case BACK:
    case LEFT:
    case RIGHT: expression(); break;
    case PENUP:
    case PENDOWN: break;
    case SETXY:
        expression();
        require(punct == ',');
        expression();
        break;
    case REPEAT:
    case IF:
        expression();
        list();
        break;
    case IFELSE:
        expression();
        list();
        list();
        break;
    case MAKE:
        require(token == VARIABLE);
        expression();
        break;
    default: failed = 1;
    }
}
static void procedure(void) {
    lex();
    require(token == WORD);
    while (token == VARIABLE) lex();
    while (!failed && token != END) command();
    lex();
}
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static int ready;
    if (!ready++) setup();
    char *text = calloc(1, size + 1);
    memcpy(text, data, size);
    cursor = text;
    failed = nesting = 0;
    lex();
    while (!failed && token != DONE) {
        if (token == TO)
            procedure();
        else
            command();
    }
    if ((failed || cursor != text + size) && harrier_reject) harrier_reject();
    free(text);
    return 0;
}
