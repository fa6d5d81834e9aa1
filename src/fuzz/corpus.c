#include "fuzz/corpus.h"

#include <pthread.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/hash.h"
#include "fuzz/cold_store.h"

enum { UNSTABLE_COST = 256, LONG_INPUT = 1024 };
/* Inline edges are numbered densely, and each kept input looks up thousands. */
enum { DIRECT_KEYS = 1 << 21 };

/* The cheapest entry for each of a slot's features, and for the slot at any count. */
struct slot_holders {
    uint32_t best[FEATURES_PER_EDGE], favoured;
    uint32_t entries; /* that have it, among those kept for a new slot */
};

/* An entry, and the number of features and of slots for which it is the cheapest. */
struct corpus_member {
    const struct entry *entry;
    uint32_t cost, best_for, favoured_for;
};

struct corpus {
    char *folder;
    pthread_mutex_t lock;
    atomic_size_t count;
    VEC(struct corpus_member) members;
    /* Each is there twice: among all inputs, and among the valid ones. */
    VEC(struct slot_holders) slots;
    u32_vec low_slots; /* indices, for the keys below DIRECT_KEYS; may be NONE */
    struct table high_slots;
    struct table texts; /* hashes; an input is kept again if it turns out to be valid */
    struct corpus_totals totals;
    struct arena arena;
    struct cold_store long_texts; /* most of the bytes, and seldom picked; never once retired */
    u32_vec fresh;
};

uint32_t input_cost(size_t size, const uint32_t *features, size_t count) {
    enum { PER_RUN = 100, PER_BYTE = 4 };
    static const uint8_t typical_count[FEATURES_PER_EDGE] = {1, 2, 3, 5, 11, 22, 64, 200};
    size_t cost = PER_RUN + PER_BYTE * size;
    for (size_t i = 0; i < count; i++) cost += typical_count[feature_bucket(features[i])];
    return (uint32_t)min_size(cost, UINT32_MAX);
}

struct corpus *corpus_open(const char *out, harrier_error *err) {
    struct corpus *corpus = mem_new(1, sizeof *corpus);
    corpus->folder = path_join(out, "corpus");
    pthread_mutex_init(&corpus->lock, NULL);
    cold_store_open(&corpus->long_texts, out);
    if (folder_make(corpus->folder, err)) return corpus;
    corpus_close(corpus);
    return NULL;
}

void corpus_forget(struct corpus *corpus) {
    corpus->count = 0;
    corpus->totals = (struct corpus_totals){0};
    vec_free(&corpus->members);
    vec_free(&corpus->slots);
    vec_free(&corpus->fresh);
    vec_free(&corpus->low_slots);
    table_free(&corpus->high_slots);
    table_free(&corpus->texts);
    arena_free(&corpus->arena);
}

void corpus_close(struct corpus *corpus) {
    if (!corpus) return;
    corpus_forget(corpus);
    cold_store_close(&corpus->long_texts);
    pthread_mutex_destroy(&corpus->lock);
    free(corpus->folder);
    free(corpus);
}

const char *corpus_folder(const struct corpus *corpus) { return corpus->folder; }

static uint64_t slot_key(uint32_t feature, bool valid) {
    return (uint64_t)feature_slot(feature) << 1 | valid;
}

static struct slot_holders *find_slot(const struct corpus *corpus, uint32_t feature, bool valid) {
    uint64_t key = slot_key(feature, valid);
    uint32_t index = key < corpus->low_slots.count ? corpus->low_slots.items[key]
                                                   : table_get(&corpus->high_slots, key);
    return index == NONE ? NULL : &corpus->slots.items[index];
}

static struct slot_holders *add_slot(struct corpus *corpus, uint32_t feature, bool valid) {
    struct slot_holders slot = {.favoured = NONE};
    for (size_t bucket = 0; bucket < FEATURES_PER_EDGE; bucket++) slot.best[bucket] = NONE;
    uint64_t key = slot_key(feature, valid);
    if (key < DIRECT_KEYS) {
        while (corpus->low_slots.count <= key) vec_push(&corpus->low_slots, NONE);
        corpus->low_slots.items[key] = (uint32_t)corpus->slots.count;
    } else {
        table_put(&corpus->high_slots, key, (uint32_t)corpus->slots.count);
    }
    vec_push(&corpus->slots, slot);
    corpus->totals.edges += !valid && feature_domain(feature) == DOMAIN_EDGE;
    return &vec_last(&corpus->slots);
}

/* Leaves the new features in `fresh`, and returns how many are of new slots. */
static uint32_t list_fresh(struct corpus *corpus, const struct entry *candidate) {
    uint32_t new_slots = 0;
    corpus->fresh.count = 0;
    for (uint32_t i = 0; i < candidate->feature_count; i++) {
        uint32_t feature = candidate->features[i];
        const struct slot_holders *slot = find_slot(corpus, feature, candidate->valid);
        new_slots += !slot;
        if (!slot || slot->best[feature_bucket(feature)] == NONE) vec_push(&corpus->fresh, feature);
    }
    return new_slots;
}

/* Puts the newest member in `*holder` if it is cheaper. Sets `loser` to the one that was there. */
static bool displace(struct corpus *corpus, uint32_t *holder, struct corpus_member **loser) {
    *loser = *holder == NONE ? NULL : &corpus->members.items[*holder];
    if (*loser && (*loser)->cost <= vec_last(&corpus->members).cost) return false;
    *holder = (uint32_t)corpus->members.count - 1;
    return true;
}

static void contest(struct corpus *corpus, uint32_t feature, bool valid) {
    struct corpus_member *newest = &vec_last(&corpus->members), *loser;
    struct slot_holders *slot = find_slot(corpus, feature, valid);
    if (!slot) slot = add_slot(corpus, feature, valid);
    slot->entries += newest->entry->new_edges > 0;
    if (displace(corpus, &slot->best[feature_bucket(feature)], &loser)) {
        newest->best_for++;
        corpus->totals.retired += loser && !--loser->best_for;
    }
    if (displace(corpus, &slot->favoured, &loser)) {
        corpus->totals.favoured += !newest->favoured_for++;
        corpus->totals.favoured -= loser && !--loser->favoured_for;
    }
}

static bool would_replace(const struct corpus *corpus, const struct entry *candidate) {
    for (size_t i = 0; i < candidate->feature_count; i++) {
        const struct slot_holders *slot = find_slot(corpus, candidate->features[i], true);
        const struct corpus_member *best = slot ? &corpus->members.items[slot->favoured] : NULL;
        if (best && best->cost > candidate->cost &&
            best->entry->text.size >= max_size(LONG_INPUT, 2 * candidate->text.size))
            return true;
    }
    return false;
}

bool corpus_would_replace(struct corpus *corpus, const struct entry *candidate) {
    pthread_mutex_lock(&corpus->lock);
    bool would = would_replace(corpus, candidate);
    pthread_mutex_unlock(&corpus->lock);
    return would;
}

static const struct entry *add(struct corpus *corpus, const struct entry *candidate,
                               unsigned flags) {
    uint32_t new_edges = list_fresh(corpus, candidate);
    const u32_vec *fresh = &corpus->fresh;
    if (!new_edges && flags & REPLACES) new_edges = would_replace(corpus, candidate);
    if (!fresh->count && !new_edges && !(flags & KEEP_ANYWAY)) return NULL;
    struct entry *entry = arena_copy(&corpus->arena, candidate, sizeof *entry);
    if (entry->text.size < LONG_INPUT || !cold_store_add(&corpus->long_texts, &entry->text))
        entry->text = arena_bytes(&corpus->arena, candidate->text);
    entry->hash = hash_bytes(candidate->text);
    entry->features = arena_copy(&corpus->arena, fresh->items, fresh->count * sizeof *fresh->items);
    entry->feature_count = (uint32_t)fresh->count;
    entry->new_edges = flags & UNSTABLE ? 0 : new_edges;
    if (flags & UNSTABLE)
        entry->cost = (uint32_t)min_size((size_t)entry->cost * UNSTABLE_COST, UINT32_MAX);
    vec_push(&corpus->members,
             (struct corpus_member){entry, entry->cost, .best_for = flags & KEEP_ANYWAY});
    for (uint32_t i = 0; i < candidate->feature_count; i++) {
        contest(corpus, candidate->features[i], false);
        if (candidate->valid) contest(corpus, candidate->features[i], true);
    }
    corpus->count = corpus->members.count;
    corpus->totals.stored += !(flags & NEVER_STORED) && table_add(&corpus->texts, entry->hash);
    corpus->totals.bytes += entry->text.size;
    corpus->totals.last_added = clock_now();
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
    pthread_mutex_lock(&corpus->lock);
    for (uint32_t i = 0; i < candidate->feature_count; i++)
        if (!find_slot(corpus, candidate->features[i], candidate->valid))
            vec_push(features, candidate->features[i]);
    pthread_mutex_unlock(&corpus->lock);
}

size_t corpus_count(const struct corpus *corpus) { return corpus->count; }

const struct entry *corpus_entry(struct corpus *corpus, size_t index) {
    pthread_mutex_lock(&corpus->lock);
    const struct entry *entry = corpus->members.items[index].entry;
    pthread_mutex_unlock(&corpus->lock);
    return entry;
}

void corpus_rate(struct corpus *corpus, struct rating *ratings, size_t count) {
    pthread_mutex_lock(&corpus->lock);
    for (size_t i = 0; i < count; i++)
        ratings[i] = (struct rating){.retired = !corpus->members.items[i].best_for};
    vec_each (slot, &corpus->slots) {
        if (slot->favoured < count)
            ratings[slot->favoured].rarity += 1 / (float)max_size(slot->entries, 1);
    }
    pthread_mutex_unlock(&corpus->lock);
}

void corpus_shed(struct corpus *corpus) {
    pthread_mutex_lock(&corpus->lock);
    cold_store_shed(&corpus->long_texts);
    pthread_mutex_unlock(&corpus->lock);
}

struct corpus_totals corpus_totals(struct corpus *corpus) {
    pthread_mutex_lock(&corpus->lock);
    struct corpus_totals totals = corpus->totals;
    pthread_mutex_unlock(&corpus->lock);
    return totals;
}
