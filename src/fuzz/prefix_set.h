/* The prefixes that stages/prefixes.c grows, and the pieces that it puts after them. */
#pragma once

#include "exec/exec.h"
#include "fuzz/landmarks.h"

enum { LONGEST_PREFIX = 64 };

/* Phrases are from the middle of valid inputs. */
enum piece_sort { TOKENS, PHRASES, ENDINGS, PIECE_SORTS };

struct prefix_progress {
    size_t run[PIECE_SORTS], traced[PIECE_SORTS], closings;
    /* If its first tokens all give one trace, the parser never comes to them. */
    uint64_t trace_hash, same_traces;
    bool was_urgent, is_urgent; /* it has a keyword that no valid input has */
    bool is_finished;           /* a valid input begins with it */
    bool is_doubtful; /* it is another stage's, or news only to a lexer, and may be past saving */
    bool is_of_valid; /* it was cut from a valid input, so only unused tokens are worth trying */
};

/* A zeroed one is empty. */
struct prefix_set {
    struct interner texts, pieces[PIECE_SORTS];
    VEC(struct prefix_progress) progress; /* for each of the texts; the first is empty */
    struct wishes wishes;
    struct interner words; /* of the program */
    struct table used;     /* the tokens of valid inputs */
    size_t wished_words_seen, keywords_seen;
    bool has_tables;
};

void prefix_set_free(struct prefix_set *set);

/* Of one that it has already, it keeps the better news. */
void prefix_set_add(struct prefix_set *set, struct bytes text, struct prefix_progress start);
/* Closing a bracket seldom reaches anything new, so this adds the text with each one closed. */
void prefix_set_add_closed(struct prefix_set *set, struct bytes text, struct prefix_progress start);

/* Makes tokens of the program's words, and of the keywords and wishes that are new. */
void prefix_set_take_words(struct prefix_set *set, struct executor *executor,
                           const struct interner *keywords);
/* It has at most LONGEST_PREFIX bytes. */
void prefix_set_take_valid(struct prefix_set *set, struct bytes text);
/* It may end in an operator of two marks, or in the start of a keyword that is compared bytewise.
 */
void prefix_set_take_last_token(struct prefix_set *set, struct bytes text);
/* The word may be a keyword, or the start of one that a lexer's table spells out. */
void prefix_set_spell_on(struct prefix_set *set, struct bytes word, enum landmark_news news);

/* Whether it is a keyword or a mark that no valid input has. */
bool prefix_set_is_unused(const struct prefix_set *set, struct bytes token);
/* Of the brackets that are open at its end, the innermost first. */
void list_closers(struct bytes text, struct buf *closers);
