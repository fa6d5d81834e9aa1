/* Reads flex's files, which go by lines: what begins with a blank is code. */
#include "grammar/yacc/code.h"
#include "grammar/yacc/flex.h"

struct flex_reader {
    struct flex_file *file;
    struct flex_patterns *patterns;
    struct bytes text;
    size_t at;
    u32_vec states; /* named by the open scopes, and then by the rule being read */
    u32_vec scopes; /* for each, how many of those came before it */
    size_t waiting; /* rules whose action is |, and so that of the next */
};

static bool fail_here(struct flex_reader *in, const char *message) {
    return fail_at(in->patterns->err, in->file->source, in->at, "%s", message);
}

static struct bytes rest_of(const struct flex_reader *in) {
    return bytes_slice(in->text, in->at, in->text.size);
}

static bool sees(const struct flex_reader *in, const char *text) {
    return bytes_starts_with(rest_of(in), bytes_of(text));
}

static bool take(struct flex_reader *in, const char *text) {
    bool found = sees(in, text);
    if (found) in->at += strlen(text);
    return found;
}

static struct bytes take_run(struct flex_reader *in, bool (*test)(uint8_t)) {
    size_t start = in->at;
    in->at += run_length(rest_of(in), test);
    return bytes_slice(in->text, start, in->at);
}

static void next_line(struct flex_reader *in) {
    in->at = min_size(line_end(in->text, in->at) + 1, in->text.size);
}

/* Up to `close`, which it passes. */
static bool take_until(struct flex_reader *in, const char *close, struct range *taken) {
    const uint8_t *found = bytes_find(rest_of(in), bytes_of(close));
    if (!found)
        return fail_at(in->patterns->err, in->file->source, in->at, "this has no closing %s",
                       close);
    *taken = (struct range){in->at, (size_t)(found - in->text.data)};
    in->at = taken->end + strlen(close);
    return true;
}

/* To the end of the first line on which all braces and comments are closed. */
static struct range take_code(struct flex_reader *in) {
    struct range code = {in->at, in->at};
    size_t depth = 0, end = line_end(in->text, in->at);
    for (struct code_token token; (token = code_next(in->text, code.end)).kind;) {
        if (token.start > end && !depth) break;
        depth += code_is(token, "{");
        depth -= depth && code_is(token, "}");
        code.end = token.end;
        if (code.end > end) end = line_end(in->text, code.end);
    }
    in->at = code.end;
    for (take_run(in, is_space_in_line); take(in, "/*"); take_run(in, is_space_in_line))
        if (!take_until(in, "*/", &(struct range){0})) in->at = in->text.size;
    return code;
}

static bool code_block(struct flex_reader *in) {
    struct range code;
    if (!take_until(in, "%}", &code)) return false;
    vec_push(&in->file->code, code);
    return true;
}

static void options(struct flex_reader *in) {
    for (size_t end = line_end(in->text, in->at); in->at < end;) {
        struct bytes word = take_run(in, is_identifier_or_hyphen);
        in->patterns->ignores_case |= word_is_among(word, "caseless case-insensitive");
        in->file->has_no_default |= word_is_among(word, "nodefault");
        in->at += !word.size;
    }
}

static void declare_states(struct flex_reader *in, bool inclusive) {
    for (struct bytes name;
         take_run(in, is_space_in_line), (name = take_run(in, is_identifier_or_hyphen)).size;) {
        size_t known = in->file->states.strings.count;
        uint32_t state = intern(&in->file->states, name);
        if (inclusive && state == known) vec_push(&in->file->inclusive, state);
        take(in, ",");
    }
}

/* directive = "%" ("option" {NAME} | ("s" | "x") {NAME} | "top" CODE | ...) */
static void directive(struct flex_reader *in) {
    struct bytes word = take_run(in, is_identifier_or_hyphen);
    if (word_is_among(word, "option"))
        options(in);
    else if (word_is_among(word, "top"))
        vec_push(&in->file->code, take_code(in));
    else if (word.size && strchr("sSxX", word.data[0]))
        declare_states(in, (word.data[0] | 0x20) == 's');
}

/* definition = NAME pattern.  It is read where it is used, under the flags that hold there. */
static void definition(struct flex_reader *in) {
    struct flex_patterns *patterns = in->patterns;
    uint32_t index = intern(&patterns->names, take_run(in, is_identifier_or_hyphen));
    take_run(in, is_space_in_line);
    if (index == patterns->definitions.count)
        vec_push(&patterns->definitions, (struct range){in->at, line_end(in->text, in->at)});
}

static bool definitions(struct flex_reader *in) {
    for (; !take(in, "%%"); next_line(in)) {
        if (in->at == in->text.size) return fail_here(in, "expected %%, and then the rules");
        if (take(in, "%{")) {
            if (!code_block(in)) return false;
        } else if (take(in, "%")) {
            directive(in);
        } else if (is_letter(in->text.data[in->at])) {
            definition(in);
        } else if (take_run(in, is_space_in_line), take(in, "/*")) {
            if (!take_until(in, "*/", &(struct range){0})) return false;
        } else {
            vec_push(&in->file->code, (struct range){in->at, line_end(in->text, in->at)});
        }
    }
    return true;
}

/* states = "<" ("*" | NAME {"," NAME}) ">" */
static bool states(struct flex_reader *in) {
    const struct interner *known = &in->file->states;
    do {
        take_run(in, is_space);
        size_t start = in->at;
        if (take(in, "*")) {
            for (uint32_t state = 0; state < known->strings.count; state++)
                vec_push(&in->states, state);
        } else {
            struct bytes name = take_run(in, is_identifier_or_hyphen);
            vec_push(&in->states, word_is_among(name, "0") ? 0 : interner_find(known, name));
        }
        if (vec_last(&in->states) == NONE)
            return in->at = start, fail_here(in, "no such start condition; declare it with %x");
        take_run(in, is_space);
        if (!flex_patterns_grow(in->patterns, in->states.count,
                                (struct place){in->file->source, start}))
            return false;
    } while (take(in, ","));
    return take(in, ">") || fail_here(in, "expected > after the start conditions");
}

static bool keep_states(struct flex_reader *in, struct flex_rule *rule) {
    struct flex_file *file = in->file;
    struct table seen = {0};
    rule->first_state = (uint32_t)file->rule_states.count;
    vec_each (state, in->states.count ? &in->states : &file->inclusive)
        if (table_add(&seen, *state)) vec_push(&file->rule_states, *state);
    table_free(&seen);
    rule->state_count = (uint32_t)file->rule_states.count - rule->first_state;
    return flex_patterns_grow(in->patterns, (rule->state_count - 1) * (rule->pattern.size + 1),
                              (struct place){file->source, rule->offset});
}

/* action = "|" | "%{" ... "%}" | code */
static bool action(struct flex_reader *in) {
    struct range code;
    in->waiting++;
    take_run(in, is_space_in_line);
    if (take(in, "|")) return take_code(in), true;
    if (!take(in, "%{"))
        code = take_code(in);
    else if (!take_until(in, "%}", &code))
        return false;
    for (; in->waiting; in->waiting--)
        in->file->rules.items[in->file->rules.count - in->waiting].action = code;
    return true;
}

/* A { that no name follows. */
static bool opens_scope(struct flex_reader *in) {
    size_t at = in->at + run_length(rest_of(in), is_space);
    if (in->text.data[at] != '{' || is_identifier_or_hyphen(in->text.data[at + 1])) return false;
    in->at = at + 1;
    return true;
}

/* rule = [states] ("{" | (pattern | "<<EOF>>") action) */
static bool rule(struct flex_reader *in) {
    size_t outer = in->states.count;
    struct flex_rule made = {.offset = in->at};
    if (!sees(in, "<<EOF>>") && take(in, "<")) {
        if (!states(in)) return false;
        if (opens_scope(in)) {
            vec_push(&in->scopes, (uint32_t)outer);
            return true;
        }
    }
    made.is_end = take(in, "<<EOF>>");
    if (!made.is_end && !flex_read_pattern(in->patterns, in->file->source, &in->at, &made.pattern))
        return false;
    if (!keep_states(in, &made)) return false;
    in->states.count = outer;
    vec_push(&in->file->rules, made);
    bool ok = action(in);
    next_line(in);
    return ok;
}

/* One line, or a rule, a comment or a block of code that takes several. */
static bool rules_line(struct flex_reader *in) {
    bool indented = take_run(in, is_space_in_line).size;
    if (take(in, "/*")) return take_until(in, "*/", &(struct range){0});
    if (take(in, "%{")) return code_block(in);
    if (in->scopes.count && take(in, "}")) {
        in->states.count = vec_pop(&in->scopes);
        return true;
    }
    if (in->at < in->text.size && !sees(in, "\n") && !sees(in, "//") &&
        (!indented || in->scopes.count))
        return rule(in);
    vec_push(&in->file->code, (struct range){in->at, line_end(in->text, in->at)});
    next_line(in);
    return true;
}

bool flex_read(struct flex_file *file, struct flex_patterns *patterns) {
    *file = (struct flex_file){.source = patterns->source};
    struct flex_reader in = {.file = file, .patterns = patterns, .text = file->source->text};
    vec_push(&file->inclusive, intern(&file->states, bytes_of("INITIAL")));
    bool ok = definitions(&in);
    for (next_line(&in); ok && in.at < in.text.size && !take(&in, "%%");) ok = rules_line(&in);
    vec_push(&file->code, (struct range){in.at, in.text.size});
    vec_free(&in.states);
    vec_free(&in.scopes);
    return ok;
}

void flex_free(struct flex_file *file) {
    interner_free(&file->states);
    vec_free(&file->inclusive);
    vec_free(&file->rules);
    vec_free(&file->rule_states);
    vec_free(&file->code);
}
