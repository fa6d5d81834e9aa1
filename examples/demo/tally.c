/* Tally, a tiny language, with four bugs planted in its interpreter. A program runs only once all
 * of it has parsed, so each bug lies behind the syntax check. tally.bnf has the grammar.
 *
 *     let total = 0;
 *     repeat 3 { let total = total + sum(1, 2, 3) / 2; }
 *     if (total) { print total; }
 *     forget total;
 */
#include <ctype.h>
#include <harrier/target.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 8192, MOST_DEPTH = 2000, MOST_STEPS = 1000, MOST_LOOPS = 3, MOST_TERMS = 6 };

enum kind { NUMBER, VARIABLE, SUM, ADD, SUBTRACT, DIVIDE, LET, PRINT, FORGET, IF, REPEAT };

struct node {
    enum kind kind;
    unsigned value; /* a number, or a variable's letter */
    struct node *first, *second, *next;
};

struct parser {
    const uint8_t *at, *end;
    struct node nodes[MOST_NODES];
    int used, depth;
};

static int peek(struct parser *in) {
    while (in->at < in->end && (*in->at == ' ' || *in->at == '\n')) in->at++;
    return in->at < in->end ? *in->at : -1;
}

static bool symbol(struct parser *in, char wanted) {
    if (peek(in) != wanted) return false;
    in->at++;
    return true;
}

static bool keyword(struct parser *in, const char *word) {
    size_t length = strlen(word);
    if (peek(in) < 0 || (size_t)(in->end - in->at) < length || memcmp(in->at, word, length) != 0)
        return false;
    if (in->at + length < in->end && islower(in->at[length])) return false;
    in->at += length;
    return true;
}

static struct node *new_node(struct parser *in, enum kind kind, unsigned value) {
    if (in->used == MOST_NODES) return NULL;
    in->nodes[in->used] = (struct node){.kind = kind, .value = value};
    return &in->nodes[in->used++];
}

/* A variable is known by its first letter. */
static struct node *name(struct parser *in, enum kind kind) {
    if (!islower(peek(in))) return NULL;
    struct node *node = new_node(in, kind, (unsigned)*in->at - 'a');
    while (in->at < in->end && islower(*in->at)) in->at++;
    return node;
}

static struct node *number(struct parser *in, enum kind kind) {
    if (!isdigit(peek(in))) return NULL;
    unsigned value = 0;
    while (in->at < in->end && isdigit(*in->at)) value = value * 10 + (unsigned)(*in->at++ - '0');
    return new_node(in, kind, value);
}

static struct node *expression(struct parser *in);

static struct node *bracketed(struct parser *in) {
    struct node *inner = symbol(in, '(') ? expression(in) : NULL;
    return inner && symbol(in, ')') ? inner : NULL;
}

static struct node *sum(struct parser *in) {
    struct node *node = new_node(in, SUM, 0);
    if (!node || !symbol(in, '(')) return NULL;
    struct node **last = &node->first;
    do {
        if (!(*last = expression(in))) return NULL;
        last = &(*last)->next;
    } while (symbol(in, ','));
    return symbol(in, ')') ? node : NULL;
}

static struct node *term(struct parser *in) {
    if (peek(in) == '(') return bracketed(in);
    if (keyword(in, "sum")) return sum(in);
    return isdigit(peek(in)) ? number(in, NUMBER) : name(in, VARIABLE);
}

static struct node *expression(struct parser *in) {
    struct node *left = ++in->depth < MOST_DEPTH ? term(in) : NULL;
    while (left && (peek(in) == '+' || peek(in) == '-' || peek(in) == '/')) {
        int sign = *in->at++;
        struct node *node = new_node(in, sign == '+' ? ADD : sign == '-' ? SUBTRACT : DIVIDE, 0);
        if (!node || !(node->second = term(in))) return NULL;
        node->first = left;
        left = node;
    }
    in->depth--;
    return left;
}

static bool statements(struct parser *in, struct node **first);

static bool block(struct parser *in, struct node *owner) {
    return symbol(in, '{') && statements(in, &owner->second) && symbol(in, '}');
}

static struct node *statement(struct parser *in) {
    struct node *node = NULL;
    bool ok = false;
    if (keyword(in, "let"))
        ok = (node = name(in, LET)) && symbol(in, '=') && (node->first = expression(in)) &&
             symbol(in, ';');
    else if (keyword(in, "print"))
        ok = (node = new_node(in, PRINT, 0)) && (node->first = expression(in)) && symbol(in, ';');
    else if (keyword(in, "forget"))
        ok = (node = name(in, FORGET)) && symbol(in, ';');
    else if (keyword(in, "if"))
        ok = (node = new_node(in, IF, 0)) && (node->first = bracketed(in)) && block(in, node);
    else if (keyword(in, "repeat"))
        ok = (node = number(in, REPEAT)) && block(in, node);
    return ok ? node : NULL;
}

static bool statements(struct parser *in, struct node **first) {
    if (++in->depth >= MOST_DEPTH) return false;
    for (; peek(in) >= 0 && peek(in) != '}'; first = &(*first)->next)
        if (!(*first = statement(in))) return false;
    in->depth--;
    return true;
}

struct machine {
    unsigned *variables[26];
    bool forgotten[26];
    unsigned *turns; /* of each loop that is running */
    unsigned loops, steps, printed;
};

#define PLANTED __attribute__((noinline)) static

static unsigned evaluate(struct machine *machine, const struct node *node);

/* Bug: nothing limits the terms. */
PLANTED unsigned add_up(struct machine *machine, const struct node *node) {
    volatile unsigned terms[MOST_TERMS];
    unsigned count = 0, total = 0;
    for (; node; node = node->next) terms[count++] = evaluate(machine, node);
    while (count) total += terms[--count];
    return total;
}

/* Bug: only a literal 0 is caught. */
PLANTED unsigned divide(struct machine *machine, const struct node *node) {
    if (node->second->kind == NUMBER && node->second->value == 0) return 0;
    unsigned left = evaluate(machine, node->first), right = evaluate(machine, node->second);
    return left / right; // NOLINT(clang-analyzer-core.DivideZero)
}

/* Bug: a forgotten variable can still be read. */
PLANTED unsigned look_up(const struct machine *machine, unsigned letter) {
    return machine->variables[letter] ? *machine->variables[letter] : 1;
}

static unsigned evaluate(struct machine *machine, const struct node *node) {
    switch (node->kind) {
    case VARIABLE: return look_up(machine, node->value);
    case SUM: return add_up(machine, node->first);
    case ADD: return evaluate(machine, node->first) + evaluate(machine, node->second);
    case SUBTRACT: return evaluate(machine, node->first) - evaluate(machine, node->second);
    case DIVIDE: return divide(machine, node);
    default: return node->value;
    }
}

static void forget(struct machine *machine, unsigned letter) {
    if (!machine->forgotten[letter]) free(machine->variables[letter]);
    machine->forgotten[letter] = true;
}

static void assign(struct machine *machine, unsigned letter, unsigned value) {
    forget(machine, letter);
    machine->forgotten[letter] = false;
    machine->variables[letter] = malloc(sizeof value);
    if (machine->variables[letter]) *machine->variables[letter] = value;
}

static void execute(struct machine *machine, const struct node *node);

/* Bug: nothing limits how deep loops nest. */
PLANTED void loop(struct machine *machine, const struct node *node) {
    unsigned *turn = &machine->turns[machine->loops++];
    for (*turn = 0; *turn < node->value && machine->steps++ < MOST_STEPS; ++*turn)
        execute(machine, node->second);
    machine->loops--;
}

static void execute(struct machine *machine, const struct node *node) {
    for (; node && machine->steps++ < MOST_STEPS; node = node->next) {
        if (node->kind == LET) assign(machine, node->value, evaluate(machine, node->first));
        if (node->kind == PRINT) machine->printed += evaluate(machine, node->first);
        if (node->kind == FORGET) forget(machine, node->value);
        if (node->kind == IF && evaluate(machine, node->first)) execute(machine, node->second);
        if (node->kind == REPEAT) loop(machine, node);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct parser in;
    struct node *program = NULL;
    in.at = data;
    in.end = data + size;
    in.used = in.depth = 0;
    if (!statements(&in, &program) || peek(&in) >= 0) {
        if (harrier_reject) harrier_reject();
        return 0;
    }
    struct machine machine = {.turns = calloc(MOST_LOOPS, sizeof *machine.turns)};
    if (machine.turns) execute(&machine, program);
    for (unsigned letter = 0; letter < 26; letter++) forget(&machine, letter);
    free(machine.turns);
    return 0;
}
