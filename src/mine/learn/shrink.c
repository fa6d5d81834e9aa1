#include "mine/learn/shrink.h"

/* Up to this length every stretch is tried; of longer ones, fewer and fewer. */
enum { SHORT_STRETCH = 12 };

struct sentence_cutter {
    const struct net_alphabet *alphabet;
    sentence_test *test;
    void *context;
    struct buf *sentence, trial;
    uint8_t atom; /* a name, or else some other open letter */
};

static bool try_parts(struct sentence_cutter *cutter, struct bytes first, struct bytes second,
                      struct bytes third) {
    buf_set(&cutter->trial, first);
    buf_add(&cutter->trial, second);
    buf_add(&cutter->trial, third);
    if (!cutter->test(cutter->context, buf_bytes(&cutter->trial))) return false;
    buf_set(cutter->sentence, buf_bytes(&cutter->trial));
    return true;
}

/* Drops the stretch, keeps only it, drops its two ends, or puts the atom in its place. */
static bool try_stretch(struct sentence_cutter *cutter, size_t start, size_t end) {
    const struct net_alphabet *alphabet = cutter->alphabet;
    struct bytes all = buf_bytes(cutter->sentence), none = {0};
    struct bytes before = bytes_at(all.data, start), after = bytes_slice(all, end, all.size);
    if (try_parts(cutter, before, none, after)) return true;
    if (start && end < all.size && try_parts(cutter, none, bytes_slice(all, start, end), none))
        return true;
    if (end - start < 2) return false;
    if (letter_is_syntax(alphabet, all.data[start]) &&
        letter_is_syntax(alphabet, all.data[end - 1]) &&
        try_parts(cutter, before, bytes_slice(all, start + 1, end - 1), after))
        return true;
    return alphabet->is_spaced && try_parts(cutter, before, bytes_at(&cutter->atom, 1), after);
}

static bool cut_stretches(struct sentence_cutter *cutter) {
    struct buf *sentence = cutter->sentence;
    size_t before = sentence->size;
    for (size_t length = before; length;) {
        length = length > SHORT_STRETCH ? length * 4 / 5 : length - 1;
        size_t stride = cutter->alphabet->is_spaced ? 1 : length / SHORT_STRETCH + 1;
        for (size_t start = 0; length && start + length <= sentence->size &&
                               !subject_spent(cutter->alphabet->subject);)
            if (length == sentence->size || !try_stretch(cutter, start, start + length))
                start += stride;
    }
    return sentence->size < before;
}

static bool try_letter(struct sentence_cutter *cutter, size_t at, uint8_t letter) {
    struct bytes all = buf_bytes(cutter->sentence);
    return try_parts(cutter, bytes_at(all.data, at), bytes_at(&letter, 1),
                     bytes_slice(all, at + 1, all.size));
}

static void make_plain(struct sentence_cutter *cutter, size_t at) {
    const struct net_alphabet *alphabet = cutter->alphabet;
    struct bytes variants = letter_at(alphabet, cutter->atom)->variants;
    uint8_t own = cutter->sentence->data[at];
    /* Over bytes, a name may be spelt as the very letter that a keyword has there. */
    if (own == cutter->atom ||
        (!alphabet->is_spaced && variants.size && memchr(variants.data, own, variants.size) &&
         !try_letter(cutter, at, 'w')))
        return;
    if (!try_letter(cutter, at, cutter->atom) && !alphabet->is_spaced) try_letter(cutter, at, '1');
}

void shrink_sentence(const struct net_alphabet *alphabet, struct buf *sentence, sentence_test *test,
                     void *context) {
    struct sentence_cutter cutter = {alphabet, test, context, .sentence = sentence};
    cutter.atom = (uint8_t)alphabet_usual(alphabet, &alphabet->usable);
    while (cut_stretches(&cutter)) continue;
    for (size_t at = 0; at < sentence->size; at++) make_plain(&cutter, at);
    buf_free(&cutter.trial);
}
