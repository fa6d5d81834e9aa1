/* An interpreter of a small language with braces. Its constructs count as open only while they run,
 * so a function must be called, a condition must hold and a variable must have been declared. */
#include <ctype.h>
#include <setjmp.h>
#include <string.h>

#include "bugs.h"

enum { MOST_NODES = 2048, DEEPEST = 100, FUEL = 2000, NAMES = 26 };

enum kind {
    NUMBER,
    NAME,
    SUM,
    LESS,
    NOT,
    LIST,
    CALL,
    LAMBDA,
    SET,
    LET,
    BLOCK,
    IF,
    WHILE,
    TRY,
    BREAK,
    RETURN,
    THROW,
    PRINT
};

struct node {
    enum kind kind;
    int value;
    struct node *first, *second, *third, *next;
};

struct value {
    unsigned number;
    const struct node *body; /* of a function */
    bool declared;
};

static struct node nodes[MOST_NODES];
static struct value variables[NAMES];
static const char *at;
static int node_count, depth, loops, fuel;
static enum kind leaving; /* BREAK, RETURN or THROW; otherwise BLOCK */
static jmp_buf failure;

static void require(bool holds) {
    if (!holds) longjmp(failure, 1);
}

static struct node *make(enum kind kind, struct node *first) {
    require(node_count < MOST_NODES);
    nodes[node_count] = (struct node){.kind = kind, .first = first};
    return &nodes[node_count++];
}

static bool take(const char *token) {
    size_t size = strlen(token);
    while (isspace((unsigned char)*at)) at++;
    if (strncmp(at, token, size) != 0) return false;
    if (isalpha((unsigned char)*token) && isalnum((unsigned char)at[size])) return false;
    at += size;
    return true;
}

static int name(void) {
    take("");
    require(*at >= 'a' && *at <= 'z' && !isalnum((unsigned char)at[1]));
    return *at++ - 'a';
}

static struct node *expression(void), *statement(void);

/* block = "{" statement* "}" */
static struct node *block(int open_loops) {
    struct node *node = make(BLOCK, NULL), **last = &node->first;
    int outer_loops = loops;
    loops = open_loops;
    require(take("{"));
    for (; !take("}"); last = &(*last)->next) *last = statement();
    loops = outer_loops;
    return node;
}

/* items = [expression {"," expression}] */
static struct node *items(const char *closer) {
    struct node head = {0};
    for (struct node *last = &head; last && !take(closer); last = last->next) {
        require(!head.next || take(","));
        last->next = expression();
    }
    return head.next;
}

/* atom = "(" expression ")" | "[" items "]" | "fun" block | "!" atom | number | name */
static struct node *atom(void) {
    if (take("(")) {
        struct node *inner = expression();
        require(take(")"));
        return inner;
    }
    if (take("[")) return make(LIST, items("]"));
    if (take("fun")) return make(LAMBDA, block(0));
    if (take("!")) return make(NOT, expression());
    struct node *node = make(isdigit((unsigned char)*at) ? NUMBER : NAME, NULL);
    if (node->kind == NAME) node->value = name();
    while (node->kind == NUMBER && isdigit((unsigned char)*at))
        node->value = node->value % 1000 * 10 + *at++ - '0';
    return node;
}

/* expression = atom {"(" items ")"} [("+" | "<" | "=") expression] */
static struct node *expression(void) {
    require(++depth < DEEPEST);
    struct node *node = atom();
    while (take("(")) {
        node = make(CALL, node);
        node->second = items(")");
    }
    enum kind kind = take("+")                         ? SUM
                     : take("<")                       ? LESS
                     : node->kind == NAME && take("=") ? SET
                                                       : NAME;
    if (kind != NAME) {
        node = make(kind, node);
        node->second = expression();
    }
    depth--;
    return node;
}

static struct node *conditional(enum kind kind) {
    require(take("("));
    struct node *node = make(kind, expression());
    require(take(")"));
    node->second = block(loops + (kind == WHILE));
    if (kind == IF && take("else")) node->third = block(loops);
    return node;
}

/* simple = "let" name "=" expression | "break" | ["return" | "throw" | "print"] expression */
static struct node *simple(void) {
    if (take("let")) {
        struct node *node = make(LET, NULL);
        node->value = name();
        require(take("="));
        node->first = expression();
        return node;
    }
    if (take("break")) return require(loops), make(BREAK, NULL);
    if (take("return")) return make(RETURN, expression());
    if (take("throw")) return make(THROW, expression());
    return take("print") ? make(PRINT, expression()) : expression();
}

/* statement = ("if" | "while") "(" expression ")" block ... | "try" block "catch" block | simple
 * ";"
 */
static struct node *statement(void) {
    struct node *node;
    require(++depth < DEEPEST);
    if (take("if")) {
        node = conditional(IF);
    } else if (take("while")) {
        node = conditional(WHILE);
    } else if (take("try")) {
        node = make(TRY, block(loops));
        require(take("catch"));
        node->second = block(loops);
    } else {
        node = simple();
        require(take(";"));
    }
    depth--;
    return node;
}

static struct value run(const struct node *node);

static struct value run_all(const struct node *node) {
    struct value last = {0};
    for (; node && leaving == BLOCK; node = node->next) last = run(node);
    return last;
}

static struct value call(const struct node *node) {
    const struct node *body = run(node->first).body;
    run_all(node->second);
    if (leaving != BLOCK) return (struct value){0};
    require(body);
    PLANTED('F');
    struct value result = run(body);
    if (leaving == RETURN) leaving = BLOCK;
    return result;
}

static void loop(const struct node *node) {
    enum { MOST_TURNS = 2 };
    for (int turn = 0; turn < MOST_TURNS && leaving == BLOCK && run(node->first).number; turn++) {
        PLANTED('W');
        run(node->second);
        if (leaving != BREAK) continue;
        leaving = BLOCK;
        break;
    }
}

static void attempt(const struct node *node) {
    {
        PLANTED('T');
        run(node->first);
    }
    if (leaving != THROW) return;
    leaving = BLOCK;
    PLANTED('C');
    run(node->second);
}

static struct value assign(int variable, struct value value) {
    value.declared = true;
    return variables[variable] = value;
}

static struct value step(const struct node *node) {
    static const char letters[] = {
        [LIST] = 'L', [IF] = 'I', [BREAK] = 'b', [RETURN] = 'r', [THROW] = 't', [PRINT] = 'p'};
    PLANTED(letters[node->kind]);
    struct value value = {0};
    switch (node->kind) {
    case NUMBER: return (struct value){.number = (unsigned)node->value};
    case NAME: return require(variables[node->value].declared), variables[node->value];
    case LAMBDA: return (struct value){.number = 1, .body = node->first};
    case SUM: value = run(node->first); return value.number += run(node->second).number, value;
    case LESS:
        value = run(node->first);
        return value.number = value.number < run(node->second).number, value;
    case NOT: return (struct value){.number = !run(node->first).number};
    case LIST: return run_all(node->first), (struct value){.number = 1};
    case BLOCK: return run_all(node->first);
    case CALL: return call(node);
    case SET: return run(node->first), assign(node->first->value, run(node->second));
    case LET: return assign(node->value, run(node->first));
    case IF: return run_all(run(node->first).number ? node->second : node->third);
    case WHILE: return loop(node), value;
    case TRY: return attempt(node), value;
    case PRINT: return run(node->first);
    default: value = run_all(node->first); return leaving = node->kind, value;
    }
}

static struct value run(const struct node *node) {
    require(--fuel > 0 && ++depth < DEEPEST);
    struct value value = step(node);
    depth--;
    return value;
}

bool subject_accepts(const char *text, size_t size);

/* program = statement* */
bool subject_accepts(const char *text, size_t size) {
    at = text;
    node_count = depth = loops = 0;
    fuel = FUEL;
    leaving = BLOCK;
    memset(variables, 0, sizeof variables);
    if (setjmp(failure)) return false;
    struct node *program = make(BLOCK, NULL), **last = &program->first;
    for (; take(""), at < text + size; last = &(*last)->next) *last = statement();
    run(program);
    return leaving == BLOCK;
}
