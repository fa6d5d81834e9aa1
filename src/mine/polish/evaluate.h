/* How well a grammar matches a subject. */
#pragma once

#include "base/tokens.h"
#include "grammar/grammar.h"
#include "mine/subject.h"

/* Shorter inputs are valid so easily that they would flatter any grammar. */
enum { USUAL_MIN_LENGTH = 8, USUAL_MAX_LENGTH = 4096 };

struct draw_request {
    size_t count, min_length, max_length;
    uint64_t seed;
};

/* Adds up to `count` distinct sentences of those lengths. If the grammar seems to have none that
 * long, it gives shorter ones. */
void evaluate_draw(const harrier_grammar *grammar, struct draw_request request,
                   struct interner *sentences);

/* Inputs that the budget left no time for are not counted. */
struct precision {
    size_t judged, accepted, failed; /* the last crashed or hung */
    double mean_length;
    size_t shortest_rejected; /* an index into the inputs, or SIZE_MAX */
};

struct precision evaluate_precision(struct subject *subject, const struct bytes *inputs,
                                    size_t count);
/* Both of the above, with the usual lengths. `shortest_rejected` means nothing. */
struct precision evaluate_grammar(struct subject *subject, const harrier_grammar *grammar,
                                  size_t count, uint64_t seed);

struct recall {
    size_t tried, parsed;
    size_t shortest_missed; /* an index into the inputs, or SIZE_MAX */
};

struct recall evaluate_recall(const harrier_grammar *grammar, const struct bytes *valid,
                              size_t count, struct deadline deadline);

/* 0 if `whole` is. */
static inline double share_of(size_t part, size_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

/* For choosing among grammars. A crash is the parser's fault, and a grammar that reaches one is no
 * worse for it. */
static inline double share_not_rejected(struct precision precision) {
    return share_of(precision.accepted + precision.failed, precision.judged);
}

/* For Python, where None rejects only if the function has no other way to, or has another result
 * for success: shows it some inputs and some nonsense, and forgets what it said until then. */
void evaluate_warm_up(struct subject *subject, const struct bytes *inputs, size_t count);
/* Does it accept most nonsense? Then it checks the size, say, and keeps quiet about the syntax. */
bool evaluate_seldom_rejects(struct subject *subject);
/* As subject_infer_refusals, on an even spread of the inputs, which it reorders. */
bool evaluate_infer_refusals(struct subject *subject, bytes_vec *inputs, bool are_valid);
/* False, saying what to add, if the subject accepts nonsense and broken forms of `valid` alike.
 * Then neither a figure nor a learned grammar would mean anything. */
bool evaluate_can_reject(struct subject *subject, const struct bytes *valid, size_t count,
                         harrier_error *err);

/* A fuzzer's control bytes mostly show that the parser stops reading there. */
static inline bool is_text_byte(uint8_t byte) { return byte >= ' ' || is_space(byte); }
/* Adds those that are accepted, of `count` edits and splices of the inputs. */
void evaluate_mutants(struct subject *subject, const bytes_vec *valid, size_t count, uint64_t seed,
                      struct interner *accepted);
