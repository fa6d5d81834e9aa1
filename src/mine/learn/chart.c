/* Earley's recogniser over a network, which changes too often to be made a grammar each time. */
#include "mine/learn/network.h"

struct chart_item {
    struct net_position at;
    uint32_t origin; /* NONE in the outermost rule */
    uint32_t called; /* the rule that began there; its last call may have led to this one */
};

struct net_chart {
    VEC(struct chart_item) items, next;
    u32_vec starts; /* of each position's items */
    bool is_strict; /* doubtful letters are not read */
};

void net_chart_free(struct net_chart *chart) {
    if (!chart) return;
    vec_free(&chart->items);
    vec_free(&chart->next);
    vec_free(&chart->starts);
    free(chart);
}

static const struct net_state *state_of(const struct net *net, struct chart_item item) {
    return &net->rules[item.at.rule].states.items[item.at.state];
}

static struct chart_item moved(struct chart_item item, const struct arc *arc) {
    item.at.state = arc->to;
    return item;
}

static void add_item(struct net_chart *chart, struct chart_item item) {
    for (size_t i = vec_last(&chart->starts); i < chart->items.count; i++)
        if (!memcmp(&chart->items.items[i], &item, sizeof item)) return;
    vec_push(&chart->items, item);
}

static void complete(const struct net *net, struct chart_item item) {
    struct net_chart *chart = net->chart;
    size_t end = chart->starts.items[item.origin + 1];
    for (size_t i = chart->starts.items[item.origin]; i < end; i++) {
        struct chart_item caller = chart->items.items[i];
        vec_each (arc, &state_of(net, caller)->arcs) {
            if (arc->callee == NONE) break; /* calls come first */
            if (arc->callee == item.called) add_item(chart, moved(caller, arc));
        }
    }
}

static void follow_arcs(const struct net *net, struct chart_item item, struct bytes rest) {
    struct net_chart *chart = net->chart;
    vec_each (arc, &state_of(net, item)->arcs) {
        if (arc->callee != NONE) {
            struct chart_item callee = {
                {arc->callee, 0}, (uint32_t)chart->starts.count - 1, arc->callee};
            /* With nothing to come back to, a long list costs no more than a loop. */
            if (!state_of(net, moved(item, arc))->arcs.count)
                callee.origin = item.origin, callee.called = item.called;
            if (net->rules[arc->callee].states.count) add_item(chart, callee);
        } else if (rest.size && arc_reads(net, arc, rest.data[0]) &&
                   !(chart->is_strict && class_has(&arc->doubtful, rest.data[0]))) {
            vec_push(&chart->next, moved(item, arc));
        }
    }
    if (state_of(net, item)->accepts && item.origin != NONE) complete(net, item);
}

static bool recognise(struct net *net, struct net_position from, struct bytes rest,
                      bool is_strict) {
    struct net_chart *chart = net->chart = net->chart ? net->chart : mem_new(1, sizeof *chart);
    chart->items.count = chart->next.count = chart->starts.count = 0;
    chart->is_strict = is_strict;
    if (!from.state && !rest.size) return net->rules[from.rule].may_be_empty;
    if (net->rules[from.rule].states.count)
        vec_push(&chart->next, (struct chart_item){from, NONE, from.rule});
    for (size_t at = 0; chart->next.count; at++) {
        vec_push(&chart->starts, (uint32_t)chart->items.count);
        vec_each (item, &chart->next) add_item(chart, *item);
        chart->next.count = 0;
        for (size_t i = vec_last(&chart->starts); i < chart->items.count; i++) {
            struct chart_item item = chart->items.items[i];
            if (at == rest.size && item.origin == NONE && state_of(net, item)->accepts) return true;
            follow_arcs(net, item, letters_from(rest, at));
        }
    }
    return false;
}

bool net_derives(struct net *net, struct net_position from, struct bytes rest) {
    return recognise(net, from, rest, false);
}

bool net_generates(struct net *net, struct net_position from, struct bytes rest) {
    return recognise(net, from, rest, true);
}
