/* The parser's rules. Left recursion that ANTLR would refuse is removed by the left-corner
 * transform: a tangled rule A begins with something that is not in its ring, which makes some B of
 * the ring, and the rule "A after B" climbs from there to A. */
#include "grammar/antlr/left_corners.h"
#include "grammar/antlr/write.h"

/* A deeper group gets a name. */
enum { DEEPEST_GROUP = 40 };

/* A rule to be written: `rule` itself, its texts that are not empty, or what follows `after`. */
struct version {
    enum { AS_IT_IS, NOT_EMPTY, AFTER } kind;
    uint32_t rule, after;
    const char *name;
};

struct rule_writer {
    struct g4_writer *to;
    const harrier_grammar *grammar;
    struct mentions mentions;
    struct corner_facts *facts;
    VEC(struct version) versions;
    struct table numbers; /* of the versions */
    unsigned depth;
};

static void put(struct rule_writer *writer, const char *text) {
    buf_add_text(writer->to->out, text);
}

static const char *name_of(struct rule_writer *writer, struct version version) {
    uint64_t key = (uint64_t)version.rule << 33 | (uint64_t)version.after << 2 | version.kind;
    uint32_t number = table_get(&writer->numbers, key);
    if (number != NONE) return writer->versions.items[number].name;
    struct naming *names = &writer->to->names;
    version.name = names->of_rule[version.rule];
    if (version.kind != AS_IT_IS) {
        char *stem = version.kind == NOT_EMPTY
                         ? mem_format("%s_not_empty", version.name)
                         : mem_format("%s_after_%s", version.name, names->of_rule[version.after]);
        version.name = naming_invent(names, stem, 1);
        free(stem);
    }
    table_put(&writer->numbers, key, (uint32_t)writer->versions.count);
    vec_push(&writer->versions, version);
    return version.name;
}

static void write_name(struct rule_writer *writer, struct version version) {
    buf_printf(writer->to->out, " %s", name_of(writer, version));
}

/* A group that many share would multiply the text. The two mentions in an x+ count as one. */
static bool is_inlined(const struct rule_writer *writer, uint32_t index) {
    const harrier_grammar *grammar = writer->grammar;
    if (grammar->rules.items[index].name || writer->facts[index].is_tangled ||
        writer->depth >= DEEPEST_GROUP)
        return false;
    uint32_t half_uses = 0;
    for (uint32_t i = writer->mentions.first[index]; i < writer->mentions.first[index + 1]; i++) {
        uint32_t user = grammar->alternatives.items[writer->mentions.alternatives[i]].rule;
        if (user != index || grammar->rules.items[index].form == RULE_GROUP)
            half_uses += grammar->rules.items[user].form == RULE_PLUS ? 1 : 2;
    }
    return half_uses <= 2;
}

/* Alternatives being written. */
struct list {
    const char *separator;
    bool begun;
};

static void next_alternative(struct rule_writer *writer, struct list *list) {
    if (list->begun) put(writer, list->separator);
    list->begun = true;
}

static void write_body(struct rule_writer *writer, uint32_t index, bool not_empty,
                       struct list list);

static void write_symbol(struct rule_writer *writer, struct symbol symbol, bool not_empty) {
    if (symbol.kind != SYMBOL_RULE) {
        g4_write_terminal(writer->to, symbol);
        return;
    }
    not_empty = not_empty && may_be_empty(writer->facts, symbol);
    if (!is_inlined(writer, symbol.index)) {
        write_name(writer,
                   (struct version){not_empty ? NOT_EMPTY : AS_IT_IS, .rule = symbol.index});
        return;
    }
    bool is_group = writer->grammar->rules.items[symbol.index].form == RULE_GROUP;
    writer->depth++;
    put(writer, is_group ? " (" : "");
    write_body(writer, symbol.index, not_empty, (struct list){.separator = " |"});
    put(writer, is_group ? " )" : "");
    writer->depth--;
}

/* The symbols from `from` on. Under `not_empty`, the first of them must have text. */
static void write_symbols(struct rule_writer *writer, const struct alternative *alternative,
                          uint32_t from, bool not_empty) {
    for (uint32_t at = from; at < alternative->count; at++)
        write_symbol(writer, alternative->symbols[at], not_empty && at == from);
}

static void write_repetition(struct rule_writer *writer, const struct rule *rule, bool not_empty) {
    const struct alternative *more = &writer->grammar->alternatives.items[rule->first + 1];
    struct symbol item = more->symbols[more->count - 1];
    if (more->min_length == NEVER_ENDS || !may_have_text(writer->facts, item)) return;
    bool is_bare =
        item.kind == SYMBOL_RULE
            ? writer->grammar->rules.items[item.index].form <= RULE_GROUP
            : item.kind != SYMBOL_LITERAL || grammar_literal(writer->grammar, item).size == 1;
    put(writer, is_bare ? "" : " (");
    write_symbol(writer, item, true);
    put(writer, is_bare ? "" : " )");
    bool is_needed = not_empty || (rule->form == RULE_PLUS && !may_be_empty(writer->facts, item));
    put(writer, rule->form == RULE_OPTION ? (is_needed ? "" : "?") : is_needed ? "+" : "*");
}

static void write_body(struct rule_writer *writer, uint32_t index, bool not_empty,
                       struct list list) {
    const struct rule *rule = &writer->grammar->rules.items[index];
    if (rule->form > RULE_GROUP) {
        write_repetition(writer, rule, not_empty);
        return;
    }
    for (uint32_t i = rule->first; i < rule->first + rule->count; i++) {
        const struct alternative *alternative = &writer->grammar->alternatives.items[i];
        if (alternative->min_length == NEVER_ENDS) continue;
        bool as_it_is = !not_empty || !rest_may_be_empty(writer->facts, alternative, 0);
        for (uint32_t at = 0; at < (as_it_is ? 1 : alternative->count); at++) {
            if (!as_it_is && !may_have_text(writer->facts, alternative->symbols[at])) continue;
            next_alternative(writer, &list);
            write_symbols(writer, alternative, at, !as_it_is);
        }
    }
}

/* A symbol that can have the first text of an alternative. */
struct corner {
    const struct alternative *alternative;
    uint32_t at;
};

typedef VEC(struct corner) corner_vec;

/* Those of all the rules in a ring. The caller frees them. */
static corner_vec ring_corners(const struct rule_writer *writer, uint32_t first) {
    corner_vec corners = {0};
    uint32_t member = first;
    do {
        const struct rule *rule = &writer->grammar->rules.items[member];
        for (uint32_t i = rule->first; i < rule->first + rule->count; i++) {
            const struct alternative *alternative = &writer->grammar->alternatives.items[i];
            for (uint32_t at = 0, end = corners_end(writer->facts, alternative, 0); at < end; at++)
                if (may_have_text(writer->facts, alternative->symbols[at]))
                    vec_push(&corners, (struct corner){alternative, at});
        }
        member = writer->facts[member].next;
    } while (member != first);
    return corners;
}

static void write_climb(struct rule_writer *writer, uint32_t goal, struct corner from,
                        struct list *list) {
    next_alternative(writer, list);
    write_symbols(writer, from.alternative, from.at, true);
    write_name(writer, (struct version){AFTER, goal, .after = from.alternative->rule});
}

static void write_beginnings(struct rule_writer *writer, uint32_t goal, struct list list) {
    corner_vec corners = ring_corners(writer, goal);
    vec_each (corner, &corners) {
        struct symbol first = corner->alternative->symbols[corner->at];
        if (first.kind != SYMBOL_RULE ||
            writer->facts[first.index].ring != writer->facts[goal].ring)
            write_climb(writer, goal, *corner, &list);
    }
    vec_free(&corners);
}

/* Steps that take no text are taken here, since they could go round in a circle. */
static void write_after(struct rule_writer *writer, struct version version, struct list list) {
    corner_vec corners = ring_corners(writer, version.rule);
    u32_vec made = {0};
    struct table is_made = {0};
    vec_push(&made, version.after);
    table_add(&is_made, version.after);
    for (size_t i = 0; i < made.count; i++) {
        vec_each (corner, &corners) {
            const struct alternative *alternative = corner->alternative;
            if (!symbol_is_rule(alternative->symbols[corner->at], made.items[i])) continue;
            uint32_t rest = corner->at + 1, end = corners_end(writer->facts, alternative, rest);
            for (uint32_t at = rest; at < end; at++)
                if (may_have_text(writer->facts, alternative->symbols[at]))
                    write_climb(writer, version.rule, (struct corner){alternative, at}, &list);
            if (rest_may_be_empty(writer->facts, alternative, rest) &&
                table_add(&is_made, alternative->rule))
                vec_push(&made, alternative->rule);
        }
    }
    if (table_get(&is_made, version.rule) != NONE) next_alternative(writer, &list);
    vec_free(&corners);
    vec_free(&made);
    table_free(&is_made);
}

static void write_definition(struct rule_writer *writer, struct version version) {
    struct corner_facts facts = writer->facts[version.rule];
    struct list list = {.separator = "\n    |"};
    buf_printf(writer->to->out, "\n%s\n    :", version.name);
    if (version.kind == AFTER) {
        write_after(writer, version, list);
    } else if (!facts.is_tangled) {
        write_body(writer, version.rule, version.kind == NOT_EMPTY, list);
    } else if (version.kind == NOT_EMPTY || !facts.may_be_empty) {
        write_beginnings(writer, version.rule, list);
    } else if (facts.may_have_text) {
        write_name(writer, (struct version){NOT_EMPTY, .rule = version.rule});
        put(writer, "?");
    }
    put(writer, "\n    ;\n");
}

bool g4_write_rules(struct g4_writer *to, bool *rewritten, harrier_error *err) {
    const harrier_grammar *grammar = to->grammar;
    struct rule_writer writer = {.to = to, .grammar = grammar, .mentions = mentions_find(grammar)};
    writer.facts = left_corners_find(grammar, &writer.mentions);
    u32_vec order = rules_in_written_order(grammar);
    vec_each (rule, &order)
        if (grammar->rules.items[*rule].min_length != NEVER_ENDS)
            name_of(&writer, (struct version){AS_IT_IS, .rule = *rule});
    for (size_t i = 0; i < writer.versions.count && to->out->size <= GRAMMAR_FILE_LIMIT; i++) {
        *rewritten |= writer.versions.items[i].kind == AFTER;
        write_definition(&writer, writer.versions.items[i]);
    }
    vec_free(&order);
    vec_free(&writer.versions);
    table_free(&writer.numbers);
    free(writer.facts);
    mentions_free(&writer.mentions);
    return to->out->size <= GRAMMAR_FILE_LIMIT ||
           fail(err, "as ANTLR needs it, the grammar would be over %d MB; write it as .bnf",
                GRAMMAR_FILE_LIMIT >> 20);
}
