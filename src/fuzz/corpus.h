/* The inputs that a campaign keeps, shared by all jobs, and their copies in OUT/corpus. An input is
 * kept for the features that it was the first to show, or the first valid one to, so their number
 * is bounded by the target's size. For each feature the corpus knows the cheapest input. */
#pragma once

#include "base/table.h"
#include "fuzz/feature.h"

/* Once kept, it never changes or moves. */
struct entry {
    struct bytes text;
    const uint32_t *features; /* when offered, all of its run's; once kept, the new ones */
    uint32_t feature_count;
    uint32_t new_edges;   /* or new slots of another domain; its other features are new counts */
    uint32_t cost;        /* see input_cost */
    uint32_t nanoseconds; /* that its run took; 0 if runs are not timed */
    bool accepted, valid;
    uint64_t hash; /* of the text, once it is kept */
};

/* How an entry stands beside the others. That changes as they come. */
struct rating {
    /* It is favoured if this is not 0: the sum, over the edges for which it is the cheapest input,
     * of one over the number of entries that take the edge. */
    float rarity;
    bool retired; /* every feature that it has, a cheaper entry has too */
};

struct corpus_totals {
    size_t stored, bytes, edges;
    size_t favoured, retired;
    double last_added; /* by clock_now */
};

/* Roughly the edges that a run takes, from all its features. */
uint32_t input_cost(size_t size, const uint32_t *features, size_t count);

struct corpus;

struct corpus *corpus_open(const char *out, harrier_error *err);
void corpus_close(struct corpus *corpus);
/* Empties it, but leaves the files. */
void corpus_forget(struct corpus *corpus);
const char *corpus_folder(const struct corpus *corpus);

enum { KEEP_ANYWAY = 1, ALREADY_STORED = 2, NEVER_STORED = 4, UNSTABLE = 8, REPLACES = 16 };

/* Copies and stores the candidate if any of its features is new; `new_edges` is ignored. One that
 * is UNSTABLE, since its run did not repeat, counts for little and gives way to any other. One that
 * REPLACES is kept, and counts as new, if corpus_would_replace holds for it. Sets `kept` to the
 * entry, or to NULL. */
bool corpus_offer(struct corpus *corpus, const struct entry *candidate, unsigned flags,
                  const struct entry **kept, harrier_error *err);

/* Adds the candidate's features of edges that no entry takes; or no valid one, if it is valid. */
void corpus_list_new_edges(struct corpus *corpus, const struct entry *candidate, u32_vec *features);

/* Whether it is cheaper, and less than half as long, than the best valid input for one of its
 * edges, and that one is long. */
bool corpus_would_replace(struct corpus *corpus, const struct entry *candidate);

size_t corpus_count(const struct corpus *corpus);
const struct entry *corpus_entry(struct corpus *corpus, size_t index);
/* Rates the first `count` entries. It takes time in proportion to the edges covered. */
void corpus_rate(struct corpus *corpus, struct rating *ratings, size_t count);
/* Lets long texts leave memory until they are next read. */
void corpus_shed(struct corpus *corpus);
struct corpus_totals corpus_totals(struct corpus *corpus);
