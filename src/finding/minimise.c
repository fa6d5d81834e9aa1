#include "finding/minimise.h"

#include <ctype.h>

#include "base/hash.h"
#include "base/table.h"

/* Halving misses a word that straddles its cuts, so short cuts are also tried everywhere. */
enum { LONGEST_WINDOW = 12, WINDOW_INPUT_LIMIT = 256 };
/* Brackets and quotes go only in pairs, and the pairs grow with the square of the size. */
enum { PAIR_INPUT_LIMIT = 40 };

struct search {
    struct shrink_test test;
    struct buf best, candidate;
    struct table dropped;
    bool stopped;
};

static enum shrink_answer ask(void *context, struct bytes candidate) {
    struct search *search = context;
    if (search->stopped) return SHRINK_STOP;
    if (bytes_equal(candidate, buf_bytes(&search->best))) return SHRINK_KEEP;
    uint64_t hash = hash_bytes(candidate);
    if (candidate.size > search->best.size || table_get(&search->dropped, hash) != NONE)
        return SHRINK_DROP;
    enum shrink_answer answer = search->test.ask(search->test.context, candidate);
    if (answer == SHRINK_KEEP) buf_set(&search->best, candidate);
    if (answer == SHRINK_DROP) table_add(&search->dropped, hash);
    search->stopped = answer == SHRINK_STOP;
    return answer;
}

static bool try_candidate(struct search *search) {
    return ask(search, buf_bytes(&search->candidate)) == SHRINK_KEEP;
}

static bool try_cut(struct search *search, size_t start, size_t length) {
    struct bytes best = buf_bytes(&search->best);
    buf_set(&search->candidate, bytes_slice(best, 0, start));
    buf_add(&search->candidate, bytes_slice(best, min_size(start + length, best.size), best.size));
    return try_candidate(search);
}

/* From the end, where a cut cannot shift the fields of a binary format. */
static void cut_blocks(struct search *search) {
    size_t length = 1;
    while (length < search->best.size) length *= 2;
    for (; length && !search->stopped; length /= 2)
        for (size_t block = (search->best.size + length - 1) / length; block-- && !search->stopped;)
            try_cut(search, block * length, length);
}

static void cut_windows(struct search *search) {
    if (search->best.size > WINDOW_INPUT_LIMIT) return;
    for (size_t length = 2; length <= LONGEST_WINDOW; length++)
        for (size_t at = 0; at + length <= search->best.size && !search->stopped;)
            at += !try_cut(search, at, length);
}

static void cut_pairs(struct search *search) {
    if (search->best.size > PAIR_INPUT_LIMIT) return;
    for (size_t first = 0; first < search->best.size; first++) {
        for (size_t second = first + 2; second < search->best.size && !search->stopped; second++) {
            if (!ispunct(search->best.data[first]) || !ispunct(search->best.data[second])) continue;
            buf_set(&search->candidate, buf_bytes(&search->best));
            buf_replace(&search->candidate, second, second + 1, bytes_of(""));
            buf_replace(&search->candidate, first, first + 1, bytes_of(""));
            if (try_candidate(search)) second = first + 1;
        }
    }
}

static bool is_odd(uint8_t byte) { return byte != '\n' && (byte < ' ' || byte > '~'); }

/* An odd byte that is left is then one that matters. */
static void replace_odd_bytes(struct search *search) {
    for (size_t length = search->best.size; length && !search->stopped; length /= 2) {
        for (size_t start = 0; start < search->best.size && !search->stopped; start += length) {
            size_t end = min_size(start + length, search->best.size), first = start;
            while (first < end && !is_odd(search->best.data[first])) first++;
            if (first == end) continue;
            buf_set(&search->candidate, buf_bytes(&search->best));
            for (size_t i = first; i < end; i++)
                if (is_odd(search->candidate.data[i])) search->candidate.data[i] = '0';
            try_candidate(search);
        }
    }
}

void minimise(struct buf *input, struct shrinker shrinker, struct shrink_test test) {
    struct search search = {.test = test};
    buf_set(&search.best, buf_bytes(input));
    for (size_t before = SIZE_MAX; search.best.size < before && !search.stopped;) {
        before = search.best.size;
        buf_set(input, buf_bytes(&search.best));
        if (shrinker.shrink)
            shrinker.shrink(shrinker.context, input, (struct shrink_test){ask, &search});
        cut_blocks(&search);
        if (search.best.size < before) continue;
        cut_windows(&search);
        cut_pairs(&search);
    }
    replace_odd_bytes(&search);
    buf_set(input, buf_bytes(&search.best));
    buf_free(&search.best);
    buf_free(&search.candidate);
    table_free(&search.dropped);
}
