/* libharrier-libfuzzer.a. A custom mutator takes the place of libFuzzer's own, so this one hands a
 * share of the calls back: grammars win in parsers, and bytes win in lexers. */
#include "plugins/find_grammar.h"
#include "plugins/mutator.h"

__attribute__((weak)) HARRIER_API size_t LLVMFuzzerMutate(uint8_t *data, size_t size,
                                                          size_t max_size);
HARRIER_API size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
                                           unsigned seed);
HARRIER_API size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size,
                                             const uint8_t *second, size_t second_size,
                                             uint8_t *out, size_t max_size, unsigned seed);

/* Of a hundred calls of the mutator. libFuzzer calls the cross-over as often, which is all trees.
 */
enum { BYTE_SHARE = 70 };

/* Returns 0 if there is no mutant. */
static size_t mutate_into(uint8_t *out, size_t max_size, struct rng *rng, struct bytes input,
                          struct bytes donor) {
    /* libFuzzer gives a mutator no state. It is made on first use, so replays need no grammar. */
    static struct mutator *mutator;
    static struct buf mutant;
    if (!mutator) mutator = mutator_new(find_grammar());
    if (!mutator_mutate(mutator, rng, input, donor, max_size, &mutant)) return 0;
    memcpy(out, mutant.data, mutant.size);
    return mutant.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    struct rng rng = rng_from(seed, 0);
    bool by_bytes = LLVMFuzzerMutate && rng_below(&rng, 100) < BYTE_SHARE;
    size_t made =
        by_bytes ? 0 : mutate_into(data, max_size, &rng, bytes_at(data, size), bytes_of(""));
    if (made || !LLVMFuzzerMutate) return made;
    return LLVMFuzzerMutate(data, size, mutant_limit(&rng, size, max_size));
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t max_size, unsigned seed) {
    struct rng rng = rng_from(seed, 1);
    return mutate_into(out, max_size, &rng, bytes_at(first, first_size),
                       bytes_at(second, rng_one_in(&rng, 2) ? second_size : 0));
}
