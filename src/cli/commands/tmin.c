#include "triage/tmin.h"

#include "base/digest.h"
#include "base/file.h"
#include "cli/grammar_options.h"
#include "cli/output.h"
#include "cli/target_options.h"
#include "finding/record.h"
#include "syntax/shrink.h"

static const double USUAL_TIMEOUT = 5;

struct tmin_settings {
    const char *input, *output;
    uint64_t runs;
    double time;
    bool json;
    struct target_settings target;
    struct grammar_settings grammar;
};

#define FIELD(name) .offset = offsetof(struct tmin_settings, name)

static const struct cli_option options[] = {
    {"input", .letter = 'i', .value = "FILE", .type = OPTION_TEXT, FIELD(input), .required = true,
     .help = "The input to minimise"},
    {"output", .letter = 'o', .value = "FILE", .type = OPTION_TEXT, FIELD(output), .required = true,
     .help = "Write the result here"},
    {"runs", .value = "N", .type = OPTION_COUNT, FIELD(runs), .initial = "20000", .least = 1,
     .help = "Stop after N runs; one that hangs counts as hundreds"},
    {"time", .value = "D", .type = OPTION_DURATION, FIELD(time), .help = "Stop after this long"},
    PYTHON_OPTION,
    JSON_OPTION(struct tmin_settings),
    {0},
};

struct tmin_session {
    const struct tmin_settings *settings;
    size_t input_size;
    json_t *others;
};

static void show_progress(void *context, size_t size) {
    const struct tmin_session *session = context;
    if (!progress_due()) return;
    char *line = mem_format("Down to %s of %s bytes\n", figure_count(size).text,
                            figure_count(session->input_size).text);
    progress_show(line);
    free(line);
}

/* Beside the result, and named by its content so that it replaces nothing. */
static bool keep_other(void *context, const json_t *record, struct bytes input,
                       harrier_error *err) {
    const struct tmin_session *session = context;
    const char *output = session->settings->output;
    bool device = string_starts_with(output, "/dev/");
    char *path = mem_format("%s-other-%.12s", device ? "tmin" : output, digest_of(input).hex);
    struct buf title = {0};
    record_add_title(record, &title);
    bool ok = path_exists(path) || file_write(path, input, err);
    if (ok) cli_say("met another bug, %s; its input is %s", buf_text(&title), path);
    json_array_append_new(session->others,
                          json_pack("{sOsOsOso}", "kind", json_object_get(record, "kind"),
                                    "function", json_object_get(record, "function"), "location",
                                    json_object_get(record, "location"), "input", json_text(path)));
    buf_free(&title);
    free(path);
    return ok;
}

static void print_result(const struct tmin_session *session, size_t after,
                         const struct tmin_result *result) {
    size_t before = session->input_size;
    progress_clear();
    if (!result->complete) cli_say("stopped early; running it on the result may take off more");
    if (session->settings->json) {
        cli_print_json(json_pack("{sIsIsbsO?sO?sO?sO}", "input_size", (json_int_t)before,
                                 "minimised_size", (json_int_t)after, "complete", result->complete,
                                 "kind", json_object_get(result->record, "kind"), "function",
                                 json_object_get(result->record, "function"), "location",
                                 json_object_get(result->record, "location"), "others",
                                 session->others));
        return;
    }
    struct buf kept = {0};
    if (result->record) record_add_title(result->record, &kept);
    cli_print("%s bytes to %s, with the same %s.\n", figure_count(before).text,
              figure_count(after).text,
              result->record ? buf_text(&kept) : "coverage (the input does not crash)");
    buf_free(&kept);
}

/* Better now than after the work. */
static bool check_output(const char *path, harrier_error *err) {
    if (path_is_folder(path)) return fail(err, "%s is a folder; -o names a file", path);
    char *folder = path_folder(path);
    bool ok = path_exists(path) || folder_make(folder, err);
    free(folder);
    return ok;
}

static int run(struct cli_call *call) {
    const struct tmin_settings *settings = call->settings;
    harrier_error *err = &call->error;
    struct target target;
    harrier_grammar *grammar = NULL;
    struct buf input = {0};
    bool ok = cli_target(&settings->target, call->target.items, USUAL_TIMEOUT, &target, err) &&
              cli_grammar(&settings->grammar, &grammar, err) &&
              file_read(settings->input, "input", INPUT_LIMIT, &input, err) &&
              check_output(settings->output, err);
    target.leaks = true;
    struct tmin_session session = {settings, input.size, json_array()};
    struct tmin_options tmin = {.target = &target,
                                .runs = settings->runs,
                                .deadline = cli_deadline(settings->time),
                                .progress = show_progress,
                                .on_other = keep_other,
                                .context = &session};
    if (grammar) tmin.shrinker = tree_shrinker(grammar);
    struct tmin_result result = {0};
    ok = ok && tmin_run(&tmin, &input, &result, err) &&
         file_write(settings->output, buf_bytes(&input), err);
    if (ok) print_result(&session, input.size, &result);
    json_decref(session.others);
    json_decref(result.record);
    buf_free(&input);
    grammar_free(grammar);
    return ok ? EXIT_YES : cli_failed(err);
}

const struct cli_command tmin_command = {
    .name = "tmin",
    .summary = "Make an input as small as it can be while it shows the same bug",
    .usage = "[-g GRAMMAR] -i FILE -o FILE [options] -- TARGET...",
    .description =
        "A smaller input is kept only if it fails in the same way, on the same line. With a\n"
        "grammar, whole subtrees are tried before bytes. An input that does not fail is\n"
        "minimised for the same coverage, if the target is instrumented. -t is 5 s unless given.\n",
    .examples = "harrier tmin -i crash -o crash.min -- ./parser @@\n"
                "harrier tmin -g json.bnf -i crash -o crash.min -- ./harness\n",
    .groups = {{options, 0},
               {target_options, offsetof(struct tmin_settings, target)},
               {optional_grammar_options, offsetof(struct tmin_settings, grammar)}},
    .settings_size = sizeof(struct tmin_settings),
    .target = TARGET_REQUIRED,
    .section = SECTION_FINDING,
    .run = run,
};
