/* The structure of a binary input, as far as its own bytes show it: numbers that give the size of a
 * span or its checksum, chunks, and compressed streams. With it an edit can leave the rest of the
 * input right. No format is known by name, and any of it may be a mistake. */
#pragma once

#include <endian.h>

#include "base/tokens.h"

/* An unsigned integer in an input. */
struct number {
    uint32_t at;
    uint8_t width;
    bool big_endian;
};

static inline uint64_t number_read(const uint8_t *data, struct number number) {
    const uint8_t *at = data + number.at;
    /* Inference reads these two at every byte. */
    if (number.width == 2)
        return number.big_endian ? (unsigned)at[0] << 8 | at[1] : (unsigned)at[1] << 8 | at[0];
    if (number.width == 4) {
        uint32_t word;
        memcpy(&word, at, sizeof word);
        return number.big_endian ? be32toh(word) : le32toh(word);
    }
    uint64_t value = 0;
    for (size_t i = 0; i < number.width; i++)
        value = value << 8 | at[number.big_endian ? i : number.width - 1 - i];
    return value;
}

static inline void number_write(uint8_t *data, struct number number, uint64_t value) {
    for (size_t i = 0; i < number.width; i++, value >>= 8)
        data[number.at + (number.big_endian ? number.width - 1 - i : i)] = (uint8_t)value;
}

enum field_kind {
    FIELD_SIZE,  /* grows and shrinks with its span; an offset's span is all that it skips */
    FIELD_COUNT, /* of the chunks in its span */
    FIELD_CRC32,
    FIELD_ADLER32,
    FIELD_SUM
};

struct binary_field {
    struct number number;
    enum field_kind kind;
    unsigned depth; /* of its chunk, or of those that it counts; 0 for none */
    struct range span;
};

static inline bool field_is_checksum(const struct binary_field *field) {
    return field->kind >= FIELD_CRC32;
}

/* With its tag, its size and its checksum. */
struct chunk {
    struct range whole, payload;
    unsigned depth; /* from 1 */
};

/* Ways to lay out chunks: for each form of their sizes, a bit for each overhead. */
enum { SIZE_FORMS = 5 };
struct chunk_layouts {
    uint32_t overheads[SIZE_FORMS];
};

struct structure {
    struct bytes text;               /* borrowed, unless this is a stream's content */
    VEC(struct binary_field) fields; /* a checksum comes after those that lie in its span */
    VEC(struct chunk) chunks;
    struct chunk_layouts layouts;    /* that those have */
    VEC(struct structure *) streams; /* the content of each */
    VEC(struct number) operands;     /* that the target is known to compare with something */
    /* For a stream's content: where that is, compressed. */
    const struct structure *outer;
    struct range place;
    bool gzip;
};

/* infer.c */

/* Looking for checksums takes as long as some hundred runs, so the caller says whether to. */
struct structure *structure_infer(struct bytes text, bool seek_checksums);
/* For what is left of `earlier`'s text after a cut. It is far quicker, since it seeks only such
 * chunks as that had, and no streams. The earlier text need not have lasted. */
struct structure *structure_infer_again(struct bytes text, const struct structure *earlier,
                                        bool seek_checksums);
void structure_free(struct structure *structure);
/* Roughly what it holds, in bytes. */
size_t structure_memory(const struct structure *structure);

/* checksum.c */

uint32_t checksum_of(enum field_kind kind, struct bytes text);
/* Adds each CRC-32 that comes straight after its span. */
void structure_find_checksums(struct structure *structure);
/* `number` is known to be a checksum. Adds it, if its function and span can be found. */
bool structure_explain_checksum(struct structure *structure, struct number number);

/* repair.c */

enum { INSIDE_CHUNKS = 255 };

/* Bytes to put in place of others. */
struct splice {
    struct range range;
    struct bytes with;
    unsigned depth; /* that of the whole chunks that it adds or drops; or INSIDE_CHUNKS */
    int chunks;     /* how many more there are */
};

/* Adds `text` to `out`, with the splices made and the fields kept right. `text` is the structure's,
 * or has its bytes in the same places. The splices are in ascending order, and do not overlap. */
void structure_splice(const struct structure *structure, struct bytes text,
                      const struct splice *splices, size_t count, struct buf *out);
/* The one splice that turns `text` into `mutant`. */
struct splice splice_between(struct bytes text, struct bytes mutant);

/* zlib.c */

/* Adds the content of the zlib or gzip stream at the start of `text` to `out`, and returns the size
 * of the stream. 0 if there is none. */
size_t stream_inflate(struct bytes text, bool *gzip, struct buf *out);

/* Keeps zlib's tables from one stream to the next. A zeroed one is ready. */
struct deflater {
    struct z_stream_s *states[2];
};

void stream_deflate(struct deflater *deflater, struct bytes content, bool gzip, struct buf *out);
void deflater_free(struct deflater *deflater);
