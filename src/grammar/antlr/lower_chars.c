/* Sets of characters as rules over the bytes of UTF-8. */
#include "grammar/antlr/lower.h"

/* Against 1 for all other characters together. */
enum { ASCII_WEIGHT = 15 };

/* Where a range must be cut so that each byte of its characters runs over a range of its own: the
 * last code point of the first part, or NONE. */
static uint32_t find_cut(struct char_range range) {
    static const uint32_t longest_of_length[] = {0x7ff, 0xffff};
    for (size_t i = 0; i < COUNT_OF(longest_of_length); i++)
        if (range.first <= longest_of_length[i] && longest_of_length[i] < range.last)
            return longest_of_length[i];
    for (uint32_t low_bits = 0x3f; low_bits < LAST_CODE_POINT; low_bits = low_bits << 6 | 0x3f) {
        if ((range.first | low_bits) == (range.last | low_bits)) break;
        if (range.first & low_bits) return range.first | low_bits;
        if ((range.last & low_bits) != low_bits) return (range.last & ~low_bits) - 1;
    }
    return NONE;
}

/* It recurses once for each byte of a character, at most. */
static void add_sequences(struct lowering *work, struct symbol rule, struct char_range range) {
    for (uint32_t cut; (cut = find_cut(range)) != NONE; range.first = cut + 1)
        add_sequences(work, rule, (struct char_range){range.first, cut});
    struct buf first = {0}, last = {0};
    symbol_vec symbols = {0};
    utf8_add(&first, range.first);
    utf8_add(&last, range.last);
    for (size_t i = 0; i < first.size; i++) {
        struct byte_class bytes = {0};
        for (unsigned byte = first.data[i]; byte <= last.data[i]; byte++) class_add(&bytes, byte);
        vec_push(&symbols, builder_class(work->builder, &bytes));
    }
    lowering_add(work, rule, &symbols, 1);
    vec_free(&symbols);
    buf_free(&first);
    buf_free(&last);
}

static struct symbol lower_wide(struct lowering *work, const char_set *wide) {
    size_t known = work->wide_sets.strings.count;
    uint32_t id =
        intern(&work->wide_sets, bytes_at(wide->items, wide->count * sizeof *wide->items));
    /* No rule of ANTLR's has a hyphen in its name. */
    const char *name = arena_format(&work->arena, "utf8-%u", id + 1);
    struct symbol rule = builder_rule(work->builder, name, (struct place){0});
    if (id == known)
        vec_each (range, wide) add_sequences(work, rule, *range);
    return rule;
}

struct symbol lower_chars(struct lowering *work, struct char_ranges ranges) {
    struct byte_class ascii = {0};
    char_set wide = {0};
    vec_each (range, &ranges) {
        uint32_t c = range->first;
        for (; c <= range->last && c < 128; c++) class_add(&ascii, c);
        if (c <= range->last) char_set_add(&wide, c, range->last);
    }
    if (!wide.count) return builder_class(work->builder, &ascii);
    struct symbol beyond = lower_wide(work, &wide);
    vec_free(&wide);
    if (!class_size(&ascii)) return beyond;
    struct symbol within = builder_class(work->builder, &ascii);
    struct symbol either = builder_group(work->builder, work->owner, (struct place){0});
    builder_add(work->builder, either, &within, 1, ASCII_WEIGHT, (struct place){0});
    builder_add(work->builder, either, &beyond, 1, 1, (struct place){0});
    return either;
}
