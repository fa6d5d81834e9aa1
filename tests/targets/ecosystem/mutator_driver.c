/* Calls a plug-in as its engine would, and prints what it returns, a line each.
 *     mutator_driver mutate|cross|fuzz INPUT DONOR MAX-SIZE
 *     mutator_driver trim INPUT WORD      trims while the word stays, and prints every candidate */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HOOK __attribute__((weak))

HOOK size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t max_size, unsigned seed);
HOOK size_t LLVMFuzzerCustomCrossOver(const char *first, size_t first_size, const char *second,
                                      size_t second_size, char *out, size_t max_size,
                                      unsigned seed);
HOOK void *afl_custom_init(void *afl, unsigned seed);
HOOK void afl_custom_deinit(void *state);
HOOK size_t afl_custom_fuzz(void *state, const char *input, size_t size, char **out,
                            const char *donor, size_t donor_size, size_t max_size);
HOOK int32_t afl_custom_init_trim(void *state, const char *input, size_t size);
HOOK size_t afl_custom_trim(void *state, char **out);
HOOK int32_t afl_custom_post_trim(void *state, uint8_t success);

enum { MUTANTS = 300 };

static void print(const char *text, size_t size) { printf("%.*s\n", (int)size, text); }

/* Each seed comes twice. */
static void as_libfuzzer(int cross, const char *input, const char *donor, size_t max_size) {
    char *data = malloc(max_size);
    for (unsigned i = 0; i < 2 * MUTANTS; i++) {
        memcpy(data, input, strlen(input));
        print(data, cross ? LLVMFuzzerCustomCrossOver(input, strlen(input), donor, strlen(donor),
                                                      data, max_size, i % MUTANTS)
                          : LLVMFuzzerCustomMutator(data, strlen(input), max_size, i % MUTANTS));
    }
    free(data);
}

static void fuzz_as_afl(void *state, const char *input, const char *donor, size_t max_size) {
    for (int i = 0; i < MUTANTS; i++) {
        char *out = NULL;
        size_t size =
            afl_custom_fuzz(state, input, strlen(input), &out, donor, strlen(donor), max_size);
        if (!out) abort();
        print(out, size);
    }
}

static void trim_as_afl(void *state, const char *input, const char *word) {
    afl_custom_init_trim(state, input, strlen(input)); /* AFL may abandon one */
    int32_t steps = afl_custom_init_trim(state, input, strlen(input));
    for (int32_t step = 0; step < steps;) {
        char *out;
        size_t size = afl_custom_trim(state, &out);
        print(out, size);
        step = afl_custom_post_trim(state, memmem(out, size, word, strlen(word)) != NULL);
    }
}

int main(int argc, char **argv) {
    size_t max_size = argc > 4 ? strtoul(argv[4], NULL, 10) : 1;
    if (argv[1][0] == 'm' || argv[1][0] == 'c') {
        as_libfuzzer(argv[1][0] == 'c', argv[2], argv[3], max_size);
        return 0;
    }
    void *state = afl_custom_init(NULL, 1);
    if (argv[1][0] == 'f')
        fuzz_as_afl(state, argv[2], argv[3], max_size);
    else
        trim_as_afl(state, argv[2], argv[3]);
    afl_custom_deinit(state);
    return 0;
}
