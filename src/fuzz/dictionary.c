#include "fuzz/dictionary.h"

#include <ctype.h>

#include "base/source.h"
#include "base/text.h"

enum {
    DICTIONARY_FILE_LIMIT = 16 << 20,
    /* What a campaign adds as it runs must stay bounded. */
    MOST_LEARNED = 1 << 13,
};

void dictionary_free(struct dictionary *dictionary) {
    interner_free(&dictionary->words);
    table_free(&dictionary->listed);
    vec_free(&dictionary->records);
    for (size_t i = 0; i < WORD_SOURCE_COUNT; i++) vec_free(&dictionary->lists[i]);
}

static void list_word(struct dictionary *dictionary, enum word_source source, uint32_t word) {
    u32_vec *list = &dictionary->lists[source];
    if (!list->count) dictionary->filled[dictionary->filled_count++] = source;
    vec_push(list, word);
}

void dictionary_add(struct dictionary *dictionary, enum word_source source, struct bytes word) {
    u32_vec *list = &dictionary->lists[source];
    if (!word.size || (source == WORDS_COMPARED && list->count >= MOST_LEARNED)) return;
    uint32_t id = intern(&dictionary->words, word);
    if (id == dictionary->records.count) vec_push(&dictionary->records, (struct word_record){0});
    if (table_add(&dictionary->listed, (uint64_t)source << 32 | id))
        list_word(dictionary, source, id);
}

void dictionary_add_all(struct dictionary *dictionary, enum word_source source,
                        const struct interner *words) {
    vec_each (word, &words->strings) dictionary_add(dictionary, source, *word);
}

void dictionary_reward(struct dictionary *dictionary, uint32_t word) {
    if (dictionary->lists[WORDS_PROVEN].count < MOST_LEARNED)
        list_word(dictionary, WORDS_PROVEN, word);
}

void dictionary_blame(struct dictionary *dictionary, uint32_t word) {
    dictionary->records.items[word].failures++;
}

/* Picks that were turned down count as uses too, so a word is never ruled out for good. */
static uint32_t unless_troublesome(struct dictionary *dictionary, uint32_t word) {
    enum { FREE_FAILURES = 2, USES_PER_FAILURE = 1000 };
    struct word_record *record = &dictionary->records.items[word];
    record->uses += record->uses < UINT32_MAX;
    return record->failures > FREE_FAILURES + record->uses / USES_PER_FAILURE ? NONE : word;
}

uint32_t dictionary_pick(struct dictionary *dictionary, struct rng *rng) {
    if (!dictionary->filled_count) return NONE;
    const u32_vec *list =
        &dictionary->lists[dictionary->filled[rng_below(rng, dictionary->filled_count)]];
    return unless_troublesome(dictionary, list->items[rng_below(rng, list->count)]);
}

/* `at` is on the backslash, and ends on the escape's last character. */
static bool read_escape(const struct source *source, size_t *at, struct buf *word,
                        harrier_error *err) {
    static const char letters[] = "\\\"nrt", meanings[] = "\\\"\n\r\t";
    const uint8_t *text = source->text.data + *at;
    const char *letter = text[1] ? strchr(letters, text[1]) : NULL;
    if (letter) {
        buf_add_byte(word, (uint8_t)meanings[letter - letters]);
        *at += 1;
        return true;
    }
    if (text[1] != 'x' || hex_value(text[2]) < 0 || hex_value(text[3]) < 0)
        return fail_at(err, source, *at, "unknown escape; use \\\\, \\\" or \\xNN");
    buf_add_byte(word, (uint8_t)(hex_value(text[2]) * 16 + hex_value(text[3])));
    *at += 3;
    return true;
}

/* entry = [name ["@" level] "="] '"' {character | escape} '"'
 * As in libFuzzer, the word runs to the last quote of the line. */
static bool read_entry(const struct source *source, size_t start, size_t end, struct buf *word,
                       harrier_error *err) {
    const uint8_t *text = source->text.data;
    const uint8_t *open = memchr(text + start, '"', end - start);
    const uint8_t *close = memrchr(text + start, '"', end - start);
    if (!open) return fail_at(err, source, start, "expected \"word\" or name=\"word\"");
    if (open == close)
        return fail_at(err, source, (size_t)(open - text), "this quote is never closed");
    size_t after = (size_t)(close - text) + 1;
    while (after < end && isspace(text[after])) after++;
    if (after < end && text[after] != '#')
        return fail_at(err, source, after, "expected the end of the line; write one word a line");
    word->size = 0;
    for (size_t at = (size_t)(open - text) + 1; text + at < close; at++) {
        if (text[at] != '\\')
            buf_add_byte(word, text[at]);
        else if (!read_escape(source, &at, word, err))
            return false;
    }
    return true;
}

bool dictionary_read(const char *path, struct interner *words, harrier_error *err) {
    struct source source;
    if (!source_read(&source, path, "dictionary", DICTIONARY_FILE_LIMIT, err)) return false;
    struct buf word = {0};
    struct bytes text = source.text;
    bool ok = true;
    for (size_t start = 0, end; ok && start < text.size; start = end + 1) {
        for (end = start; end < text.size && text.data[end] != '\n';) end++;
        while (start < end && isspace(text.data[start])) start++;
        if (start == end || text.data[start] == '#') continue;
        ok = read_entry(&source, start, end, &word, err);
        if (ok && word.size) intern(words, buf_bytes(&word));
    }
    buf_free(&word);
    source_free(&source);
    return ok;
}
