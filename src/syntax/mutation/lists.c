/* Mutations of lists. A list is an x* or an x+, or a rule that leads back to itself at its start or
 * at its end, as lists are written in JSON grammars. An item of the second kind is what the outer
 * node has beyond the inner one, separator and all. */
#include "syntax/mutation/edit.h"

enum {
    NODES_TRIED = 12,
    /* The way from a list's node to the next one is short, but for the subtrees passed over. */
    SPINE_NODES = 48,
    /* Among hundreds of new items each is kept small, so that they fit. */
    CROWD = 8,
    CROWDED_SPARE = 6
};

enum list_kind { LIST_REPETITION, LIST_LEFT_RECURSIVE, LIST_RIGHT_RECURSIVE };

/* Another item of the same rule and kind may take its place, or go at either of its ends. */
struct list_item {
    const struct node *list;
    enum list_kind kind;
    struct span span;
    bool is_needed; /* the only one of an x+ */
    /* The nodes in it are among these. */
    const struct node *first, *end;
};

static bool pick_repeated_item(struct edit *edit, struct symbol repeated, struct list_item *item) {
    const struct node *list = item->list;
    uint32_t width = (uint32_t)repeated_width(edit->grammar, repeated);
    if (width) {
        uint32_t start =
            list->start + width * (uint32_t)rng_below(edit->rng, node_length(list) / width);
        item->span = (struct span){start, start + width};
    } else {
        if (list->size == 1) return false;
        const struct node *child = list + 1, *target = child + rng_below(edit->rng, list->size - 1);
        while (child + child->size <= target) child += child->size;
        item->span = (struct span){child->start, child->end};
        item->first = child;
        item->end = child + child->size;
    }
    item->is_needed = edit->grammar->rules.items[list->rule].form == RULE_PLUS &&
                      (width ? node_length(list) == width : item->first->size + 1 == list->size);
    return item->span.start < item->span.end;
}

static bool find_recursive_item(struct list_item *item) {
    const struct node *list = item->list, *node = list + 1;
    for (int left = SPINE_NODES; left-- && node < list + list->size;) {
        bool at_start = node->start == list->start, at_end = node->end == list->end;
        if (node->rule == list->rule && at_start != at_end) {
            item->kind = at_start ? LIST_LEFT_RECURSIVE : LIST_RIGHT_RECURSIVE;
            item->span = at_start ? (struct span){node->end, list->end}
                                  : (struct span){list->start, node->start};
            item->first = at_start ? node + node->size : list + 1;
            item->end = at_start ? list + list->size : node;
            return true;
        }
        node += at_start || at_end ? 1 : node->size;
    }
    return false;
}

static bool item_of(struct edit *edit, const struct node *list, struct list_item *item) {
    if (!list || !node_length(list)) return false;
    *item = (struct list_item){.list = list, .first = list, .end = list};
    const struct symbol *repeated = node_repeated(edit->grammar, list);
    return repeated ? pick_repeated_item(edit, *repeated, item) : find_recursive_item(item);
}

static bool pick_item(struct edit *edit, const struct parsed *from, struct list_item *item) {
    for (int i = 0; i < NODES_TRIED && from->node_count; i++)
        if (item_of(edit, pick_node(edit, from), item)) return true;
    return false;
}

static struct bytes item_text(const struct parsed *of, const struct list_item *item) {
    return text_between(of, item->span.start, item->span.end);
}

bool mutate_delete_item(struct edit *edit) {
    struct list_item item;
    return pick_item(edit, edit->input, &item) && !item.is_needed &&
           edit_replace(edit, item.span.start, item.span.end, bytes_of(""));
}

/* A node within the item, most often a small one such as a name or a number. May be NULL. */
static const struct node *pick_detail(struct edit *edit, const struct list_item *item) {
    if (item->first == item->end) return NULL;
    const struct node *node = item->first + rng_below(edit->rng, (size_t)(item->end - item->first));
    return node + node->size <= item->end ? node : NULL; /* or it holds the rest of the list too */
}

/* Copies that differ in a detail fill tables of names and constants, which equal ones do not. */
static bool add_varied_copies(struct edit *edit, const struct list_item *item,
                              const struct node *detail, size_t copies) {
    size_t needed = item_text(edit->input, item).size + CROWDED_SPARE;
    while (copies-- && edit_room(edit) >= needed) {
        edit_add(edit, text_between(edit->input, item->span.start, detail->start));
        if (!edit_add_fresh_node(edit, detail->rule, CROWDED_SPARE)) return false;
        edit_add(edit, text_between(edit->input, detail->end, item->span.end));
    }
    return true;
}

bool mutate_copy_item(struct edit *edit) {
    struct list_item item;
    if (!pick_item(edit, edit->input, &item)) return false;
    struct bytes text = item_text(edit->input, &item);
    size_t copies = pick_repeats(edit);
    const struct node *detail = rng_one_in(edit->rng, 2) ? pick_detail(edit, &item) : NULL;
    edit_begin(edit, item.span.end, item.span.end);
    if (!detail)
        edit_add_copies(edit, text, min_size(copies, edit_room(edit) / text.size));
    else if (!add_varied_copies(edit, &item, detail, copies))
        return false;
    return edit_end(edit);
}

/* An alternative that starts or ends with its own rule, or NULL. */
static const struct alternative *pick_continuation(struct edit *edit, const struct node *list) {
    if (is_token(edit, list)) return NULL;
    const struct rule *rule = &edit->grammar->rules.items[list->rule];
    size_t at = rng_below(edit->rng, rule->count);
    for (size_t left = min_size(rule->count, SPINE_NODES); left--; at++) {
        const struct alternative *more =
            &edit->grammar->alternatives.items[rule->first + at % rule->count];
        if (more->count > 1 && more->weight && more->min_length != NEVER_ENDS &&
            (symbol_is_rule(more->symbols[0], list->rule) ||
             symbol_is_rule(more->symbols[more->count - 1], list->rule)))
            return more;
    }
    return NULL;
}

static bool insert_fresh_items(struct edit *edit, const struct node *list,
                               const struct alternative *more) {
    bool appends = symbol_is_rule(more->symbols[0], list->rule);
    size_t at = appends ? list->end : list->start;
    struct list_item item;
    if (node_repeated(edit->grammar, list) && item_of(edit, list, &item) &&
        rng_one_in(edit->rng, 2))
        at = item.span.start;
    size_t count = rng_one_in(edit->rng, 2) ? 1 : pick_repeats(edit);
    size_t spare = count > CROWD ? CROWDED_SPARE : pick_spare(edit);
    edit_begin(edit, at, at);
    do {
        for (uint32_t i = appends; i + !appends < more->count; i++)
            if (!edit_add_fresh(edit, more->symbols[i], spare)) return false;
    } while (--count && edit_room(edit) >= more->min_length + spare * more->count);
    return edit_end(edit);
}

static bool insert_donated_item(struct edit *edit) {
    struct list_item donated, own;
    if (!pick_item(edit, edit->donor, &donated)) return false;
    const struct node *list =
        find_node(edit, edit->input->nodes, edit->input->node_count, donated.list->rule);
    if (!list) return false;
    size_t at = donated.kind == LIST_LEFT_RECURSIVE ? list->end : list->start;
    if (donated.kind == LIST_REPETITION && item_of(edit, list, &own) && !rng_one_in(edit->rng, 3))
        at = own.span.end;
    return edit_replace(edit, at, at, item_text(edit->donor, &donated));
}

bool mutate_insert_item(struct edit *edit) {
    for (int tries = rng_one_in(edit->rng, 3) ? 0 : NODES_TRIED; tries--;) {
        const struct node *list = pick_node(edit, edit->input);
        const struct alternative *more = pick_continuation(edit, list);
        if (more) return insert_fresh_items(edit, list, more);
    }
    return insert_donated_item(edit);
}

bool mutate_swap_items(struct edit *edit) {
    const struct parsed *input = edit->input;
    struct list_item one, other;
    return pick_item(edit, input, &one) &&
           item_of(edit, find_node(edit, input->nodes, input->node_count, one.list->rule),
                   &other) &&
           one.kind == other.kind && edit_swap(edit, one.span, other.span);
}
