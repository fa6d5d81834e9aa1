/* Writes a Graphviz picture: a box for each named rule, and an arrow to each rule it mentions. */
#include "base/text.h"
#include "grammar/write.h"

static void add_label(struct buf *out, const char *name) {
    struct buf shown = {0};
    text_add_line(&shown, bytes_of(name));
    for (const char *at = buf_text(&shown); *at; at++) {
        if (*at == '"' || *at == '\\') buf_add_byte(out, '\\');
        buf_add_byte(out, (uint8_t)*at);
        if (*at == '&') buf_add_text(out, "amp;");
    }
    buf_free(&shown);
}

static void add_box(const harrier_grammar *grammar, uint32_t index, struct buf *out) {
    const struct rule *rule = &grammar->rules.items[index];
    buf_printf(out, "  r%u [label=\"", index);
    add_label(out, rule->name);
    buf_printf(out, "\"%s];\n",
               index == grammar->start          ? ", style=\"rounded,filled\", fillcolor=lightblue"
               : rule->min_length == NEVER_ENDS ? ", color=red"
               : !rule->reachable               ? ", style=\"rounded,dashed\""
                                                : "");
}

void grammar_write_dot(const harrier_grammar *grammar, struct buf *out) {
    buf_add_text(out, "digraph grammar {\n  rankdir=LR;\n"
                      "  node [shape=box, style=rounded, fontname=\"Helvetica\"];\n");
    for (uint32_t rule = 0; rule < grammar->rules.count; rule++)
        if (grammar->rules.items[rule].name) add_box(grammar, rule, out);
    struct table drawn = {0};
    vec_each (alternative, &grammar->alternatives) {
        uint32_t from = grammar->rules.items[alternative->rule].owner;
        for (uint32_t i = 0; i < alternative->count; i++) {
            struct symbol to = alternative->symbols[i];
            if (to.kind == SYMBOL_RULE && grammar->rules.items[to.index].name &&
                table_add(&drawn, (uint64_t)from << 32 | to.index))
                buf_printf(out, "  r%u -> r%u;\n", from, (uint32_t)to.index);
        }
    }
    buf_add_text(out, "}\n");
    table_free(&drawn);
}
