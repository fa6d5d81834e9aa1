#include "finding/identity.h"

#include "base/hash.h"

enum { IDENTITY_VERSION = 1 };
/* Helpers that call helpers: more than this, and the callers are noise again. */
enum { FUNCTION_LIMIT = 6 };
/* A function that is on a stack this often is recursing, not merely used twice. */
enum { RECURSION_COUNT = 4 };

static size_t position_of(const name_vec *names, const char *name) {
    size_t at = 0;
    while (at < names->count && strcmp(names->items[at], name) != 0) at++;
    return at;
}

static bool contains(const name_vec *names, const char *name) {
    return position_of(names, name) < names->count;
}

static bool is_one_of(const char *kind, const char *const *kinds) {
    while (*kinds && strcmp(kind, *kinds) != 0) kinds++;
    return *kinds;
}

/* The program chose to stop, at a check of its own. */
static bool is_deliberate(const char *kind) {
    static const char *const kinds[] = {
        "SIGABRT", "SIGILL", "SIGTRAP", "assertion-failure", "uncaught-exception", "exit", NULL};
    return is_one_of(kind, kinds);
}

/* One stray pointer gives any of these, depending on what lies where it points. */
static bool is_stray_access(const char *kind) {
    static const char *const kinds[] = {"SIGSEGV",
                                        "SIGBUS",
                                        "heap-buffer-overflow",
                                        "heap-use-after-free",
                                        "stack-buffer-overflow",
                                        "stack-buffer-underflow",
                                        "dynamic-stack-buffer-overflow",
                                        "stack-use-after-scope",
                                        "stack-use-after-return",
                                        "global-buffer-overflow",
                                        "container-overflow",
                                        "use-after-poison",
                                        "negative-size-param",
                                        "memcpy-param-overlap",
                                        "unknown-crash",
                                        NULL};
    return is_one_of(kind, kinds);
}

static bool is_site_bound(const struct evidence *evidence) {
    bool undefined =
        evidence->sanitizer && !evidence->signal && strcmp(evidence->sanitizer, UBSAN_NAME) == 0;
    return is_deliberate(evidence->kind) || evidence_is(evidence, "SIGFPE") ||
           evidence_near_null(evidence) || (undefined && !evidence_is(evidence, "stack-overflow"));
}

/* Distinct functions in the order met. A recursion's functions thus appear once. */
static void add_own_functions(const frame_vec *frames, name_vec *names) {
    vec_each (frame, frames)
        if (frame->own && !contains(names, frame->function)) vec_push(names, frame->function);
}

/* Relative to the function, so that an edit elsewhere in the file leaves it alone. */
static uint32_t add_to_site(uint32_t site, const struct frame *frame) {
    return frame->line && !frame->line_guessed
               ? (uint32_t)hash_mix(site, frame->line - frame->function_line) | 1
               : 0;
}

static void blame_frames(const frame_vec *frames, struct identity *identity) {
    bool deliberate = is_deliberate(identity->kind);
    vec_each (frame, frames) {
        if (!frame->own && !*frame->module && identity->functions.count) return; /* smashed */
        if (!frame->own || contains(&identity->functions, frame->function)) continue;
        if (!identity->functions.count || (deliberate && identity->site))
            identity->site = add_to_site(identity->site, frame);
        vec_push(&identity->functions, frame->function);
        bool helper = frame->role == ROLE_HELPER || (frame->role == ROLE_SHORTHAND && deliberate);
        if (!helper || identity->functions.count == FUNCTION_LIMIT) return;
    }
}

static size_t occurrences(const frame_vec *frames, size_t end, const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < end; i++) count += strcmp(frames->items[i].function, name) == 0;
    return count;
}

/* Where a stack ran out is chance. The bug is the recursion: the functions that repeat within the
 * reach of the commonest one. */
static void blame_recursion(const frame_vec *frames, struct identity *identity) {
    const char *commonest = NULL;
    size_t most = RECURSION_COUNT - 1, end = frames->count;
    vec_each (name, &identity->context) {
        size_t count = occurrences(frames, end, *name);
        if (count > most) most = count, commonest = *name;
    }
    if (!commonest) return;
    while (strcmp(frames->items[end - 1].function, commonest) != 0) end--;
    vec_each (name, &identity->context)
        if (occurrences(frames, end, *name) >= max_size(RECURSION_COUNT - 1, most / 16))
            vec_push(&identity->functions, *name);
    vec_sort(&identity->functions, compare_strings);
}

/* Which side of a race is reported first is chance. */
static const frame_vec *racing_frames(const struct evidence *evidence) {
    const struct frame *first = first_own_frame(&evidence->frames);
    const struct frame *second = first_own_frame(&evidence->sides[0].frames);
    bool swap = second && (!first || strcmp(second->function, first->function) < 0);
    return swap ? &evidence->sides[0].frames : &evidence->frames;
}

void identity_of(const struct evidence *evidence, struct identity *identity) {
    identity_free(identity);
    if (evidence->trouble == TROUBLE_NONE) return;
    identity->trouble = evidence->trouble;
    identity->kind = evidence->kind;
    const frame_vec *frames =
        evidence_is(evidence, "data-race") ? racing_frames(evidence) : &evidence->frames;
    if (evidence_is_slow(evidence)) {
        const struct frame *innermost = first_own_frame(frames);
        if (innermost) vec_push(&identity->functions, innermost->function);
        vec_each (name, &evidence->passing) vec_push(&identity->context, *name);
        return;
    }
    add_own_functions(frames, &identity->context);
    if (evidence_is(evidence, "stack-overflow")) blame_recursion(frames, identity);
    if (identity->functions.count) return;
    blame_frames(frames, identity);
    identity->site_bound = is_site_bound(evidence);
    if (evidence->trouble == TROUBLE_MEMORY) identity->context.count = 0; /* None came and went. */
}

void identity_free(struct identity *identity) {
    vec_free(&identity->functions);
    vec_free(&identity->context);
    memset(identity, 0, sizeof *identity);
}

static name_vec copy_names(const name_vec *names, struct arena *arena) {
    name_vec copy = {0};
    vec_each (name, names) vec_push(&copy, arena_string(arena, *name));
    return copy;
}

struct identity identity_copy(const struct identity *identity, struct arena *arena) {
    struct identity copy = *identity;
    copy.kind = arena_string(arena, identity->kind);
    copy.functions = copy_names(&identity->functions, arena);
    copy.context = copy_names(&identity->context, arena);
    return copy;
}

static size_t count_shared(const name_vec *some, const name_vec *others) {
    size_t count = 0;
    vec_each (name, some) count += contains(others, *name);
    return count;
}

static bool same_functions(const struct identity *a, const struct identity *b) {
    if (a->functions.count != b->functions.count) return false;
    for (size_t i = 0; i < a->functions.count; i++)
        if (strcmp(a->functions.items[i], b->functions.items[i]) != 0) return false;
    return true;
}

/* Whether `b` went through all that `a` blames. */
static bool is_detour(const struct identity *a, const struct identity *b) {
    return count_shared(&a->functions, &b->context) == a->functions.count;
}

static bool are_related(const struct identity *a, const struct identity *b) {
    if (!a->functions.count || !b->functions.count) return false;
    if (strcmp(a->kind, "stack-overflow") == 0) return count_shared(&a->functions, &b->functions);
    bool limit = a->trouble == TROUBLE_HANG || a->trouble == TROUBLE_MEMORY;
    if (!limit && strcmp(a->functions.items[0], b->functions.items[0]) != 0) return false;
    return !is_deliberate(a->kind) && (is_detour(a, b) || is_detour(b, a));
}

enum likeness identity_compare(const struct identity *a, const struct identity *b) {
    if (a->trouble != b->trouble || a->trouble == TROUBLE_NONE) return LIKENESS_NONE;
    bool sites_known = a->site && b->site;
    if (sites_known && a->site != b->site && a->site_bound && b->site_bound) return LIKENESS_NONE;
    bool same_kind = strcmp(a->kind, b->kind) == 0;
    if (!same_kind && !(sites_known && a->site == b->site && is_stray_access(a->kind) &&
                        is_stray_access(b->kind)))
        return LIKENESS_NONE;
    if (same_functions(a, b)) return same_kind ? LIKENESS_SAME : LIKENESS_RELATED;
    return are_related(a, b) ? LIKENESS_RELATED : LIKENESS_NONE;
}

uint64_t identity_hash(const struct identity *identity) {
    uint64_t hash = hash_mix(IDENTITY_VERSION, hash_bytes(bytes_of(identity->kind)));
    vec_each (name, &identity->functions) hash = hash_mix(hash, hash_bytes(bytes_of(*name)));
    return hash;
}

static json_t *names_to_json(const name_vec *names) {
    json_t *array = json_array();
    vec_each (name, names) json_array_append_new(array, json_text(*name));
    return array;
}

json_t *identity_to_json(const struct identity *identity) {
    return json_pack("{sisososIsb}", "version", IDENTITY_VERSION, "functions",
                     names_to_json(&identity->functions), "context",
                     names_to_json(&identity->context), "site", (json_int_t)identity->site,
                     "site_bound", identity->site_bound);
}

static name_vec names_from_json(const json_t *array, struct arena *arena) {
    name_vec names = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *name = json_string_value(json_array_get(array, i));
        if (name) vec_push(&names, arena_string(arena, name));
    }
    return names;
}

void identity_from_json(const json_t *object, struct arena *arena, struct identity *identity) {
    identity->functions = names_from_json(json_object_get(object, "functions"), arena);
    identity->context = names_from_json(json_object_get(object, "context"), arena);
    identity->site = (uint32_t)json_integer_value(json_object_get(object, "site"));
    identity->site_bound = json_is_true(json_object_get(object, "site_bound"));
}
