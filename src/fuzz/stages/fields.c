/* Havoc for binary formats: on the numbers that the target compares, and on whole chunks. */
#include "fuzz/havoc.h"

enum { MOST_STACKED = 4, LONGEST_FILLER = 1 << 12 };

/* One that the target compares, or one just beside it, or else any. */
static bool pick_number(struct mutant *draft, struct number *number) {
    const struct structure *structure = draft->structure;
    struct rng *rng = draft->rng;
    *number = (struct number){(uint32_t)rng_below(rng, draft->size),
                              (uint8_t)(1 << rng_below(rng, 3)), rng_one_in(rng, 2)};
    if (structure && structure->operands.count && !rng_one_in(rng, 8)) {
        struct number known = structure->operands.items[rng_below(rng, structure->operands.count)];
        if (rng_one_in(rng, 3))
            number->at = known.at + (uint32_t)rng_below(rng, 24) - 8;
        else
            *number = known;
    }
    return (size_t)number->at + number->width <= draft->size;
}

static bool set_number(struct mutant *draft) {
    struct rng *rng = draft->rng;
    struct number number;
    if (!pick_number(draft, &number)) return false;
    uint64_t value = number_read(draft->data, number);
    uint64_t bit = (uint64_t)1 << rng_below(rng, 8 * (size_t)number.width);
    switch (rng_below(rng, 8)) {
    case 0: value = rng_below(rng, 5); break;
    case 1: value = rng_below(rng, 33); break;
    case 2: value += rng_one_in(rng, 2) ? 1 : UINT64_MAX; break;
    case 3: value += rng_below(rng, 33) - 16; break;
    case 4: value ^= bit; break;
    case 5: value = 2 * bit - rng_below(rng, 2); break;
    case 6: value = rng_one_in(rng, 2) ? value * 2 : value / 2; break;
    default: value = rng_next(rng) % (2 * bit);
    }
    number_write(draft->data, number, value);
    return true;
}

static bool set_word(struct mutant *draft) {
    struct number number;
    if (!pick_number(draft, &number)) return false;
    struct bytes word = draft_word(draft);
    return word.size && number.at + word.size <= draft->size &&
           draft_replace(draft, number.at, number.at + word.size, word);
}

/* What the donor has in the same place. */
static bool overlay(struct mutant *draft) {
    struct number number;
    size_t common = min_size(draft->size, draft->donor.size);
    if (!pick_number(draft, &number) || number.at >= common) return false;
    size_t size = rng_one_in(draft->rng, 2) ? min_size(number.width, common - number.at)
                                            : short_length(draft->rng, common - number.at);
    struct bytes part = bytes_slice(draft->donor, number.at, number.at + size);
    return memcmp(draft->data + number.at, part.data, size) != 0 &&
           draft_replace(draft, number.at, number.at + size, part);
}

/* What the donor has where the target compares one of its numbers. */
static bool graft(struct mutant *draft) {
    const struct structure *donor = draft->donor_structure;
    struct number number;
    if (!donor || !donor->operands.count || !pick_number(draft, &number)) return false;
    size_t from = donor->operands.items[rng_below(draft->rng, donor->operands.count)].at;
    size_t room = min_size(draft->size - number.at, draft->donor.size - from);
    size_t size = repeat_count(draft->rng, room);
    return draft_replace(draft, number.at, number.at + size,
                         bytes_slice(draft->donor, from, from + size));
}

static void write_filler(struct mutant *draft, uint8_t *room, size_t size) {
    size_t dice = rng_below(draft->rng, 6);
    uint8_t mask = dice == 0 ? 0xff : dice == 1 ? 3 : 0;
    uint8_t base = dice == 2   ? draft_byte(draft)
                   : dice == 3 ? (uint8_t)rng_below(draft->rng, 5)
                               : 0;
    if (!mask) memset(room, base, size);
    for (size_t i = 0; mask && i < size; i++) room[i] = (uint8_t)rng_next(draft->rng) & mask;
}

static bool fill(struct mutant *draft) {
    struct number number;
    if (!pick_number(draft, &number)) return false;
    size_t at = rng_one_in(draft->rng, 8) ? 0 : number.at, left = draft->size - at;
    write_filler(draft, draft->data + at,
                 rng_one_in(draft->rng, 4) ? left : repeat_count(draft->rng, left));
    return true;
}

/* A header seldom gets far without the data that it promises. */
static bool extend(struct mutant *draft) {
    size_t at = rng_one_in(draft->rng, 8) ? 0 : draft->size;
    size_t size = repeat_count(draft->rng, min_size(LONGEST_FILLER, draft->limit - at));
    uint8_t *room = size ? draft_open(draft, at, draft->size, size) : NULL;
    if (room) write_filler(draft, room, size);
    return room;
}

static bool stack_in_place(struct mutant *draft) {
    static edit *const edits[] = {set_number, set_number, set_number,      set_number,
                                  set_word,   overlay,    edit_nudge_byte, edit_set_byte};
    bool changed = false;
    for (size_t count = rng_between(draft->rng, 2,
                                    rng_one_in(draft->rng, 4) ? 4 * MOST_STACKED : MOST_STACKED);
         count--;)
        changed |= edits[rng_below(draft->rng, COUNT_OF(edits))](draft);
    return changed;
}

static const struct chunk *pick_chunk(struct mutant *draft, const struct structure *structure) {
    if (!structure || !structure->chunks.count) return NULL;
    return &structure->chunks.items[rng_below(draft->rng, structure->chunks.count)];
}

static bool apply(struct mutant *draft, struct splice splice) {
    struct buf spliced = {0};
    structure_splice(draft->structure, draft->structure->text, &splice, 1, &spliced);
    draft->repaired = draft_replace(draft, 0, draft->size, buf_bytes(&spliced));
    buf_free(&spliced);
    return draft->repaired;
}

static bool drop_chunk(struct mutant *draft) {
    const struct chunk *chunk = pick_chunk(draft, draft->structure);
    return chunk && apply(draft, (struct splice){chunk->whole, {0}, chunk->depth, -1});
}

/* Before or after one of the draft's, or in its place. */
static bool put_chunk(struct mutant *draft, const struct structure *source, bool replace) {
    const struct chunk *beside = pick_chunk(draft, draft->structure),
                       *chunk = pick_chunk(draft, source);
    if (!beside || !chunk) return false;
    size_t at = rng_one_in(draft->rng, 2) ? beside->whole.start : beside->whole.end;
    return apply(draft,
                 (struct splice){replace ? beside->whole : (struct range){at, at},
                                 slice(source->text, chunk->whole), beside->depth, !replace});
}

static bool copy_chunk(struct mutant *draft) { return put_chunk(draft, draft->structure, false); }
static bool insert_chunk(struct mutant *draft) {
    return put_chunk(draft, draft->donor_structure, false);
}
static bool replace_chunk(struct mutant *draft) {
    return put_chunk(draft, draft->donor_structure, true);
}

static bool replace_payload(struct mutant *draft) {
    const struct chunk *chunk = pick_chunk(draft, draft->structure);
    const struct chunk *other = pick_chunk(draft, draft->donor_structure);
    if (!chunk || !other) return false;
    struct range place = chunk->payload;
    if (rng_one_in(draft->rng, 2))
        place.start += rng_below(draft->rng, place.end - place.start + 1);
    return apply(draft,
                 (struct splice){place, slice(draft->donor, other->payload), INSIDE_CHUNKS, 0});
}

/* Of a chunk, or of whatever else has a size. */
static bool resize_payload(struct mutant *draft) {
    const struct structure *structure = draft->structure;
    if (!structure || !structure->fields.count) return false;
    const struct chunk *chunk = rng_one_in(draft->rng, 4) ? NULL : pick_chunk(draft, structure);
    struct range span =
        chunk ? chunk->payload
              : structure->fields.items[rng_below(draft->rng, structure->fields.count)].span;
    uint8_t filler[LONGEST_FILLER];
    size_t size = 0;
    if (rng_one_in(draft->rng, 3) && span.start < span.end)
        span.start = span.end - repeat_count(draft->rng, span.end - span.start);
    else
        span.start = span.end;
    if (span.start == span.end) size = repeat_count(draft->rng, sizeof filler);
    write_filler(draft, filler, size);
    return apply(draft, (struct splice){span, bytes_at(filler, size), INSIDE_CHUNKS, 0});
}

static const struct weighted_edit EDITS[] = {
    {set_number, 24},    {stack_in_place, 16}, {set_word, 5},
    {overlay, 5},        {graft, 5},           {fill, 3},
    {extend, 3},         {drop_chunk, 2},      {copy_chunk, 2},
    {insert_chunk, 8},   {replace_chunk, 5},   {replace_payload, 2},
    {resize_payload, 4},
};

static bool step(struct worker *worker, void *state) {
    return havoc_step(worker, state, EDITS, COUNT_OF(EDITS));
}

const struct stage fields_stage = {.name = "fields",
                                   .needs = NEEDS_BINARY,
                                   .share = 40,
                                   .step = step,
                                   .state_size = sizeof(struct havoc)};
