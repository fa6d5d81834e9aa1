#include "mine/traces.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/tokens.h"
#include "mine/polish/evaluate.h"
#include "mine/polish/tidy.h"
#include "syntax/parse.h"

enum { TRACED = 128, LONGEST_TRACED = 160, FEWEST_CALLS = 3, LONGEST_QUOTE = 60 };

/* How alike the counts must be. A rule that has no name of its own yet takes a poorer one. */
static const double ALIKE = 0.9, ROUGHLY_ALIKE = 0.7;

/* Adds letters, digits and underscores only; of a mangled C++ name, the function's own. */
static void add_function_name(struct subject *subject, uint32_t function, struct buf *out) {
    const char *name = subject_function_name(subject, function);
    if (!name || !*name) name = "rule";
    struct bytes stem = bytes_of(strcmp(name, "LLVMFuzzerTestOneInput") ? name : "input");
    for (const char *at = strncmp(name, "_Z", 2) ? NULL : name + 2 + strspn(name + 2, "NKL"); at;) {
        char *start = NULL;
        size_t size = strtoul(at, &start, 10);
        if (!size || size > strlen(start)) break;
        stem = bytes_at(start, size);
        at = name[2] == 'N' ? start + size + (start[size] == 'L') : NULL;
    }
    for (size_t i = 0; i < stem.size; i++)
        buf_add_byte(out, is_identifier_byte(stem.data[i]) ? stem.data[i] : '_');
}

/* Describing */

static void add_wanted(const struct trace_event *event, struct buf *out) {
    const uint8_t *payload = event_payload(event);
    size_t skipped = event->kind == EVENT_TEXT ? event->value : 0;
    if (event->kind == EVENT_TEXT || event->kind == EVENT_SET) {
        buf_add_byte(out, ' ');
        text_add_quoted(out, bytes_at(payload + skipped, event->size - skipped), LONGEST_QUOTE);
    }
    bool has_operands = event->kind == EVENT_COMPARE || event->kind == EVENT_SWITCH;
    for (size_t i = 1; has_operands && !(event->flags & EVENT_INDIRECT) && i < event->size / 8;
         i++) {
        if (event_operands(event)[i] > UINT8_MAX) continue;
        buf_add_byte(out, ' ');
        text_add_quoted(out, bytes_at(&(uint8_t){(uint8_t)event_operands(event)[i]}, 1),
                        LONGEST_QUOTE);
    }
}

void traces_describe(struct subject *subject, struct bytes trace, struct buf *out) {
    u32_vec calls = {0};
    uint32_t offset = NO_OFFSET, function = NONE;
    const struct trace_event *event;
    for (size_t at = 0; (event = event_next(trace.data, trace.size, &at));) {
        if (event->kind == EVENT_ENTER) vec_push(&calls, event->value);
        if (event->kind == EVENT_EXIT && calls.count) calls.count--;
        if (event->kind < EVENT_COMPARE || event->offset == NO_OFFSET || !calls.count) continue;
        if (event->offset != offset || vec_last(&calls) != function) {
            buf_printf(out, "%s%6" PRIu32 " ", offset == NO_OFFSET ? "" : "\n", event->offset);
            add_function_name(subject, function = vec_last(&calls), out);
            offset = event->offset;
        }
        add_wanted(event, out);
    }
    if (offset != NO_OFFSET) buf_add_byte(out, '\n');
    vec_free(&calls);
}

/* Counting */

/* How often a rule or a function comes in each input. */
struct count_row {
    uint32_t key;
    uint16_t counts[TRACED];
};

struct tallies {
    struct table rows; /* by key */
    VEC(struct count_row) all;
};

static void count_one(struct tallies *tallies, uint32_t key, size_t input) {
    if (table_get(&tallies->rows, key) == NONE) {
        table_put(&tallies->rows, key, (uint32_t)tallies->all.count);
        vec_push(&tallies->all, (struct count_row){.key = key});
    }
    tallies->all.items[table_get(&tallies->rows, key)].counts[input]++;
}

static void tallies_free(struct tallies *tallies) {
    table_free(&tallies->rows);
    vec_free(&tallies->all);
}

static void count_calls(void *context, size_t input, struct bytes trace) {
    const struct trace_event *event;
    for (size_t at = 0; (event = event_next(trace.data, trace.size, &at));)
        if (event->kind == EVENT_ENTER) count_one(context, event->value, input);
}

static void count_nodes(const harrier_grammar *grammar, const bytes_vec *inputs,
                        struct tallies *tallies) {
    harrier_parser *parser = parser_new(grammar);
    node_vec tree = {0};
    for (size_t i = 0; i < inputs->count; i++) {
        if (parser_parse(parser, grammar->start, inputs->items[i], &tree) != PARSE_ACCEPTED)
            continue;
        vec_each (node, &tree) count_one(tallies, node->rule, i);
    }
    vec_free(&tree);
    parser_free(parser);
}

/* From 0 to 1. What comes once in every input says nothing. */
static double likeness(const struct count_row *rule, const struct count_row *function,
                       size_t inputs) {
    size_t shared = 0, all = 0, ones = 0;
    for (size_t i = 0; i < inputs; i++) {
        shared += min_size(rule->counts[i], function->counts[i]);
        all += max_size(rule->counts[i], function->counts[i]);
        ones += function->counts[i] == 1;
    }
    return shared < FEWEST_CALLS || ones == inputs ? 0 : share_of(shared, all);
}

/* Naming */

/* The grammar's own rules, and then one for each alternative that may be given a name. */
struct rule_names {
    const harrier_grammar *grammar;
    char **names; /* NULL for one that keeps what it has */
};

static bool may_stand_alone(const harrier_grammar *grammar, const struct alternative *alternative) {
    const struct rule *rule = &grammar->rules.items[alternative->rule];
    return alternative->count > 1 && rule->count > 1 && rule->form <= RULE_GROUP;
}

static void copy_alternative(const harrier_grammar *grammar, const struct alternative *alternative,
                             struct builder *builder, const struct symbol *rules,
                             struct symbol to) {
    symbol_vec symbols = {0};
    for (const struct symbol *at = alternative->symbols; symbols.count < alternative->count; at++)
        vec_push(&symbols, at->kind == SYMBOL_RULE ? rules[at->index]
                           : at->kind == SYMBOL_CLASS
                               ? builder_class(builder, &grammar->classes.items[at->index])
                               : builder_literal(builder, grammar_literal(grammar, *at)));
    builder_add(builder, to, symbols.items, symbols.count, 1, (struct place){0});
    vec_free(&symbols);
}

/* Rule R of the grammar is rule R of the copy, and alternative A comes `rules.count + A`th. */
static harrier_grammar *copy_with_names(const struct rule_names *renaming, harrier_error *err) {
    const harrier_grammar *grammar = renaming->grammar;
    size_t first = grammar->rules.count, count = first + grammar->alternatives.count;
    struct builder *builder = builder_new();
    struct symbol *rules = mem_new(count, sizeof *rules);
    struct interner taken = {0};
    for (uint32_t i = 0; i < count; i++) {
        const struct rule *rule =
            &grammar->rules.items[i < first ? i : grammar->alternatives.items[i - first].rule];
        const char *name = renaming->names[i] ? renaming->names[i] : i < first ? rule->name : NULL;
        rules[i] = name ? tidy_name_rule(builder, &taken, name)
                        : builder_group(builder, rules[rule->owner], (struct place){0});
    }
    for (uint32_t i = 0; i < grammar->alternatives.count; i++) {
        const struct alternative *alternative = &grammar->alternatives.items[i];
        copy_alternative(grammar, alternative, builder, rules, rules[first + i]);
        builder_add(builder, rules[alternative->rule], &rules[first + i], 1, alternative->weight,
                    (struct place){0});
    }
    struct finish_options options = {.start = rules[grammar->start]};
    interner_free(&taken);
    free(rules);
    return builder_finish(builder, options, err);
}

static double least_likeness(const harrier_grammar *grammar, uint32_t key) {
    if (key >= grammar->rules.count)
        return may_stand_alone(grammar, &grammar->alternatives.items[key - grammar->rules.count])
                   ? ALIKE
                   : 2;
    const struct rule *rule = &grammar->rules.items[key];
    if (rule->name) return strncmp(rule->name, "phrase", strlen("phrase")) ? 2 : ROUGHLY_ALIKE;
    return rule->form == RULE_GROUP ? ALIKE : 2;
}

/* The functions of flex and bison are not the language's. */
static bool is_generated(struct subject *subject, uint32_t function) {
    const char *name = subject_function_name(subject, function);
    return name && strstr(name, "yy");
}

static size_t choose_names(struct subject *subject, struct rule_names *renaming,
                           const struct tallies *rules, const struct tallies *functions,
                           size_t inputs) {
    struct table used = {0};
    size_t named = 0;
    vec_each (rule, &rules->all) {
        double best = least_likeness(renaming->grammar, rule->key);
        uint32_t chosen = NONE;
        vec_each (function, &functions->all) {
            double alike = best > 1 ? 0 : likeness(rule, function, inputs);
            if (alike > best && table_get(&used, function->key) == NONE &&
                !is_generated(subject, function->key))
                best = alike, chosen = function->key;
        }
        if (chosen == NONE) continue;
        struct buf name = {0};
        add_function_name(subject, chosen, &name);
        renaming->names[rule->key] = buf_text(&name);
        named++;
        if (best > ALIKE) table_add(&used, chosen);
    }
    table_free(&used);
    return named;
}

harrier_grammar *traces_name_rules(struct subject *subject, const harrier_grammar *grammar,
                                   const struct interner *inputs, size_t *named,
                                   harrier_error *err) {
    size_t count = grammar->rules.count + grammar->alternatives.count;
    struct rule_names renaming = {grammar, mem_new(count, sizeof(char *))};
    struct interner drawn = {0}, accepted = {0};
    struct tallies rules = {0}, functions = {0};
    bytes_vec traced = {0};
    for (size_t i = 0; i < inputs->strings.count; i += inputs->strings.count / (TRACED / 2) + 1)
        if (inputs->strings.items[i].size <= LONGEST_TRACED)
            intern(&drawn, inputs->strings.items[i]);
    evaluate_draw(grammar, (struct draw_request){TRACED / 2, 0, LONGEST_TRACED / 2, 0}, &drawn);
    subject_keep_accepted(subject, drawn.strings.items, drawn.strings.count, &accepted);
    vec_each (text, &accepted.strings)
        if (traced.count < TRACED) vec_push(&traced, *text);
    subject_trace(subject, traced.items, traced.count, count_calls, &functions);

    harrier_grammar *copy = copy_with_names(&renaming, err);
    if (copy) count_nodes(copy, &traced, &rules);
    *named = choose_names(subject, &renaming, &rules, &functions, traced.count);
    grammar_free(copy);
    copy = copy_with_names(&renaming, err);
    harrier_grammar *tidy = copy ? tidy_grammar(copy, err) : NULL;

    grammar_free(copy);
    for (size_t i = 0; i < count; i++) free(renaming.names[i]);
    free(renaming.names);
    tallies_free(&rules);
    tallies_free(&functions);
    vec_free(&traced);
    interner_free(&drawn);
    interner_free(&accepted);
    return tidy;
}
