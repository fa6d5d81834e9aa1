#include "syntax/generator/lane.h"

enum {
    /* Room is made for this many steps at once, so that the steps need not check. */
    BURST = 256,
    /* If none of this many slots fits, a rule takes its shortest text. */
    DRAWS_TO_FIT = 3,
    /* Weights can favour a cycle that adds no text, so steps are bounded too. */
    STEPS_PER_BYTE = 8
};

/* Chooses a slot of the table on top of the stack, by the lower half of `random`. */
static inline void aim(struct lane *lane, const struct tables *tables) {
    const struct choice_table *table = &tables->all.items[lane->top[-1]];
    uint64_t scaled = (lane->random & UINT32_MAX) * table->count;
    uint32_t own = table->first + (uint32_t)(scaled >> 32);
    struct alias alias = tables->aliases.items[own];
    /* A mask, since compilers turn ?: into a branch that no processor can predict. */
    uint32_t keeps = 0 - (uint32_t)((uint32_t)scaled < alias.keep);
    lane->slot = alias.other ^ ((own ^ alias.other) & keeps);
    __builtin_prefetch(&tables->slots.items[lane->slot]);
}

static inline void draw(struct lane *lane, const struct tables *tables) {
    lane->random = rng_next(&lane->rng);
    aim(lane, tables);
}

static inline uint8_t fill_hole(const struct tables *tables, uint32_t alphabet, uint16_t fraction) {
    const uint8_t *from = tables->letters.data + alphabet;
    return from[1 + (fraction * (from[0] + (size_t)1) >> 16)];
}

static inline bool fits(const struct lane *lane, const struct tables *tables) {
    return tables->slots.items[lane->slot].extra <= lane->slack;
}

/* Replaces the table on top of the stack by the slot drawn. The upper half of `random` fills the
 * holes. All is read before anything is written, which keeps the processor from waiting. */
static inline void take_slot(struct lane *lane, const struct tables *tables) {
    const struct slot *slot = &tables->slots.items[lane->slot];
    uint32_t *top = lane->top - 1;
    const struct choice_table *table = &tables->all.items[*top];
    uint8_t *prefix = lane->text, *text = prefix + table->prefix_length;
    uint8_t *first_hole = text + slot->hole_at[0], *second_hole = text + slot->hole_at[1];
    uint8_t first = fill_hole(tables, slot->hole_alphabet[0], (uint16_t)(lane->random >> 32));
    uint8_t second = fill_hole(tables, slot->hole_alphabet[1], (uint16_t)(lane->random >> 48));
    lane->slack -= slot->extra;
    lane->top = top + slot->push_count;
    lane->text = text + slot->length;
    memcpy(top, (const uint8_t *)slot + offsetof(struct slot, pushes), SLOT_COPY);
    memcpy(prefix, table->prefix, TABLE_PREFIX);
    memcpy(text, slot, SLOT_COPY);
    *first_hole = first;
    *second_hole = second;
}

static void begin_burst(struct lane *lane) {
    vec_reserve(&lane->stack, lane->stack.count + (BURST + 1) * SLOT_PUSHES);
    lane->top = lane->stack.items + lane->stack.count;
    lane->text = buf_reserve(lane->out, BURST * (TABLE_PREFIX + SLOT_TEXT) + SLOT_COPY);
    lane->burst = min_size(BURST, lane->steps_left);
    lane->steps_left -= lane->burst;
}

static void end_burst(struct lane *lane) {
    lane->stack.count = (size_t)(lane->top - lane->stack.items);
    lane->out->size = (size_t)(lane->text - lane->out->data);
    lane->steps_left += lane->burst;
}

/* Once the steps are used up, only fixed slots are drawn, and every rule takes its shortest text.
 */
static void step_with_care(struct lane *lane, struct tables *tables) {
    const struct choice_table *table = &tables->all.items[lane->top[-1]];
    int draws = lane->burst ? DRAWS_TO_FIT : table->rule == NONE;
    lane->burst -= lane->burst > 0;
    while (draws--) {
        draw(lane, tables);
        if (!fits(lane, tables)) continue;
        take_slot(lane, tables);
        return;
    }
    lane->top--;
    memcpy(lane->text, table->prefix, TABLE_PREFIX);
    lane->text += table->prefix_length;
    if (!tables->lengths.of_rule[table->rule]) return;
    end_burst(lane);
    tables_add_shortest(tables, table->rule, lane->out);
    begin_burst(lane);
}

/* Deals with whatever stopped a step. False if that was the end of the sentence. */
static bool recover(struct lane *lane, struct tables *tables) {
    uint32_t table = lane->top[-1];
    if (table == tables_end_mark(tables)) {
        end_burst(lane);
        return false;
    }
    if (!lane->burst) {
        end_burst(lane);
        begin_burst(lane);
    }
    /* Making a table draws no number, so the text does not depend on which were made earlier. */
    if (!tables->all.items[table].count) tables_make(tables, table);
    aim(lane, tables);
    if (!lane->burst || !fits(lane, tables)) {
        step_with_care(lane, tables);
        draw(lane, tables);
    }
    return true;
}

void lane_begin(struct lane *lane, struct tables *tables, uint32_t rule, size_t max_length,
                const struct opening *opening, const struct openings *openings) {
    size_t count = opening ? opening->count : 1;
    vec_reserve(&lane->stack, count + 1);
    lane->stack.items[0] = tables_end_mark(tables);
    memcpy(lane->stack.items + 1, opening ? openings->stacks.items + opening->first : &rule,
           count * sizeof rule);
    lane->stack.count = count + 1;
    lane->slack =
        (int64_t)max_length - (opening ? opening->min_length : tables->lengths.of_rule[rule]);
    lane->steps_left = STEPS_PER_BYTE * max_length + BURST;
    begin_burst(lane);
    draw(lane, tables);
}

size_t lanes_run(struct lane *lanes, size_t count, struct tables *tables) {
    for (struct lane *lane = lanes, *last = lanes + count - 1;;) {
        /* Copies, which the compiler knows that writing text cannot change. */
        const struct tables hot = {.all = tables->all,
                                   .slots = tables->slots,
                                   .aliases = tables->aliases,
                                   .letters = tables->letters};
        for (; fits(lane, &hot) && lane->burst; lane = lane == last ? lanes : lane + 1) {
            lane->burst--;
            take_slot(lane, &hot);
            draw(lane, &hot);
        }
        if (!recover(lane, tables)) return (size_t)(lane - lanes);
    }
}
