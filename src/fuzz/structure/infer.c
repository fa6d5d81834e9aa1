/* Finds sizes, offsets, counts, chunks and streams by the coincidences that they would otherwise
 * be. Evidence is counted in bits. */
#include <math.h>

#include "fuzz/structure/structure.h"

enum {
    /* What a chunk may have beside its payload: its size, a tag, a checksum. */
    MOST_OVERHEAD = 16,
    /* Any byte may be a size, so only short texts with short headers are tried with those. */
    MOST_BYTE_OVERHEAD = 6,
    LARGEST_WITH_BYTE_SIZES = 512,
    TAG_SIZE = 4,
    DEEPEST = 3,
    /* How far into a span its total size is looked for, and how far before chunks their count. */
    HEADER_SIZE = 32,
    COUNT_REACH = 8,
    SMALLEST_NESTING = 6,
    /* So that repairing a mutant takes no longer than running it. */
    MOST_FIELDS = 256,
    MOST_STREAMS = 8,
};

static const float TAG_BITS = 8, ENOUGH_BITS = 3, ENOUGH_NESTED_BITS = 8;
static const struct number FORMS[SIZE_FORMS] = {
    {0, 4, true}, {0, 4, false}, {0, 2, true}, {0, 2, false}, {0, 1, false}};
static const struct chunk_layouts ANY_LAYOUT = {{~0U, ~0U, ~0U, ~0U, ~0U}};

static struct number placed(struct number form, size_t at) {
    form.at = (uint32_t)at;
    return form;
}

static bool is_tag_byte(uint8_t byte) { return is_identifier_byte(byte) || byte == ' '; }

static bool has_tag(struct bytes text, size_t at) {
    return at <= text.size && text.size - at >= TAG_SIZE &&
           all_bytes(bytes_slice(text, at, at + TAG_SIZE), is_tag_byte);
}

static bool has_field_at(const struct structure *structure, struct number number) {
    vec_each (field, &structure->fields) {
        if (field->number.at < number.at + number.width &&
            number.at < field->number.at + field->number.width)
            return true;
    }
    return false;
}

static void add_field(struct structure *structure, struct binary_field field) {
    if (structure->fields.count < MOST_FIELDS && !has_field_at(structure, field.number))
        vec_push(&structure->fields, field);
}

/* Sizes that lead from each to the next: at + value + overhead is the next one's place. */
struct chain {
    struct number first;
    size_t form, overhead, links; /* the first is an index of FORMS */
    size_t lead;                  /* the bytes of a chunk that come before its size */
    float bits;
};

/* A place whose number is small enough to be a size, and the best chain from it. */
struct size_link {
    uint32_t at, value;
    uint32_t links, lead;
    float own_bits, bits;
};

struct chain_search {
    struct bytes text;
    VEC(struct size_link) links;
    u32_vec link_at; /* for each place, an index or NONE */
    struct chain best;
};

static void list_links(struct chain_search *search, struct number form) {
    struct bytes text = search->text;
    size_t nonzero = 0;
    search->links.count = 0;
    for (size_t at = 0; at < text.size; at++) {
        search->link_at.items[at] = NONE;
        if (at + form.width > text.size) continue;
        uint64_t value = number_read(text.data, placed(form, at));
        if (value > text.size - at) continue;
        bool tagged =
            form.width > 1 && (has_tag(text, at + form.width) || has_tag(text, at - TAG_SIZE));
        if (!value && !tagged && form.width > 1 && at + MOST_OVERHEAD < text.size) continue;
        nonzero += value > 0;
        search->link_at.items[at] = (uint32_t)search->links.count;
        vec_push(&search->links, (struct size_link){(uint32_t)at, (uint32_t)value,
                                                    .own_bits = tagged ? TAG_BITS : 0});
    }
    float rarity = log2f((float)text.size / (float)max_size(nonzero, 1));
    vec_each (link, &search->links) link->own_bits += link->value ? rarity : 0;
}

static void extend(struct chain_search *search, struct size_link *link, size_t width,
                   size_t overhead) {
    size_t next = link->at + link->value + overhead, size = search->text.size;
    size_t lead = next - size;
    *link = (struct size_link){link->at, link->value, 1, NONE, link->own_bits, link->own_bits};
    if (next >= size && (lead <= 2 || lead == TAG_SIZE) && (!lead || lead + width <= overhead)) {
        link->lead = (uint32_t)lead;
        link->bits += log2f((float)(link->value + overhead)) - (lead ? 1.0F : 0.0F);
    } else if (next >= size) {
        link->bits = -INFINITY;
    } else if (search->link_at.items[next] != NONE) {
        const struct size_link *rest = &search->links.items[search->link_at.items[next]];
        if (rest->bits <= 0) return;
        link->links += rest->links;
        link->lead = rest->lead;
        link->bits += rest->bits;
    }
}

static void try_overhead(struct chain_search *search, size_t form_index, size_t overhead) {
    struct number form = FORMS[form_index];
    for (size_t i = search->links.count; i--;) {
        struct size_link *link = &search->links.items[i];
        extend(search, link, form.width, overhead);
        bool ends_well = link->lead != NONE;
        if (link->bits <= search->best.bits || link->links < (ends_well ? 1U : 3U)) continue;
        /* The later it starts and the odder its overhead, the more chances it had. */
        float bits = link->bits - log2f((float)((i + 1) * (overhead + 2)));
        size_t lead = ends_well                                    ? link->lead
                      : has_tag(search->text, link->at - TAG_SIZE) ? TAG_SIZE
                                                                   : 0;
        if (bits > search->best.bits && lead <= link->at &&
            link->value + overhead >= lead + form.width)
            search->best = (struct chain){
                placed(form, link->at), form_index, overhead, link->links, lead, bits};
    }
}

static struct chain best_chain(struct bytes text, const struct chunk_layouts *sought,
                               float least_bits) {
    struct chain_search search = {text, .best.bits = least_bits};
    vec_reserve(&search.link_at, text.size);
    for (size_t form = 0; form < SIZE_FORMS; form++) {
        bool is_byte = FORMS[form].width == 1;
        if (!sought->overheads[form] || (is_byte && text.size > LARGEST_WITH_BYTE_SIZES)) continue;
        list_links(&search, FORMS[form]);
        size_t most = is_byte ? MOST_BYTE_OVERHEAD : MOST_OVERHEAD;
        /* A size may count its own chunk's header. */
        for (size_t overhead = 0; overhead <= most; overhead++)
            if (sought->overheads[form] >> overhead & 1) try_overhead(&search, form, overhead);
    }
    vec_free(&search.links);
    vec_free(&search.link_at);
    return search.best;
}

static void add_count(struct structure *structure, struct range within, struct range chunks,
                      size_t count, struct number size, unsigned depth) {
    for (size_t width = 4; count > 1 && width; width /= 2) {
        for (size_t back = width; back <= COUNT_REACH && within.start + back <= chunks.start;
             back++) {
            struct number number = {(uint32_t)(chunks.start - back), (uint8_t)width,
                                    size.big_endian};
            if (number_read(structure->text.data, number) != count) continue;
            add_field(structure, (struct binary_field){number, FIELD_COUNT, depth, chunks});
            return;
        }
    }
}

static void add_chunks(struct structure *structure, const struct chunk_layouts *sought,
                       struct range within, unsigned depth) {
    struct chain chain = best_chain(slice(structure->text, within), sought,
                                    depth > 1 ? ENOUGH_NESTED_BITS : ENOUGH_BITS);
    struct number size = placed(chain.first, within.start + chain.first.at);
    size_t first = size.at - chain.lead, end = first, count = 0;
    for (; count < chain.links && structure->fields.count < MOST_FIELDS; count++) {
        size_t start = end, after_size = size.at + size.width;
        end = start + number_read(structure->text.data, size) + chain.overhead;
        if (end < after_size || end > within.end) return;
        /* What is left of the overhead is a tag after the size, or a trailer, or both. */
        size_t spare = chain.overhead - min_size(chain.overhead, chain.lead + size.width);
        size_t tag = !chain.lead && has_tag(structure->text, after_size) ? TAG_SIZE : 0;
        struct range payload = {min_size(after_size + tag, end),
                                end - (spare - min_size(spare, tag))};
        payload.start = min_size(payload.start, payload.end);
        add_field(structure, (struct binary_field){size, FIELD_SIZE, depth, {size.at, end}});
        vec_push(&structure->chunks, (struct chunk){{start, end}, payload, depth});
        structure->layouts.overheads[chain.form] |= 1U << chain.overhead;
        size.at = (uint32_t)(end + chain.lead);
    }
    add_count(structure, within, (struct range){first, end}, count, size, depth);
}

/* A number near the start that reaches to the end, from the start or from about itself. */
static void add_total_size(struct structure *structure) {
    struct bytes text = structure->text;
    for (const struct number *form = FORMS; form->width > 1; form++) {
        for (size_t at = 0; at < HEADER_SIZE && at + form->width <= text.size; at++) {
            uint64_t value = number_read(text.data, placed(*form, at)), left = text.size - at;
            if (value > form->width &&
                (value == text.size || (value <= left && left - value <= MOST_OVERHEAD)))
                add_field(structure,
                          (struct binary_field){placed(*form, at), FIELD_SIZE, 0, {0, text.size}});
        }
    }
}

struct directory_entry {
    struct number offset, size;
    struct range span;
};

/* Neighbouring numbers that may be an offset and a size, as in a directory. */
static bool read_extent(struct bytes text, struct number offset, struct number size,
                        struct directory_entry *extent) {
    uint64_t start = number_read(text.data, offset), end = start + number_read(text.data, size);
    *extent = (struct directory_entry){offset, size, {start, end}};
    return start >= max_size(offset.at, size.at) + offset.width && end > start + 1 &&
           end <= text.size;
}

static size_t aligned(size_t at) { return (at + 3) / 4 * 4; }

/* An extent is believed if it ends where another starts or where the text ends. */
static void add_directory(struct structure *structure, struct number form, bool size_first) {
    struct bytes text = structure->text;
    VEC(struct directory_entry) extents = {0};
    struct table starts = {0};
    table_add(&starts, text.size);
    struct directory_entry extent;
    for (size_t at = 0; at + 2 * (size_t)form.width <= text.size; at++) {
        struct number one = placed(form, at), other = placed(form, at + form.width);
        if (!read_extent(text, size_first ? other : one, size_first ? one : other, &extent))
            continue;
        vec_push(&extents, extent);
        table_add(&starts, extent.span.start);
    }
    vec_each (each, &extents) {
        if ((table_get(&starts, each->span.end) == NONE &&
             table_get(&starts, aligned(each->span.end)) == NONE) ||
            has_field_at(structure, each->offset) || has_field_at(structure, each->size))
            continue;
        add_field(structure,
                  (struct binary_field){each->offset, FIELD_SIZE, 0, {0, each->span.start}});
        add_field(structure, (struct binary_field){each->size, FIELD_SIZE, 0, each->span});
    }
    vec_free(&extents);
    table_free(&starts);
}

static void add_sizes(struct structure *structure, const struct chunk_layouts *sought) {
    add_chunks(structure, sought, (struct range){0, structure->text.size}, 1);
    for (size_t i = 0; i < structure->chunks.count; i++) {
        struct chunk chunk = structure->chunks.items[i];
        if (chunk.depth < DEEPEST && chunk.payload.end - chunk.payload.start >= SMALLEST_NESTING)
            add_chunks(structure, sought, chunk.payload, chunk.depth + 1);
    }
    add_total_size(structure);
    for (const struct number *form = FORMS; form->width == 4; form++) {
        add_directory(structure, *form, false);
        add_directory(structure, *form, true);
    }
}

static struct structure *
infer_without_streams(struct bytes text, const struct chunk_layouts *sought, bool seek_checksums) {
    struct structure *structure = mem_new(1, sizeof *structure);
    structure->text = text;
    add_sizes(structure, sought);
    if (seek_checksums) structure_find_checksums(structure);
    return structure;
}

struct structure *structure_infer(struct bytes text, bool seek_checksums) {
    struct structure *structure = infer_without_streams(text, &ANY_LAYOUT, seek_checksums);
    struct buf content = {0};
    for (size_t at = 0; at < text.size && structure->streams.count < MOST_STREAMS; at++) {
        bool gzip;
        content.size = 0;
        size_t size = stream_inflate(bytes_slice(text, at, text.size), &gzip, &content);
        if (!size) continue;
        struct structure *stream = infer_without_streams(
            bytes_at(mem_copy(content.data, content.size), content.size), &ANY_LAYOUT, false);
        stream->outer = structure;
        stream->place = (struct range){at, at + size};
        stream->gzip = gzip;
        vec_push(&structure->streams, stream);
        at += size - 1;
    }
    buf_free(&content);
    return structure;
}

struct structure *structure_infer_again(struct bytes text, const struct structure *earlier,
                                        bool seek_checksums) {
    return infer_without_streams(text, &earlier->layouts, seek_checksums);
}

static void free_one(struct structure *structure) {
    if (structure->outer) free((void *)structure->text.data);
    vec_free(&structure->fields);
    vec_free(&structure->chunks);
    vec_free(&structure->streams);
    vec_free(&structure->operands);
    free(structure);
}

void structure_free(struct structure *structure) {
    if (!structure) return;
    vec_each (stream, &structure->streams) free_one(*stream);
    free_one(structure);
}

size_t structure_memory(const struct structure *structure) {
    size_t bytes = sizeof *structure + structure->fields.capacity * sizeof(struct binary_field) +
                   structure->chunks.capacity * sizeof(struct chunk);
    vec_each (stream, &structure->streams) bytes += sizeof **stream + (*stream)->text.size;
    return bytes;
}
