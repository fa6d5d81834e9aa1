#include "fuzz/corpus.h"

#include <pthread.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/hash.h"

struct corpus {
    char *folder;
    pthread_mutex_t lock;
    atomic_size_t count;
    VEC(const struct entry *) entries;
    struct table buckets, valid_buckets; /* for each edge, a bit for each bucket */
    struct table texts; /* hashes; an input is kept again if it turns out to be valid */
    struct corpus_totals totals;
    struct arena arena;
    u32_vec fresh;
};

uint32_t input_cost(size_t size, const uint32_t *features, size_t count) {
    enum { PER_RUN = 100, PER_BYTE = 4 };
    static const uint8_t typical_count[FEATURES_PER_EDGE] = {1, 2, 3, 5, 11, 22, 64, 200};
    size_t cost = PER_RUN + PER_BYTE * size;
    for (size_t i = 0; i < count; i++) cost += typical_count[features[i] % FEATURES_PER_EDGE];
    return (uint32_t)min_size(cost, UINT32_MAX);
}

struct corpus *corpus_open(const char *out, harrier_error *err) {
    struct corpus *corpus = mem_new(1, sizeof *corpus);
    corpus->folder = path_join(out, "corpus");
    pthread_mutex_init(&corpus->lock, NULL);
    if (folder_make(corpus->folder, err)) return corpus;
    corpus_close(corpus);
    return NULL;
}

void corpus_close(struct corpus *corpus) {
    if (!corpus) return;
    pthread_mutex_destroy(&corpus->lock);
    vec_free(&corpus->entries);
    vec_free(&corpus->fresh);
    table_free(&corpus->buckets);
    table_free(&corpus->valid_buckets);
    table_free(&corpus->texts);
    arena_free(&corpus->arena);
    free(corpus->folder);
    free(corpus);
}

const char *corpus_folder(const struct corpus *corpus) { return corpus->folder; }

enum news { NO_NEWS, NEW_COUNT, NEW_EDGE };

static enum news claim(struct table *buckets, uint32_t feature) {
    uint32_t edge = feature / FEATURES_PER_EDGE, bit = 1U << feature % FEATURES_PER_EDGE;
    uint32_t known = table_get(buckets, edge);
    if (known != NONE && known & bit) return NO_NEWS;
    table_put(buckets, edge, known == NONE ? bit : known | bit);
    return known == NONE ? NEW_EDGE : NEW_COUNT;
}

/* Leaves the new features in `fresh`, and returns how many are of new edges. */
static uint32_t claim_features(struct corpus *corpus, const struct entry *candidate) {
    uint32_t new_edges = 0;
    corpus->fresh.count = 0;
    for (uint32_t i = 0; i < candidate->feature_count; i++) {
        uint32_t feature = candidate->features[i];
        enum news news = claim(&corpus->buckets, feature);
        if (candidate->valid) news = claim(&corpus->valid_buckets, feature);
        new_edges += news == NEW_EDGE;
        if (news != NO_NEWS) vec_push(&corpus->fresh, feature);
    }
    return new_edges;
}

static const struct entry *add(struct corpus *corpus, const struct entry *candidate,
                               unsigned flags) {
    uint32_t new_edges = claim_features(corpus, candidate);
    const u32_vec *fresh = &corpus->fresh;
    if (!fresh->count && !(flags & KEEP_ANYWAY)) return NULL;
    struct entry *entry = arena_copy(&corpus->arena, candidate, sizeof *entry);
    entry->text = arena_bytes(&corpus->arena, candidate->text);
    entry->features = arena_copy(&corpus->arena, fresh->items, fresh->count * sizeof *fresh->items);
    entry->feature_count = (uint32_t)fresh->count;
    entry->new_edges = new_edges;
    vec_push(&corpus->entries, entry);
    corpus->count = corpus->entries.count;
    bool stored = !(flags & NEVER_STORED) && table_add(&corpus->texts, hash_bytes(entry->text));
    corpus->totals = (struct corpus_totals){.stored = corpus->totals.stored + stored,
                                            .bytes = corpus->totals.bytes + entry->text.size,
                                            .edges = corpus->buckets.count,
                                            .last_added = clock_now()};
    return entry;
}

bool corpus_offer(struct corpus *corpus, const struct entry *candidate, unsigned flags,
                  const struct entry **kept, harrier_error *err) {
    pthread_mutex_lock(&corpus->lock);
    *kept = add(corpus, candidate, flags);
    pthread_mutex_unlock(&corpus->lock);
    if (!*kept || flags & (ALREADY_STORED | NEVER_STORED)) return true;
    char *path = path_join(corpus->folder, digest_of(candidate->text).hex);
    bool ok = path_exists(path) || file_write(path, candidate->text, err);
    free(path);
    return ok;
}

void corpus_list_new_edges(struct corpus *corpus, const struct entry *candidate,
                           u32_vec *features) {
    const struct table *buckets = candidate->valid ? &corpus->valid_buckets : &corpus->buckets;
    pthread_mutex_lock(&corpus->lock);
    for (uint32_t i = 0; i < candidate->feature_count; i++)
        if (table_get(buckets, candidate->features[i] / FEATURES_PER_EDGE) == NONE)
            vec_push(features, candidate->features[i]);
    pthread_mutex_unlock(&corpus->lock);
}

size_t corpus_count(const struct corpus *corpus) { return corpus->count; }

const struct entry *corpus_entry(struct corpus *corpus, size_t index) {
    pthread_mutex_lock(&corpus->lock);
    const struct entry *entry = corpus->entries.items[index];
    pthread_mutex_unlock(&corpus->lock);
    return entry;
}

struct corpus_totals corpus_totals(struct corpus *corpus) {
    pthread_mutex_lock(&corpus->lock);
    struct corpus_totals totals = corpus->totals;
    pthread_mutex_unlock(&corpus->lock);
    return totals;
}
