#include "mine/learn/alphabet.h"

#include "base/text.h"

unsigned class_next(const struct byte_class *class, unsigned from) {
    for (; from < MOST_LETTERS; from = (from / 64 + 1) * 64) {
        uint64_t rest = class->bits[from / 64] >> from % 64;
        if (rest) return from + (unsigned)__builtin_ctzll(rest);
    }
    return MOST_LETTERS;
}

struct byte_class class_of_letters(struct bytes sentence) {
    struct byte_class letters = {0};
    for (size_t i = 0; i < sentence.size; i++) class_add(&letters, sentence.data[i]);
    return letters;
}

bool alphabet_is_balanced(const struct net_alphabet *alphabet, struct bytes sentence) {
    int depth = 0;
    for (size_t i = 0; i < sentence.size && depth >= 0; i++) {
        const struct letter *letter = letter_at(alphabet, sentence.data[i]);
        for (size_t at = 0; at < letter->text.size && !letter->is_open; at++)
            depth += depth_change(letter->text.data[at]);
    }
    return !depth;
}

struct byte_class alphabet_syntax(const struct net_alphabet *alphabet, struct byte_class letters) {
    class_each(letter, &letters) if (!letter_is_syntax(alphabet, (uint8_t)letter))
        class_remove(&letters, letter);
    return letters;
}

unsigned alphabet_usual(const struct net_alphabet *alphabet, const struct byte_class *letters) {
    if (alphabet->name != NONE && class_has(letters, alphabet->name)) return alphabet->name;
    for (const char *byte = "q7aQA1 "; *byte && !alphabet->is_spaced; byte++)
        if (class_has(letters, (uint8_t)*byte)) return (uint8_t)*byte;
    class_each(letter, letters) if (alphabet->is_spaced ? letter_at(alphabet, letter)->is_open
                                                        : letter > ' ') return letter;
    return class_next(letters, 0);
}

uint8_t letter_of_byte(uint8_t byte) {
    if (byte >= 0x80) return LETTER_HIGH;
    return byte && byte < ' ' && !is_space(byte) ? LETTER_CONTROL : byte;
}

uint32_t alphabet_add(struct net_alphabet *alphabet, struct bytes text) {
    uint32_t letter = (uint32_t)alphabet->letters.count;
    if (letter == MOST_LETTERS) return NONE;
    vec_push(&alphabet->letters, (struct letter){.text = arena_bytes(&alphabet->arena, text)});
    class_add(&alphabet->usable, letter);
    return letter;
}

void alphabet_of_bytes(struct net_alphabet *alphabet, struct subject *subject, bool printable) {
    *alphabet = (struct net_alphabet){subject, .tied = NONE, .name = NONE, .newline = NONE};
    for (uint8_t byte = 0; byte < 0x80; byte++) alphabet_add(alphabet, bytes_at(&byte, 1));
    alphabet_add(alphabet, bytes_of("\xe9"));
    alphabet_add(alphabet, bytes_of("\xc3\xa9"));
    for (uint8_t letter = 0; letter < (uint8_t)BYTE_LETTERS; letter++) {
        bool is_printable = is_space(letter) || (letter >= ' ' && letter <= '~');
        /* A NUL mostly shows only that the parser stops reading there. */
        if (printable ? !is_printable
                      : !letter || (letter < 0x80 && letter_of_byte(letter) != letter))
            class_remove(&alphabet->usable, letter);
    }
}

static void free_letters(letter_vec *letters) {
    vec_each (letter, letters) {
        vec_free(&letter->hosts);
        interner_free(&letter->examples);
    }
    vec_free(letters);
}

void alphabet_free(struct net_alphabet *alphabet) {
    free_letters(&alphabet->letters);
    free_letters(&alphabet->comments);
    table_free(&alphabet->fixed);
    table_free(&alphabet->quoting_failures);
    arena_free(&alphabet->arena);
    buf_free(&alphabet->text);
}

bool letter_is_syntax(const struct net_alphabet *alphabet, uint8_t letter) {
    if (!alphabet->is_spaced && letter < BYTE_LETTERS) return is_punctuation(letter);
    return !letter_at(alphabet, letter)->is_open;
}

void letter_spell(const struct letter *letter, size_t turn, struct buf *out) {
    buf_add(out, letter->text);
    if (!letter->variants.size) return;
    struct bytes variants = letter->variants;
    size_t plain = (size_t)((uint8_t *)memrchr(out->data, variants.data[0], out->size) - out->data);
    out->data[plain] = variants.data[turn % variants.size];
    while (letter->may_grow && (turn /= variants.size))
        buf_replace(out, plain, plain, bytes_at(variants.data + turn % variants.size, 1));
}

/* Whether `[z-a]` is in order depends on both ends, which no automaton of any use can tell. */
static void order_ranges(struct buf *text) {
    bool is_in_class = false;
    for (uint8_t *at = text->data; at && at + 2 < text->data + text->size; at++) {
        if (is_in_class && at[1] == '-' && at[0] > at[2] && is_identifier_byte(at[0]) &&
            is_identifier_byte(at[2]) && at[-1] != '\\')
            at[0] = at[2];
        is_in_class = *at == '[' || (is_in_class && *at != ']');
    }
}

/* Over bytes, a name is not spelt as one of the sentence's other letters is. */
static uint16_t free_turn(const struct net_alphabet *alphabet, const struct letter *letter,
                          struct bytes sentence, uint16_t turn) {
    struct bytes variants = letter->variants;
    while (!alphabet->is_spaced && turn < variants.size &&
           memchr(sentence.data, variants.data[turn], sentence.size))
        turn++;
    return turn;
}

static bool spell(const struct net_alphabet *alphabet, struct bytes sentence, size_t hole,
                  struct buf *out) {
    bool is_whole = true, ties = hole < sentence.size && sentence.data[hole] == alphabet->tied;
    out->size = 0;
    uint16_t turns[2] = {0}; /* of names and strings, which may clash; and of numbers */
    for (size_t i = 0; i < sentence.size; i++) {
        const struct letter *letter = letter_at(alphabet, sentence.data[i]);
        uint16_t *turn = &turns[letter->variants.size && letter->variants.data[0] != PLAIN];
        if (i && alphabet->is_spaced) buf_add_byte(out, ' ');
        if (i == hole || (ties && sentence.data[i] == alphabet->tied))
            buf_add_byte(out, HOLE);
        else
            letter_spell(letter, *turn = free_turn(alphabet, letter, sentence, *turn), out);
        if (letter->variants.size) ++*turn;
        if (ends_line(letter) && i + 1 < sentence.size)
            is_whole &= sentence.data[i + 1] == alphabet->newline;
    }
    if (!alphabet->is_spaced) order_ranges(out);
    return is_whole;
}

bool alphabet_spell(const struct net_alphabet *alphabet, struct bytes sentence, struct buf *out) {
    return spell(alphabet, sentence, SIZE_MAX, out);
}

void alphabet_spell_host(const struct net_alphabet *alphabet, struct bytes sentence,
                         size_t position, struct buf *out) {
    spell(alphabet, sentence, position, out);
}

bool alphabet_accepts(struct net_alphabet *alphabet, struct bytes sentence) {
    return alphabet_spell(alphabet, sentence, &alphabet->text) &&
           subject_accepts(alphabet->subject, buf_bytes(&alphabet->text));
}

void alphabet_read_bytes(struct bytes text, struct buf *sentence) {
    for (size_t at = 0, size; at < text.size; at += size) {
        size = max_size(1, utf8_decode(bytes_slice(text, at, text.size), &(uint32_t){0}));
        buf_add_byte(sentence, size > 1 ? LETTER_UTF8 : letter_of_byte(text.data[at]));
    }
}

void host_fill(struct bytes host, struct bytes token, struct buf *out) {
    out->size = 0;
    for (size_t i = 0; i < host.size; i++)
        buf_add(out, host.data[i] == HOLE ? token : bytes_at(host.data + i, 1));
}

bool host_accepts(struct net_alphabet *alphabet, struct bytes host, struct bytes token) {
    host_fill(host, token, &alphabet->text);
    return subject_accepts(alphabet->subject, buf_bytes(&alphabet->text));
}

bool hosts_accept(struct net_alphabet *alphabet, const bytes_vec *hosts, struct bytes token) {
    vec_each (host, hosts)
        if (!host_accepts(alphabet, *host, token)) return false;
    return true;
}
