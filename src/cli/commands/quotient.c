#include "inject/quotient.h"
#include "cli/injection.h"

struct quotient_settings {
    struct injection_settings common;
    const char *prefix, *suffix;
};

static void report(const struct injection_settings *settings, const struct quotient *result) {
    if (settings->json) {
        json_t *object = injection_json(result->found ? &result->input : NULL);
        json_object_set_new(object, "certain", json_boolean(result->found || result->certain));
        cli_print_json(object);
    } else if (result->found) {
        injection_print(buf_bytes(&result->input));
    } else {
        cli_print("No injection%s\n", result->certain ? "" : " found (not certain)");
    }
}

/* A slip in the prefix or the suffix would otherwise pass for a proof of safety. */
static bool nothing_fits(const struct injection_job *job, struct bytes prefix,
                         struct bytes suffix) {
    struct inject_request any_input = {job->grammar, .comment = job->request.comment,
                                       .deadline = job->request.deadline};
    struct quotient fitting;
    harrier_error ignored;
    bool ok = quotient_find(&any_input, prefix, suffix, &fitting, &ignored);
    buf_free(&fitting.input);
    return ok && !fitting.found && fitting.certain;
}

static bool solve(const struct injection_job *job, struct bytes prefix, struct bytes suffix,
                  struct quotient *result, harrier_error *err) {
    if (!quotient_find(&job->request, prefix, suffix, result, err)) return false;
    if (deadline_interrupted(job->request.deadline))
        notice(job->warnings, "interrupted");
    else if (!result->found && !result->certain)
        notice(job->warnings, "the parser's rules allow some inputs, but the lexer read none of "
                              "those that were tried as intended");
    else if (!result->found && nothing_fits(job, prefix, suffix))
        notice(job->warnings, "no input at all, not even an honest one, makes a sentence of this "
                              "prefix and suffix; check them against the grammar");
    report(job->settings, result);
    return injection_export(job, prefix, suffix, err);
}

static int run_quotient(struct cli_call *call) {
    const struct quotient_settings *settings = call->settings;
    harrier_error *err = &call->error;
    if (injection_only_shows_version(&settings->common)) return EXIT_YES;
    struct injection_job job;
    struct quotient result = {0};
    struct buf prefix = {0}, suffix = {0};
    bool ok = injection_open(&job, &settings->common, err) &&
              ((settings->prefix && settings->suffix) ||
               fail(err, "--prefix TEXT and --suffix TEXT are required; either may be ''")) &&
              solve(&job, injection_fold(&job, bytes_of(settings->prefix), &prefix),
                    injection_fold(&job, bytes_of(settings->suffix), &suffix), &result, err);
    buf_free(&prefix);
    buf_free(&suffix);
    buf_free(&result.input);
    injection_close(&job);
    if (!ok) return cli_failed(err);
    return result.found ? EXIT_YES : EXIT_NO;
}

#define FIELD(name) .offset = offsetof(struct quotient_settings, name)

static const struct cli_option options[] = {
    {"prefix", "pf", .value = "TEXT", .type = OPTION_TEXT, FIELD(prefix),
     .help = "What the program puts before the input"},
    {"suffix", "sf", .value = "TEXT", .type = OPTION_TEXT, FIELD(suffix),
     .help = "What it puts after the input"},
    {0},
};

const struct cli_command quotient_command = {
    .name = "quotient",
    .summary = "Find the shortest injection into a known query",
    .usage = "-g GRAMMAR --prefix TEXT --suffix TEXT [--goal SYMBOL]",
    .description =
        "Finds the shortest input that makes PREFIX + input + SUFFIX a sentence and holds\n"
        "the goal, or proves that there is none; the exit status is then 1. Without a goal\n"
        "it finds the shortest input that fits.\n",
    .examples = "harrier quotient -g SQLiteParser.g4 --goal drop_stmt \\\n"
                "    --prefix \"SELECT * FROM t WHERE name = '\" --suffix \"'\"\n"
                "harrier quotient -g ldap.bnf --prefix '(&(cn=' --suffix '))' --injg inputs.bnf\n",
    .groups = {{optional_grammar_options, offsetof(struct quotient_settings, common.grammar)},
               {options, 0},
               {injection_options, offsetof(struct quotient_settings, common)}},
    .settings_size = sizeof(struct quotient_settings),
    .section = SECTION_GRAMMAR,
    .run = run_quotient,
};
