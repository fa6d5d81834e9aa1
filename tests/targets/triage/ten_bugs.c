/* Ten planted bugs behind a little recursive parser. An input is some brackets, a letter from A to
 * J that chooses the bug, and any bytes, which vary the way to it. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN
#ifdef MOVED
int unrelated(int value);
int unrelated(int value) { return printf("%d moves every address after it\n", value); }
#endif

struct parser {
    const char *at;
    int *missing;
};

static volatile int zero, sink;

/* Two of the bugs share these three helpers, and are still two. */
static void store(volatile int *place, int value) { *place = value; }
static void store_checked(int *place, int value) { store(place, value + 1); }
static void store_field(int *place, int value) { store_checked(place, value * 2); }

static void set_width(struct parser *parser) { store_field(parser->missing, 1); }
static void set_height(struct parser *parser) { store_field(parser->missing + 1, 2); }

/* Named like the C library's and the sanitizers' functions, but the project's own. */
static void free_node(struct parser *parser) {
    char *volatile node = strdup(parser->at);
    free(node);
    free(node);
}

static void assert_balanced(struct parser *parser) { assert(!parser->at); }

static void average(struct parser *parser) { sink = *parser->at / zero; }

static void copy_name(struct parser *parser) { sink = (int)strlen((char *)parser->missing); }

static void call_hook(struct parser *parser) {
    void (*volatile hook)(const char *) = NULL;
    hook(parser->at);
    sink++;
}

static void give_up(struct parser *parser) {
    if (parser->at) abort();
}

static int descend(int depth) {
    volatile char padding[200];
    padding[0] = (char)depth;
    return depth < zero ? 0 : descend(depth + 1) + padding[0];
}

/* One recursion through three functions, in an order that the input decides. */
static int term(const char *path, size_t step);

static int sum(const char *path, size_t step) {
    volatile char padding[100];
    padding[0] = path[0];
    return term(path, step + 1) + padding[0];
}

static int product(const char *path, size_t step) {
    volatile char padding[300];
    padding[0] = path[0];
    return term(path, step + 1) * padding[0];
}

static int term(const char *path, size_t step) {
    if (zero) return 0;
    sink = path[step % 3] & 1 ? sum(path, step) : product(path, step);
    return sink;
}

static void parse_value(struct parser *parser);

static void parse_list(struct parser *parser) {
    parse_value(parser);
    sink++;
}

static void parse_member(struct parser *parser) {
    if (*parser->at == 'C') free_node(parser);
    if (*parser->at == 'E') average(parser);
    parse_value(parser);
    sink++;
}

static void parse_value(struct parser *parser) {
    switch (*parser->at++) {
    case '[': parse_list(parser); break;
    case '{': parse_member(parser); break;
    case 'A': set_width(parser); break;
    case 'B': set_height(parser); break;
    case 'C': free_node(parser); break;
    case 'D': assert_balanced(parser); break;
    case 'E': average(parser); break;
    case 'F': copy_name(parser); break;
    case 'G': call_hook(parser); break;
    case 'H': give_up(parser); break;
    case 'I': sink = descend(0); break;
    case 'J': sink = term(parser->at, 0); break;
    default: break;
    }
    sink++;
}

int main(int argc, char **argv) {
    static char text[4096];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
    if (!file || !fread(text, 1, sizeof text - 4, file)) return 1;
    struct parser parser = {text, (int *)(size_t)zero};
    parse_value(&parser);
    return 0;
}
// NOLINTEND
