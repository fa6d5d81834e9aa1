/* libharrier-afl.so, a custom mutator for AFL++. It never looks inside AFL's state, so one library
 * suits every version. AFL's own mutators still run, in a stage after this one. */
#include "plugins/find_grammar.h"
#include "plugins/mutator.h"
#include "plugins/trimmer.h"

struct plugin {
    struct mutator *mutator;
    struct trimmer *trimmer;
    struct rng rng;
    struct buf out;
    int32_t trim_step;
};

HARRIER_API struct plugin *afl_custom_init(void *afl, unsigned seed);
HARRIER_API void afl_custom_deinit(struct plugin *plugin);
HARRIER_API size_t afl_custom_fuzz(struct plugin *plugin, const uint8_t *input, size_t size,
                                   uint8_t **out, const uint8_t *donor, size_t donor_size,
                                   size_t max_size);
HARRIER_API const char *afl_custom_describe(struct plugin *plugin, size_t max_length);
HARRIER_API int32_t afl_custom_init_trim(struct plugin *plugin, const uint8_t *input, size_t size);
HARRIER_API size_t afl_custom_trim(struct plugin *plugin, uint8_t **out);
HARRIER_API int32_t afl_custom_post_trim(struct plugin *plugin, uint8_t success);

enum {
    /* Runs that trimming one input may cost; AFL's own takes up to about a thousand. */
    TRIM_STEPS = 256,
    SPLICE_ODDS = 4,
    /* AFL allows 1 MiB, and a mutant of that size would cost as much as thousands of others. */
    MOST_GROWTH = 4096
};

struct plugin *afl_custom_init(void *afl, unsigned seed) {
    (void)afl;
    harrier_grammar *grammar = find_grammar();
    struct plugin *plugin = mem_new(1, sizeof *plugin);
    plugin->trimmer = trimmer_new(grammar);
    plugin->mutator = mutator_new(grammar);
    plugin->rng = rng_from(seed, 0);
    return plugin;
}

void afl_custom_deinit(struct plugin *plugin) {
    trimmer_free(plugin->trimmer);
    mutator_free(plugin->mutator);
    buf_free(&plugin->out);
    free(plugin);
}

/* A null pointer is fatal to AFL, even with a size of 0. */
static size_t hand_over(struct plugin *plugin, uint8_t **out) {
    *out = (uint8_t *)buf_text(&plugin->out);
    return plugin->out.size;
}

size_t afl_custom_fuzz(struct plugin *plugin, const uint8_t *input, size_t size, uint8_t **out,
                       const uint8_t *donor, size_t donor_size, size_t max_size) {
    bool splice = donor && rng_one_in(&plugin->rng, SPLICE_ODDS);
    if (!mutator_mutate(plugin->mutator, &plugin->rng, bytes_at(input, size),
                        bytes_at(donor, splice ? donor_size : 0),
                        min_size(max_size, size + MOST_GROWTH), &plugin->out))
        plugin->out.size = 0;
    return hand_over(plugin, out);
}

/* It goes into the names of the files in AFL's queue. */
const char *afl_custom_describe(struct plugin *plugin, size_t max_length) {
    (void)plugin;
    return max_length >= sizeof "harrier" ? "harrier" : "";
}

int32_t afl_custom_init_trim(struct plugin *plugin, const uint8_t *input, size_t size) {
    struct bytes text = bytes_at(input, size);
    plugin->trim_step = 0;
    bool any = trimmer_start(plugin->trimmer, text, mutator_is_sentence(plugin->mutator, text));
    return any ? TRIM_STEPS : 0;
}

size_t afl_custom_trim(struct plugin *plugin, uint8_t **out) {
    buf_set(&plugin->out, trimmer_candidate(plugin->trimmer));
    return hand_over(plugin, out);
}

int32_t afl_custom_post_trim(struct plugin *plugin, uint8_t success) {
    return trimmer_answer(plugin->trimmer, success) ? ++plugin->trim_step : TRIM_STEPS;
}
