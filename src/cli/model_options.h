/* What the `model` commands share. */
#pragma once

#include "cli/command.h"
#include "model/trace.h"

struct model_settings {
    const char *main;
    bool constraints, derive_goals;
};

/* Fills a struct model_settings. */
extern const struct cli_option model_options[];

#define DEPTH_OPTION(settings, usual)                                                              \
    {                                                                                              \
        .name = "depth", .value = "K", .type = OPTION_COUNT, .least = 1, .most = MODEL_STEP_LIMIT, \
        .initial = (usual), .offset = offsetof(settings, depth),                                   \
        .help = "Consider traces of at most K steps"                                               \
    }

/* Reads the model that the first operand names. NULL on failure. */
struct model *cli_model(struct cli_call *call, const struct model_settings *settings);
/* The same, for a command that has nothing to do without a goal. */
struct model *cli_model_with_goals(struct cli_call *call, const struct model_settings *settings);

typedef bool trace_handler(void *context, const char *place, const struct model_trace *trace,
                           harrier_error *err);

/* Hands over the trace on each line of a file, or of standard input if `path` is "-". */
bool cli_read_traces(const struct model *model, const char *path, trace_handler *handle,
                     void *context, harrier_error *err);
