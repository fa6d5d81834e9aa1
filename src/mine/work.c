#include "mine/work.h"

#include <inttypes.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "mine/traced/names.h"

enum { WORK_FORMAT = 1, LONGEST_QUOTE = 60, DEEPEST_INDENT = 100 };

static char *path_in(const struct mine_request *request, const char *name) {
    return path_join(request->work, name);
}

static bool write_in(const struct mine_request *request, const char *name, struct buf *content,
                     harrier_error *err) {
    char *path = path_in(request, name);
    bool ok = file_write(path, buf_bytes(content), err);
    free(path);
    buf_free(content);
    return ok;
}

bool work_open(const struct mine_request *request, enum mine_stage *done, harrier_error *err) {
    *done = 0;
    if (!request->work) return true;
    char *path = path_in(request, "stages.json");
    bool exists = path_exists(path);
    json_t *stages = exists ? json_read_stored(path, WORK_FORMAT, err) : NULL;
    const char *key = json_string_value(json_object_get(stages, "subject"));
    const char *name = json_string_value(json_object_get(stages, "done"));
    if (key && name && strcmp(key, request->work_key) == 0)
        *done = mine_stage_named(name);
    else if (stages)
        notice(request->notices, "the target or the options have changed; starting from %s/inputs",
               request->work);
    bool ok = !exists || stages;
    json_decref(stages);
    free(path);
    return ok;
}

bool work_mark_done(const struct mine_request *request, enum mine_stage done, harrier_error *err) {
    if (!request->work) return true;
    char *path = path_in(request, "stages.json");
    json_t *stages = json_pack("{si ss ss}", "format", WORK_FORMAT, "subject", request->work_key,
                               "done", done ? mine_stage_name(done) : "");
    bool ok = json_write_file(path, stages, err);
    json_decref(stages);
    free(path);
    return ok;
}

/* A word a line, less the blanks around it. */
static bool read_keywords(const char *path, struct interner *keywords, harrier_error *err) {
    struct source list;
    if (!source_read(&list, path, "list", INPUT_LIMIT, err)) return false;
    for (const char *at = (const char *)list.text.data; *(at += strspn(at, " \t\r\n"));) {
        size_t size = strcspn(at, "\r\n");
        while (at[size - 1] == ' ' || at[size - 1] == '\t') size--;
        intern(keywords, bytes_at(at, size));
        at += size;
    }
    source_free(&list);
    return true;
}

bool work_read_inputs(const struct mine_request *request, struct interner *inputs,
                      struct interner *keywords, harrier_error *err) {
    if (!request->work) return true;
    char *folder = path_in(request, "inputs"), *list = path_in(request, "keywords.txt");
    string_vec paths = {0};
    struct buf text = {0};
    bool ok = !path_is_folder(folder) || path_list_files(folder, &paths, err);
    for (size_t i = 0; ok && i < paths.count; i++)
        if ((ok = file_read(paths.items[i], "input", INPUT_LIMIT, &text, err)))
            intern(inputs, buf_bytes(&text));
    ok = ok && (!path_exists(list) || read_keywords(list, keywords, err));
    buf_free(&text);
    strings_free(&paths);
    free(folder);
    free(list);
    return ok;
}

static bool write_tokens(const struct mine_request *request, const struct lexicon *lexicon,
                         harrier_error *err) {
    const struct interner *lists[] = {&lexicon->alphabet, &lexicon->skipped, &lexicon->extras};
    const char *headings[] = {"tried:", "skipped:", "others:"};
    struct buf out = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        buf_add_text(&out, headings[i]);
        vec_each (token, &lists[i]->strings) {
            buf_add_byte(&out, ' ');
            text_add_quoted(&out, *token, LONGEST_QUOTE);
        }
        buf_add_byte(&out, '\n');
    }
    return write_in(request, "tokens.txt", &out, err);
}

bool work_write_inputs(const struct mine_request *request, const struct interner *inputs,
                       const struct lexicon *lexicon, harrier_error *err) {
    if (!request->work) return true;
    char *folder = path_in(request, "inputs");
    bool ok = folder_make(folder, err);
    for (size_t i = 0; ok && i < inputs->strings.count; i++) {
        struct bytes text = inputs->strings.items[i];
        char *path = path_join(folder, digest_of(text).hex);
        ok = path_exists(path) || file_write(path, text, err);
        free(path);
    }
    free(folder);
    struct buf list = {0};
    vec_each (word, &lexicon->literals.strings) {
        if (!is_letter(word->data[0])) continue;
        buf_add(&list, *word);
        buf_add_byte(&list, '\n');
    }
    ok = ok && write_in(request, "keywords.txt", &list, err) && write_tokens(request, lexicon, err);
    buf_free(&list);
    return ok;
}

static void add_heading(struct buf *out, struct bytes text) {
    buf_printf(out, "%s%s ", out->size ? "\n" : "", digest_of(text).hex);
    text_add_quoted(out, text, LONGEST_QUOTE);
    buf_add_byte(out, '\n');
}

struct listing {
    struct subject *subject;
    bytes_vec texts;
    struct run run;
    struct buf out;
};

/* A line for each run of tests that one function made of one byte. */
static void list_trace(void *context, size_t index, enum answer answer, struct bytes trace) {
    struct listing *listing = context;
    (void)answer;
    run_scan(&listing->run, listing->texts.items[index], trace, NONE);
    add_heading(&listing->out, listing->texts.items[index]);
    const struct look *before = NULL;
    vec_each (look, &listing->run.looks) {
        const struct trace_event *event = look->event;
        if (!event_is_test(event) || event->offset == NO_OFFSET) continue;
        if (!before || before->call != look->call || before->event->offset != event->offset) {
            buf_printf(&listing->out, "%s%6" PRIu32 " ", before ? "\n" : "", event->offset);
            function_add_name(listing->subject, call_of(&listing->run, look)->function,
                              &listing->out);
        }
        before = look;
        struct interner wanted = {0};
        event_add_wanted(event, &wanted);
        vec_each (text, &wanted.strings) {
            buf_add_byte(&listing->out, ' ');
            text_add_quoted(&listing->out, *text, LONGEST_QUOTE);
        }
        interner_free(&wanted);
    }
    if (before) buf_add_byte(&listing->out, '\n');
}

bool work_write_traces(const struct mine_request *request, const struct examples *examples,
                       harrier_error *err) {
    if (!request->work) return true;
    struct listing listing = {.subject = examples->subject};
    vec_each (example, &examples->all) vec_push(&listing.texts, example->tree.text);
    subject_trace(examples->subject, listing.texts.items, listing.texts.count, TRACE_FULL,
                  list_trace, &listing);
    vec_free(&listing.texts);
    run_free(&listing.run);
    return write_in(request, "traces.txt", &listing.out, err);
}

static void add_tree(struct buf *out, struct subject *subject, struct tree tree) {
    int *depths = mem_new(tree.count, sizeof *depths);
    for (size_t i = 0; i < tree.parts->after; i++) {
        const struct part *part = &tree.parts[i];
        if (i) depths[i] = depths[part->parent] + (depths[part->parent] < DEEPEST_INDENT);
        buf_printf(out, "%*s", 2 * depths[i], "");
        bool is_token = function_is_lexical(part->function);
        if (part->kind == PART_CALL) function_add_name(subject, part->function, out);
        if (is_token) buf_add_byte(out, ' '), i = part->after - 1;
        if (is_token || part->kind != PART_CALL)
            text_add_quoted(out, part_text(tree, part), LONGEST_QUOTE);
        buf_add_byte(out, '\n');
    }
    free(depths);
}

bool work_write_trees(const struct mine_request *request, const struct examples *examples,
                      harrier_error *err) {
    if (!request->work) return true;
    struct buf out = {0};
    vec_each (example, &examples->all) {
        add_heading(&out, example->tree.text);
        add_tree(&out, examples->subject, example->tree);
    }
    return write_in(request, "trees.txt", &out, err);
}

static char *grammar_path(const struct mine_request *request, enum mine_stage stage) {
    return mem_format("%s/%s.bnf", request->work, mine_stage_name(stage));
}

harrier_grammar *work_read_grammar(const struct mine_request *request, enum mine_stage stage,
                                   harrier_error *err) {
    char *path = grammar_path(request, stage);
    harrier_grammar *grammar =
        grammar_load(&(struct grammar_request){.paths = &path, .path_count = 1}, err);
    free(path);
    return grammar;
}

bool work_write_grammar(const struct mine_request *request, enum mine_stage stage,
                        const harrier_grammar *grammar, harrier_error *err) {
    if (!request->work) return true;
    char *path = grammar_path(request, stage);
    struct buf text = {0};
    grammar_write_bnf(grammar, &text);
    bool ok = file_write(path, buf_bytes(&text), err);
    buf_free(&text);
    free(path);
    return ok;
}
