/* Writes the native format. */
#include <ctype.h>

#include "grammar/analysis.h"
#include "grammar/naming.h"
#include "grammar/write.h"

/* A rule that is wider gets a line for each alternative, and a deeper group gets a name. */
enum { LINE_WIDTH = 100, DEEPEST_GROUP = 40 };

struct bnf_writer {
    const harrier_grammar *grammar;
    struct naming names;
    struct mentions mentions;
    u32_vec order;  /* the rules that get a definition; writing adds to it */
    bool *in_order; /* for the rules without a name */
    unsigned depth;
    struct buf *out;
};

static void add_byte(struct buf *out, unsigned byte, const char *special) {
    if (byte == '\n' || byte == '\r' || byte == '\t')
        buf_add_text(out, byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t");
    else if (byte < ' ' || byte > '~')
        buf_printf(out, "\\x%02x", byte);
    else
        buf_printf(out, "%s%c", strchr(special, (int)byte) ? "\\" : "", (int)byte);
}

static void add_literal(struct buf *out, struct bytes text) {
    buf_add_byte(out, '"');
    for (size_t i = 0; i < text.size; i++) add_byte(out, text.data[i], "\"\\");
    buf_add_byte(out, '"');
}

void bnf_add_class(struct buf *out, const struct byte_class *class) {
    bool negated = class_has(class, 0) && class_has(class, UINT8_MAX) && class_size(class) > 128 &&
                   class_size(class) < 256;
    buf_add_text(out, negated ? "[^" : "[");
    for (unsigned low = 0; low <= UINT8_MAX; low++) {
        if (class_has(class, low) == negated) continue;
        unsigned high = low;
        while (high < UINT8_MAX && class_has(class, high + 1) != negated) high++;
        add_byte(out, low, "\\]^-");
        if (high > low + 1) buf_add_byte(out, '-');
        if (high > low) add_byte(out, high, "\\]^-");
        low = high;
    }
    buf_add_byte(out, ']');
}

static void respell(struct buf *name) {
    for (size_t i = 0; i < name->size; i++)
        if (name->data[i] == '>' || name->data[i] < ' ') name->data[i] = '_';
    if (!name->size || strcmp(buf_text(name), "EOF") == 0) buf_add_byte(name, '_');
}

static void add_name(struct bnf_writer *to, uint32_t rule) {
    const char *name = to->names.of_rule[rule];
    bool bare = isalpha((unsigned char)*name);
    for (const char *at = name; *at; at++)
        bare = bare && (isalnum((unsigned char)*at) || *at == '_' || *at == '-');
    buf_printf(to->out, bare ? "%s" : "<%s>", name);
}

/* Can the rule be written where it is used? One that many share would multiply the text. */
static bool is_inlined(const struct bnf_writer *to, uint32_t index) {
    const struct rule *rule = &to->grammar->rules.items[index];
    if (rule->name || to->in_order[index] || to->depth >= DEEPEST_GROUP) return false;
    const struct alternative *own = &to->grammar->alternatives.items[rule->first];
    if (rule->form != RULE_GROUP && (own[0].weight != 1 || own[1].weight != 1)) return false;
    uint32_t uses = 0, previous = NONE;
    for (uint32_t i = to->mentions.first[index]; i < to->mentions.first[index + 1]; i++) {
        uint32_t user = to->grammar->alternatives.items[to->mentions.alternatives[i]].rule;
        bool is_own_loop = user == index && rule->form != RULE_GROUP;
        bool is_repeated = user == previous && to->grammar->rules.items[user].form == RULE_PLUS;
        uses += !is_own_loop && !is_repeated;
        previous = user;
    }
    return uses == 1;
}

static void add_alternatives(struct bnf_writer *to, const struct rule *rule, const char *separator);

static void add_symbol(struct bnf_writer *to, struct symbol symbol);

static void add_inlined(struct bnf_writer *to, const struct rule *rule) {
    to->depth++;
    if (rule->form == RULE_GROUP) {
        buf_add_byte(to->out, '(');
        add_alternatives(to, rule, " | ");
        buf_add_byte(to->out, ')');
    } else {
        const struct alternative *more = &to->grammar->alternatives.items[rule->first + 1];
        add_symbol(to, more->symbols[more->count - 1]);
        buf_add_byte(to->out, rule->form == RULE_OPTION ? '?'
                              : rule->form == RULE_STAR ? '*'
                                                        : '+');
    }
    to->depth--;
}

static void add_rule_use(struct bnf_writer *to, uint32_t index) {
    const struct rule *rule = &to->grammar->rules.items[index];
    if (!rule->count) {
        buf_add_text(to->out, "[]"); /* as it does, this matches nothing */
    } else if (is_inlined(to, index)) {
        add_inlined(to, rule);
    } else {
        if (!rule->name && !to->in_order[index]) vec_push(&to->order, index);
        to->in_order[index] = true;
        add_name(to, index);
    }
}

static void add_symbol(struct bnf_writer *to, struct symbol symbol) {
    if (symbol.kind == SYMBOL_LITERAL)
        add_literal(to->out, grammar_literal(to->grammar, symbol));
    else if (symbol.kind == SYMBOL_CLASS)
        bnf_add_class(to->out, &to->grammar->classes.items[symbol.index]);
    else
        add_rule_use(to, symbol.index);
}

static void add_alternatives(struct bnf_writer *to, const struct rule *rule,
                             const char *separator) {
    for (uint32_t i = 0; i < rule->count; i++) {
        const struct alternative *alternative = &to->grammar->alternatives.items[rule->first + i];
        if (i) buf_add_text(to->out, separator);
        if (!alternative->count) buf_add_text(to->out, "\"\"");
        for (uint32_t at = 0; at < alternative->count; at++) {
            if (at) buf_add_byte(to->out, ' ');
            add_symbol(to, alternative->symbols[at]);
        }
        if (alternative->weight != 1) buf_printf(to->out, " @%u", alternative->weight);
    }
}

static void add_definition(struct bnf_writer *to, uint32_t index) {
    const struct rule *rule = &to->grammar->rules.items[index];
    size_t line = to->out->size;
    add_name(to, index);
    size_t after_name = to->out->size;
    buf_add_text(to->out, " ::= ");
    add_alternatives(to, rule, " | ");
    if (to->out->size - line > LINE_WIDTH && rule->count > 1) {
        to->out->size = after_name;
        buf_add_text(to->out, " ::=\n      ");
        add_alternatives(to, rule, "\n    | ");
    }
    buf_add_text(to->out, " ;\n");
}

void grammar_write_bnf(const harrier_grammar *grammar, struct buf *out) {
    struct bnf_writer to = {.grammar = grammar,
                            .names = naming_make(grammar, respell),
                            .mentions = mentions_find(grammar),
                            .order = rules_in_written_order(grammar),
                            .in_order = mem_new(grammar->rules.count, sizeof(bool)),
                            .out = out};
    to.in_order[grammar->start] = true;
    add_name(&to, grammar->start);
    buf_add_text(out, " ;\n\n");
    for (size_t i = 0; i < to.order.count; i++) add_definition(&to, to.order.items[i]);
    naming_free(&to.names);
    mentions_free(&to.mentions);
    vec_free(&to.order);
    free(to.in_order);
}
