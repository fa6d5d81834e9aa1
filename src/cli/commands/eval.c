#include "base/file.h"
#include "base/text.h"
#include "cli/grammar_options.h"
#include "cli/output.h"
#include "cli/target_options.h"
#include "exec/python.h"
#include "mine/polish/evaluate.h"

enum { MOST_DRAWS = 10000000, LONGEST_EXCERPT = 200 };
static const double USUAL_TIMEOUT = 5;

struct eval_settings {
    struct grammar_settings grammar;
    struct target_settings target;
    struct words valid;
    const char *python;
    uint64_t count, min_length, max_length, seed;
    bool json;
};

struct eval_run {
    const struct eval_settings *settings;
    struct deadline deadline;
    struct target target;
    harrier_grammar *grammar;
    struct subject *subject;
    struct buf failing; /* the first input that crashed or hung */
    size_t failures;
    bool inferred;

    struct interner drawn;
    struct precision precision;
    struct arena arena;
    bytes_vec valid;
    VEC(const char *) valid_paths;
    size_t invalid; /* files given as valid that are not */
    struct recall recall;
    size_t reached, total; /* blocks of Python, or edges; a total of 0 is "not measured" */
};

static bool note_failure(void *context, struct bytes input, const struct outcome *outcome,
                         harrier_error *err) {
    struct eval_run *run = context;
    (void)outcome, (void)err;
    if (!run->failures++) buf_set(&run->failing, input);
    return true;
}

static bool open_subject(struct eval_run *run, struct cli_call *call) {
    const struct eval_settings *settings = run->settings;
    harrier_error *err = &call->error;
    if (!call->target.count)
        return fail(err, "give either --python FILE[:FUNCTION] or a target after --");
    if (!cli_target(&settings->target, call->target.items, USUAL_TIMEOUT, &run->target, err))
        return false;
    struct subject_options options = {{.deadline = run->deadline}, note_failure, .context = run};
    run->subject = subject_open(&run->target, options, err);
    return run->subject;
}

static bool read_valid_inputs(struct eval_run *run, harrier_error *err) {
    const struct words *given = &run->settings->valid;
    string_vec paths = {0};
    struct buf text = {0};
    bool ok = true;
    for (size_t i = 0; i < given->count && ok; i++)
        ok = path_list_files(given->items[i], &paths, err);
    if (ok && given->count && !paths.count) ok = fail(err, "%s has no files", given->items[0]);
    for (size_t i = 0; i < paths.count && ok; i++) {
        ok = file_read(paths.items[i], "input", INPUT_LIMIT, &text, err);
        vec_push(&run->valid, arena_bytes(&run->arena, buf_bytes(&text)));
        vec_push(&run->valid_paths, arena_string(&run->arena, paths.items[i]));
    }
    buf_free(&text);
    strings_free(&paths);
    return ok;
}

static bool measure_recall(struct eval_run *run, harrier_error *err) {
    enum answer *answers = mem_new(run->valid.count, sizeof *answers);
    subject_ask(run->subject, run->valid.items, run->valid.count, answers);
    size_t kept = 0;
    for (size_t i = 0; i < run->valid.count; i++) {
        if (answers[i] == ANSWER_YES) {
            run->valid.items[kept] = run->valid.items[i];
            run->valid_paths.items[kept++] = run->valid_paths.items[i];
        } else if (answers[i] != ANSWER_NONE && !run->invalid++) {
            cli_say("warning: the target does not accept %s; such files do not count for recall",
                    run->valid_paths.items[i]);
        }
    }
    free(answers);
    run->valid.count = kept;
    run->recall = evaluate_recall(run->grammar, run->valid.items, kept, (struct deadline){0});
    return subject_check(run->subject, err);
}

/* From the inputs given as valid, or else from short sentences. */
static void infer_refusals(struct eval_run *run) {
    enum { SENTENCES = 128, SHORT_LENGTH = 128 };
    if (!subject_has_coverage(run->subject) || !evaluate_seldom_rejects(run->subject)) return;
    struct interner sentences = {0};
    bytes_vec inputs = {0};
    vec_each (text, &run->valid) vec_push(&inputs, *text);
    if (!evaluate_infer_refusals(run->subject, &inputs, true)) {
        evaluate_draw(run->grammar,
                      (struct draw_request){SENTENCES, 0, SHORT_LENGTH, run->settings->seed},
                      &sentences);
        vec_each (text, &sentences.strings) vec_push(&inputs, *text);
        evaluate_infer_refusals(run->subject, &inputs, false);
    }
    if ((run->inferred = subject_refusals_are_inferred(run->subject)))
        cli_say("the target does not say when it refuses an input, so that is inferred from its "
                "coverage");
    vec_free(&inputs);
    interner_free(&sentences);
}

static bool measure_precision(struct eval_run *run, harrier_error *err) {
    const struct eval_settings *settings = run->settings;
    evaluate_draw(run->grammar,
                  (struct draw_request){settings->count, settings->min_length, settings->max_length,
                                        settings->seed},
                  &run->drawn);
    const struct bytes *drawn = run->drawn.strings.items;
    size_t count = run->drawn.strings.count;
    if (!count) return fail(err, "the grammar generates nothing; see harrier gen");
    if (count < settings->count) cli_say("the grammar gave only %zu distinct inputs", count);
    evaluate_warm_up(run->subject, run->valid.items, run->valid.count);
    evaluate_warm_up(run->subject, drawn, count);
    infer_refusals(run);
    run->precision = evaluate_precision(run->subject, drawn, count);
    return run->precision.accepted < run->precision.judged
               ? subject_check(run->subject, err)
               : evaluate_can_reject(run->subject, drawn, count, err);
}

static bool measure_coverage(struct eval_run *run, harrier_error *err) {
    /* One at a time with -f, which allows only one process. */
    subject_close(run->subject);
    run->subject = NULL;
    struct executor *executor =
        exec_open(&run->target, (struct exec_options){.deadline = run->deadline}, err);
    if (!executor) return false;
    run->total = exec_facts(executor)->edge_count;
    struct table edges = {0};
    bool ok = true;
    for (size_t i = 0; i < run->drawn.strings.count && run->total && ok; i++) {
        struct outcome outcome;
        ok = exec_run(executor, &run->drawn.strings.items[i], 1,
                      (struct exec_request){.coverage = COVERAGE_ALL}, &outcome, err);
        for (size_t at = 0; ok && at < outcome.feature_count; at++)
            table_add(&edges, outcome.features[at] / FEATURES_PER_EDGE);
    }
    run->reached = edges.count;
    const struct python_symbols *python = python_symbols(executor);
    if (python) run->total = max_size(python->block_count, edges.count);
    table_free(&edges);
    exec_close(executor);
    return ok;
}

static json_t *json_share(size_t part, size_t whole) {
    return whole ? json_real(share_of(part, whole)) : json_null();
}

static void print_json(const struct eval_run *run) {
    const struct precision *precision = &run->precision;
    json_t *coverage = !run->total ? json_null()
                                   : json_pack("{sI sI ss}", "reached", (json_int_t)run->reached,
                                               "total", (json_int_t)run->total, "unit",
                                               run->settings->python ? "blocks" : "edges");
    json_t *result = json_pack(
        "{so sI sI sf so sI sI sI so sI so}", "precision",
        json_share(precision->accepted, precision->judged), "generated",
        (json_int_t)precision->judged, "accepted", (json_int_t)precision->accepted, "mean_length",
        precision->mean_length, "recall", json_share(run->recall.parsed, run->valid.count), "valid",
        (json_int_t)run->valid.count, "parsed", (json_int_t)run->recall.parsed, "invalid",
        (json_int_t)run->invalid, "coverage", coverage, "failures", (json_int_t)run->failures,
        "seed", json_decimal(run->settings->seed));
    json_object_set_new(result, "inferred", json_boolean(run->inferred));
    if (precision->shortest_rejected != SIZE_MAX)
        json_put_bytes(result, "shortest_rejected",
                       run->drawn.strings.items[precision->shortest_rejected]);
    if (run->recall.shortest_missed != SIZE_MAX)
        json_put_bytes(result, "shortest_missed",
                       bytes_of(run->valid_paths.items[run->recall.shortest_missed]));
    if (run->failures) json_put_bytes(result, "first_failure", buf_bytes(&run->failing));
    cli_print_json(result);
}

static void print_input(const char *label, struct bytes input) {
    struct buf quoted = {0};
    text_add_quoted(&quoted, input, LONGEST_EXCERPT);
    cli_print("%17s%s: %s\n", "", label, buf_text(&quoted));
    buf_free(&quoted);
}

static void print_text(const struct eval_run *run) {
    const struct precision *precision = &run->precision;
    cli_print("precision %.3f  %s of %s distinct inputs are accepted; mean length %.1f bytes\n",
              share_of(precision->accepted, precision->judged),
              figure_count(precision->accepted).text, figure_count(precision->judged).text,
              precision->mean_length);
    if (precision->shortest_rejected != SIZE_MAX)
        print_input("shortest rejected", run->drawn.strings.items[precision->shortest_rejected]);
    if (run->valid.count)
        cli_print("recall    %.3f  %s of %s valid inputs are in the grammar\n",
                  share_of(run->recall.parsed, run->valid.count),
                  figure_count(run->recall.parsed).text, figure_count(run->valid.count).text);
    else
        cli_print("recall    -      give inputs that the target accepts with -i\n");
    if (run->recall.shortest_missed != SIZE_MAX)
        print_input("shortest missed",
                    bytes_of(run->valid_paths.items[run->recall.shortest_missed]));
    if (run->total)
        cli_print("coverage  %.3f  %s of %s %s\n", share_of(run->reached, run->total),
                  figure_count(run->reached).text, figure_count(run->total).text,
                  run->settings->python ? "blocks" : "edges");
    else
        cli_print("coverage  -      build the target with harrier cc to measure it\n");
    if (!run->failures) return;
    cli_print("failures  %-6s inputs crashed the target, hung it or used up its memory\n",
              figure_count(run->failures).text);
    print_input("the first", buf_bytes(&run->failing));
}

static int run_eval(struct cli_call *call) {
    struct eval_run run = {call->settings, .deadline = cli_deadline(0)};
    harrier_error *err = &call->error;
    bool ok = (run.settings->min_length <= run.settings->max_length ||
               fail(err, "--min-len is above --max-len")) &&
              cli_grammar(&run.settings->grammar, &run.grammar, err) &&
              read_valid_inputs(&run, err) && open_subject(&run, call) &&
              measure_precision(&run, err) && measure_recall(&run, err) &&
              measure_coverage(&run, err);
    if (ok && !run.precision.accepted && !run.valid.count) cli_hint_at_input_path(&run.target);
    if (ok) (run.settings->json ? print_json : print_text)(&run);

    subject_close(run.subject);
    grammar_free(run.grammar);
    interner_free(&run.drawn);
    arena_free(&run.arena);
    vec_free(&run.valid);
    vec_free(&run.valid_paths);
    buf_free(&run.failing);
    return !ok ? cli_failed(err) : run.failures ? EXIT_NO : EXIT_YES;
}

#define FIELD(name) .offset = offsetof(struct eval_settings, name)

static const struct cli_option options[] = {
    {"input", .letter = 'i', .value = "DIR", .type = OPTION_TEXTS, FIELD(valid),
     .help = "Measure recall on these valid inputs: a folder or a file"},
    {"count", .letter = 'n', .value = "N", .type = OPTION_COUNT, FIELD(count), .initial = "1000",
     .least = 1, .most = MOST_DRAWS, .help = "Measure precision on N distinct inputs"},
    {"min-len", .value = "BYTES", .type = OPTION_COUNT, FIELD(min_length), .initial = "8",
     .most = INPUT_LIMIT, .help = "Pass over shorter inputs, which are valid too easily"},
    {"max-len", .value = "BYTES", .type = OPTION_COUNT, FIELD(max_length), .initial = "4096",
     .most = INPUT_LIMIT, .help = "Make no input longer than this"},
    {"python", .value = "FILE[:FUNCTION]", .type = OPTION_PYTHON_PARSER, FIELD(python),
     .help =
         "The parser is a Python function (default: main); it rejects by raising or with False"},
    SEED_OPTION(struct eval_settings),
    JSON_OPTION(struct eval_settings),
    {0},
};

const struct cli_command eval_command = {
    .name = "eval",
    .summary = "Measure how well a grammar matches a parser",
    .usage = "-g GRAMMAR [-i VALID-INPUTS] [-n N] (--python FILE[:FUNCTION] | -- TARGET...)",
    .description =
        "Precision is the share of the grammar's distinct inputs that the parser accepts.\n"
        "Recall is the share of the valid inputs that the grammar has. Coverage is what\n"
        "the grammar's inputs reach of the parser. Exits with 1 if one crashed or hung it.\n"
        "-t is 5 s unless given.\n",
    .examples = "harrier eval -g json.bnf -i tests/valid -- ./parse_json @@\n"
                "harrier eval -g calculator.bnf --python calculator.py\n",
    .groups = {{grammar_options, offsetof(struct eval_settings, grammar)},
               {options, 0},
               {target_options, offsetof(struct eval_settings, target)}},
    .settings_size = sizeof(struct eval_settings),
    .target = TARGET_OPTIONAL,
    .section = SECTION_GRAMMAR,
    .run = run_eval,
};
