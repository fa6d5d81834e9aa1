#include "syntax/tree.h"

#include "grammar/lexer.h"

const char *node_name(const harrier_grammar *grammar, const struct node *node) {
    if (node->rule < grammar->rules.count) return grammar->rules.items[node->rule].name;
    return lexer_type_name(grammar->lexer, node->rule - (uint32_t)grammar->rules.count);
}

void tree_keep_named(const harrier_grammar *grammar, node_vec *tree) {
    uint32_t *kept_before = mem_new(tree->count + 1, sizeof *kept_before);
    for (size_t i = 0; i < tree->count; i++)
        kept_before[i + 1] = kept_before[i] + (node_name(grammar, &tree->items[i]) != NULL);
    for (size_t i = 0; i < tree->count; i++) {
        struct node node = tree->items[i];
        node.size = kept_before[i + node.size] - kept_before[i];
        if (kept_before[i + 1] > kept_before[i]) tree->items[kept_before[i]] = node;
    }
    tree->count = kept_before[tree->count];
    free(kept_before);
}

const struct symbol *node_repeated(const harrier_grammar *grammar, const struct node *node) {
    if (node->rule >= grammar->rules.count) return NULL;
    const struct rule *rule = &grammar->rules.items[node->rule];
    if (rule->form != RULE_STAR && rule->form != RULE_PLUS) return NULL;
    return &grammar->alternatives.items[rule->first + 1].symbols[1];
}

size_t repeated_width(const harrier_grammar *grammar, struct symbol item) {
    return item.kind == SYMBOL_LITERAL ? grammar_literal(grammar, item).size
                                       : item.kind == SYMBOL_CLASS;
}
