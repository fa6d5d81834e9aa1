/* What a trace says of its input: a tree of the calls that consumed it, and where the parser was
 * when the text ran out. */
#pragma once

#include "mine/traced/lexemes.h"
#include "mine/traced/owners.h"

/* Functions that no program has. A lexer's open kinds of token go by their first byte. */
#define FUNCTION_ROOT 0xffffff00U
#define FUNCTION_GAP 0xffffff01U       /* space or a comment */
#define FUNCTION_NUMBER 0xffffff02U    /* what strtod and its like read */
#define FUNCTION_COMMENT 0xffffff03U   /* a gap that goes on to the end of its line */
#define FUNCTION_TOKEN 0xfffffe00U     /* plus 'a' for names, '0' for numbers, or the first byte */
#define FUNCTION_BRACKETED 0xfffffd00U /* plus the bracket that opens it */

static inline bool function_is_bracketed(uint32_t function) {
    return function - FUNCTION_BRACKETED < 256;
}

static inline bool function_is_lexical(uint32_t function) {
    return function >= FUNCTION_TOKEN && function != FUNCTION_ROOT;
}

static inline bool function_is_token(uint32_t function) { return function - FUNCTION_TOKEN < 256; }

static inline bool function_is_gap(uint32_t function) {
    return function == FUNCTION_GAP || function == FUNCTION_COMMENT;
}

enum part_kind {
    PART_CALL,
    PART_LITERAL, /* a text that the parser asked for */
    PART_BYTE     /* a byte that it let pass */
};

/* Parts are in pre-order. Gaps are no part of the first tree; each is a tree after it. */
struct part {
    uint32_t function; /* 0 for a leaf */
    uint32_t site;     /* where in the parent's function */
    uint32_t start, end;
    uint32_t parent; /* NONE for a root */
    uint32_t after;  /* the index just past its descendants */
    enum part_kind kind;
};

struct tree {
    struct bytes text;
    const struct part *parts;
    size_t count;
};

static inline struct bytes part_text(struct tree tree, const struct part *part) {
    return bytes_slice(tree.text, part->start, part->end);
}
static inline uint32_t part_position(const struct part *part) {
    return mix_sites(part->site, part->function);
}
struct tree tree_copy(struct arena *arena, struct tree tree);

struct leaf {
    uint32_t start, end, call, site;
    enum part_kind kind;
};

/* A zeroed one is empty; it keeps its memory from one trace to the next. */
struct reading {
    struct tree tree;
    bool viable;                    /* the parser took all of the text, and looked for more */
    uint32_t last_call;             /* that consumed the last leaf outside of gaps */
    VEC(const struct look *) wants; /* the tests of what came after the text */
    struct run run;
    struct lexemes lexemes;
    struct owners owners;
    VEC(struct leaf) leaves;
    VEC(struct part) parts;
};

/* The text is the first `length` bytes of `input`; filler may follow it. */
void reading_of(struct reading *reading, struct lexicon *lexicon, struct bytes input, size_t length,
                struct bytes trace);
void reading_free(struct reading *reading);

/* For reading_of. Each fills `leaves`, `wants` and `viable`. */
void read_bytes(struct reading *reading, const struct lexicon *lexicon, size_t length);
void read_tokens(struct reading *reading, struct lexicon *lexicon, size_t length);
/* Makes calls of what stands between the brackets that those functions take. */
void reading_nest_brackets(struct reading *reading, const struct table *stackers);
/* Adds a call that the trace lacks; a gap's has no parent. */
uint32_t reading_add_call(struct reading *reading, uint32_t parent, uint32_t site,
                          uint32_t function);
/* If a whole character of several bytes was looked at as one, makes the leaf that character. */
void reading_take_character(const struct reading *reading, struct leaf *leaf, size_t limit);
/* Adds a tree for each blank and each comment. */
void reading_add_gap(struct reading *reading, uint32_t start, uint32_t end);
/* Adds the leaves of a token, all in `call`. */
void reading_add_scanned(struct reading *reading, uint32_t call, uint32_t start, uint32_t end);
