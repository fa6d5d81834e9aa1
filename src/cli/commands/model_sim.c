#include "cli/model_options.h"
#include "cli/output.h"
#include "model/evaluate.h"

/* A line is printed only once it is whole, unless it is longer than this. */
enum { LONGEST_HELD_LINE = 16 << 20 };

struct sim_settings {
    struct model_settings model;
    bool locals;
};

static const struct cli_option options[] = {
    {.name = "locals",
     .type = OPTION_FLAG,
     .offset = offsetof(struct sim_settings, locals),
     .help = "Show the main node's local variables as well as its outputs"},
    {0}};

struct simulation {
    const struct model *model;
    struct evaluator *evaluator;
    bool locals;
    struct buf line;
    size_t failures;
};

static void add_step(struct simulation *simulation) {
    const char *separator = "";
    buf_add_byte(&simulation->line, '{');
    vec_each (stream, &simulation->model->streams) {
        if (!stream->output && !simulation->locals) continue;
        buf_printf(&simulation->line, "%s\"%s\": ", separator, stream->scalar.name);
        json_add_value(&simulation->line, stream->scalar.sort,
                       evaluator_value(simulation->evaluator, stream->term));
        separator = ", ";
    }
    buf_add_byte(&simulation->line, '}');
}

static bool is_true(const struct simulation *simulation, uint32_t term) {
    return number_is_true(evaluator_value(simulation->evaluator, term));
}

static bool assertions_hold(const struct simulation *simulation, const char *place, uint32_t step) {
    vec_each (assertion, &simulation->model->assertions) {
        if (is_true(simulation, assertion->term)) continue;
        notice_at(cli_notices(), &simulation->model->source, assertion->offset,
                  "this does not hold at step %u of the trace at %s", step + 1, place);
        return false;
    }
    return true;
}

static void add_goals(struct simulation *simulation, bool allowed) {
    const char *separator = "";
    vec_each (goal, &simulation->model->goals) {
        if (!allowed || !is_true(simulation, goal->term)) continue;
        buf_printf(&simulation->line, "%s\"%s\"", separator, goal->name);
        separator = ", ";
    }
}

static void note_failure(struct simulation *simulation, const struct model_trace *trace) {
    const struct model *model = simulation->model;
    bool open = model->functions.count || model->inputs.count > model->declared_inputs;
    if (simulation->failures++ == 0 && open && !trace->choice_count)
        cli_say("the model chooses more than its inputs, and the trace does not say what, so zeros "
                "were used; `harrier model gen --choices` records it");
}

static void print_line(struct buf *line) {
    fputs(buf_text(line), stdout);
    line->size = 0;
}

static bool simulate(void *context, const char *place, const struct model_trace *trace,
                     harrier_error *err) {
    struct simulation *simulation = context;
    struct buf *line = &simulation->line;
    bool allowed = true;
    buf_set(line, bytes_of("{\"steps\": ["));
    evaluator_start(simulation->evaluator, trace);
    for (uint32_t step = 0; step < trace->steps; step++) {
        if (!evaluator_step(simulation->evaluator))
            return fail(err,
                        "%s: at step %u a number is past the limit of %d bits, or all of them "
                        "together are past %d GiB",
                        place, step + 1, NUMBER_BIT_LIMIT, EVALUATOR_NUMBER_LIMIT >> 30);
        if (step) buf_add_text(line, ", ");
        add_step(simulation);
        if (line->size > LONGEST_HELD_LINE) print_line(line);
        allowed = allowed && assertions_hold(simulation, place, step);
    }
    buf_printf(line, "], \"allowed\": %s, \"goals\": [", allowed ? "true" : "false");
    add_goals(simulation, allowed);
    buf_add_text(line, "]}\n");
    print_line(line);
    const struct goal *goal =
        trace->goal == NONE ? NULL : &simulation->model->goals.items[trace->goal];
    bool missed = allowed && goal && !is_true(simulation, goal->term);
    if (missed) cli_say("%s: the trace does not meet its goal, %s", place, goal->name);
    if (missed || !allowed) note_failure(simulation, trace);
    return true;
}

static int run(struct cli_call *call) {
    const struct sim_settings *settings = call->settings;
    struct model *model = cli_model(call, &settings->model);
    if (!model) return cli_failed(&call->error);
    u32_vec roots = {0}, cone = {0};
    vec_each (stream, &model->streams) vec_push(&roots, stream->term);
    vec_each (goal, &model->goals) vec_push(&roots, goal->term);
    model_cone(model, roots.items, roots.count, &cone);
    struct simulation simulation = {model, evaluator_new(model, &cone), .locals = settings->locals};
    const char *path = call->operands.count > 1 ? call->operands.items[1] : "-";
    bool ok = cli_read_traces(model, path, simulate, &simulation, &call->error);
    evaluator_free(simulation.evaluator);
    buf_free(&simulation.line);
    vec_free(&roots);
    vec_free(&cone);
    model_free(model);
    if (!ok) return cli_failed(&call->error);
    return simulation.failures ? EXIT_NO : EXIT_YES;
}

const struct cli_command model_sim_command = {
    .name = "model sim",
    .summary = "Run a model on given traces",
    .usage = "MODEL.lus [TRACES]",
    .description =
        "Reads traces as `model gen` prints them, from TRACES or standard input; only \"steps\"\n"
        "is required. For each it prints a line of JSON: the outputs at every step, whether the\n"
        "assertions allow the trace, and the goals that it meets. Exits 1 if a trace is not\n"
        "allowed, or misses its goal.\n",
    .examples = "harrier model gen -n 3 --choices model.lus | harrier model sim model.lus\n",
    .groups = {{model_options, offsetof(struct sim_settings, model)}, {options, 0}},
    .settings_size = sizeof(struct sim_settings),
    .operand = "FILE",
    .least_operands = 1,
    .most_operands = 2,
    .section = SECTION_OTHER,
    .run = run};
