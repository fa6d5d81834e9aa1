/* ANTLR has no start rule, so it is guessed: the first rule, or one that no other uses, whichever
 * leads to clearly the most rules. Reading to EOF counts in a rule's favour. */
#include "grammar/antlr/translate.h"

enum { CANDIDATE_LIMIT = 200, EOF_BONUS = 4 };

struct uses {
    struct interner names; /* numbered as the unit's rules are */
    u32_vec first, used;   /* rule R names the rules in `used` from first[R] up to first[R + 1] */
    bool *is_used, *names_eof;
};

static void collect(struct uses *uses, uint32_t rule, const struct g4_node *node) {
    if (node->kind == G4_TOKEN && !strcmp(node->text, "EOF")) uses->names_eof[rule] = true;
    uint32_t used =
        node->kind == G4_RULE ? interner_find(&uses->names, bytes_of(node->text)) : NONE;
    if (used != NONE && used != rule) {
        vec_push(&uses->used, used);
        uses->is_used[used] = true;
    }
    g4_each (part, node->parts) collect(uses, rule, part);
}

static size_t score(const struct uses *uses, uint32_t start) {
    bool *reached = mem_new(uses->first.count, sizeof *reached);
    u32_vec queue = {0};
    reached[start] = true;
    vec_push(&queue, start);
    for (size_t at = 0; at < queue.count; at++) {
        uint32_t rule = queue.items[at];
        for (uint32_t i = uses->first.items[rule]; i < uses->first.items[rule + 1]; i++) {
            uint32_t used = uses->used.items[i];
            if (!reached[used]) vec_push(&queue, used);
            reached[used] = true;
        }
    }
    size_t count = queue.count;
    free(reached);
    vec_free(&queue);
    return uses->names_eof[start] ? count * EOF_BONUS : count;
}

const struct g4_rule *g4_likely_start(const struct g4_unit *parser) {
    size_t count = parser->rules.count, best_score = 0, candidates = 0;
    struct uses uses = {.is_used = mem_new(count, sizeof(bool)),
                        .names_eof = mem_new(count, sizeof(bool))};
    vec_each (rule, &parser->rules) intern(&uses.names, bytes_of((*rule)->name));
    vec_push(&uses.first, 0);
    for (uint32_t i = 0; i < count; i++) {
        collect(&uses, i, parser->rules.items[i]->body);
        vec_push(&uses.first, (uint32_t)uses.used.count);
    }
    const struct g4_rule *best = NULL;
    for (uint32_t i = 0; i < count && candidates < CANDIDATE_LIMIT; i++) {
        if (parser->rules.items[i]->is_token || (best && uses.is_used[i])) continue;
        candidates++;
        size_t own = score(&uses, i);
        if (own <= best_score + best_score / 8) continue;
        best = parser->rules.items[i];
        best_score = own;
    }
    interner_free(&uses.names);
    vec_free(&uses.first);
    vec_free(&uses.used);
    free(uses.is_used);
    free(uses.names_eof);
    return best;
}
