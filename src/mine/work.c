#include "mine/work.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/tokens.h"
#include "mine/traces.h"
#include "syntax/parse.h"

enum { WORK_FORMAT = 1, LONGEST_QUOTE = 60, DEEPEST_INDENT = 100, MOST_LISTED = 200 };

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

bool work_has_inputs(const struct mine_request *request) {
    struct mine_request quiet = *request;
    enum mine_stage done;
    quiet.notices = (struct notices){0};
    return work_open(&quiet, &done, &(harrier_error){0}) && done >= STAGE_SEARCH;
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

bool work_write_tokens(const struct mine_request *request, const struct interner *tokens,
                       const struct interner *unused, harrier_error *err) {
    if (!request->work) return true;
    const struct interner *lists[] = {tokens, unused};
    struct buf all = {0}, keywords = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        buf_add_text(&all, i ? "\nunused:" : "used:");
        vec_each (token, &lists[i]->strings) {
            buf_add_byte(&all, ' ');
            text_add_quoted(&all, *token, LONGEST_QUOTE);
            if (looks_like_keyword(*token, KEYWORD_LIMIT))
                buf_printf(&keywords, "%s\n", token->data);
        }
    }
    buf_add_byte(&all, '\n');
    bool ok = write_in(request, "tokens.txt", &all, err) &&
              write_in(request, "keywords.txt", &keywords, err);
    buf_free(&keywords);
    return ok;
}

bool work_write_inputs(const struct mine_request *request, const struct interner *inputs,
                       harrier_error *err) {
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
    return ok;
}

static void add_heading(struct buf *out, struct bytes text) {
    buf_printf(out, "%s%s ", out->size ? "\n" : "", digest_of(text).hex);
    text_add_quoted(out, text, LONGEST_QUOTE);
    buf_add_byte(out, '\n');
}

struct trace_listing {
    struct subject *subject;
    const struct bytes *texts;
    struct buf out;
};

static void list_trace(void *context, size_t index, struct bytes trace) {
    struct trace_listing *listing = context;
    add_heading(&listing->out, listing->texts[index]);
    traces_describe(listing->subject, trace, &listing->out);
}

bool work_write_traces(const struct mine_request *request, struct subject *subject,
                       const struct interner *inputs, harrier_error *err) {
    if (!request->work || !subject_has_traces(subject)) return true;
    struct trace_listing listing = {subject, .texts = inputs->strings.items};
    subject_trace(subject, listing.texts, min_size(inputs->strings.count, MOST_LISTED), list_trace,
                  &listing);
    return write_in(request, "traces.txt", &listing.out, err);
}

static void add_tree(struct buf *out, const harrier_grammar *grammar, struct bytes text,
                     const node_vec *tree) {
    u32_vec ends = {0}; /* of the subtrees that are open */
    for (uint32_t i = 0; i < tree->count; i++) {
        const struct node *node = &tree->items[i];
        while (ends.count && vec_last(&ends) <= i) ends.count--;
        struct bytes own = bytes_slice(text, node->start, node->end);
        if (!all_bytes(own, is_space)) {
            buf_printf(out, "%*s%s ", 2 * (int)min_size(ends.count, DEEPEST_INDENT), "",
                       node_name(grammar, node));
            text_add_quoted(out, own, LONGEST_QUOTE);
            buf_add_byte(out, '\n');
        }
        vec_push(&ends, i + node->size);
    }
    vec_free(&ends);
}

bool work_write_trees(const struct mine_request *request, const harrier_grammar *grammar,
                      const bytes_vec *inputs, harrier_error *err) {
    harrier_parser *parser = parser_new(grammar);
    node_vec tree = {0};
    struct buf out = {0};
    vec_each (input, inputs) {
        if (input >= inputs->items + MOST_LISTED) break;
        if (parser_parse(parser, grammar->start, *input, &tree) != PARSE_ACCEPTED) continue;
        tree_keep_named(grammar, &tree);
        add_heading(&out, *input);
        add_tree(&out, grammar, *input, &tree);
    }
    vec_free(&tree);
    parser_free(parser);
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
