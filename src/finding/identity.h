/* When two runs show the same bug.
 *
 * A bug is its kind and the innermost of the project's own functions. The path that led there is
 * left out, since a parser reaches one bug by endless paths. But a short helper fails for what its
 * caller handed it, so its callers count too, up to the first that is no helper. */
#pragma once

#include "base/json.h"
#include "finding/evidence.h"

/* Borrows its strings. A zeroed one is empty. */
struct identity {
    enum trouble trouble;
    const char *kind;
    name_vec functions; /* what the id is made of, innermost first */
    /* For a crash, the own functions of the stack with recursion folded; for a hang, those that
     * came and went. */
    name_vec context;
    uint32_t site;   /* stands for the line within the function; 0 if unknown */
    bool site_bound; /* on another line it would be another bug */
};

/* Replaces the content of `identity`. */
void identity_of(const struct evidence *evidence, struct identity *identity);
void identity_free(struct identity *identity);
/* A copy whose strings are in `arena`. */
struct identity identity_copy(const struct identity *identity, struct arena *arena);

enum likeness {
    LIKENESS_NONE,
    LIKENESS_RELATED, /* the same bug by another path, or with another symptom */
    LIKENESS_SAME
};

enum likeness identity_compare(const struct identity *a, const struct identity *b);

/* Of the kind and the functions. It is stored, so it must never change. */
uint64_t identity_hash(const struct identity *identity);

json_t *identity_to_json(const struct identity *identity);
/* Sets all but `trouble` and `kind`. The strings go in `arena`. */
void identity_from_json(const json_t *object, struct arena *arena, struct identity *identity);
