#include "mine/blackbox/gaps.h"

enum { DRAWS = 30, CLIMBS = 2, DETOURS = 3 }; /* of the surroundings of each class */

/* Two words, or two operators, are kept apart in any case. */
static bool are_alike(const struct vocabulary *vocabulary, uint32_t left, uint32_t right) {
    struct bytes before = vocabulary_text(vocabulary, left);
    uint8_t last = before.data[before.size - 1], first = vocabulary_text(vocabulary, right).data[0];
    return (is_word_byte(last) && is_word_byte(first)) ||
           (is_operator_byte(last) && is_operator_byte(first));
}

static bool is_spoilt_by_touching(struct vocabulary *vocabulary, const u32_vec *sentence,
                                  size_t at) {
    struct buf text = {0};
    size_t names_used = 0;
    vocabulary_spell(vocabulary, sentence->items, at, &names_used, &text);
    text.size--;
    vocabulary_spell(vocabulary, sentence->items + at, sentence->count - at, &names_used, &text);
    bool is_spoilt = !subject_accepts(vocabulary->subject, buf_bytes(&text)) &&
                     vocabulary_accepts(vocabulary, sentence) &&
                     !subject_spent(vocabulary->subject);
    buf_free(&text);
    return is_spoilt;
}

static void try_neighbours(struct vocabulary *vocabulary, const u32_vec *sentence,
                           struct table *tried) {
    for (size_t at = 1; at < sentence->count; at++) {
        uint32_t left = sentence->items[at - 1], right = sentence->items[at];
        struct word_class *class = &vocabulary->classes.items[vocabulary->class_of.items[left]];
        if (class->loose && !class->needs_gap && !are_alike(vocabulary, left, right) &&
            table_add(tried, (uint64_t)left << 32 | right))
            class->needs_gap = is_spoilt_by_touching(vocabulary, sentence, at);
    }
}

void gaps_find_needed(struct draft *draft) {
    struct rng rng = rng_from(0, 0);
    struct table tried = {0};
    u32_vec word = {0}, sentence = {0};
    for (uint32_t class = 0; class < draft->root; class ++) {
        word.count = 0;
        draft_add_words(draft, &class, 1, 0, NULL, &word);
        for (int draw = 0; draw < DRAWS && draft->facts.items[class].mentions.count; draw++) {
            struct surroundings around = {0};
            draft_surround(draft, class, CLIMBS, DETOURS, &rng, &around);
            surroundings_fill(&around, &word, &sentence);
            surroundings_free(&around);
            try_neighbours(draft->vocabulary, &sentence, &tried);
        }
    }
    vec_free(&word);
    vec_free(&sentence);
    table_free(&tried);
}
