#include "mine/mine.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "cli/finding_output.h"
#include "cli/output.h"
#include "cli/target_options.h"
#include "fuzz/explore.h"
#include "mine/work.h"

/* A hang takes seconds to confirm, and a parser that has one mostly has it on many inputs. */
enum { HANGS_EXAMINED = 2, MINIMISE_RUNS = 200 };
/* Of the time and of the runs, the campaign may take this much to find its first input. */
static const double FOR_EXPLORING = 0.85;
static const double USUAL_TIMEOUT = 1, GOOD_PRECISION = 0.9, GOOD_RECALL = 0.9;

struct mine_settings {
    struct target_settings target;
    struct words samples;
    const char *output, *python, *work, *until, *findings;
    double seconds, stop_probability;
    uint64_t runs, inputs, seed, jobs;
    bool printable, json;
};

struct mine_run {
    const struct mine_settings *settings;
    struct deadline deadline;
    struct target target;
    struct subject *subject;
    struct interner samples;
    char *findings_folder;
    struct finding_store *store; /* opened at the first failure */
    size_t hangs;
    int work_lock, findings_lock;
    struct explored explored;
    struct mined mined;
};

static bool open_store(struct mine_run *run, harrier_error *err) {
    if (!folder_make(run->findings_folder, err)) return false;
    bool is_locked = run->settings->work && !run->settings->findings;
    if (!is_locked && (run->findings_lock = folder_lock(run->findings_folder, err)) < 0)
        return false;
    run->store = findings_open(&(struct store_options){.out = run->findings_folder,
                                                       .target = &run->target,
                                                       .deadline = run->deadline,
                                                       .minimise_runs = MINIMISE_RUNS},
                               err);
    return run->store;
}

static bool on_failure(void *context, struct bytes input, const struct outcome *outcome,
                       harrier_error *err) {
    struct mine_run *run = context;
    if (outcome->ending == RUN_HUNG && run->hangs++ >= HANGS_EXAMINED) return true;
    if (!run->store && !open_store(run, err)) return false;
    enum verdict verdict;
    struct finding_summary summary;
    bool ok = findings_examine(run->store, &(struct suspect){input, .outcome = outcome}, &verdict,
                               &summary, err);
    if (ok && verdict == FINDING_NEW) {
        struct buf line = {0};
        cli_add_finding_line(&line, &summary);
        cli_say("found: %s", buf_text(&line));
        buf_free(&line);
    }
    return ok;
}

static bool check_settings(const struct mine_settings *settings, const struct cli_call *call,
                           harrier_error *err) {
    if (!call->target.count)
        return fail(err, "give either --python FILE[:FUNCTION] or a target after --");
    if (strcmp(path_extension(settings->output), ".bnf") != 0)
        return fail(
            err, "-o %s: the grammar is written as .bnf; harrier convert makes the other formats",
            settings->output);
    if (path_is_folder(settings->output)) return fail(err, "-o %s is a folder", settings->output);
    if (mine_stage_named(settings->until) < STAGE_MERGE && !settings->work)
        return fail(err, "--until %s makes no grammar; give --work DIR for its result",
                    settings->until);
    char *folder = path_folder(settings->output);
    bool ok = folder_make(folder, err);
    free(folder);
    return ok;
}

static bool read_samples(struct mine_run *run, harrier_error *err) {
    const struct words *given = &run->settings->samples;
    string_vec paths = {0};
    struct buf text = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < given->count; i++)
        ok = path_list_files(given->items[i], &paths, err);
    for (size_t i = 0; ok && i < paths.count; i++)
        if ((ok = file_read(paths.items[i], "sample", INPUT_LIMIT, &text, err)))
            intern(&run->samples, buf_bytes(&text));
    if (ok && given->count && !paths.count)
        ok = fail(err, "%s has no samples in it", given->items[0]);
    buf_free(&text);
    strings_free(&paths);
    return ok;
}

static bool open_subject(struct mine_run *run, harrier_error *err) {
    const struct mine_settings *settings = run->settings;
    uint64_t runs = settings->runs ? settings->runs - run->explored.runs : 0;
    struct subject_options options = {{run->deadline, runs},
                                      on_failure,
                                      run,
                                      .jobs = cli_target_jobs(&run->target, settings->jobs)};
    run->subject = subject_open(&run->target, options, err);
    return run->subject;
}

/* The one search for inputs. A target without coverage has only its samples. */
static bool explore(struct mine_run *run, harrier_error *err) {
    const struct mine_settings *settings = run->settings;
    uint64_t runs = (uint64_t)((double)settings->runs * FOR_EXPLORING);
    if (!subject_has_coverage(run->subject) || (settings->runs && !runs)) return true;
    subject_close(run->subject); /* with -f only one process may run */
    run->subject = NULL;
    struct explore_request request = {&run->target,     settings->samples.items,    settings->seed,
                                      settings->inputs, settings->stop_probability, runs,
                                      run->deadline};
    if (run->deadline.at > 0)
        request.deadline = deadline_within(run->deadline, settings->seconds * FOR_EXPLORING);
    if (!fuzz_explore(&request, &run->explored, err) || !open_subject(run, err)) return false;
    /* They become findings of this command's. */
    vec_each (input, &run->explored.failing.strings) subject_accepts(run->subject, *input);
    return true;
}

static bool prepare(struct mine_run *run, struct cli_call *call) {
    const struct mine_settings *settings = run->settings;
    harrier_error *err = &call->error;
    if (!check_settings(settings, call, err) || !read_samples(run, err) ||
        !cli_target(&settings->target, call->target.items, USUAL_TIMEOUT, &run->target, err))
        return false;
    if (settings->work && (!folder_make(settings->work, err) ||
                           (run->work_lock = folder_lock(settings->work, err)) < 0))
        return false;
    const char *given = settings->findings ? settings->findings : settings->work;
    int stem = (int)(strlen(settings->output) - strlen(".bnf"));
    run->findings_folder =
        given ? mem_string(given) : mem_format("%.*s.out", stem, settings->output);
    return open_subject(run, err);
}

/* Changes with the target's files, the samples, and the options that shape a result. */
static char *work_key(const struct mine_run *run, const struct cli_call *call) {
    const struct mine_settings *settings = run->settings;
    uint64_t key = hash_mix(settings->printable, settings->inputs);
    struct buf content = {0};
    for (size_t i = 0; i < (settings->python ? 1 : call->target.count); i++) {
        char *word = mem_string(settings->python ? settings->python : call->target.items[i]);
        key = hash_mix(key, hash_bytes(bytes_of(word)));
        if (settings->python && !path_exists(word) && strrchr(word, ':')) *strrchr(word, ':') = 0;
        struct stat status; /* an argument may name a device or a pipe, which has no end */
        if (stat(word, &status) == 0 && S_ISREG(status.st_mode) &&
            file_read(word, "target", SIZE_MAX, &content, &(harrier_error){0}))
            key = hash_mix(key, hash_bytes(buf_bytes(&content)));
        free(word);
    }
    vec_each (sample, &run->samples.strings) key = hash_mix(key, hash_bytes(*sample));
    buf_free(&content);
    return mem_format("%" PRIu64, key);
}

static bool learn(struct mine_run *run, struct cli_call *call) {
    const struct mine_settings *settings = run->settings;
    char *key = settings->work ? work_key(run, call) : NULL;
    struct mine_request request = {run->samples.strings.items,
                                   run->samples.strings.count,
                                   .seed = settings->seed,
                                   .printable = settings->printable,
                                   .work = settings->work,
                                   .work_key = key,
                                   .until = mine_stage_named(settings->until),
                                   .notices = cli_notices()};
    bool ok = work_has_inputs(&request) || explore(run, &call->error);
    request.found = run->explored.valid.strings.items;
    request.found_count = run->explored.valid.strings.count;
    ok = ok && mine(run->subject, &request, &run->mined, &call->error);
    free(key);
    return ok && (!run->mined.grammar ||
                  file_write(settings->output, buf_bytes(&run->mined.text), &call->error));
}

static double precision_of(const struct mined *mined) {
    return share_of(mined->precision.accepted, mined->precision.judged);
}

static void print_json(const struct mine_run *run) {
    const struct mined *mined = &run->mined;
    struct subject_counts counts = subject_counts(run->subject);
    bool is_judged = mined->precision.judged;
    cli_print_json(json_pack(
        "{so ss so so so sI sb sb sI sI sI sI sb so so}", "grammar",
        json_text(mined->grammar ? run->settings->output : NULL), "source",
        mined->from_traces ? "traces" : "verdicts", "precision",
        is_judged ? json_real(precision_of(mined)) : json_null(), "mean_length",
        is_judged ? json_real(mined->precision.mean_length) : json_null(), "recall",
        mined->held_out ? json_real(share_of(mined->recalled, mined->held_out)) : json_null(),
        "held_out", (json_int_t)mined->held_out, "poor", mined_is_poor(mined), "inferred",
        mined->inferred, "inputs", (json_int_t)mined->inputs.strings.count, "runs",
        (json_int_t)counts.runs + (json_int_t)run->explored.runs, "crashes",
        (json_int_t)counts.crashed, "hangs", (json_int_t)counts.hung, "cut_short", mined->cut_short,
        "findings", run->store ? cli_findings_json(run->store) : json_array(), "seed",
        json_decimal(run->settings->seed)));
}

static void print_text(const struct mine_run *run) {
    const struct mined *mined = &run->mined;
    if (mined->grammar)
        cli_print("%s: learned from %s accepted inputs, in %s runs (--seed %" PRIu64 ")\n",
                  run->settings->output, figure_count(mined->inputs.strings.count).text,
                  figure_count(subject_counts(run->subject).runs + run->explored.runs).text,
                  run->settings->seed);
    if (mined->precision.judged)
        cli_print("precision %.3f on %s distinct inputs of mean length %.1f\n", precision_of(mined),
                  figure_count(mined->precision.judged).text, mined->precision.mean_length);
    if (mined->held_out)
        cli_print(
            "recall about %.2f on %s accepted inputs that it did not learn from; harrier eval -i "
            "measures it on yours\n",
            share_of(mined->recalled, mined->held_out), figure_count(mined->held_out).text);
    if (mined->ending == MINE_STOPPED)
        cli_print("stopped after %s; see %s\n", run->settings->until, run->settings->work);
    if (run->store) cli_print_findings(run->store);
}

static void warn(const struct mine_run *run) {
    const struct mined *mined = &run->mined;
    struct subject_counts counts = subject_counts(run->subject);
    if (mined->cut_short && mined->ending <= MINE_STOPPED)
        cli_say("warning: the budget ended before learning did; give more --time or --runs");
    if (!mined->inputs.strings.count) cli_hint_at_input_path(&run->target);
    if (!mined->grammar) return;
    if (counts.crashed + counts.hung)
        cli_say(
            "warning: %s runs crashed or hung, and the grammar may lack what they would have shown",
            figure_count(counts.crashed + counts.hung).text);
    if (mined->precision.judged && mined->precision.mean_length < 2 * USUAL_MIN_LENGTH)
        cli_say("warning: this grammar makes only short inputs, so its precision says little; the "
                "language may not be context-free");
    if (mined->checked && share_of(mined->parsed, mined->checked) < GOOD_RECALL)
        cli_say("warning: this grammar lacks %zu of the %zu valid inputs that it was checked on",
                mined->checked - mined->parsed, mined->checked);
    struct buf unused = {0};
    vec_each (word, &mined->unused.strings) buf_printf(&unused, " %s", word->data);
    if (unused.size)
        cli_say("warning: no input was found with these keywords; give samples with -i:%s",
                buf_text(&unused));
    buf_free(&unused);
    if (!mined->precision.judged)
        cli_say("warning: the grammar has not been checked; harrier eval does that");
    else if (precision_of(mined) < GOOD_PRECISION)
        cli_say("warning: the target accepts only %.0f%% of what this grammar makes",
                100 * precision_of(mined));
    if (mined_is_poor(mined))
        cli_say(
            "warning: this grammar is poor. Give valid samples with -i, or more --time; and if the "
            "project has a grammar of its own (.y, .g4, .abnf), use that");
}

static int report(struct mine_run *run) {
    (run->settings->json ? print_json : print_text)(run);
    warn(run);
    int status = run->store ? cli_findings_status(run->store) : EXIT_YES;
    if (run->mined.ending <= MINE_STOPPED) return status;
    int refusal = cli_failed(&run->mined.why);
    return status ? status : refusal;
}

static int run_mine(struct cli_call *call) {
    const struct mine_settings *settings = call->settings;
    struct mine_run run = {settings, cli_deadline(settings->seconds), .work_lock = -1,
                           .findings_lock = -1};
    int status = prepare(&run, call) && learn(&run, call) ? report(&run) : cli_failed(&call->error);
    if (run.store && !findings_close(run.store, &call->error)) status = cli_failed(&call->error);
    subject_close(run.subject);
    mined_free(&run.mined);
    explored_free(&run.explored);
    interner_free(&run.samples);
    free(run.findings_folder);
    if (run.work_lock >= 0) close(run.work_lock);
    if (run.findings_lock >= 0) close(run.findings_lock);
    return status;
}

#define FIELD(name) .offset = offsetof(struct mine_settings, name)

static const struct cli_option options[] = {
    {"output", .letter = 'o', .value = "GRAMMAR", .type = OPTION_TEXT, FIELD(output),
     .required = true, .help = "Write the grammar to this .bnf file"},
    {"input", .letter = 'i', .value = "DIR", .type = OPTION_TEXTS, FIELD(samples),
     .help = "Start from these valid inputs: a folder or a file"},
    {"python", .value = "FILE[:FUNCTION]", .type = OPTION_PYTHON_PARSER, FIELD(python),
     .help = "The parser is a Python function (default: main); an exception or False rejects"},
    {"time", .value = "D", .type = OPTION_DURATION, FIELD(seconds), .initial = "55s",
     .help = "Then write the best grammar so far; 0 is no limit"},
    {"runs", .value = "N", .type = OPTION_COUNT, FIELD(runs), .least = 1,
     .help = "Run the parser at most N times"},
    {"work", .value = "DIR", .type = OPTION_TEXT, FIELD(work),
     .help = "Keep each stage's result in DIR, and go on from what is there"},
    {"until", .value = "STAGE", .type = OPTION_TEXT, FIELD(until), .initial = "tidy",
     .choices = MINE_STAGE_NAMES, .help = "Stop after this stage"},
    {"inputs", .value = "N", .type = OPTION_COUNT, FIELD(inputs), .least = 1,
     .help = "End the search once it has N accepted inputs"},
    {"stop-probability", .value = "P", .type = OPTION_REAL, FIELD(stop_probability), .most = 1,
     .initial = "0", .help = "How likely an accepted input is to rule out those that extend it"},
    {"printable", .type = OPTION_FLAG, FIELD(printable),
     .help = "Keep to printable ASCII and white space"},
    {"findings", .value = "DIR", .type = OPTION_TEXT, FIELD(findings),
     .help = "Keep crashes and hangs here (default: --work, or else NAME.out for NAME.bnf)"},
    JOBS_OPTION(struct mine_settings, "all; 1 with -f or -p"),
    SEED_OPTION(struct mine_settings),
    JSON_OPTION(struct mine_settings),
    {0},
};

const struct cli_command mine_command = {
    .name = "mine",
    .summary = "Learn a grammar from a parser",
    .usage = "[-i SAMPLES] -o GRAMMAR [--time D] (--python FILE[:FUNCTION] | -- TARGET...)",
    .description =
        "A parser built with harrier cc, or written in Python, gives coverage and needs\n"
        "no samples. Any other command needs a few, and an exit status that rejects.\n"
        "Exits with 1 if the parser crashed or hung on the way. -t is 1 s unless given.\n",
    .examples = "harrier mine -o json.bnf -- ./json_harness\n"
                "harrier mine -o calculator.bnf --python calculator.py\n"
                "harrier mine -i samples -o config.bnf -- ./check_config @@\n",
    .groups = {{options, 0}, {target_options, offsetof(struct mine_settings, target)}},
    .settings_size = sizeof(struct mine_settings),
    .target = TARGET_OPTIONAL,
    .section = SECTION_GRAMMAR,
    .run = run_mine,
};
