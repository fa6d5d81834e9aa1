/* Puts what the target compared an input with in the place where it looked. The operands come from
 * a run of the traced twin, so the fast build pays nothing for them.
 *
 * Some mutants are traced in their turn, as probes: to see whether they match an entry of a table,
 * which no edge may show, and to mend a checksum whose function is unknown. */
#include <math.h>

#include "base/heap.h"
#include "fuzz/edit.h"
#include "fuzz/operands.h"
#include "fuzz/worker.h"
#include "runtime/trace/events.h"

enum {
    TRACE_COST = 30, /* in plain runs */
    /* A visit goes on past one batch only for urgent patches. */
    MOST_URGENT = 1536,
    /* For its patches, and again for its probes, times its worth. The rest will suit another. */
    VISIT_NANOSECONDS = 30000000,
    BINARY_VISIT_NANOSECONDS = 10000000,
    FEWEST_PATCHES = 24,
    FEW_UNTRACED = 16,
    MOST_PROBES = 64,
    GUARD_PROBES = 4, /* while none is known to be a checksum */
    TRIES_PER_ENTRY = 24,
    RANDOM_PROBES = 24,
    /* A guard that this many probes in a row leave intact is no checksum, or one that is repaired.
     */
    PROBES_PER_GUARD = 30,
    BREAK_WEIGHT = 3, /* against a probe that leaves it intact */
    BREAKS_OF_A_CHECKSUM = 5,
    MOST_BREAKS = 7,
    NESTED_CHECKSUMS = 3,
    PADDING = 64,
    /* A decoder parses first, and then computes for far longer. */
    VISITS_PER_WHOLE_TRACE = 4,
    EDGES_FOR_WHOLE_TRACE = 8,
    /* A parser that has come this near to the end may want more. */
    NEAR_THE_END = 8,
};

struct trace_probe {
    struct bytes text;
    const struct compare_record *entry; /* if set, there is no point once that has been matched */
};

struct compares {
    struct operands operands;
    min_heap untraced;
    struct table queued; /* texts; one is kept again once it is known to be valid */
    u32_vec guarded;     /* the parents that had a checksum which only probes can mend */
    size_t parents_seen, edges_seen;
    /* Of the visit in hand. */
    struct lineage lineage;
    enum trace_mode mode;
    struct buf subject, trace, probe, framed;
    VEC(struct trace_probe) probes;
    struct arena probe_memory;
    VEC(struct guard) guards; /* of the subject, those that may be checksums */
    bool has_checksum;        /* one of them most likely is */
    u32_vec features;
    uint64_t probing, patching; /* the work that has gone into each */
};

static void release(void *state) {
    struct compares *compares = state;
    operands_free(&compares->operands);
    vec_free(&compares->untraced);
    table_free(&compares->queued);
    vec_free(&compares->guarded);
    buf_free(&compares->subject);
    buf_free(&compares->trace);
    buf_free(&compares->probe);
    buf_free(&compares->framed);
    vec_free(&compares->probes);
    arena_free(&compares->probe_memory);
    vec_free(&compares->guards);
    vec_free(&compares->features);
}

/* Leaves `trace`, and in `features` the entries of tables that no earlier trace matched. */
static bool trace(struct worker *worker, struct compares *compares, struct bytes input) {
    const struct framing *framing = worker->campaign->options.framing;
    if (framing) { /* The last message is the one that is traced. */
        struct range part = {compares->lineage.start, compares->lineage.end};
        struct bytes whole = queue_entry(&worker->queue, compares->lineage.parent)->text;
        compares->framed.size = 0;
        framing->replace(bytes_at(whole.data, part.end), part, input, &compares->framed);
        input = buf_bytes(&compares->framed);
    }
    struct outcome outcome;
    if (!exec_run(worker->twin, &input, 1, (struct exec_request){.trace_mode = compares->mode},
                  &outcome, worker->err))
        return false;
    worker_charge(worker, 0, TRACE_COST * (RUN_OVERHEAD + input.size));
    buf_set(&compares->trace, outcome.detail->trace);
    compares->features.count = 0;
    operands_observe(&compares->operands, buf_bytes(&compares->trace), &compares->features);
    return true;
}

/* Probes */

/* Most changes break a checksum, and few break a count. Resizing says nothing of which. */
static void judge_guard(struct compare_record *record, bool broken) {
    if (broken) record->broken = min_size(record->broken + BREAK_WEIGHT, MOST_BREAKS) & MOST_BREAKS;
    if (!broken && record->broken) record->broken--;
    if (broken) record->intact = 0;
    if (!broken && record->intact < PROBES_PER_GUARD) record->intact++;
}

static bool mend_checksums(struct compares *compares, bool is_first) {
    bool resized = compares->probe.size != compares->subject.size, mended = false;
    /* The guards of one site come together, and one of them is enough. */
    for (size_t i = 0; i < compares->guards.count;) {
        struct guard first = compares->guards.items[i];
        bool broken = false;
        for (; i < compares->guards.count && compares->guards.items[i].site == first.site; i++)
            broken |= operands_mend(compares->guards.items[i], buf_bytes(&compares->trace), resized,
                                    &compares->probe);
        if (is_first && !resized)
            judge_guard(operands_of_guard(&compares->operands, first), broken);
        mended |= broken;
    }
    return mended;
}

static bool follow_probe(struct worker *worker, struct compares *compares, struct bytes input) {
    bool mended = false;
    buf_set(&compares->probe, input);
    for (size_t round = 0; round < NESTED_CHECKSUMS; round++) {
        if (!trace(worker, compares, buf_bytes(&compares->probe))) return false;
        if (compares->features.count || !mend_checksums(compares, !round)) break;
        mended = true;
        if (compares->guards.count == 1) break;
    }
    if (!mended && !compares->features.count) return true;
    batch_add(&worker->batch, buf_bytes(&compares->probe), compares->lineage);
    return worker_run(worker, (struct trial){.more_features = &compares->features});
}

static void add_probe(struct compares *compares, struct bytes input,
                      const struct compare_record *entry) {
    vec_push(&compares->probes,
             (struct trace_probe){arena_bytes(&compares->probe_memory, input), entry});
}

/* Behind a checksum that is not understood, havoc gets nowhere by itself. */
static void add_random_probes(struct worker *worker, struct compares *compares, size_t count) {
    struct pick subject = {buf_bytes(&compares->subject), compares->lineage};
    for (size_t i = 0; i < count; i++) {
        struct pick pick = worker_look_inside(worker, subject);
        if (pick.lineage.structure) pick.text = pick.lineage.structure->text;
        size_t limit = max_size(pick.text.size, worker->max_length);
        buf_set(&compares->probe, pick.text);
        buf_reserve(&compares->probe, limit - pick.text.size);
        struct mutant draft = {.data = compares->probe.data,
                               .size = pick.text.size,
                               .limit = limit,
                               .rng = &worker->rng,
                               .donor = worker_pick_donor(worker).text,
                               .dictionary = &worker->dictionary};
        if (!(i % 4 ? edit_any_small : edit_repeat)(&draft)) continue;
        compares->framed.size = 0;
        worker_complete(worker, bytes_at(draft.data, draft.size), &pick.lineage, &compares->framed);
        add_probe(compares, buf_bytes(&compares->framed), NULL);
    }
}

static int compare_guards(const void *first, const void *second) {
    const struct guard *a = first, *b = second;
    uint64_t one = (uint64_t)a->site << 32 | a->number.at,
             other = (uint64_t)b->site << 32 | b->number.at;
    return (one > other) - (one < other);
}

/* Keeps the guards that are worth probing, and teaches the structure those that it can repair. */
static void sort_guards(struct worker *worker, struct compares *compares,
                        struct structure *structure) {
    compares->guards.count = 0;
    compares->has_checksum = false;
    vec_each (guard, &compares->operands.guards) {
        struct compare_record *comparison = operands_of_guard(&compares->operands, *guard);
        bool is_checksum = comparison->broken >= BREAKS_OF_A_CHECKSUM;
        bool looks_like_hash = guard->value > UINT32_MAX >> 8;
        if (structure && (size_t)guard->number.at + guard->number.width <= structure->text.size &&
            (is_checksum || looks_like_hash) &&
            structure_explain_checksum(structure, guard->number) && guard->number.width >= 4)
            continue;
        size_t patience = looks_like_hash || is_checksum ? PROBES_PER_GUARD : PROBES_PER_GUARD / 5;
        if (comparison->intact >= patience && !rng_one_in(&worker->rng, looks_like_hash ? 16 : 256))
            continue;
        vec_push(&compares->guards, *guard);
        compares->has_checksum |= is_checksum;
    }
    vec_sort(&compares->guards, compare_guards);
}

/* Patches */

/* The text that is being patched, and what it is part of. */
struct patched_text {
    struct structure *structure; /* may be NULL */
    struct bytes text;
};

/* A patch of a size becomes a change of its span, from which the size then follows. */
static struct splice as_resizing(const struct structure *structure, struct bytes text,
                                 const struct binary_field *field, struct splice patch) {
    static const uint8_t zeros[1 << 10];
    struct number number = field->number;
    uint8_t patched[8];
    memcpy(patched, text.data + number.at, number.width);
    memcpy(patched + (patch.range.start - number.at), patch.with.data, patch.with.size);
    uint64_t had = number_read(text.data, number);
    uint64_t wanted = number_read(patched, (struct number){0, number.width, number.big_endian});
    struct range span = field->span;
    vec_each (chunk, &structure->chunks)
        if (chunk->depth == field->depth && chunk->whole.end == span.end) span = chunk->payload;
    if (wanted > had && wanted - had <= sizeof zeros)
        return (struct splice){
            {span.end, span.end}, bytes_at(zeros, wanted - had), INSIDE_CHUNKS, 0};
    if (wanted < had && had - wanted <= span.end - span.start)
        return (struct splice){{span.end - (had - wanted), span.end}, {0}, INSIDE_CHUNKS, 0};
    return patch;
}

static struct splice splice_of(const struct structure *structure, struct bytes text,
                               const struct patch *patch, struct rng *rng) {
    struct splice splice = {patch->range, patch->with, INSIDE_CHUNKS, 0};
    if (!patch->with.size || patch->with.size != patch->range.end - patch->range.start)
        return splice;
    vec_each (field, &structure->fields) {
        struct range place = {field->number.at, field->number.at + field->number.width};
        if (field->kind == FIELD_SIZE && range_holds(place, patch->range) && rng_one_in(rng, 2))
            return as_resizing(structure, text, field, splice);
    }
    return splice;
}

static void add_spliced(const struct patched_text *visit, const struct patch *patch,
                        struct rng *rng, struct buf *out) {
    static const struct structure none;
    const struct structure *structure = visit->structure ? visit->structure : &none;
    struct splice splice = splice_of(structure, visit->text, patch, rng);
    structure_splice(structure, visit->text, &splice, 1, out);
}

static void add_patched(struct worker *worker, const struct compares *compares,
                        const struct patched_text *visit, const struct patch *patch) {
    struct lineage lineage = compares->lineage;
    lineage.structure = visit->structure;
    lineage.repaired = true;
    add_spliced(visit, patch, &worker->rng, &worker->batch.data);
    batch_seal(&worker->batch, lineage);
    if (patch->tried && *patch->tried < UINT16_MAX) ++*patch->tried;
}

/* A probe is a whole input, as that was run; but with a framing it is one message. */
static void add_patched_probe(struct worker *worker, struct compares *compares,
                              const struct patched_text *visit, const struct patch *patch,
                              struct bytes whole) {
    compares->probe.size = 0;
    if (worker->campaign->options.framing)
        add_spliced(visit, patch, &worker->rng, &compares->probe);
    add_probe(compares, worker->campaign->options.framing ? buf_bytes(&compares->probe) : whole,
              compares->has_checksum ? NULL : patch->entry);
}

/* The urgent ones first, and each kind in random order. Returns how many are urgent. */
static size_t order_patches(struct operands *operands, struct rng *rng) {
    struct patch *patches = operands->patches.items;
    size_t urgent = 0;
    for (size_t i = 0; i < operands->patches.count; i++) {
        size_t other = i + rng_below(rng, operands->patches.count - i);
        struct patch drawn = patches[other];
        patches[other] = patches[i];
        patches[i] = drawn.urgent ? patches[urgent] : drawn;
        if (drawn.urgent) patches[urgent++] = drawn;
    }
    return urgent;
}

static bool is_worth_tracing(struct worker *worker, const struct compares *compares,
                             const struct patch *patch) {
    if (compares->probes.count >= MOST_PROBES) return false;
    if (compares->has_checksum) return true;
    /* The first patch of each aim is at the likeliest place. */
    if (patch->entry)
        return patch->entry->tried[EQUAL] < TRIES_PER_ENTRY &&
               (patch->tried || rng_one_in(&worker->rng, 4));
    return patch->urgent && compares->guards.count && compares->probes.count < GUARD_PROBES;
}

static uint64_t allowance(const struct worker *worker, uint32_t parent) {
    uint64_t each = worker_is_binary(worker) ? BINARY_VISIT_NANOSECONDS : VISIT_NANOSECONDS;
    return each * (uint64_t)ceilf(entry_worth(queue_entry(&worker->queue, parent)));
}

/* A large parser of text gains inputs faster than they can be visited in full. */
static bool is_behind(const struct worker *worker, const struct compares *compares) {
    return !worker_is_binary(worker) && compares->untraced.count > FEW_UNTRACED;
}

static bool run_patches(struct worker *worker, struct compares *compares,
                        const struct patched_text *visit) {
    struct operands *operands = &compares->operands;
    size_t urgent = order_patches(operands, &worker->rng), done = 0;
    uint32_t each = queue_entry(&worker->queue, compares->lineage.parent)->nanoseconds;
    size_t most = min_size(
        operands->patches.count,
        max_size(FEWEST_PATCHES, allowance(worker, compares->lineage.parent) / (each + 1)));
    if (is_behind(worker, compares)) most = min_size(most, urgent + FEWEST_PATCHES);
    do {
        while (done + worker->batch.count < most && !batch_is_full(&worker->batch))
            add_patched(worker, compares, visit,
                        &operands->patches.items[done + worker->batch.count]);
        if (!trial_run(worker, (struct trial){0})) return false;
        for (size_t i = 0; i < worker->batch.count; i++) {
            const struct patch *patch = &operands->patches.items[done++];
            const struct outcome *outcome = &worker->outcomes[i];
            if (is_worth_tracing(worker, compares, patch) && outcome_is_verdict(outcome) &&
                !outcome->feature_count)
                add_patched_probe(worker, compares, visit, patch, worker->inputs[i]);
        }
        if (!worker_keep(worker)) return false;
    } while (done < min_size(min_size(urgent, most), MOST_URGENT) && !worker_must_stop(worker));
    return true;
}

static size_t read_trace(struct worker *worker, struct compares *compares,
                         const struct patched_text *visit, size_t from) {
    struct traced_text traced = {.text = visit->text,
                                 .trace = buf_bytes(&compares->trace),
                                 .has_offsets = !visit->structure || !visit->structure->outer,
                                 .from = from,
                                 .max_length = worker->max_length,
                                 .length_limit = worker->campaign->length_limit,
                                 .dictionary = &worker->dictionary,
                                 .rng = &worker->rng};
    return operands_read(&compares->operands, &traced);
}

static bool visit_streams(struct worker *worker, struct compares *compares,
                          const struct patched_text *outer) {
    vec_each (stream, &outer->structure->streams) {
        struct patched_text visit = {*stream, (*stream)->text};
        read_trace(worker, compares, &visit, 0);
        if (!run_patches(worker, compares, &visit)) return false;
    }
    return true;
}

/* What is read past the end is nowhere in the input. Random bytes give it a place. */
static bool visit_padded(struct worker *worker, struct compares *compares,
                         struct patched_text visit) {
    size_t size = compares->subject.size;
    while (compares->subject.size < min_size(size + PADDING, worker->max_length))
        buf_add_byte(&compares->subject, (uint8_t)rng_next(&worker->rng));
    visit.text = buf_bytes(&compares->subject);
    if (!trace(worker, compares, visit.text)) return false;
    read_trace(worker, compares, &visit, size - min_size(size, NEAR_THE_END));
    return run_patches(worker, compares, &visit);
}

static bool visit_parent(struct worker *worker, struct compares *compares) {
    struct patched_text visit = {worker_structure(worker, &compares->lineage),
                                 buf_bytes(&compares->subject)};
    if (!trace(worker, compares, visit.text)) return false;
    size_t furthest = read_trace(worker, compares, &visit, 0);
    sort_guards(worker, compares, visit.structure);
    if (visit.structure && !visit.structure->operands.count) {
        vec_each (place, &compares->operands.places) vec_push(&visit.structure->operands, *place);
    }
    if (!run_patches(worker, compares, &visit)) return false;
    if (!visit.structure) return true;
    return visit_streams(worker, compares, &visit) &&
           (furthest + NEAR_THE_END < visit.text.size || visit_padded(worker, compares, visit));
}

/* Decoders take a thousand times longer over some inputs than over others. */
static uint64_t price_of_tracing(const struct worker *worker, uint32_t parent) {
    const struct entry *entry = queue_entry(&worker->queue, parent);
    uint64_t cost = entry->nanoseconds ? entry->nanoseconds : entry->cost;
    return ((worker_is_binary(worker) ? cost : entry->text.size) << 16) / entry->new_edges;
}

/* Queues those that took a new edge and have not been traced, the cheapest first. In text, what a
 * patch has led to comes before all others, since a keyword may be matched a byte at a time. */
static void queue_untraced(struct worker *worker, struct compares *compares, bool were_patched) {
    unsigned haste = were_patched && !worker_is_binary(worker) ? 12 : 0;
    for (; compares->parents_seen < worker->queue.parents.count; compares->parents_seen++) {
        uint32_t index = (uint32_t)compares->parents_seen;
        const struct parent *parent = &worker->queue.parents.items[index];
        if (worker_owns(worker, index) && parent->entry->new_edges && !parent->traced &&
            table_add(&compares->queued, parent->entry->hash))
            min_heap_push(&compares->untraced, price_of_tracing(worker, index) >> haste, index);
    }
}

static bool step(struct worker *worker, void *state) {
    struct compares *compares = state;
    queue_untraced(worker, compares, false);
    compares->edges_seen = worker->edges;
    uint32_t parent = compares->untraced.count ? min_heap_pop(&compares->untraced).value : NONE;
    if (parent == NONE && compares->guarded.count && rng_one_in(&worker->rng, 2)) {
        uint32_t *drawn =
            &compares->guarded.items[rng_below(&worker->rng, compares->guarded.count)];
        parent = *drawn;
        *drawn = vec_pop(&compares->guarded);
    }
    if (parent == NONE) parent = queue_pick(&worker->queue, &worker->rng);
    struct pick pick = worker_pick_part(worker, parent);
    compares->lineage = pick.lineage;
    bool is_revisit = worker->queue.parents.items[parent].traced;
    worker->queue.parents.items[parent].traced = true;
    bool brief =
        worker_is_binary(worker) && !worker->campaign->options.framing &&
        (is_revisit || queue_entry(&worker->queue, parent)->new_edges < EDGES_FOR_WHOLE_TRACE) &&
        !rng_one_in(&worker->rng, VISITS_PER_WHOLE_TRACE);
    compares->mode = brief ? TRACE_FIRST_COMPARES : TRACE_COMPARES;
    buf_set(&compares->subject, pick.text);
    compares->probes.count = 0;
    arena_reset(&compares->probe_memory);
    uint64_t began = scheduler_work_now(worker);
    if (!visit_parent(worker, compares)) return false;
    queue_untraced(worker, compares, true);
    uint64_t patched = scheduler_work_now(worker);
    compares->patching += patched - began;
    if (is_behind(worker, compares) && !compares->has_checksum &&
        compares->probing > compares->patching / 2)
        return true;
    if (worker_is_binary(worker) && !worker->campaign->options.framing && !compares->has_checksum)
        compares->mode = TRACE_FIRST_COMPARES;
    if (compares->has_checksum || (is_revisit && compares->guards.count))
        add_random_probes(worker, compares,
                          compares->has_checksum ? RANDOM_PROBES : 2 * GUARD_PROBES);
    if (compares->has_checksum && compares->guarded.count < worker->queue.parents.count)
        vec_push(&compares->guarded, parent);
    uint64_t enough = patched + allowance(worker, parent);
    vec_each (probe, &compares->probes) {
        if (!worker->campaign->replays && scheduler_work_now(worker) > enough) break;
        if (worker_must_stop(worker) || (probe->entry && probe->entry->seen & 1 << EQUAL)) continue;
        if (!follow_probe(worker, compares, probe->text)) return false;
    }
    compares->probing += scheduler_work_now(worker) - patched;
    return true;
}

static float share(const struct worker *worker) {
    const struct compares *compares = worker->scheduler.states[STAGE_INDEX_compares];
    bool has_work =
        compares->untraced.count || compares->guarded.count || compares->edges_seen < worker->edges;
    if (has_work) return worker_is_binary(worker) ? 120 : 20;
    /* A visit that leaves nothing to try is a trace for no run. */
    float idle_share = compares->operands.patches.count || compares->probes.count ? 3.0F : 0.5F;
    return idle_share * (worker_is_binary(worker) ? 2.0F : 1.0F);
}

const struct stage compares_stage = {.name = "compares",
                                     .needs = NEEDS_TWIN,
                                     .varying_share = share,
                                     .step = step,
                                     .state_size = sizeof(struct compares),
                                     .release = release};
