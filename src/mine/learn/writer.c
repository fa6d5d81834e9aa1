#include "mine/learn/writer.h"

#include "mine/learn/lexis.h"

enum { FIRST = DIAGRAM_END + 1 }; /* of a diagram's states, the rule's start */

struct net_writer {
    struct net *net;
    struct draft draft;
    struct lexis lexis;
    struct precedents *precedents[MOST_RULES]; /* for each state, and then for the rule's end */
    uint32_t mentions[MOST_RULES];
};

static bool spread(struct precedents *to, struct precedents from) {
    bool grows = from.may_be_first && !to->may_be_first;
    to->may_be_first |= from.may_be_first;
    struct byte_class more = class_without(from.letters, &to->letters);
    to->letters = class_or(to->letters, &more);
    grows |= class_size(&more) > 0;
    return grows;
}

static bool spread_from(struct net_writer *writer, uint32_t rule, uint32_t from) {
    const struct net_rule *rules = writer->net->rules;
    const struct net_state *state = &rules[rule].states.items[from];
    struct precedents *own = writer->precedents[rule];
    bool grows = state->accepts && spread(&own[rules[rule].states.count], own[from]);
    vec_each (arc, &state->arcs) {
        struct precedents last = {.letters = arc->letters};
        class_each(letter, &arc->letters) spread(&writer->lexis.before[letter], own[from]);
        if (arc->callee != NONE) {
            grows |= spread(writer->precedents[arc->callee], own[from]);
            last = writer->precedents[arc->callee][rules[arc->callee].states.count];
        }
        grows |= spread(&own[arc->to], last);
    }
    return grows;
}

static void find_precedents(struct net_writer *writer) {
    const struct net *net = writer->net;
    for (size_t rule = 0; rule < net->rule_count; rule++)
        writer->precedents[rule] =
            mem_new(net->rules[rule].states.count + 1, sizeof(struct precedents));
    writer->precedents[0]->may_be_first = true;
    for (bool grows = true; grows;) {
        grows = false;
        for (uint32_t rule = 0; rule < net->rule_count; rule++)
            for (uint32_t from = 0; from < net->rules[rule].states.count; from++)
                grows |= spread_from(writer, rule, from);
    }
}

static uint32_t write_arc(struct net_writer *writer, const struct arc *arc) {
    if (arc->callee != NONE) return writer->mentions[arc->callee];
    uint32_t usual = lexis_letters(&writer->lexis, class_without(arc->letters, &arc->doubtful));
    uint32_t rare = lexis_letters(&writer->lexis, arc->doubtful);
    return expression_or(&writer->draft.pool, usual, draft_unborn(&writer->draft, rare));
}

/* What may end and go on is written as a list; what goes back to the start before it may end, as
 * `while x do` does, as a mention of the rule. */
static void add_edge(struct net_writer *writer, struct diagram *diagram, uint32_t rule, size_t from,
                     const struct arc *arc) {
    const struct net_state *states = writer->net->rules[rule].states.items;
    uint32_t label = write_arc(writer, arc);
    if (states[from].accepts && arc->callee == rule && !states[arc->to].arcs.count)
        diagram_add(diagram, FIRST + from, FIRST, EMPTY);
    else if (from && !arc->to && !states[from].accepts && writer->net->table.alphabet->is_spaced)
        diagram_add(diagram, FIRST + from, DIAGRAM_END,
                    expression_then(diagram->pool, label, writer->mentions[rule]));
    else
        diagram_add(diagram, FIRST + from, FIRST + arc->to, label);
}

static void write_rule(struct net_writer *writer, uint32_t rule) {
    const net_state_vec *states = &writer->net->rules[rule].states;
    writer->draft.owner = expression_at(&writer->draft.pool, writer->mentions[rule]).value;
    struct diagram diagram = diagram_new(&writer->draft.pool, FIRST + states->count);
    if (states->count) diagram_add(&diagram, DIAGRAM_START, FIRST, EMPTY);
    for (size_t from = 0; from < states->count; from++) {
        if (states->items[from].accepts) diagram_add(&diagram, FIRST + from, DIAGRAM_END, EMPTY);
        vec_each (arc, &states->items[from].arcs) add_edge(writer, &diagram, rule, from, arc);
    }
    draft_define_by(&writer->draft, writer->mentions[rule], &diagram);
}

harrier_grammar *writer_grammar(struct net *net, const struct token_kinds *kinds,
                                harrier_error *err) {
    struct net_writer writer = {.net = net};
    struct draft *draft = &writer.draft;
    draft_init(draft);
    uint32_t start = draft_add_rule(draft, "start");
    lexis_init(&writer.lexis, draft, net->table.alphabet, kinds);
    find_precedents(&writer);
    uint64_t used = net_rules_in_use(net);
    for (uint32_t rule = 0; rule < net->rule_count; rule++)
        if (used >> rule & 1) writer.mentions[rule] = draft_add_rule(draft, "phrase");
    uint32_t whole =
        expression_or(&draft->pool, writer.mentions[0], net->rules->may_be_empty ? EMPTY : NEVER);
    draft_define(draft, start, expression_then(&draft->pool, whole, writer.lexis.trailer), 1);
    for (uint32_t rule = 0; rule < net->rule_count; rule++) {
        if (used >> rule & 1) write_rule(&writer, rule);
        free(writer.precedents[rule]);
    }
    return draft_finish(draft, err);
}
