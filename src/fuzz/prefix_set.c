#include "fuzz/prefix_set.h"

#include "base/hash.h"
#include "fuzz/constructs.h"
#include "mine/words.h"

enum {
    LONGEST_PIECE = 32,
    ENDING_TOKENS = 12,
    PHRASE_TOKENS = 5,
    FEW_WORDS = 80 /* in the program: then all are tried */
};

static const size_t MOST_OF_A_SORT[PIECE_SORTS] = {200, 400, 256};

void prefix_set_free(struct prefix_set *set) {
    interner_free(&set->texts);
    for (size_t sort = 0; sort < PIECE_SORTS; sort++) interner_free(&set->pieces[sort]);
    vec_free(&set->progress);
    wishes_free(&set->wishes);
    interner_free(&set->words);
    table_free(&set->used);
}

static void add_piece(struct prefix_set *set, enum piece_sort sort, struct bytes piece) {
    struct interner *pieces = &set->pieces[sort];
    if (piece.size && piece.size <= LONGEST_PIECE && pieces->strings.count < MOST_OF_A_SORT[sort])
        intern(pieces, piece);
}

bool prefix_set_is_unused(const struct prefix_set *set, struct bytes token) {
    return table_get(&set->used, hash_bytes(token)) == NONE &&
           (looks_like_keyword(token, LONGEST_PIECE) || is_punctuation(token.data[0])) &&
           !is_quote(token.data[0]);
}

static bool has_unused_keyword(const struct prefix_set *set, struct bytes text) {
    for (struct range at = next_token(text, 0); at.start < at.end; at = next_token(text, at.end))
        if (at.end - at.start > 1 && prefix_set_is_unused(set, slice(text, at)) &&
            interner_find(&set->pieces[TOKENS], slice(text, at)) != NONE)
            return true;
    return false;
}

void prefix_set_add(struct prefix_set *set, struct bytes text, struct prefix_progress start) {
    if (text.size > LONGEST_PREFIX) return;
    uint32_t index = intern(&set->texts, text);
    start.was_urgent = start.is_urgent = !text.size || has_unused_keyword(set, text);
    if (index == set->progress.count) vec_push(&set->progress, start);
    struct prefix_progress *known = &set->progress.items[index];
    known->is_finished |= start.is_finished;
    known->is_of_valid = known->is_doubtful ? start.is_of_valid : known->is_of_valid;
    known->is_doubtful &= start.is_doubtful;
}

static void update_urgency(struct prefix_set *set) {
    for (size_t i = 1; i < set->progress.count; i++) {
        bool *is_urgent = &set->progress.items[i].is_urgent;
        *is_urgent = *is_urgent && has_unused_keyword(set, set->texts.strings.items[i]);
    }
}

void list_closers(struct bytes text, struct buf *closers) {
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i], closer = byte == '(' ? ')' : byte + 2;
        if (depth_change(byte) > 0) buf_replace(closers, 0, 0, bytes_at(&closer, 1));
        if (depth_change(byte) < 0 && closers->size) buf_replace(closers, 0, 1, bytes_of(""));
    }
}

void prefix_set_add_closed(struct prefix_set *set, struct bytes text,
                           struct prefix_progress start) {
    struct buf closers = {0}, closed = {0};
    list_closers(text, &closers);
    buf_set(&closed, text);
    for (size_t i = 0; i < closers.size; i++) {
        buf_add_byte(&closed, closers.data[i]);
        prefix_set_add(set, buf_bytes(&closed), start);
    }
    buf_free(&closers);
    buf_free(&closed);
}

void prefix_set_take_last_token(struct prefix_set *set, struct bytes text) {
    struct bytes last = bytes_slice(text, text.size - min_size(text.size, 2), text.size);
    struct buf longer = {0};
    if (last.size == 2 && strchr("=>:", last.data[1]) && strchr("=<>!:-", last.data[0]))
        add_piece(set, TOKENS, last);
    buf_set(&longer, text);
    buf_add_byte(&longer, 'q');
    if (text.size && is_letter(text.data[text.size - 1]))
        intern(&set->wishes.texts, buf_bytes(&longer));
    buf_free(&longer);
}

void prefix_set_spell_on(struct prefix_set *set, struct bytes word, enum landmark_news news) {
    struct buf longer = {0};
    set->has_tables |= news == NEW_IN_A_TABLE;
    if (news == NEW_IN_CODE && looks_like_keyword(word, LONGEST_PIECE / 2) &&
        word.data[word.size - 1] != 'q')
        add_piece(set, TOKENS, word);
    for (uint8_t letter = 'a'; letter <= (uint8_t)'z' && news && set->has_tables; letter++) {
        buf_set(&longer, word);
        buf_add_byte(&longer, word.data[0] > 'Z' ? letter : letter ^ 0x20);
        intern(&set->wishes.texts, buf_bytes(&longer));
    }
    buf_free(&longer);
}

static void take_first_words(struct prefix_set *set) {
    prefix_set_add(set, bytes_of(""), (struct prefix_progress){0});
    for (const char *first = "q7 \n"; *first; first++) add_piece(set, TOKENS, bytes_at(first, 1));
    for (uint8_t byte = '!'; byte <= (uint8_t)'~'; byte++) {
        if (is_letter(byte)) intern(&set->wishes.texts, bytes_at(&byte, 1));
        for (size_t size = 1; size <= 1U + is_quote(byte) && is_punctuation(byte); size++)
            add_piece(set, TOKENS, bytes_at((uint8_t[]){byte, byte}, size));
    }
    for (const char *pair = "()[]{}"; *pair; pair += 2) add_piece(set, TOKENS, bytes_at(pair, 2));
    intern(&set->wishes.texts, bytes_of("qq"));
}

void prefix_set_take_words(struct prefix_set *set, struct executor *executor,
                           const struct interner *keywords) {
    if (!set->texts.strings.count) {
        size_t count = 0;
        take_first_words(set);
        words_of_target(executor, &set->words);
        vec_each (word, &set->words.strings) count += looks_like_keyword(*word, LONGEST_PIECE);
        vec_each (word, &set->words.strings)
            if (looks_like_operator(*word)
                    ? !is_quote(word->data[0])
                    : count <= FEW_WORDS && looks_like_keyword(*word, LONGEST_PIECE))
                add_piece(set, TOKENS, *word);
    }
    while (set->keywords_seen < keywords->strings.count)
        add_piece(set, TOKENS, keywords->strings.items[set->keywords_seen++]);
    while (set->wished_words_seen < set->wishes.words.strings.count)
        add_piece(set, TOKENS, set->wishes.words.strings.items[set->wished_words_seen++]);
}

/* Names, numbers and strings are endless, and all alike. */
static struct bytes plain_token(const struct prefix_set *set, struct bytes token) {
    if (is_digit(token.data[0])) return bytes_of("7");
    if (is_quote(token.data[0]) && token.size > 1)
        return bytes_of(token.data[0] == '"' ? "\"\"" : "''");
    bool is_name = is_letter(token.data[0]) && interner_find(&set->pieces[TOKENS], token) == NONE;
    return is_name ? bytes_of("q") : token;
}

static bool may_be_phrase(struct bytes text) {
    int depth = 0;
    for (size_t i = 0; i < text.size && depth >= 0; i++) depth += depth_change(text.data[i]);
    uint8_t first = text.data[0], last = text.data[text.size - 1];
    return !depth && (is_word_byte(first) || is_quote(first) || depth_change(first)) &&
           (is_word_byte(last) || is_quote(last) || depth_change(last) || strchr(";\n", last));
}

void prefix_set_take_valid(struct prefix_set *set, struct bytes text) {
    struct range tokens[LONGEST_PREFIX];
    size_t count = 0;
    for (struct range at = next_token(text, 0); at.start < at.end; at = next_token(text, at.end))
        tokens[count++] = at;
    struct buf piece = {0};
    size_t used = set->used.count;
    for (size_t first = count; first-- > count - min_size(count, ENDING_TOKENS);) {
        table_add(&set->used, hash_bytes(slice(text, tokens[first])));
        prefix_set_add(set, bytes_at(text.data, tokens[first].end),
                       (struct prefix_progress){.is_finished = true, .is_of_valid = true});
        piece.size = 0;
        for (size_t i = first; i < count; i++) {
            joiner_add(&(struct joiner){.out = &piece}, plain_token(set, slice(text, tokens[i])));
            if (i > first && i < first + PHRASE_TOKENS && may_be_phrase(buf_bytes(&piece)))
                add_piece(set, PHRASES, buf_bytes(&piece));
        }
        add_piece(set, ENDINGS, buf_bytes(&piece));
    }
    if (set->used.count > used) update_urgency(set);
    buf_free(&piece);
}
