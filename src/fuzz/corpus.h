/* The inputs that a campaign keeps: a list that only grows, shared by all jobs, and its copy in
 * OUT/corpus. An input is kept for the features that it was the first to show, or the first valid
 * one to, so the list is bounded by the target's size. */
#pragma once

#include "base/table.h"
#include "exec/exec.h"

/* It never changes or moves. */
struct entry {
    struct bytes text;
    const uint32_t *features; /* those that it was the first to show */
    uint32_t feature_count;
    uint32_t new_edges; /* the rest of its features are new counts of known edges */
    uint32_t cost;      /* roughly the edges that a run takes; the clock would not replay */
    bool accepted, valid;
};

struct corpus_totals {
    size_t stored, bytes, edges;
    double last_added; /* by clock_now */
};

/* For an entry's `cost`, from all the features of its run. */
uint32_t input_cost(size_t size, const uint32_t *features, size_t count);

struct corpus;

struct corpus *corpus_open(const char *out, harrier_error *err);
void corpus_close(struct corpus *corpus);
const char *corpus_folder(const struct corpus *corpus);

enum { KEEP_ANYWAY = 1, ALREADY_STORED = 2, NEVER_STORED = 4 };

/* Copies and stores the candidate if any of its features is new; `new_edges` is ignored. Sets
 * `kept` to the entry, or to NULL. */
bool corpus_offer(struct corpus *corpus, const struct entry *candidate, unsigned flags,
                  const struct entry **kept, harrier_error *err);

/* Adds the candidate's features of edges that no entry takes; or no valid one, if it is valid. */
void corpus_list_new_edges(struct corpus *corpus, const struct entry *candidate, u32_vec *features);

size_t corpus_count(const struct corpus *corpus);
const struct entry *corpus_entry(struct corpus *corpus, size_t index);
struct corpus_totals corpus_totals(struct corpus *corpus);
