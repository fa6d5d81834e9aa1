#include "golden/survey.h"

#include "base/parallel.h"

struct progress {
    const struct survey *survey;
    atomic_size_t next;
};

static bool ask_about(const struct survey *survey, struct implementation *implementation,
                      size_t index, harrier_error *err) {
    const struct golden_case *asked = &survey->cases[index];
    struct reply reply;
    if (!implementation_ask(implementation, asked->input, asked->name, &reply, err)) return false;
    if (reply.skipped) return fail_system(err, "interrupted, so there is no result");
    return survey->on_reply(survey->context, index, &reply, err);
}

static bool run_job(void *context, unsigned job, harrier_error *err) {
    struct progress *progress = context;
    const struct survey *survey = progress->survey;
    struct implementation *implementation =
        implementation_open(survey->target, survey->from_stderr, survey->options, err);
    bool ok = implementation;
    for (size_t index; ok && (index = progress->next++) < survey->count;) {
        ok = ask_about(survey, implementation, index, err);
        if (job == 0 && survey->on_progress) survey->on_progress(index, survey->count);
    }
    if (!ok) progress->next = survey->count;
    implementation_close(implementation);
    return ok;
}

bool survey_run(const struct survey *survey, harrier_error *err) {
    struct progress progress = {.survey = survey};
    return parallel_run((unsigned)min_size(survey->jobs, survey->count), run_job, &progress, err);
}
