#include "base/text.h"
#include "cli/model_options.h"
#include "cli/output.h"

struct check_settings {
    struct model_settings model;
    bool json;
};

static const struct cli_option options[] = {JSON_OPTION(struct check_settings), {0}};

static json_t *describe_scalar(const struct scalar *scalar) {
    return json_pack("{ss ss}", "name", scalar->name, "type", sort_name(scalar->sort));
}

static json_t *describe(const struct model *model) {
    json_t *inputs = json_array(), *outputs = json_array(), *goals = json_array();
    for (size_t i = 0; i < model->declared_inputs; i++)
        json_array_append_new(inputs, describe_scalar(&model->inputs.items[i]));
    vec_each (stream, &model->streams) {
        if (stream->output) json_array_append_new(outputs, describe_scalar(&stream->scalar));
    }
    vec_each (goal, &model->goals) json_array_append_new(goals, json_string(goal->name));
    return json_pack("{ss so so so}", "main", model->main, "inputs", inputs, "outputs", outputs,
                     "goals", goals);
}

static int run(struct cli_call *call) {
    const struct check_settings *settings = call->settings;
    struct model *model = cli_model(call, &settings->model);
    if (!model) return cli_failed(&call->error);
    size_t inputs = model->declared_inputs, goals = model->goals.count;
    if (settings->json)
        cli_print_json(describe(model));
    else
        cli_print("%s: node %s has %zu input%s and %zu goal%s\n", model->source.name, model->main,
                  inputs, plural(inputs), goals, plural(goals));
    model_free(model);
    return EXIT_YES;
}

const struct cli_command model_check_command = {
    .name = "model check",
    .summary = "Check the syntax and the types of a Lustre model",
    .usage = "MODEL.lus",
    .description =
        "Reads JKind's dialect of Lustre, and points at the first error. With --json it lists\n"
        "the inputs, as traces and layouts name them, the outputs and the goals.\n",
    .examples = "harrier model check examples/model/vault.lus\n",
    .groups = {{model_options, offsetof(struct check_settings, model)}, {options, 0}},
    .settings_size = sizeof(struct check_settings),
    .operand = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .section = SECTION_OTHER,
    .run = run};
