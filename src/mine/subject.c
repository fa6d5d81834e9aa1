#include "mine/subject.h"

#include "base/hash.h"

/* Traces are large, and those of a batch should still be in the cache when they are read. */
enum { TRACE_BATCH = 16, MARKER_BATCH = 64 };
/* The deadline is looked at between batches, so a slow subject gets small ones. */
static const double BATCH_SECONDS = 0.25;

struct subject {
    struct subject_source source;
    struct subject_options options;
    struct subject_counts counts;
    struct table answers;   /* by the input's hash */
    VEC(uint64_t) failed;   /* the hashes of those that are too dear to ask again */
    struct markers markers; /* if known, they tell which accepted runs the parser refused */
    size_t batch_size;
    bool broken;
    harrier_error error;
};

struct subject *subject_from(struct subject_source source, struct subject_options options) {
    struct subject *subject = mem_new(1, sizeof *subject);
    subject->source = source;
    subject->options = options;
    subject->batch_size = TRACE_BATCH;
    return subject;
}

void subject_close(struct subject *subject) {
    if (!subject) return;
    if (subject->source.close) subject->source.close(subject->source.context);
    table_free(&subject->answers);
    vec_free(&subject->failed);
    free(subject);
}

bool subject_spent(const struct subject *subject) {
    struct budget budget = subject->options.budget;
    return subject->broken || (budget.runs && subject->counts.runs >= budget.runs) ||
           deadline_due(budget.deadline);
}

/* How many inputs the next batch may have. */
static size_t room(const struct subject *subject) {
    uint64_t limit = subject->options.budget.runs;
    if (subject_spent(subject)) return 0;
    return limit ? min_size(subject->batch_size, limit - subject->counts.runs)
                 : subject->batch_size;
}

static enum answer record(struct subject *subject, struct bytes input,
                          const struct outcome *outcome) {
    struct subject_counts *counts = &subject->counts;
    enum answer answer = ANSWER_FAILED;
    switch (outcome->ending) {
    case RUN_SKIPPED: return ANSWER_NONE;
    case RUN_ACCEPTED: counts->accepted++, answer = ANSWER_YES; break;
    case RUN_REJECTED: counts->rejected++, answer = ANSWER_NO; break;
    case RUN_HUNG: counts->hung++; break;
    default: counts->crashed++;
    }
    counts->runs++;
    table_put(&subject->answers, hash_bytes(input), answer);
    if (answer == ANSWER_FAILED) vec_push(&subject->failed, hash_bytes(input));
    if ((answer == ANSWER_FAILED || outcome->reported) && subject->options.on_failure &&
        !subject->broken)
        subject->broken =
            !subject->options.on_failure(subject->options.context, input, outcome, &subject->error);
    return answer;
}

static bool run_source(struct subject *subject, const struct bytes *inputs, size_t count,
                       enum trace_mode mode, struct outcome *outcomes) {
    const struct subject_source *source = &subject->source;
    subject->broken = subject->broken ||
                      !source->run(source->context, inputs, count, mode, outcomes, &subject->error);
    return !subject->broken;
}

static bool run_batch(struct subject *subject, const struct bytes *inputs, size_t count,
                      struct outcome *outcomes) {
    double started = clock_now();
    bool infers = markers_are_known(&subject->markers);
    if (!run_source(subject, inputs, count, infers ? TRACE_EDGES : TRACE_OFF, outcomes))
        return false;
    for (struct outcome *outcome = outcomes; infers && outcome < outcomes + count; outcome++)
        if (outcome_is_verdict(outcome))
            outcome->ending = markers_judge(&subject->markers, outcome) == INPUT_REFUSED
                                  ? RUN_REJECTED
                                  : RUN_ACCEPTED;
    if (subject->options.budget.deadline.at > 0 && clock_now() - started > BATCH_SECONDS)
        subject->batch_size = max_size(count / 2, 1);
    else
        subject->batch_size = min_size(subject->batch_size * 2, BATCH_LIMIT);
    return !subject->broken;
}

void subject_ask(struct subject *subject, const struct bytes *inputs, size_t count,
                 enum answer *answers) {
    struct bytes batch[BATCH_LIMIT];
    struct outcome outcomes[BATCH_LIMIT];
    struct table waiting = {0};
    for (size_t next = 0, limit; next < count && (limit = room(subject));) {
        size_t size = 0;
        for (; next < count && size < limit; next++) {
            uint64_t hash = hash_bytes(inputs[next]);
            if (table_get(&subject->answers, hash) == NONE && table_add(&waiting, hash))
                batch[size++] = inputs[next];
        }
        if (!size || !run_batch(subject, batch, size, outcomes)) break;
        for (size_t i = 0; i < size; i++) record(subject, batch[i], &outcomes[i]);
    }
    table_free(&waiting);
    for (size_t i = 0; i < count; i++) {
        uint32_t known = table_get(&subject->answers, hash_bytes(inputs[i]));
        answers[i] = known == NONE ? ANSWER_NONE : (enum answer)known;
    }
}

bool subject_accepts(struct subject *subject, struct bytes input) {
    uint32_t known = table_get(&subject->answers, hash_bytes(input));
    enum answer answer = known;
    if (known == NONE) subject_ask(subject, &input, 1, &answer);
    return answer == ANSWER_YES;
}

void subject_keep_accepted(struct subject *subject, const struct bytes *inputs, size_t count,
                           struct interner *accepted) {
    enum answer *answers = mem_new(count + 1, sizeof *answers);
    subject_ask(subject, inputs, count, answers);
    for (size_t i = 0; i < count; i++)
        if (answers[i] == ANSWER_YES) intern(accepted, inputs[i]);
    free(answers);
}

void subject_forget_answers(struct subject *subject) {
    table_clear(&subject->answers);
    vec_each (hash, &subject->failed) table_put(&subject->answers, *hash, ANSWER_FAILED);
    subject->counts.accepted = subject->counts.rejected = 0;
}

struct marker_run {
    struct subject *subject;
    struct outcome outcomes[BATCH_LIMIT];
};

static const struct outcome *run_for_markers(void *context, const struct bytes *inputs,
                                             size_t count) {
    struct marker_run *run = context;
    if (subject_spent(run->subject) ||
        !run_source(run->subject, inputs, count, TRACE_EDGES, run->outcomes))
        return NULL;
    for (size_t i = 0; i < count; i++) record(run->subject, inputs[i], &run->outcomes[i]);
    return run->outcomes;
}

bool subject_infer_refusals(struct subject *subject, const struct bytes *inputs, size_t count,
                            bool are_valid) {
    struct marker_run run = {.subject = subject};
    struct marker_request request = {inputs,
                                     count,
                                     are_valid,
                                     .run = run_for_markers,
                                     .context = &run,
                                     .batch_size = MARKER_BATCH,
                                     .harness_edges = subject->source.harness_edges};
    if (subject->source.has_coverage) markers_infer(&request, &subject->markers);
    if (markers_are_known(&subject->markers)) subject_forget_answers(subject);
    return markers_are_known(&subject->markers);
}

void subject_learn_refusals(struct subject *subject, const struct bytes *sound,
                            const struct bytes *spoilt, size_t count) {
    struct marker_run run = {.subject = subject};
    struct marker_request request = {sound, count, .run = run_for_markers, .context = &run,
                                     .batch_size = MARKER_BATCH};
    if (subject->source.has_coverage) markers_learn(&request, spoilt, &subject->markers);
    subject_forget_answers(subject);
}

void subject_add_edges(struct subject *subject, const struct bytes *inputs, size_t count,
                       struct table *edges) {
    struct marker_run run = {.subject = subject};
    for (size_t next = 0, size; next < count; next += size) {
        size = min_size(count - next, MARKER_BATCH);
        if (!run_for_markers(&run, inputs + next, size)) break;
        for (const struct outcome *outcome = run.outcomes; outcome < run.outcomes + size; outcome++)
            for (uint32_t i = 0; i < outcome->feature_count; i++)
                table_add(edges, outcome->features[i] / FEATURES_PER_EDGE);
    }
}

bool subject_refusals_are_inferred(const struct subject *subject) {
    return markers_are_known(&subject->markers);
}

bool subject_has_coverage(const struct subject *subject) { return subject->source.has_coverage; }

bool subject_is_python(const struct subject *subject) { return subject->source.is_python; }

bool subject_has_traces(const struct subject *subject) { return subject->source.function_name; }

void subject_trace(struct subject *subject, const struct bytes *inputs, size_t count,
                   trace_reader *read, void *context) {
    struct outcome outcomes[TRACE_BATCH];
    for (size_t next = 0, size; next < count && (size = room(subject)); next += size) {
        size = min_size(min_size(size, TRACE_BATCH), count - next);
        if (!run_source(subject, inputs + next, size, TRACE_FULL, outcomes)) return;
        subject->counts.runs += size;
        for (size_t i = 0; i < size; i++)
            if (outcome_is_verdict(&outcomes[i]))
                read(context, next + i, outcomes[i].detail->trace);
    }
}

const char *subject_function_name(struct subject *subject, uint32_t function) {
    struct subject_source *source = &subject->source;
    return source->function_name ? source->function_name(source->context, function) : NULL;
}

void subject_add_words(struct subject *subject, struct interner *words) {
    if (subject->source.add_words) subject->source.add_words(subject->source.context, words);
}

struct subject_counts subject_counts(const struct subject *subject) {
    return subject->counts;
}

struct budget subject_narrow(struct subject *subject, double share) {
    struct budget whole = subject->options.budget, *part = &subject->options.budget;
    uint64_t runs = subject->counts.runs;
    if (whole.runs > runs)
        part->runs = runs + 1 + (uint64_t)((double)(whole.runs - runs - 1) * share);
    if (whole.deadline.at > 0)
        part->deadline = deadline_within(whole.deadline, (whole.deadline.at - clock_now()) * share);
    return whole;
}

struct budget subject_budget(const struct subject *subject) {
    return subject->options.budget;
}

void subject_set_budget(struct subject *subject, struct budget budget) {
    subject->options.budget = budget;
}

bool subject_check(const struct subject *subject, harrier_error *err) {
    if (subject->broken && err) *err = subject->error;
    return !subject->broken;
}
