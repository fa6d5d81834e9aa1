#include "inject/task.h"

static bool read_goal(struct task *task, const char *text, harrier_error *err) {
    u32_vec symbols = {0};
    bool ok = task_read_symbols(task, "--goal", text, &symbols, err);
    if (ok && (symbols.count != 1 || symbols.items[0] == NONE))
        ok = fail(err, "--goal takes one rule, token or literal that is not empty, not: %s", text);
    if (ok) task->goal = symbols.items[0];
    vec_free(&symbols);
    return ok;
}

static bool aim(struct task *task, harrier_error *err) {
    task_find_disguises(task);
    yields_aim(&task->context, task->goal, task->disguised);
    if (task_has_room(task, task->flat.start)) return true;
    /* What looked like a disguise is the goal's only use, so it must be what the user means. */
    memset(task->disguised, 0, task->flat.slots.count);
    yields_aim(&task->context, task->goal, task->disguised);
    return task_has_room(task, task->flat.start) ||
           fail(err, "no sentence of the grammar holds the goal %s; check --goal and --rule",
                task->request->goal);
}

bool task_fits(struct task *task, uint32_t symbol, struct bytes text) {
    uint32_t rule = flat_source_rule(&task->flat, symbol);
    if (rule != NONE) return parser_parse(task->referee.parser, rule, text, NULL) == PARSE_ACCEPTED;
    return task->phrasebook.scanner && phrasebook_token_type(&task->phrasebook, text) == symbol;
}

void task_measure(struct task *task) {
    yields_free(&task->input);
    yields_init(&task->input, &task->flat, &task->phrasebook, SIDE_INPUT);
    yields_aim(&task->input, task->goal, task->disguised);
}

bool task_init(struct task *task, const struct inject_request *request, enum list_shape lists,
               harrier_error *err) {
    *task = (struct task){request, .goal = NONE, .comment = NONE};
    flat_init(&task->flat, request->grammar);
    phrasebook_init(&task->phrasebook, &task->flat, &request->avoid);
    referee_init(&task->referee, request->grammar, request->comment);
    if (request->dictionary && !task_read_dictionary(task, request->dictionary, err)) return false;
    if (request->goal && !read_goal(task, request->goal, err)) return false;
    if (task->referee.comment.size)
        task->comment = phrasebook_add(&task->phrasebook,
                                       (struct piece){task->referee.comment, .letter = NONE});
    task->nothing = phrasebook_add(&task->phrasebook, (struct piece){bytes_of(""), .letter = NONE});
    flat_finish(&task->flat, lists, lists == LISTS_LEFT ? task->goal : NONE);
    task->disguised = mem_new(task->flat.slots.count, sizeof *task->disguised);
    yields_init(&task->context, &task->flat, &task->phrasebook, SIDE_CONTEXT);
    if (request->goal && !aim(task, err)) return false;
    task_measure(task);
    task->chart = (struct cost_chart){&task->input, .deadline = request->deadline};
    return true;
}

void task_free(struct task *task) {
    cost_chart_free(&task->chart);
    referee_free(&task->referee);
    yields_free(&task->input);
    yields_free(&task->context);
    free(task->disguised);
    phrasebook_free(&task->phrasebook);
    flat_free(&task->flat);
}
