#include "mine/learn/pieces.h"

#include "base/hash.h"

enum {
    LONGEST_OPERATOR = 4,
    MOST_FAILURES = 3 /* of a quoting after one sort of token, if it has never held there */
};

static const char *const QUOTINGS[][2] = {
    {"\"\"\"", "\"\"\""}, {"'''", "'''"}, {"[[", "]]"}, {"\"", "\""}, {"'", "'"}, {"`", "`"},
    {"/*", "*/"},         {"/", "/"},     {"|", "|"},   {"<", ">"},   {"{", "}"}, {"[", "]"}};

bool is_operator_byte(uint8_t byte) { return byte && strchr("+-*/%<>=!&|^~.:?#@$\\", byte); }

bool is_double_bracket(struct bytes mark) {
    return mark.size == 2 && mark.data[0] == mark.data[1] && depth_change(mark.data[0]);
}

size_t word_length(struct bytes text) {
    size_t size = run_length(text, is_word_byte);
    while (size && is_digit(text.data[0]) && size + 1 < text.size &&
           is_digit(text.data[size + 1])) {
        uint8_t mark = text.data[size];
        if (mark != '.' && ((mark != '+' && mark != '-') || (text.data[size - 1] | 0x20) != 'e'))
            break;
        size += 1 + run_length(bytes_slice(text, size + 1, text.size), is_word_byte);
    }
    return size;
}

struct bytes host_around(struct arena *arena, struct bytes text, struct bytes part) {
    struct buf host = {0};
    size_t start = (size_t)(part.data - text.data);
    buf_set(&host, text);
    buf_replace(&host, start, start + part.size, bytes_at(&(uint8_t){HOLE}, 1));
    struct bytes copy = arena_bytes(arena, buf_bytes(&host));
    buf_free(&host);
    return copy;
}

/* Of the free text that `rest` begins with, with its marks; 0 if there is none. */
static size_t quoted_size(struct bytes rest, struct quoting quoting, bool escapes) {
    if (!bytes_starts_with(rest, quoting.open)) return 0;
    for (size_t at = quoting.open.size; at < rest.size; at++) {
        if (!quoting.close.size && rest.data[at] == '\n') return at;
        if (quoting.close.size &&
            bytes_starts_with(bytes_slice(rest, at, rest.size), quoting.close))
            return at + quoting.close.size;
        at += escapes && rest.data[at] == '\\';
    }
    return quoting.close.size ? 0 : rest.size;
}

/* Of the comment at the start of `rest`, or 0. The longer openers come first. */
static size_t skip_comment(struct net_alphabet *alphabet, struct bytes rest) {
    vec_each (comment, &alphabet->comments) {
        size_t size = quoted_size(rest, comment->quoting, false);
        if (!size) continue;
        intern(&comment->examples, bytes_at(rest.data, size));
        return size;
    }
    return 0;
}

static bool takes_nonsense(struct net_alphabet *alphabet, struct bytes text, size_t start,
                           size_t size, struct quoting quoting) {
    buf_set(&alphabet->text, text);
    buf_replace(&alphabet->text, start + quoting.open.size, start + size - quoting.close.size,
                bytes_of(" " NONSENSE " "));
    /* Three quotes may be an empty string and the start of another. */
    if (quoting.open.size == 3)
        buf_replace(&alphabet->text, start + 4, start + 4, bytes_at(quoting.open.data, 1));
    return subject_accepts(alphabet->subject, buf_bytes(&alphabet->text));
}

/* Makes the piece, which is at `start`, free text if it is. `before` is the last token's sort. */
static bool try_quoting(struct net_alphabet *alphabet, struct bytes text, size_t start,
                        uint8_t before, struct quoting quoting, struct piece *piece) {
    struct bytes rest = bytes_slice(text, start, text.size);
    if (!bytes_starts_with(rest, quoting.open)) return false;
    uint64_t key = hash_mix(hash_mix(hash_bytes(quoting.open), quoting.close.size), before);
    uint32_t failures = table_get(&alphabet->quoting_failures, key) + 1;
    for (int escapes = quoting.close.size > 0; escapes >= 0 && failures != MOST_FAILURES;
         escapes--) {
        size_t size = quoted_size(rest, quoting, escapes);
        if (!size || !takes_nonsense(alphabet, text, start, size, quoting)) continue;
        table_put(&alphabet->quoting_failures, key, MOST_FAILURES);
        piece->text.size = size;
        piece->quoting = quoting;
        return true;
    }
    if (failures < MOST_FAILURES && !is_quote(rest.data[0]) && quoted_size(rest, quoting, false))
        table_put(&alphabet->quoting_failures, key, failures);
    return false;
}

static bool find_free_text(struct net_alphabet *alphabet, struct bytes text, size_t start,
                           uint8_t before, struct piece *piece) {
    for (size_t i = 0; i < COUNT_OF(QUOTINGS); i++) {
        struct quoting quoting = {bytes_of(QUOTINGS[i][0]), bytes_of(QUOTINGS[i][1])};
        if (try_quoting(alphabet, text, start, before, quoting, piece)) return true;
    }
    size_t marks = run_length(bytes_slice(text, start, text.size), is_punctuation);
    for (size_t size = 1; size <= min_size(marks, 2); size++) {
        struct quoting line = {.open = bytes_at(text.data + start, size)};
        if ((size == 1 || text.data[start] == text.data[start + 1] || text.data[start + 1] == '!' ||
             text.data[start] == '/') &&
            try_quoting(alphabet, text, start, 0, line, piece))
            return true;
    }
    return false;
}

/* Of the number, or of the letters, that a word begins with. */
static size_t sort_length(struct bytes word) {
    size_t size = 1;
    while (size < word.size &&
           (is_digit(word.data[0]) ? !is_letter(word.data[size]) : !is_digit(word.data[size])))
        size++;
    return size;
}

static size_t operator_length(const struct net_alphabet *alphabet, struct bytes rest) {
    size_t size = min_size(run_length(rest, is_punctuation), LONGEST_OPERATOR);
    if (size > 1 && is_double_bracket(bytes_at(rest.data, 2))) return 1;
    while (size > 1 && table_get(&alphabet->fixed, hash_bytes(bytes_at(rest.data, size))) == NONE)
        size--;
    return max_size(size, 1);
}

/* Some parsers stop at the end of a value, or take a string that is never closed for the end. */
static bool ends_reading(struct net_alphabet *alphabet, struct bytes text, size_t at) {
    buf_set(&alphabet->text, bytes_at(text.data, at));
    buf_add_text(&alphabet->text, "\n" NONSENSE);
    return subject_accepts(alphabet->subject, buf_bytes(&alphabet->text));
}

void pieces_cut(struct net_alphabet *alphabet, struct bytes text, bool munch, piece_vec *pieces) {
    pieces->count = 0;
    uint8_t before = 0;
    for (size_t at = 0, end = 0; at < text.size;) {
        struct bytes rest = bytes_slice(text, at, text.size);
        bool is_blank = rest.data[0] != '\n' && class_has(&alphabet->blanks, rest.data[0]);
        size_t skipped = is_blank ? 1 : skip_comment(alphabet, rest), word = word_length(rest);
        /* A keyword may touch a number. */
        if (!munch && word) word = sort_length(bytes_at(rest.data, word));
        at += skipped;
        if (skipped) continue;
        struct piece piece = {bytes_at(rest.data, max_size(word, 1)), .is_joined = at && at == end,
                              .letter = NONE};
        if (!word && !find_free_text(alphabet, text, at, before, &piece) && munch)
            piece.text.size = operator_length(alphabet, rest);
        if (piece.quoting.open.size && !piece.quoting.close.size &&
            ends_reading(alphabet, text, at + piece.text.size)) {
            piece =
                (struct piece){piece.quoting.open, .is_joined = piece.is_joined, .letter = NONE};
            if (!subject_accepts(alphabet->subject, bytes_at(text.data, at)))
                vec_push(pieces, piece);
            return;
        }
        vec_push(pieces, piece);
        before = word ? PLAIN : rest.data[0];
        end = at += piece.text.size;
    }
}
