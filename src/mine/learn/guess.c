#include "mine/learn/guess.h"

#include "base/hash.h"
#include "mine/learn/pieces.h"
#include "mine/learn/reading.h"
#include "mine/learn/table.h"
#include "mine/words.h"

enum {
    MOST_PLACES = 12, /* of each sort */
    LONGEST_HOST = 10,
    LONGEST_REPEATED = 3
};

static const char *const OPERANDS[] = {"(7)", "q[7]", "q(7)", "q.q", "+7", "-7"};

enum word_sort { SORT_OPERATOR, SORT_OPERAND, SORT_KEYWORD, SORT_NONE }; /* the fewest first */

struct guessing {
    struct net_alphabet *alphabet;
    struct interner words[SORT_NONE];
    bytes_vec hosts[SORT_NONE];
    struct table seen;
    struct arena arena;
};

static void sort_words(struct guessing *guessing, const struct interner *words) {
    words_add_usual_operators(&guessing->words[SORT_OPERATOR]);
    for (size_t i = 0; i < COUNT_OF(OPERANDS) && guessing->alphabet->is_spaced; i++)
        intern(&guessing->words[SORT_OPERAND], bytes_of(OPERANDS[i]));
    vec_each (word, &words->strings) {
        if (!word->size || word->size > KEYWORD_LIMIT || subject_spent(guessing->alphabet->subject))
            continue;
        if (all_bytes(*word, is_operator_byte)) intern(&guessing->words[SORT_OPERATOR], *word);
        struct bytes operand = bytes_slice(*word, run_length(*word, is_operator_byte), word->size);
        if (operand.size && is_digit(operand.data[0]))
            intern(&guessing->words[SORT_OPERAND], operand);
        if (!is_letter(word->data[0])) continue;
        intern(&guessing->words[SORT_KEYWORD], *word);
        if (all_bytes(*word, is_identifier_byte)) reading_try_keyword(guessing->alphabet, *word);
    }
}

static enum word_sort sort_of_place(struct guessing *guessing, struct bytes host,
                                    struct bytes word) {
    struct net_alphabet *alphabet = guessing->alphabet;
    if (is_punctuation(word.data[0])) return alphabet->is_spaced ? SORT_OPERATOR : SORT_NONE;
    if (is_digit(word.data[0])) return SORT_OPERAND;
    uint32_t letter = table_get(&alphabet->fixed, hash_bytes(word));
    /* A reserved word is a letter, and is tried as any other is. */
    if (word.size < 2 || (letter != NONE && letter_at(alphabet, letter)->is_reserved) ||
        host_accepts(alphabet, host, bytes_of("qq")))
        return SORT_NONE;
    return SORT_KEYWORD;
}

static void find_places(struct guessing *guessing, struct bytes text) {
    struct bytes last = {0};
    for (size_t at = 0, size; at < text.size; at += max_size(size, 1)) {
        struct bytes rest = bytes_slice(text, at, text.size);
        size = max_size(word_length(rest), run_length(rest, is_operator_byte));
        struct bytes word = bytes_at(rest.data, size), before = last;
        if (!is_space(rest.data[0])) last = bytes_at(rest.data, max_size(size, 1));
        if (!size) continue;
        uint8_t sort_before = !before.size                   ? 0
                              : is_word_byte(before.data[0]) ? PLAIN
                                                             : before.data[0];
        if (!table_add(&guessing->seen, hash_mix(hash_bytes(word), sort_before))) continue;
        struct bytes host = host_around(&guessing->arena, text, word);
        enum word_sort sort = sort_of_place(guessing, host, word);
        uint64_t place = hash_mix(sort, sort == SORT_OPERAND ? hash_bytes(before) : sort_before);
        if (sort == SORT_KEYWORD) place = hash_mix(place, size < rest.size ? rest.data[size] : 0);
        if (sort == SORT_OPERATOR)
            place = hash_mix(place, host_accepts(guessing->alphabet, host, bytes_of("+")) * 2U +
                                        host_accepts(guessing->alphabet, host, bytes_of("<")));
        if (sort != SORT_NONE && guessing->hosts[sort].count < MOST_PLACES &&
            table_add(&guessing->seen, place))
            vec_push(&guessing->hosts[sort], host);
    }
}

static bool try_parts(struct net_alphabet *alphabet, const struct bytes parts[4],
                      struct interner *texts) {
    struct buf trial = {0};
    for (size_t i = 0; i < 4; i++) buf_add(&trial, parts[i]);
    bool is_accepted = alphabet_accepts(alphabet, buf_bytes(&trial));
    if (is_accepted) {
        alphabet_spell(alphabet, buf_bytes(&trial), &alphabet->text);
        intern(texts, buf_bytes(&alphabet->text));
    }
    buf_free(&trial);
    return is_accepted;
}

/* The word may bring in more of what went before, as `else` does; take the place of a little; or be
 * like another keyword, with two of what that has. */
static bool place_keyword(struct net_alphabet *alphabet, struct bytes word, struct bytes sentence,
                          struct interner *texts) {
    bool is_placed = false;
    for (size_t at = 0; at < sentence.size && !is_placed; at++) {
        struct bytes head = bytes_at(sentence.data, at + 1), rest = letters_from(sentence, at + 1);
        for (size_t size = 1; size <= min_size(at, LONGEST_REPEATED) && !is_placed; size++)
            is_placed = try_parts(
                alphabet, (struct bytes[]){head, word, letters_from(head, head.size - size), rest},
                texts);
        for (size_t size = 0; size < min_size(rest.size, LONGEST_REPEATED) && !is_placed; size++)
            is_placed = try_parts(
                alphabet, (struct bytes[]){head, word, letters_from(rest, size), NO_LETTERS},
                texts);
        if (!letter_at(alphabet, sentence.data[at])->is_reserved) continue;
        struct buf changed = {0};
        buf_set(&changed, sentence);
        changed.data[at] = word.data[0];
        for (const char *mark = ",:="; *mark && !is_placed; mark++) {
            uint32_t letter = table_get(&alphabet->fixed, hash_bytes(bytes_at(mark, 1)));
            struct bytes parts[4] = {buf_bytes(&changed), bytes_at(&(uint8_t){(uint8_t)letter}, 1),
                                     rest, NO_LETTERS};
            is_placed = letter != NONE && try_parts(alphabet, parts, texts);
        }
        for (size_t start = 0; start < rest.size && !is_placed; start++)
            is_placed = try_parts(
                alphabet, (struct bytes[4]){buf_bytes(&changed), letters_from(rest, start)}, texts);
        buf_free(&changed);
    }
    return is_placed;
}

static void place_keywords(struct net_alphabet *alphabet, const struct interner *sentences,
                           struct interner *texts) {
    struct byte_class used = {0};
    bytes_vec sorted = {0};
    vec_each (sentence, &sentences->strings) {
        for (size_t i = 0; i < sentence->size; i++) class_add(&used, sentence->data[i]);
        if (sentence->size <= LONGEST_HOST) vec_push(&sorted, *sentence);
    }
    vec_sort(&sorted, bytes_compare_by_size);
    vec_each (sentence, &sorted) {
        for (unsigned letter = 0; letter < alphabet->letters.count; letter++) {
            if (letter_at(alphabet, letter)->is_reserved && !class_has(&used, letter) &&
                !subject_spent(alphabet->subject) &&
                place_keyword(alphabet, bytes_at(&(uint8_t){(uint8_t)letter}, 1), *sentence, texts))
                class_add(&used, letter);
        }
    }
    vec_free(&sorted);
}

/* What a keyword declares may also be a value with no name, as `function () end` is. */
static void add_nameless(struct guessing *guessing, struct bytes sentence) {
    struct net_alphabet *alphabet = guessing->alphabet;
    if (sentence.size < 4 || sentence.size > LONGEST_HOST || sentence.data[1] != alphabet->name ||
        !letter_at(alphabet, sentence.data[0])->is_reserved)
        return;
    struct buf nameless = {0};
    buf_set(&nameless, sentence);
    buf_replace(&nameless, 1, 2, NO_LETTERS);
    alphabet_spell(alphabet, buf_bytes(&nameless), &alphabet->text);
    intern(&guessing->words[SORT_OPERAND], buf_bytes(&alphabet->text));
    buf_free(&nameless);
}

void guess_texts(struct net_alphabet *alphabet, const struct interner *sentences,
                 const struct interner *words, struct interner *texts) {
    struct guessing guessing = {.alphabet = alphabet};
    struct buf text = {0};
    sort_words(&guessing, words);
    vec_each (sentence, &sentences->strings) {
        alphabet_spell(alphabet, *sentence, &text);
        find_places(&guessing, buf_bytes(&text));
        if (alphabet->is_spaced) add_nameless(&guessing, *sentence);
    }
    for (size_t sort = 0; sort < SORT_NONE; sort++) {
        vec_each (host, &guessing.hosts[sort]) {
            vec_each (word, &guessing.words[sort].strings)
                if (host_accepts(alphabet, *host, *word)) intern(texts, buf_bytes(&alphabet->text));
        }
        interner_free(&guessing.words[sort]);
        vec_free(&guessing.hosts[sort]);
    }
    buf_free(&text);
    if (alphabet->is_spaced) place_keywords(alphabet, sentences, texts);
    table_free(&guessing.seen);
    arena_free(&guessing.arena);
}
