#include "cli/model_options.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/stream.h"
#include "cli/output.h"

const struct cli_option model_options[] = {
    {.name = "constraints",
     .type = OPTION_FLAG,
     .offset = offsetof(struct model_settings, constraints),
     .help = "A goal is a property made false, as for a model checker"},
    {.name = "derive-goals",
     .type = OPTION_FLAG,
     .offset = offsetof(struct model_settings, derive_goals),
     .help = "Add each branch, and each conjunct of a guard failing alone"},
    {.name = "main",
     .value = "NODE",
     .type = OPTION_TEXT,
     .offset = offsetof(struct model_settings, main),
     .help = "The main node (default: the one marked --%MAIN, or the last)"},
    {0}};

struct model *cli_model(struct cli_call *call, const struct model_settings *settings) {
    struct model_options options = {settings->main, settings->constraints, settings->derive_goals,
                                    cli_notices()};
    return model_read(call->operands.items[0], &options, &call->error);
}

struct model *cli_model_with_goals(struct cli_call *call, const struct model_settings *settings) {
    struct model *model = cli_model(call, settings);
    if (!model || model->goals.count) return model;
    error_set(&call->error, HARRIER_BAD_INPUT,
              "%s has no goal; mark a Boolean variable with --%%PROPERTY NAME;%s",
              model->source.name, settings->derive_goals ? "" : " or use --derive-goals");
    model_free(model);
    return NULL;
}

/* False at the end of the file. It stops early in a line that is past INPUT_LIMIT. */
static bool read_line(FILE *file, struct buf *line) {
    line->size = 0;
    int c = EOF;
    while (line->size <= INPUT_LIMIT && (c = getc_unlocked(file)) != EOF && c != '\n')
        buf_add_byte(line, (uint8_t)c);
    return c != EOF || line->size;
}

static bool read_lines(const struct model *model, FILE *file, const char *name,
                       trace_handler *handle, void *context, harrier_error *err) {
    struct trace_json *json = trace_json_new(model, true);
    struct number_pool pool = {0};
    struct buf line = {0};
    bool ok = true;
    for (size_t count = 1; ok && read_line(file, &line); count++) {
        struct bytes text = without_byte_order_mark(bytes_at(buf_text(&line), line.size));
        if (strspn((const char *)text.data, " \t\r") == text.size) continue;
        number_pool_reset(&pool);
        const char *place = arena_format(&pool.arena, "%s:%zu", name, count);
        struct model_trace trace;
        ok = (line.size <= INPUT_LIMIT ||
              fail(err, "%s: this line is past the limit of %d MiB", place, INPUT_LIMIT >> 20)) &&
             encoding_check(text, name, "file of traces", err) &&
             trace_json_read(json, place, text, &pool, &trace, err) &&
             handle(context, place, &trace, err);
    }
    if (ok && ferror(file)) ok = fail_errno(err, "cannot read %s", name);
    buf_free(&line);
    number_pool_free(&pool);
    trace_json_free(json);
    return ok;
}

bool cli_read_traces(const struct model *model, const char *path, trace_handler *handle,
                     void *context, harrier_error *err) {
    if (strcmp(path, "-") == 0)
        return read_lines(model, stdin, "standard input", handle, context, err);
    int fd = stream_open(path, "file of traces", err);
    if (fd < 0) return false;
    FILE *file = fdopen(fd, "r");
    if (!file) abort(); /* only for want of memory */
    bool ok = read_lines(model, file, path, handle, context, err);
    fclose(file);
    return ok;
}
