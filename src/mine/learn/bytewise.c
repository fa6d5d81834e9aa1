#include "mine/learn/bytewise.h"

#include <strings.h>

#include "mine/learn/reading.h"

enum { SHORTEST_KEYWORD = 3 };

void bytewise_init(struct net_alphabet *alphabet, struct subject *subject, bool printable) {
    alphabet_of_bytes(alphabet, subject, printable);
    alphabet->name = alphabet_add(alphabet, bytes_of("q"));
    letter_at(alphabet, alphabet->name)->is_open = true;
    letter_at(alphabet, alphabet->name)->variants = bytes_of("qjkyzgmph");
}

/* Tied names */

static bool is_in_name(uint8_t letter) {
    return is_identifier_byte(letter) || letter == LETTER_HIGH || letter == LETTER_UTF8 ||
           letter == '-' || letter == '.' || letter == ':';
}

static size_t name_length(struct bytes sentence, size_t at) {
    if (at && is_in_name(sentence.data[at - 1])) return 0;
    return run_length(bytes_slice(sentence, at, sentence.size), is_in_name);
}

/* Makes the name at `start` the tied one, if it may change only with all its like. */
static void tie(struct net_alphabet *alphabet, struct buf *sentence, size_t start, size_t size) {
    struct bytes all = buf_bytes(sentence), name = bytes_at(all.data + start, size);
    struct buf one = {0}, every = {0};
    size_t likes = 0;
    for (size_t at = 0; at < all.size;) {
        bool is_like = bytes_equal(bytes_at(all.data + at, name_length(all, at)), name);
        buf_add_byte(&every, is_like ? (uint8_t)reading_add_tied(alphabet) : all.data[at]);
        at += is_like ? size : 1;
        likes += is_like;
    }
    buf_set(&one, all);
    buf_replace(&one, start, start + size, bytes_of("jq"));
    if (likes > 1 && !alphabet_accepts(alphabet, buf_bytes(&one)) &&
        alphabet_accepts(alphabet, buf_bytes(&every)))
        buf_set(sentence, buf_bytes(&every));
    buf_free(&one);
    buf_free(&every);
}

bool bytewise_ties_by_chance(struct net_alphabet *alphabet, struct bytes sentence) {
    struct buf other = {0};
    bool is_so = false;
    for (size_t at = 0; at < sentence.size && alphabet->tied != NONE && !is_so; at++) {
        uint8_t letter = sentence.data[at];
        if (letter < BYTE_LETTERS ? !is_letter(letter) : letter_at(alphabet, letter)->is_open)
            continue;
        const uint8_t *next = memchr(sentence.data + at + 1, letter, sentence.size - at - 1);
        if (!next) continue;
        buf_set(&other, sentence);
        other.data[at] = (uint8_t)alphabet->tied;
        if (alphabet_accepts(alphabet, buf_bytes(&other))) continue;
        other.data[next - sentence.data] = (uint8_t)alphabet->tied;
        is_so = alphabet_accepts(alphabet, buf_bytes(&other));
    }
    buf_free(&other);
    return is_so;
}

/* Keywords */

static bool is_alphabetic(uint8_t letter) { return is_letter(letter) && letter != '_'; }

/* The longest one that `letters` begins with; or NONE. */
static uint32_t keyword_at(const struct net_alphabet *alphabet, struct bytes letters) {
    uint32_t best = NONE;
    for (uint32_t index = BYTE_LETTERS; index < alphabet->letters.count; index++) {
        const struct letter *letter = letter_at(alphabet, index);
        if (!letter->is_open && letter->text.size <= letters.size &&
            (best == NONE || letter->text.size > letter_at(alphabet, best)->text.size) &&
            !(letter->any_case ? strncasecmp : strncmp)(
                (const char *)letters.data, (const char *)letter->text.data, letter->text.size))
            best = index;
    }
    return best;
}

static bool matters(struct net_alphabet *alphabet, struct buf *sentence, size_t at) {
    uint8_t own = sentence->data[at];
    bool is_accepted = false;
    for (int step = -1; step <= 1 && !is_accepted; step += 2) {
        sentence->data[at] = (uint8_t)(own + step);
        is_accepted = is_identifier_byte(sentence->data[at]) &&
                      alphabet_accepts(alphabet, buf_bytes(sentence));
    }
    sentence->data[at] = own;
    return !is_accepted;
}

bool bytewise_read(struct net_alphabet *alphabet, struct bytes text, struct buf *sentence) {
    alphabet_read_bytes(text, sentence);
    for (size_t at = 0, size; at < sentence->size; at++)
        if ((size = name_length(buf_bytes(sentence), at))) tie(alphabet, sentence, at, size);
    for (size_t at = 0; at < sentence->size; at++) {
        uint32_t keyword =
            keyword_at(alphabet, bytes_slice(buf_bytes(sentence), at, sentence->size));
        size_t end = keyword == NONE ? at : at + letter_at(alphabet, keyword)->text.size;
        if (end > at && matters(alphabet, sentence, end - 1))
            buf_replace(sentence, at, end, bytes_at(&(uint8_t){(uint8_t)keyword}, 1));
    }
    return alphabet_accepts(alphabet, buf_bytes(sentence));
}

/* Unlike three capitals, of which any would do. */
static bool is_rigid(struct net_alphabet *alphabet, struct buf *sentence, struct range word) {
    size_t loose = 0;
    for (size_t at = word.start; at < word.end; at++) loose += !matters(alphabet, sentence, at);
    return 3 * loose <= word.end - word.start;
}

void bytewise_find_keywords(struct net_alphabet *alphabet, struct buf *sentence) {
    struct buf word = {0}, holed = {0}, host = {0};
    for (size_t at = 0; at < sentence->size; at++) {
        size_t size =
            run_length(bytes_slice(buf_bytes(sentence), at, sentence->size), is_alphabetic);
        if (at && is_alphabetic(sentence->data[at - 1])) continue;
        while (size >= SHORTEST_KEYWORD && !matters(alphabet, sentence, at + size - 1)) size--;
        if (size < SHORTEST_KEYWORD ||
            !is_rigid(alphabet, sentence, (struct range){at, at + size}) ||
            subject_spent(alphabet->subject))
            continue;
        buf_set(&word, bytes_at(sentence->data + at, size));
        buf_set(&holed, buf_bytes(sentence));
        buf_replace(&holed, at + 1, at + size, bytes_of(""));
        alphabet_spell_host(alphabet, buf_bytes(&holed), at, &host);
        uint32_t letter = reading_add_word(alphabet, buf_bytes(&word), buf_bytes(&host));
        holed.data[at] = (uint8_t)letter;
        if (letter != NONE) buf_set(sentence, buf_bytes(&holed));
    }
    buf_free(&word);
    buf_free(&holed);
    buf_free(&host);
}
