/* The parser whose language is being learned. All questions are asked here, so that
 * answers are remembered, runs are counted against one budget, and crashes become findings. */
#pragma once

#include "base/table.h"
#include "base/tokens.h"
#include "mine/markers.h"
#include "runtime/trace/events.h"

/* What runs the parser: a target (subject_open), or a stand-in in tests. */
struct subject_source {
    void *context;
    /* As exec_run, for at most BATCH_LIMIT inputs. Of an outcome only `ending` and `detail` need
     * be set, and detail->trace if `mode` is not TRACE_OFF. */
    bool (*run)(void *context, const struct bytes *inputs, size_t count, enum trace_mode mode,
                struct outcome *outcomes, harrier_error *err);
    /* The name of an EVENT_ENTER's function, or NULL. Without this there are no traces. */
    const char *(*function_name)(void *context, uint32_t function);
    /* Adds the parser's constant strings, among which keywords are looked for. May be NULL. */
    void (*add_words)(void *context, struct interner *words);
    void (*close)(void *context);
    bool is_python;
    bool has_coverage; /* the outcomes of `run` have all their features if `mode` is TRACE_EDGES */
    struct range harness_edges;
};

/* One more mode for `run`, which gives no trace. */
#define TRACE_EDGES ((enum trace_mode)254)

/* A zeroed one has no limit. */
struct budget {
    struct deadline deadline;
    uint64_t runs; /* the count of runs, since the subject was opened, at which to stop */
};

struct subject_options {
    struct budget budget;
    /* Told of each run that crashed, hung or ran out of memory. May be NULL. */
    bool (*on_failure)(void *context, struct bytes input, const struct outcome *outcome,
                       harrier_error *err);
    void *context;
    unsigned jobs; /* that run a program with a main */
    bool untraced; /* a twin is not to be started */
};

struct subject_counts {
    uint64_t runs, accepted, rejected, crashed, hung; /* of runs, not of questions */
};

/* A crash or a hang is ANSWER_FAILED. ANSWER_NONE: the budget is spent, or running failed. */
enum answer { ANSWER_NO, ANSWER_YES, ANSWER_FAILED, ANSWER_NONE };

struct subject;

/* Borrows the target. It has traces if it has a twin. NULL on failure. */
struct subject *subject_open(const struct target *target, struct subject_options options,
                             harrier_error *err);
/* Takes the source. */
struct subject *subject_from(struct subject_source source, struct subject_options options);
void subject_close(struct subject *subject);

/* Asks about any number of inputs; a batch is far cheaper than its inputs one by one. Only those
 * not asked about before are run. */
void subject_ask(struct subject *subject, const struct bytes *inputs, size_t count,
                 enum answer *answers);
bool subject_accepts(struct subject *subject, struct bytes input);
void subject_keep_accepted(struct subject *subject, const struct bytes *inputs, size_t count,
                           struct interner *accepted);

/* For a subject that rejects nothing: tries to tell refusals from its coverage from now on. False
 * if it cannot. */
bool subject_infer_refusals(struct subject *subject, const struct bytes *inputs, size_t count,
                            bool are_valid);
/* The same from pairs of a likely sentence and a sure syntax error. The coverage then overrules the
 * subject's own verdicts. If it shows nothing, they stand. */
void subject_learn_refusals(struct subject *subject, const struct bytes *sound,
                            const struct bytes *spoilt, size_t count);
/* Adds those that the inputs take to a set. */
void subject_add_edges(struct subject *subject, const struct bytes *inputs, size_t count,
                       struct table *edges);
bool subject_refusals_are_inferred(const struct subject *subject);
bool subject_has_coverage(const struct subject *subject);
/* What a Python function's None means may become clear only once it has seen some inputs. */
void subject_forget_answers(struct subject *subject);

bool subject_is_python(const struct subject *subject);
bool subject_has_traces(const struct subject *subject);

/* The trace is valid during the call, which must not ask the subject anything. */
typedef void trace_reader(void *context, size_t index, struct bytes trace);

/* Runs every input, in order, until the budget is spent. */
void subject_trace(struct subject *subject, const struct bytes *inputs, size_t count,
                   trace_reader *read, void *context);
/* NULL if it is not known. */
const char *subject_function_name(struct subject *subject, uint32_t function);
void subject_add_words(struct subject *subject, struct interner *words);

struct subject_counts subject_counts(const struct subject *subject);
/* Once this is true, each step finishes with what it has. */
bool subject_spent(const struct subject *subject);
/* Narrows the budget to a share of what is left, for one stage. Returns the budget to put back. */
struct budget subject_narrow(struct subject *subject, double share);
struct budget subject_budget(const struct subject *subject);
void subject_set_budget(struct subject *subject, struct budget budget);
/* False, with the error, if running has failed; that also spends the budget. */
bool subject_check(const struct subject *subject, harrier_error *err);
