#include "mine/learn/reading.h"

#include <ctype.h>

#include "base/hash.h"
#include "mine/learn/bytewise.h"

enum { MOST_KINDS = 24, MOST_EXAMPLES = 300 };

static const char VARIANTS[] = "qzjkwvyghmpu", DIGITS[] = "734568";
static const char *const TIED_NAMES[] = {"zq", "zj", "x", "n"};

/* Letters */

/* Pieces of different shapes are never of one kind. */
static uint32_t shape_of(const struct piece *piece) {
    uint8_t first = piece->text.data[0];
    if (piece->quoting.open.size) return (uint32_t)hash_bytes(piece->quoting.open) << 9;
    if (is_digit(first)) return all_bytes(piece->text, is_digit) ? '7' : '7' + 256;
    if (!is_word_byte(first)) return first;
    return all_bytes(piece->text, is_word_byte) ? PLAIN : PLAIN + 256;
}

static bool is_mark(const struct piece *piece) {
    for (size_t i = 0; i < piece->text.size; i++)
        if (is_word_byte(piece->text.data[i])) return false;
    return !piece->quoting.open.size;
}

uint32_t reading_add_kind(struct net_alphabet *alphabet, const struct piece *piece,
                          const struct bytes *hosts, size_t host_count) {
    size_t kinds = 0;
    vec_each (letter, &alphabet->letters) kinds += letter->is_open;
    uint32_t index = kinds < MOST_KINDS ? alphabet_add(alphabet, piece->text) : NONE;
    if (index == NONE) return NONE;
    struct letter *letter = letter_at(alphabet, index);
    letter->is_open = true;
    letter->shape = shape_of(piece);
    letter->quoting =
        (struct quoting){arena_bytes(&alphabet->arena, piece->quoting.open), piece->quoting.close};
    for (size_t i = 0; i < host_count; i++) vec_push(&letter->hosts, hosts[i]);
    if (letter->shape == PLAIN && alphabet->name == NONE) alphabet->name = index;
    struct buf variant = {0}, variants = {0};
    buf_set(&variant, letter->text);
    const char *others = memchr(variant.data, PLAIN, variant.size) ? VARIANTS : DIGITS;
    uint8_t *plain = memrchr(variant.data, *others, variant.size);
    for (const char *other = others; plain && *other; other++) {
        *plain = (uint8_t)*other;
        if (hosts_accept(alphabet, &letter->hosts, buf_bytes(&variant)))
            buf_add_byte(&variants, *plain);
    }
    letter->variants = arena_bytes(&alphabet->arena, buf_bytes(&variants));
    letter->may_grow = variants.size > 1 && others == VARIANTS;
    variant.size = 0;
    letter_spell(letter, variants.size, &variant);
    letter->may_grow &= hosts_accept(alphabet, &letter->hosts, buf_bytes(&variant));
    buf_free(&variant);
    buf_free(&variants);
    return index;
}

static bool is_of_kind(struct net_alphabet *alphabet, uint32_t kind, const struct piece *piece) {
    struct letter *letter = letter_at(alphabet, kind);
    bool may_be_name =
        kind == alphabet->name && !piece->quoting.open.size && !is_digit(piece->text.data[0]);
    /* Fixed letters and tied names have no hosts. */
    if (!letter->hosts.count || (letter->shape != shape_of(piece) && !may_be_name)) return false;
    if (interner_find(&letter->examples, piece->text) != NONE) return true;
    if (!hosts_accept(alphabet, &letter->hosts, piece->text)) return false;
    if (letter->examples.strings.count < MOST_EXAMPLES) intern(&letter->examples, piece->text);
    return true;
}

static bool is_name(struct net_alphabet *alphabet, struct bytes word) {
    return alphabet->name != NONE &&
           hosts_accept(alphabet, &letter_at(alphabet, alphabet->name)->hosts, word);
}

static uint64_t caseless_key(struct bytes word) {
    uint64_t key = 1;
    for (size_t i = 0; i < word.size; i++) key = hash_mix(key, (uint8_t)tolower(word.data[i]));
    return key;
}

static uint32_t find_fixed(const struct net_alphabet *alphabet, struct bytes text) {
    uint32_t letter = table_get(&alphabet->fixed, hash_bytes(text));
    return letter != NONE ? letter : table_get(&alphabet->fixed, caseless_key(text));
}

uint32_t reading_add_word(struct net_alphabet *alphabet, struct bytes text, struct bytes host) {
    uint32_t index = find_fixed(alphabet, text);
    if (index != NONE || text.size > KEYWORD_LIMIT ||
        (index = alphabet_add(alphabet, text)) == NONE)
        return index;
    struct letter *letter = letter_at(alphabet, index);
    table_put(&alphabet->fixed, hash_bytes(text), index);
    if (bytes_equal(text, bytes_of("\n"))) alphabet->newline = index;
    /* Where it is layout as well, it would fit everywhere. */
    if (class_has(&alphabet->blanks, text.data[0]) || is_double_bracket(text))
        class_remove(&alphabet->usable, index);
    if (alphabet->is_spaced && is_name(alphabet, text)) class_add(&alphabet->namelike, index);
    if (!is_letter(text.data[0])) return index;
    uint8_t other[KEYWORD_LIMIT];
    for (size_t i = 0; i < text.size; i++)
        other[i] = isalpha(text.data[i]) && i % 2 == 0 ? text.data[i] ^ 0x20 : text.data[i];
    struct bytes flipped = bytes_at(other, text.size);
    letter->is_reserved = alphabet->name != NONE && !is_name(alphabet, text);
    letter->any_case = (!host.size || host_accepts(alphabet, host, flipped)) &&
                       (!letter->is_reserved || !is_name(alphabet, flipped));
    if (letter->any_case) table_put(&alphabet->fixed, caseless_key(text), index);
    if (alphabet->name != NONE && !letter->is_reserved) class_add(&alphabet->namelike, index);
    return index;
}

void reading_add_mark(struct net_alphabet *alphabet, struct bytes mark) {
    reading_add_word(alphabet, mark, (struct bytes){0});
}

void reading_try_keyword(struct net_alphabet *alphabet, struct bytes word) {
    if (alphabet->name == NONE || find_fixed(alphabet, word) != NONE || is_name(alphabet, word))
        return;
    struct buf misspelt = {0};
    buf_set(&misspelt, word);
    misspelt.data[word.size - 1] = PLAIN;
    if (is_name(alphabet, buf_bytes(&misspelt)))
        reading_add_word(alphabet, word, (struct bytes){0});
    buf_free(&misspelt);
}

uint32_t reading_add_tied(struct net_alphabet *alphabet) {
    if (alphabet->tied != NONE || alphabet->letters.count + 2 > MOST_LETTERS) return alphabet->tied;
    bool is_short = alphabet->name != NONE && !is_name(alphabet, bytes_of(TIED_NAMES[0]));
    alphabet->tied = (uint32_t)alphabet->letters.count;
    for (size_t i = 0; i < 2; i++) {
        uint32_t index = alphabet_add(alphabet, bytes_of(TIED_NAMES[i + 2 * is_short]));
        letter_at(alphabet, index)->is_open = true;
        letter_at(alphabet, index)->shape = PLAIN;
        class_remove(&alphabet->usable, index);
        if (alphabet->name != NONE) class_add(&alphabet->namelike, index);
    }
    return alphabet->tied;
}

/* Tokens */

struct text_reader {
    struct net_alphabet *alphabet;
    piece_vec pieces;
    struct arena arena;
    struct buf text;
};

static struct bytes spell_pieces(struct text_reader *reader) {
    reader->text.size = 0;
    vec_each (piece, &reader->pieces) {
        if (piece != reader->pieces.items && !piece->is_joined) buf_add_byte(&reader->text, ' ');
        buf_add(&reader->text, piece->text);
    }
    return buf_bytes(&reader->text);
}

static bool is_accepted(struct text_reader *reader) {
    return subject_accepts(reader->alphabet->subject, spell_pieces(reader));
}

static bool try_text(struct text_reader *reader, struct piece *piece, struct bytes text) {
    struct bytes own = piece->text;
    piece->text = text;
    bool fits = is_accepted(reader);
    piece->text = own;
    return fits;
}

static struct bytes host_of(struct text_reader *reader, struct piece *piece) {
    struct bytes own = piece->text;
    piece->text = bytes_at(&(uint8_t){HOLE}, 1);
    struct bytes host = arena_bytes(&reader->alphabet->arena, spell_pieces(reader));
    piece->text = own;
    return host;
}

static bool is_layout(const struct net_alphabet *alphabet, const struct piece *piece) {
    return class_has(&alphabet->blanks, piece->text.data[0]);
}

/* Puts a space wherever the subject takes one, and makes one piece of those that must touch. */
static void part_pieces(struct text_reader *reader) {
    piece_vec *pieces = &reader->pieces;
    vec_each (piece, pieces) {
        if (!piece->is_joined) continue;
        piece->is_joined = false;
        piece->is_joined = !is_accepted(reader);
    }
    size_t kept = 0;
    vec_each (piece, pieces) {
        if (piece->is_joined)
            pieces->items[kept - 1].text.size += piece->text.size;
        else
            pieces->items[kept++] = *piece;
    }
    pieces->count = kept;
    kept = 0;
    vec_each (piece, pieces) {
        if (is_layout(reader->alphabet, piece) && try_text(reader, piece, bytes_of("")))
            piece->text.size = 0;
        else if (is_layout(reader->alphabet, piece) && piece->text.data[0] == '\n' &&
                 try_text(reader, piece, bytes_of(";")))
            piece->text = bytes_of(";"), reader->alphabet->newline_is_semicolon = true;
    }
    vec_each (piece, pieces)
        if (piece->text.size) pieces->items[kept++] = *piece;
    pieces->count = kept;
}

/* The letter that the piece usually is; NONE if it takes experiments to tell. */
static uint32_t usual_letter(struct net_alphabet *alphabet, const struct piece *piece) {
    uint32_t letter = find_fixed(alphabet, piece->text);
    if (letter != NONE && (is_mark(piece) || letter_at(alphabet, letter)->is_reserved))
        return letter;
    for (uint32_t kind = 0; kind < alphabet->letters.count; kind++)
        if (is_of_kind(alphabet, kind, piece)) return kind;
    return letter;
}

static struct bytes spell_letter(struct text_reader *reader, const struct piece *piece,
                                 uint32_t letter) {
    struct buf text = {0};
    /* Past the short ones, which the text's own names may be. */
    size_t turn = letter_at(reader->alphabet, letter)->variants.size;
    for (const struct piece *before = reader->pieces.items; before < piece; before++)
        turn += letter_at(reader->alphabet, before->letter)->variants.size > 0;
    letter_spell(letter_at(reader->alphabet, letter), turn, &text);
    struct bytes copy = arena_bytes(&reader->arena, buf_bytes(&text));
    buf_free(&text);
    return copy;
}

/* A kind that `like` is of, and that may stand in the piece's place; or NONE. */
static uint32_t find_kind(struct text_reader *reader, struct piece *piece, struct piece like) {
    for (uint32_t kind = 0; kind < reader->alphabet->letters.count; kind++)
        if (is_of_kind(reader->alphabet, kind, &like) &&
            try_text(reader, piece, spell_letter(reader, piece, kind)))
            return kind;
    return NONE;
}

/* Another token of the piece's kind, if it has one. */
static struct piece vary(struct text_reader *reader, struct piece piece) {
    struct quoting quoting = piece.quoting;
    uint8_t *text = arena_copy(&reader->arena, piece.text.data, piece.text.size);
    size_t last = piece.text.size - 1;
    while (last && !is_word_byte(text[last])) last--;
    /* No month has a 37th day. */
    if (last > 2 && text[last - 1] == '3' && is_punctuation(text[last - 2])) text[last - 1] = '1';
    uint8_t own = text[last];
    text[last] = is_digit(own) ? (own == '7' ? '3' : '7')
                               : (uint8_t)((tolower(own) == PLAIN ? 'Z' : 'Q') | (own & 0x20));
    piece.text.data = text;
    if (quoting.open.size)
        piece.text = bytes_of(
            arena_format(&reader->arena, "%.*s%s%.*s", (int)quoting.open.size, quoting.open.data,
                         /* Or `/q/` would pass for two divisions. */
                         is_quote(quoting.open.data[0]) ? "q" : "@q", (int)quoting.close.size,
                         quoting.close.size ? (const char *)quoting.close.data : ""));
    return piece;
}

/* Is it a name that may change only with all its like? Then they are all made the tied one. */
static bool tie(struct text_reader *reader, struct piece *piece) {
    struct bytes word = piece->text;
    u32_vec places = {0};
    for (uint32_t i = 0; i < reader->pieces.count; i++)
        if (reader->pieces.items[i].letter == NONE &&
            bytes_equal(reader->pieces.items[i].text, word))
            vec_push(&places, i);
    bool holds =
        places.count > 1 && is_letter(word.data[0]) && reading_add_tied(reader->alphabet) != NONE;
    for (int undo = 0; undo < 2 && holds; undo++) {
        vec_each (place, &places) {
            struct piece *like = &reader->pieces.items[*place];
            like->letter = undo ? NONE : reader->alphabet->tied;
            like->text = undo ? word : letter_at(reader->alphabet, like->letter)->text;
        }
        if (undo || is_accepted(reader)) {
            holds = !undo;
            break;
        }
    }
    vec_free(&places);
    return holds;
}

static uint32_t settle_word(struct text_reader *reader, struct piece *piece) {
    struct net_alphabet *alphabet = reader->alphabet;
    uint32_t letter = find_fixed(alphabet, piece->text);
    if (letter != NONE && letter_at(alphabet, letter)->is_reserved) return letter;
    if ((letter = find_kind(reader, piece, *piece)) != NONE) return letter;
    struct piece other = vary(reader, *piece);
    bool varies = try_text(reader, piece, other.text);
    if (!varies && tie(reader, piece)) return alphabet->tied;
    if (subject_spent(alphabet->subject)) return find_fixed(alphabet, piece->text);
    struct bytes host = host_of(reader, piece);
    /* Where a name would do as well, a word that is none is a keyword. */
    if (!varies || (shape_of(piece) == PLAIN && find_kind(reader, piece, other) != NONE))
        return piece->quoting.open.size ? NONE : reading_add_word(alphabet, piece->text, host);
    if (shape_of(piece) == '7' && try_text(reader, piece, bytes_of("7")))
        other.text = bytes_of("7");
    letter = reading_add_kind(alphabet, &other, &host, 1);
    if (letter != NONE) intern(&letter_at(alphabet, letter)->examples, piece->text);
    return letter;
}

/* It may be a name, as `$` often is. */
static uint32_t settle_mark(struct text_reader *reader, struct piece *piece) {
    uint32_t letter = find_fixed(reader->alphabet, piece->text);
    if (letter == NONE) letter = find_kind(reader, piece, *piece);
    return letter != NONE ? letter : reading_add_word(reader->alphabet, piece->text, piece->text);
}

/* One piece at a time, so that the text stays accepted. */
static bool settle_letters(struct text_reader *reader, struct buf *sentence) {
    sentence->size = 0;
    vec_each (piece, &reader->pieces) {
        if (piece->letter == NONE)
            piece->letter =
                is_mark(piece) ? settle_mark(reader, piece) : settle_word(reader, piece);
        if (piece->letter == NONE) return false;
        piece->text = spell_letter(reader, piece, piece->letter);
        buf_add_byte(sentence, (uint8_t)piece->letter);
    }
    return alphabet_accepts(reader->alphabet, buf_bytes(sentence));
}

static bool read_as_usual(struct text_reader *reader, struct buf *sentence) {
    vec_each (piece, &reader->pieces) {
        if (is_layout(reader->alphabet, piece)) continue;
        uint32_t letter = usual_letter(reader->alphabet, piece);
        if (letter == NONE) return false;
        buf_add_byte(sentence, (uint8_t)letter);
    }
    return alphabet_accepts(reader->alphabet, buf_bytes(sentence));
}

static bool read_tokens(struct net_alphabet *alphabet, struct bytes text, struct buf *sentence) {
    struct text_reader reader = {.alphabet = alphabet};
    pieces_cut(alphabet, text, true, &reader.pieces);
    bool ok = read_as_usual(&reader, sentence);
    if (!ok) {
        pieces_cut(alphabet, text, false, &reader.pieces);
        ok = is_accepted(&reader);
        if (ok) part_pieces(&reader);
        ok = ok && !subject_spent(alphabet->subject) && settle_letters(&reader, sentence);
    }
    vec_free(&reader.pieces);
    arena_free(&reader.arena);
    buf_free(&reader.text);
    return ok;
}

/* As the `]]` of `[[7]]` is, and that of a heading in TOML is not. */
static bool is_two_brackets(struct net_alphabet *alphabet, struct bytes sentence, size_t at) {
    struct bytes mark = letter_at(alphabet, sentence.data[at])->text;
    if (!is_double_bracket(mark)) return false;
    struct buf host = {0};
    alphabet_spell_host(alphabet, sentence, at, &host);
    bool is_so = host_accepts(alphabet, buf_bytes(&host),
                              bytes_at((uint8_t[]){mark.data[0], ' ', mark.data[0]}, 3));
    buf_free(&host);
    return is_so;
}

bool reading_is_doubtful(struct net_alphabet *alphabet, struct bytes sentence) {
    for (size_t at = 0; at < sentence.size; at++)
        if (is_two_brackets(alphabet, sentence, at)) return true;
    struct buf host = {0};
    bool may_be_inside = false, is_inside = false;
    for (size_t at = 0; at < sentence.size && !is_inside; at++) {
        if (may_be_inside) alphabet_spell_host(alphabet, sentence, at, &host);
        is_inside = may_be_inside && host_accepts(alphabet, buf_bytes(&host), bytes_of(NONSENSE));
        struct bytes mark = letter_at(alphabet, sentence.data[at])->text;
        may_be_inside |= mark.size == 1 && mark.data[0] && strchr("/`'\"|", mark.data[0]);
    }
    buf_free(&host);
    return is_inside;
}

bool reading_of(struct net_alphabet *alphabet, struct bytes text, struct buf *sentence) {
    sentence->size = 0;
    if (alphabet->is_spaced) return read_tokens(alphabet, text, sentence);
    return bytewise_read(alphabet, text, sentence);
}
