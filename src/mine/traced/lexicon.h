/* How a parser takes in its input: byte by byte, or through a lexer, and then with what tokens. */
#pragma once

#include "grammar/grammar.h"
#include "mine/subject.h"
#include "mine/traced/run.h"

enum { LONGEST_KEYWORD = 16 };

enum lexing {
    LEXING_NONE,
    LEXING_AHEAD,     /* the parser asks for the next token as soon as it is done with one */
    LEXING_ON_DEMAND, /* it asks for a token when it wants to look at it */
    LEXING_FIRST      /* the whole input is cut into tokens before parsing */
};

struct lexicon {
    enum lexing lexing;
    uint32_t scanner;        /* the lexer; without one, the function that skips space, or NONE */
    uint32_t reader;         /* the lexer, even if its lexemes do not show; or NONE */
    bool reads_in_one_place; /* that has one caller: a tokenizer, or a table's interpreter */
    bool reads_all_first;    /* and it is done before any parsing */
    struct table dispatch; /* the lexer's tests that are made on the first bytes of lexemes alone */
    bool sees_tokens;      /* the parser's tests of tokens show in traces */
    bool has_keywords;     /* the lexer knows some, and does not leave them all to the parser */
    struct table ignored;  /* sites that look at the input, or at tokens, but do not parse */
    struct table stackers; /* functions that take nested brackets without calling themselves */
    struct table kind_tests;  /* sites that have tested the newest token */
    struct bytes separator;   /* what may stand between any two tokens */
    struct bytes sentinel;    /* a token that stands for the end, if tests of that do not show */
    struct interner words;    /* the program's strings that could be keywords or operators */
    struct interner literals; /* keywords, and operators of several bytes */
    struct interner any_case; /* in small letters: keywords whose case does not matter */
    struct byte_class name_marks; /* that may begin a name */
    struct interner skipped;      /* how the lexemes begin that the parser never sees */
    struct interner alphabet;     /* a token of each kind */
    struct interner extras;       /* lexemes of other shapes: comments, other quotes, other space */
};

static inline enum trace_mode lexicon_trace_mode(const struct lexicon *lexicon) {
    return lexicon->lexing == LEXING_NONE ? TRACE_FULL : TRACE_ORIGINS;
}

/* What to take for granted, where the likeliest guess has given a poor grammar. */
enum lexer_guess { GUESS_LIKELIEST, GUESS_OTHER_TIMING, GUESS_NO_LEXER };

/* Finds out by experiment. */
void lexicon_find(struct lexicon *lexicon, struct subject *subject, const struct bytes *samples,
                  size_t sample_count, enum lexer_guess guess);
void lexicon_free(struct lexicon *lexicon);

/* What closes a comment that the text begins, by the usual conventions; NULL for no such text. */
const char *comment_closer(struct bytes text);
bool lexicon_has_literal(const struct lexicon *lexicon, struct bytes text);

/* For lexicon_find: fills `words`. */
void lexicon_find_words(struct lexicon *lexicon, struct subject *subject);
/* For lexicon_find, once it has a lexer: fills `literals`, `skipped`, `alphabet` and `extras`. */
void lexicon_find_tokens(struct lexicon *lexicon, struct subject *subject);
/* And then: sets `sentinel`. */
void lexicon_find_sentinel(struct lexicon *lexicon, struct subject *subject);

/* A letter, a digit and a byte that parsers have no special use for. */
#define PLAIN_NAME "q"
#define PLAIN_NUMBER "7"
#define FILLER "\x7f\x7f\x7f\x7f\x7f\x7f\x7f\x7f"
