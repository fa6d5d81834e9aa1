/* What a run shows of the parser's state, without following the input through it: the blocks that
 * ran, and the values that were compared with constants. A generated parser runs the same blocks on
 * every input, but compares its state all the time. */
#pragma once

#include "mine/traced/lexicon.h"

/* A block, by its caller and the block before it; or a value at a site. */
struct mark {
    uint64_t key;
    uint32_t time, call;
};

typedef VEC(struct mark) mark_vec;

/* A side of a comparison that may be the parser's state. */
struct operand {
    const struct look *look;
    uint64_t place; /* for the first side, the site */
    uint32_t value;
};

/* It learns from each run which sites only count. */
struct footprint {
    const struct lexicon *lexicon;
    struct run run;
    VEC(struct operand) operands;
    mark_vec blocks, values; /* outside the lexicon's reader */
    mark_vec in_reader;      /* of both kinds */
    u32_vec readings;        /* the reader's calls */
    struct table counters, known_values, value_counts;
};

/* Runs some long tokens, to find the sites that count their bytes or add them up. */
void footprint_init(struct footprint *footprint, struct subject *subject,
                    const struct lexicon *lexicon);
void footprint_free(struct footprint *footprint);

/* The trace is a TRACE_VALUES one. */
void footprint_take(struct footprint *footprint, struct bytes input, struct bytes trace);
/* When the parser first looked at that offset or beyond; NONE if it never did. */
uint32_t footprint_time_of(const struct footprint *footprint, size_t offset);
/* A hash of the set of blocks and values from `since` up to `until`. */
uint64_t footprint_between(const struct footprint *footprint, uint32_t since, uint32_t until);
