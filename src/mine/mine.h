/* Learns the language that a subject accepts, within the subject's budget. It looks for no inputs:
 * they come from the user or from a campaign. */
#pragma once

#include "mine/polish/evaluate.h"

enum mine_stage {
    STAGE_SEARCH = 1, /* the caller's campaign */
    STAGE_TRACE,
    STAGE_TREES,
    STAGE_MERGE,
    STAGE_WIDEN,
    STAGE_REFINE,
    STAGE_TIDY
};

#define MINE_STAGE_NAMES "search|trace|trees|merge|widen|refine|tidy"

const char *mine_stage_name(enum mine_stage stage);
/* 0 if there is no such stage. */
enum mine_stage mine_stage_named(const char *name);

/* Zero is a sound default for each. */
struct mine_request {
    const struct bytes *samples; /* those that the subject does not accept are passed over */
    size_t sample_count;
    const struct bytes *found; /* more, of which the grammar need not have every oddity */
    size_t found_count;
    uint64_t seed;
    bool brief;           /* keep no inputs back to estimate recall on */
    bool printable;       /* keep to printable ASCII and white space */
    const char *work;     /* a folder for each stage's result, from which a later run goes on */
    const char *work_key; /* says whose results they are */
    enum mine_stage until;
    struct notices notices; /* a line for each stage */
};

enum mine_ending {
    MINE_LEARNED,
    MINE_STOPPED,         /* at `until`, before there was a grammar */
    MINE_REJECTS_NOTHING, /* so there is no language to learn */
    MINE_NOTHING_ACCEPTED
};

struct mined {
    enum mine_ending ending;
    harrier_error why;        /* for the last two: what to do about it */
    harrier_grammar *grammar; /* NULL unless it is MINE_LEARNED */
    struct buf text;          /* the grammar as .bnf */
    struct interner words;    /* its keywords and operators */
    struct interner inputs;   /* accepted ones, which between them show all of the grammar */
    struct interner unused;   /* reserved words that none of those has */
    struct precision precision;
    size_t held_out, recalled; /* accepted inputs that it had not seen; those that it then had */
    size_t checked, parsed;    /* the accepted samples; those that it has */
    bool from_traces;          /* some of its rules are named after functions */
    bool inferred;             /* refusals were told from coverage */
    bool cut_short;            /* by the budget */
};

/* Whether it generates too much that is refused, or lacks too much that is valid. */
bool mined_is_poor(const struct mined *mined);
/* For the text of a grammar that mine() wrote: whether it says so of itself. */
bool mined_text_is_poor(struct bytes text);

/* With a budget of runs, the same seed and inputs give the same result. False only if running or
 * writing failed. Release the result either way. */
bool mine(struct subject *subject, const struct mine_request *request, struct mined *mined,
          harrier_error *err);
void mined_free(struct mined *mined);
