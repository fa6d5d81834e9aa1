/* Cuts the code points into runs at every edge of every set, and joins the runs that lie in the
 * same sets into classes. */
#include "base/hash.h"
#include "base/text.h"
#include "grammar/lexer_rules.h"

/* Every state of the automaton has a row this wide. Real grammars have under two hundred. */
enum { CLASS_LIMIT = 4096 };

static int ascending(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void list_used_sets(struct lexer *lexer) {
    struct table seen = {0};
    vec_each (node, &lexer->nodes)
        if (node->kind == NODE_CHAR && table_add(&seen, node->index))
            vec_push(&lexer->alphabet.sets, node->index);
    table_free(&seen);
}

static void cut_runs(struct lexer *lexer) {
    u32_vec *starts = &lexer->alphabet.starts;
    for (uint32_t c = 0; c <= 128; c++) vec_push(starts, c);
    vec_push(starts, 0xa1); /* the first printable character after ASCII */
    vec_each (set, &lexer->alphabet.sets) {
        struct char_ranges ranges = lexer_set(lexer, *set);
        vec_each (range, &ranges) {
            vec_push(starts, range->first);
            if (range->last < LAST_CODE_POINT) vec_push(starts, range->last + 1);
        }
    }
    vec_sort(starts, ascending);
    size_t kept = 0;
    vec_each (start, starts)
        if (!kept || *start != starts->items[kept - 1]) starts->items[kept++] = *start;
    starts->count = kept;
}

static size_t run_of(const struct alphabet *alphabet, uint32_t code_point) {
    size_t low = 0, high = alphabet->starts.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (alphabet->starts.items[middle] <= code_point)
            low = middle;
        else
            high = middle;
    }
    return low;
}

uint32_t alphabet_class(const struct alphabet *alphabet, uint32_t code_point) {
    return alphabet->classes.items[run_of(alphabet, code_point)];
}

/* For each run, a hash of the sets that it lies in. */
static uint64_t *sign_runs(const struct lexer *lexer) {
    const struct alphabet *alphabet = &lexer->alphabet;
    size_t count = alphabet->starts.count;
    uint64_t *signatures = mem_new(count + 1, sizeof *signatures);
    vec_each (set, &lexer->alphabet.sets) {
        struct char_ranges ranges = lexer_set(lexer, *set);
        vec_each (range, &ranges) {
            signatures[run_of(alphabet, range->first)] ^= hash_mix(1, *set);
            signatures[run_of(alphabet, range->last) + 1] ^= hash_mix(1, *set);
        }
    }
    for (size_t run = 1; run < count; run++) signatures[run] ^= signatures[run - 1];
    return signatures;
}

/* Lower is plainer: what a person would choose for an example. */
static unsigned oddness(uint32_t c) {
    if (c >= 'a' && c <= 'z') return 0;
    if (c >= '0' && c <= '9') return 1;
    if (c >= 'A' && c <= 'Z') return 2;
    if (c >= ' ' && c <= '~') return 3;
    if (c == '\n') return 4;
    if (c == '\t' || c == '\r') return 5;
    if (c == 0) return 8;
    return c < 128 || c > 0xa0 ? 6 : 7;
}

enum { ODDEST = 8 };

static void number_classes(struct lexer *lexer) {
    struct alphabet *alphabet = &lexer->alphabet;
    uint64_t *signatures = sign_runs(lexer);
    struct table classes = {0};
    alphabet->samples = arena_new(&lexer->arena, alphabet->starts.count, sizeof(uint32_t));
    vec_each (start, &alphabet->starts) vec_push(&alphabet->classes, NONE);
    for (unsigned level = 0; level <= ODDEST; level++) {
        for (size_t run = 0; run < alphabet->starts.count; run++) {
            if (oddness(alphabet->starts.items[run]) != level) continue;
            if (table_get(&classes, signatures[run]) == NONE) {
                alphabet->samples[alphabet->class_count] = alphabet->starts.items[run];
                table_put(&classes, signatures[run], alphabet->class_count++);
            }
            alphabet->classes.items[run] = table_get(&classes, signatures[run]);
        }
    }
    table_free(&classes);
    free(signatures);
}

uint32_t *alphabet_allowed_samples(const struct alphabet *alphabet,
                                   const struct byte_class *allowed) {
    uint32_t *samples = mem_new(alphabet->class_count, sizeof *samples);
    memset(samples, 0xff, alphabet->class_count * sizeof *samples);
    struct buf text = {0};
    for (size_t run = 0; run < alphabet->starts.count; run++) {
        uint32_t c = alphabet->starts.items[run], *best = &samples[alphabet->classes.items[run]];
        text.size = 0;
        utf8_add(&text, c);
        bool usable = *best == NONE || oddness(c) < oddness(*best);
        for (size_t i = 0; i < text.size; i++) usable &= class_has(allowed, text.data[i]);
        if (usable) *best = c;
    }
    buf_free(&text);
    return samples;
}

bool lexer_build_alphabet(struct lexer *lexer, harrier_error *err) {
    struct alphabet *alphabet = &lexer->alphabet;
    list_used_sets(lexer);
    cut_runs(lexer);
    number_classes(lexer);
    if (alphabet->class_count > CLASS_LIMIT) {
        struct place place = lexer->rules.items[0].place;
        return fail_at(err, place.source, place.offset,
                       "the lexer's rules tell %u kinds of character apart; the limit is %d",
                       alphabet->class_count, CLASS_LIMIT);
    }
    for (uint32_t c = 0; c < 128; c++) alphabet->of_ascii[c] = (uint16_t)alphabet->classes.items[c];
    alphabet->words = (alphabet->class_count + 63) / 64;
    alphabet->members =
        arena_new(&lexer->arena, lexer->sets.strings.count * alphabet->words, sizeof(uint64_t));
    vec_each (set, &lexer->alphabet.sets) {
        struct char_ranges ranges = lexer_set(lexer, *set);
        for (uint32_t i = 0; i < alphabet->class_count; i++)
            if (char_ranges_have(ranges.items, ranges.count, alphabet->samples[i]))
                alphabet->members[*set * alphabet->words + i / 64] |= (uint64_t)1 << i % 64;
    }
    return true;
}
