/* Learns a grammar from accepted inputs and the subject's verdicts. Each step ends early, with a
 * grammar that can be written, when the subject's budget does. */
#pragma once

#include "grammar/grammar.h"
#include "mine/subject.h"

struct learner_options {
    uint64_t seed;
    bool printable;               /* try only printable ASCII and white space */
    bool by_bytes;                /* look for no tokens */
    const struct interner *words; /* among which keywords are looked for; borrowed */
};

struct learner;

/* The inputs, of which there must be one, show whether the language has tokens and layout. */
struct learner *learner_new(struct subject *subject, const bytes_vec *inputs,
                            struct learner_options options);
void learner_free(struct learner *learner);

bool learner_has_tokens(const struct learner *learner);

/* Makes rules that derive the inputs. False if it has no input yet that it could read. */
bool learner_add(struct learner *learner, const bytes_vec *inputs);
/* Tries every construct in every place, and checks every arc. */
void learner_merge(struct learner *learner);
/* Learns what each kind of token may be. */
void learner_widen(struct learner *learner);
/* A tidy grammar. NULL on failure. */
harrier_grammar *learner_write(struct learner *learner, harrier_error *err);

/* Short accepted inputs, which between them show all that it has learned. */
void learner_list_examples(struct learner *learner, struct interner *texts);
/* A text of each token; and the reserved words that no rule has. */
void learner_list_tokens(const struct learner *learner, struct interner *tokens,
                         struct interner *unused);
