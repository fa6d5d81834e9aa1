/* Each edge, taken or not taken, is a guess at which runs failed. The right one:
 *
 * - fails garbage;
 * - is fragile: what it passes, it fails once that is cut short, or has junk in it or after it;
 * - has two sides: some edge is taken by all of its failures and no other run, and some edge by all
 *   of its successes. "All but the final semicolon" is as fragile as "valid", but shares the code
 *   for errors with garbage;
 * - passes inputs that reach much of the code;
 * - is often the harness's own test of the result. */
#include "mine/markers.h"

#include <math.h>

#include "base/hash.h"
#include "base/rng.h"
#include "base/tokens.h"

enum form {
    WHOLE,
    LAST_BYTE_CUT,
    CUT_SHORT,
    JUNK_AFTER,
    JUNK_AFTER_SPACE,
    JUNK_WITHIN,
    JUNK_BEFORE,
    MISSPELT,
    MISSPELT_AND_JUNK,
    GARBAGE,
    FORM_COUNT
};

enum {
    WORDS = MOST_MARKER_INPUTS / 64,
    GARBAGE_COUNT = 64,
    FEWEST_WITNESSES = 3,
    ENOUGH_NUMBERS = 12
};
/* Past this, it is by chance that a few inputs avoid more of the edges that garbage takes. */
enum { ENOUGH_SIGNS = 8 };

/* On a dozen parsers the right guess scored from 0.08 to 0.6, and with no valid input to go by the
 * best wrong one scored 0.015. */
static const double LEAST_SCORE = 0.05, CLEARLY_BETTER = 1.2, NEARLY_AS_GOOD = 0.4;
static const double USUAL_CUT_FRAGILITY = 0.55, TIGHT = 0.8;
/* libxml2 has inner verdicts that score five times as well, while few inputs are well formed. */
static const double IN_HARNESS = 8;
static const double ALIKE = 0.995;
/* A lenient format, such as YAML, takes some garbage. */
static const double NEARLY_ALL = 0.85;

/* Where refusals are given, some fail for another reason first, and some of the others are wrong.
 */
static const double MOST_REFUSALS = 0.6;
/* An edge that marks fewer of them may be that of whatever was put in to spoil them. */
static const double LEAST_SEPARATED = 0.1;

/* A bit for each form of each input. */
struct runs {
    uint64_t bits[FORM_COUNT][WORDS];
};

struct edge_runs {
    uint32_t edge;
    bool is_in_harness; /* or one that the same runs take is */
    struct runs taking;
};

struct marker_experiment {
    const struct marker_request *request;
    VEC(struct bytes) inputs;
    const struct bytes *refused; /* if the caller has such, they stand for the garbage */
    struct runs judged;          /* those that ended as accepted */
    uint64_t numbered[WORDS];    /* the inputs whose misspelt form has a name for a number */
    struct table places;         /* of each edge in `edges` */
    VEC(struct edge_runs) edges;
};

struct hypothesis {
    struct validity validity;
    struct runs failed;
    double score, prior;
};

static size_t count_both(const uint64_t *a, const uint64_t *b) {
    size_t count = 0;
    for (size_t i = 0; i < WORDS; i++) count += (size_t)__builtin_popcountll(a[i] & b[i]);
    return count;
}

static size_t overlap(const struct runs *a, const struct runs *b) {
    size_t count = 0;
    for (size_t form = 0; form < FORM_COUNT; form++)
        count += count_both(a->bits[form], b->bits[form]);
    return count;
}

static bool meets(const struct runs *a, const struct runs *b) {
    for (size_t form = 0; form < FORM_COUNT; form++)
        for (size_t i = 0; i < WORDS; i++)
            if (a->bits[form][i] & b->bits[form][i]) return true;
    return false;
}

static struct runs without(struct runs all, const struct runs *some) {
    for (size_t form = 0; form < FORM_COUNT; form++)
        for (size_t i = 0; i < WORDS; i++) all.bits[form][i] &= ~some->bits[form][i];
    return all;
}

static size_t count_form(const struct runs *runs, enum form form) {
    return count_both(runs->bits[form], runs->bits[form]);
}

static double share(size_t part, size_t whole) { return whole ? (double)part / (double)whole : 0; }

/* Mostly punctuation, so that it gets past a check of the encoding. */
static void add_garbage(size_t index, struct buf *out) {
    static const char MARKS[] = "()[]{}<>,;:=%@!*&|^ a1";
    struct rng rng = rng_from(index, 0);
    bool is_binary = index % 4 == 0;
    if (!is_binary) buf_add_byte(out, index % 4 == 3 ? '"' : (uint8_t) "]}@)"[index / 4 % 4]);
    for (size_t left = rng_between(&rng, 2, 10); left; left--)
        buf_add_byte(out, is_binary ? (uint8_t)rng_between(&rng, 1, UINT8_MAX)
                                    : (uint8_t)MARKS[rng_below(&rng, strlen(MARKS))]);
    buf_add_byte(out, (uint8_t) "([{"[index % 3]);
    buf_add_byte(out, is_binary ? 1 : '(');
}

/* Empty if there is none. */
static struct range first_number(struct bytes text) {
    struct range token = next_token(text, 0);
    while (token.end > token.start && !is_digit(text.data[token.start]))
        token = next_token(text, token.end);
    return token;
}

/* An unknown name in place of a number, or else of the last word. */
static void misspell(struct buf *text) {
    struct range place = {text->size, text->size}, number = first_number(buf_bytes(text));
    for (struct range token = next_token(buf_bytes(text), 0); token.end > token.start;
         token = next_token(buf_bytes(text), token.end))
        if (is_letter(text->data[token.start])) place = token;
    if (number.end > number.start) place = number;
    buf_replace(text, place.start, place.end, bytes_of("zq"));
}

/* The junk differs from input to input, so that no one message of the parser's answers it all. */
static void make_form(const struct marker_experiment *work, enum form form, size_t index,
                      struct buf *out) {
    static const char JUNK[] = ")]}\"\x01,='(@<%";
    struct bytes text = work->inputs.items[index];
    struct bytes junk = bytes_at(&JUNK[(index + 5 * (size_t)form) % strlen(JUNK)], 1);
    size_t middle = 1 + index * 7 % (text.size - 1);
    buf_set(out, text);
    if (form == MISSPELT || form == MISSPELT_AND_JUNK) misspell(out);
    if (form == LAST_BYTE_CUT || form == CUT_SHORT)
        out->size = form == CUT_SHORT ? middle : text.size - 1;
    if (form == JUNK_AFTER_SPACE || form == MISSPELT_AND_JUNK) buf_add_byte(out, ' ');
    if (form == JUNK_AFTER || form == JUNK_AFTER_SPACE || form == MISSPELT_AND_JUNK)
        buf_add(out, junk);
    if (form == JUNK_WITHIN) buf_replace(out, middle, middle, junk);
    if (form == JUNK_BEFORE) buf_replace(out, 0, 0, junk);
}

static void record(struct marker_experiment *work, enum form form, size_t index,
                   const struct outcome *outcome) {
    uint64_t bit = (uint64_t)1 << index % 64;
    if (!outcome->feature_count || !outcome_is_verdict(outcome) ||
        (outcome->ending == RUN_REJECTED && !work->refused))
        return;
    work->judged.bits[form][index / 64] |= bit;
    for (uint32_t i = 0; i < outcome->feature_count; i++) {
        uint32_t edge = outcome->features[i] / FEATURES_PER_EDGE,
                 place = table_get(&work->places, edge);
        if (place == NONE) {
            table_put(&work->places, edge, place = (uint32_t)work->edges.count);
            vec_push(&work->edges, (struct edge_runs){.edge = edge});
        }
        work->edges.items[place].taking.bits[form][index / 64] |= bit;
    }
}

static bool run_form(struct marker_experiment *work, enum form form) {
    const struct marker_request *request = work->request;
    size_t total = form == GARBAGE && !work->refused ? GARBAGE_COUNT : work->inputs.count;
    struct bytes batch[BATCH_LIMIT];
    struct arena arena = {0};
    struct buf text = {0};
    bool ok = true;
    for (size_t first = 0, count; ok && first < total; first += count) {
        count = min_size(total - first, min_size(request->batch_size, BATCH_LIMIT));
        for (size_t i = 0; i < count; i++, text.size = 0) {
            if (work->refused)
                buf_set(&text, (form == GARBAGE ? work->refused : work->inputs.items)[first + i]);
            else if (form == GARBAGE)
                add_garbage(first + i, &text);
            else
                make_form(work, form, first + i, &text);
            if (request->max_length) text.size = min_size(text.size, request->max_length);
            batch[i] = arena_bytes(&arena, buf_bytes(&text));
        }
        const struct outcome *outcomes = request->run(request->context, batch, count);
        ok = outcomes;
        for (size_t i = 0; ok && i < count; i++) record(work, form, first + i, &outcomes[i]);
    }
    arena_free(&arena);
    buf_free(&text);
    return ok;
}

static int compare_edges(const void *a, const void *b) {
    uint32_t left = ((const struct edge_runs *)a)->edge,
             right = ((const struct edge_runs *)b)->edge;
    return (left > right) - (left < right);
}

static uint64_t hash_of_runs(const struct runs *runs) {
    return hash_bytes(bytes_at(runs, sizeof *runs));
}

/* Of edges that the same runs take, one will do; `kept` is preferred. */
static void drop_equal_edges(struct marker_experiment *work, struct validity kept) {
    struct table seen = {0};
    size_t count = 0;
    vec_sort(&work->edges, compare_edges);
    struct range harness = work->request->harness_edges;
    struct table in_harness = {0};
    vec_each (edge, &work->edges)
        if (edge->edge >= harness.start && edge->edge < harness.end)
            table_add(&in_harness, hash_of_runs(&edge->taking));
    vec_each (edge, &work->edges) {
        edge->is_in_harness = table_get(&in_harness, hash_of_runs(&edge->taking)) != NONE;
        if (table_add(&seen, hash_of_runs(&edge->taking)) || (kept.test && edge->edge == kept.edge))
            work->edges.items[count++] = *edge;
    }
    table_free(&in_harness);
    work->edges.count = count;
    table_free(&seen);
}

/* The share of the passed inputs that fail in these two forms; less, the fewer they are. */
static double fragility(const struct runs *passed, const struct runs *failed, enum form first) {
    const uint64_t *whole = passed->bits[WHOLE];
    return share(count_both(whole, failed->bits[first]) +
                     count_both(whole, failed->bits[first + 1]),
                 2 * count_form(passed, WHOLE) + 2);
}

/* Sets `sides` to the product of the shares of each side that one edge marks. */
static double score(const struct marker_experiment *work, const struct runs *failed,
                    double *sides) {
    struct runs passed = without(work->judged, failed);
    if (share(count_form(failed, GARBAGE), count_form(&work->judged, GARBAGE)) < NEARLY_ALL ||
        count_form(&passed, WHOLE) < min_size(FEWEST_WITNESSES, work->inputs.count) ||
        (work->request->are_valid && count_form(failed, WHOLE) > count_form(&passed, WHOLE)))
        return 0;
    /* Many a parser stops at the end of the first value, and never sees junk after it. */
    double after = fmax(fragility(&passed, failed, JUNK_AFTER), LEAST_SCORE);
    double fragile = pow(fragility(&passed, failed, LAST_BYTE_CUT) *
                             fragility(&passed, failed, JUNK_WITHIN) * after,
                         2.0 / 3);
    if (fragile < LEAST_SCORE) return 0;
    size_t failure_side = 0, success_side = 0, reached = 0;
    vec_each (edge, &work->edges) {
        bool is_reached = meets(&edge->taking, &passed);
        reached += is_reached;
        if (!is_reached)
            failure_side = max_size(failure_side, overlap(&edge->taking, failed));
        else if (!meets(&edge->taking, failed))
            success_side = max_size(success_side, overlap(&edge->taking, &passed));
    }
    *sides = share(failure_side, overlap(failed, failed)) *
             share(success_side, overlap(&passed, &passed));
    return fragile * pow(*sides, 6) * sqrt(share(reached, work->edges.count));
}

/* From 0 to 1, for a guess that lets junk pass. If it marks only some of the errors, it also passes
 * inputs that are cut short, and its runs go through the code that reports errors in garbage. */
static double thoroughness(const struct marker_experiment *work, const struct runs *passed,
                           const struct runs *failed) {
    size_t signs = 0, garbage = count_form(&work->judged, GARBAGE);
    vec_each (edge, &work->edges)
        signs += share(count_form(&edge->taking, GARBAGE), garbage) >= NEARLY_ALL &&
                 !meets(&edge->taking, passed);
    double cut = fmin(1, fragility(passed, failed, LAST_BYTE_CUT) / USUAL_CUT_FRAGILITY);
    return cut * cut * share(1 + min_size(signs, ENOUGH_SIGNS), 1 + ENOUGH_SIGNS);
}

/* Among guesses that are good enough. One kind of valid input is as fragile as all of them, or more
 * so, and therefore the broader guess is preferred. */
static double preference(const struct marker_experiment *work, const struct runs *failed) {
    struct runs passed = without(work->judged, failed);
    bool is_tight = fmin(fragility(&passed, failed, JUNK_AFTER),
                         fragility(&passed, failed, JUNK_WITHIN)) >= TIGHT;
    return (is_tight ? 1 : thoroughness(work, &passed, failed)) *
           pow(share(count_form(&passed, WHOLE), work->inputs.count), 0.3);
}

typedef VEC(struct hypothesis) hypothesis_vec;

static hypothesis_vec list_hypotheses(const struct marker_experiment *work, struct validity known) {
    hypothesis_vec all = {0};
    vec_each (edge, &work->edges) {
        struct hypothesis both[] = {
            {{VALID_WITHOUT_EDGE, edge->edge}, edge->taking, 0, 1},
            {{VALID_WITH_EDGE, edge->edge}, without(work->judged, &edge->taking), 0, 1}};
        for (struct hypothesis *one = both; one < both + COUNT_OF(both); one++) {
            double sides = 0;
            one->score = score(work, &one->failed, &sides);
            if (one->validity.test == known.test && edge->edge == known.edge)
                one->score *= CLEARLY_BETTER;
            if (one->score < LEAST_SCORE) continue;
            /* The test of an error code has two sides exactly. */
            one->score *= preference(work, &one->failed) * (sides < 1 ? 0.5 : 1);
            if (edge->is_in_harness && sides >= 1) one->prior = IN_HARNESS;
            vec_push(&all, *one);
        }
    }
    return all;
}

/* How many inputs show that there is a stage after the parser: clean when whole, they fail when
 * misspelt, but are refused only if junk follows as well. */
static size_t count_late_failures(const uint64_t *clean, const struct runs *failed,
                                  const struct runs *refused) {
    size_t count = 0;
    for (size_t i = 0; i < WORDS; i++)
        count += (size_t)__builtin_popcountll(clean[i] & failed->bits[MISSPELT][i] &
                                              ~refused->bits[MISSPELT][i] &
                                              refused->bits[MISSPELT_AND_JUNK][i]);
    return count;
}

static bool shows_later_stage(const struct marker_experiment *work, const struct runs *failed,
                              const struct runs *refused) {
    struct runs passed = without(work->judged, failed);
    if (meets(refused, &passed)) return false;
    /* A word may be a keyword, whose misspelling is a syntax error, so numbers are surer. */
    uint64_t *clean = passed.bits[WHOLE];
    bool has_numbers = count_both(clean, work->numbered) >= ENOUGH_NUMBERS;
    for (size_t i = 0; i < WORDS && has_numbers; i++) clean[i] &= work->numbered[i];
    return count_late_failures(clean, failed, refused) >=
           max_size(FEWEST_WITNESSES, count_form(&passed, WHOLE) / 8);
}

/* Syntax errors: garbage, and clean inputs with junk. */
static struct runs sure_refusals(const struct marker_experiment *work, const struct runs *failed) {
    struct runs sure = {0};
    memcpy(sure.bits[GARBAGE], failed->bits[GARBAGE], sizeof sure.bits[GARBAGE]);
    for (size_t form = JUNK_AFTER; form <= JUNK_BEFORE; form++)
        for (size_t i = 0; i < WORDS; i++)
            sure.bits[form][i] =
                failed->bits[form][i] & work->judged.bits[WHOLE][i] & ~failed->bits[WHOLE][i];
    return sure;
}

/* A lexer and a parser may each have an error path of their own, so it takes a few edges. */
static void cover_refusals(const struct marker_experiment *work, const struct runs *failed,
                           struct markers *markers) {
    struct runs passed = without(work->judged, failed), left = sure_refusals(work, failed),
                rest = work->judged;
    size_t total = overlap(&left, &left), count = 0;
    size_t misspelt = count_both(passed.bits[WHOLE], failed->bits[MISSPELT]);
    while (count < MOST_REFUSAL_EDGES) {
        const struct edge_runs *best = NULL;
        size_t most = 0;
        vec_each (edge, &work->edges) {
            size_t covered = overlap(&edge->taking, &left);
            if (covered > most && !meets(&edge->taking, &passed) &&
                4 * count_both(passed.bits[WHOLE], edge->taking.bits[MISSPELT]) <= 3 * misspelt)
                best = edge, most = covered;
        }
        if (!best || most < FEWEST_WITNESSES) break;
        markers->refusal_edges[count++] = best->edge;
        left = without(left, &best->taking);
        rest = without(rest, &best->taking);
    }
    struct runs refused = without(work->judged, &rest);
    if (share(overlap(&left, &left), total) <= 1 - NEARLY_ALL &&
        shows_later_stage(work, failed, &refused))
        markers->refusal_edge_count = count;
}

/* The best guess may be the parser's verdict or the whole run's. */
static struct markers choose(const struct marker_experiment *work, const hypothesis_vec *all) {
    const struct hypothesis *best = NULL, *stricter = NULL;
    vec_each (one, all)
        if (!best || one->score * one->prior > best->score * best->prior) best = one;
    if (!best) return (struct markers){0};
    /* If a misspelling mostly fails it already, then it is the whole run's. */
    struct runs passed = without(work->judged, &best->failed);
    bool is_whole = 2 * count_both(passed.bits[WHOLE], best->failed.bits[MISSPELT]) >
                    count_form(&passed, WHOLE);
    vec_each (one, all)
        if (!is_whole && one->score > (stricter ? stricter->score : best->score * NEARLY_AS_GOOD) &&
            shows_later_stage(work, &one->failed, &best->failed))
            stricter = one;
    if (stricter)
        return (struct markers){
            stricter->validity, {best->validity.edge}, 1, best->validity.test == VALID_WITH_EDGE};
    struct markers markers = {.clean = best->validity};
    cover_refusals(work, &best->failed, &markers);
    return markers;
}

/* Inputs that give no answer do not disprove an earlier one. */
static bool fails_garbage(const struct marker_experiment *work, struct validity validity) {
    size_t taking = 0, all = count_form(&work->judged, GARBAGE);
    vec_each (edge, &work->edges)
        if (edge->edge == validity.edge) taking = count_form(&edge->taking, GARBAGE);
    return validity.test &&
           share(validity.test == VALID_WITH_EDGE ? all - taking : taking, all) >= NEARLY_ALL;
}

/* A change of marker costs a run of the whole corpus. */
static struct validity known_if_alike(const hypothesis_vec *all, struct validity known,
                                      struct validity found) {
    const struct runs *failed[2] = {0};
    vec_each (one, all) {
        if (one->validity.test == known.test && one->validity.edge == known.edge)
            failed[0] = &one->failed;
        if (one->validity.test == found.test && one->validity.edge == found.edge)
            failed[1] = &one->failed;
    }
    if (!failed[0] || !failed[1]) return found;
    size_t either = max_size(overlap(failed[0], failed[0]), overlap(failed[1], failed[1]));
    return share(overlap(failed[0], failed[1]), either) > ALIKE ? known : found;
}

static void experiment_free(struct marker_experiment *work) {
    vec_free(&work->inputs);
    table_free(&work->places);
    vec_free(&work->edges);
}

bool markers_infer(const struct marker_request *request, struct markers *markers) {
    struct marker_experiment work = {.request = request};
    for (size_t i = 0; i < request->count && work.inputs.count < MOST_MARKER_INPUTS; i++) {
        if (request->inputs[i].size < 2 || request->inputs[i].size > LONGEST_MARKER_INPUT) continue;
        struct range number = first_number(request->inputs[i]);
        work.numbered[work.inputs.count / 64] |= (uint64_t)(number.end > number.start)
                                                 << work.inputs.count % 64;
        vec_push(&work.inputs, request->inputs[i]);
    }
    bool ok = true;
    for (enum form form = 0; ok && work.inputs.count && form < FORM_COUNT; form++)
        ok = run_form(&work, form);
    /* Garbage is run last, so without it the time or the runs have run out. */
    if (ok && count_form(&work.judged, GARBAGE) >= GARBAGE_COUNT / 2) {
        drop_equal_edges(&work, markers->clean);
        hypothesis_vec all = list_hypotheses(&work, markers->clean);
        struct validity known = markers->clean;
        if (all.count || !fails_garbage(&work, known)) *markers = choose(&work, &all);
        markers->clean = known_if_alike(&all, known, markers->clean);
        vec_free(&all);
    }
    experiment_free(&work);
    return ok;
}

/* The edge that most of the refusals still left take, less `cost` for each other input that does.
 */
static const struct edge_runs *best_separator(const struct marker_experiment *work,
                                              const struct runs *left, double cost) {
    const struct edge_runs *best = NULL;
    double most = fmax(FEWEST_WITNESSES - 1, (double)work->inputs.count * LEAST_SEPARATED);
    vec_each (edge, &work->edges) {
        double gain = (double)count_both(edge->taking.bits[GARBAGE], left->bits[GARBAGE]) -
                      cost * (double)count_both(edge->taking.bits[WHOLE], left->bits[WHOLE]);
        if (gain > most) best = edge, most = gain;
    }
    return best;
}

static struct markers separate(const struct marker_experiment *work, double cost) {
    struct markers markers = {0};
    struct runs left = work->judged;
    for (const struct edge_runs *edge; markers.refusal_edge_count < MOST_REFUSAL_EDGES &&
                                       (edge = best_separator(work, &left, cost));) {
        markers.refusal_edges[markers.refusal_edge_count++] = edge->edge;
        left = without(left, &edge->taking);
    }
    bool is_enough =
        share(count_form(&left, GARBAGE), count_form(&work->judged, GARBAGE)) <= 1 - MOST_REFUSALS;
    return is_enough ? markers : (struct markers){0};
}

bool markers_learn(const struct marker_request *request, const struct bytes *refused,
                   struct markers *markers) {
    /* The path that later failures share is tried last, but many of the inputs may be refused too.
     */
    static const double COSTS[] = {4, 2, 1};
    struct marker_experiment work = {.request = request, .refused = refused};
    for (size_t i = 0; i < min_size(request->count, MOST_MARKER_INPUTS); i++)
        vec_push(&work.inputs, request->inputs[i]);
    bool ok = run_form(&work, WHOLE) && run_form(&work, GARBAGE);
    *markers = (struct markers){0};
    for (size_t i = 0; ok && i < COUNT_OF(COSTS) && !markers_are_known(markers); i++)
        *markers = separate(&work, COSTS[i]);
    experiment_free(&work);
    return ok;
}

static bool takes(const struct outcome *outcome, const uint32_t *edges, size_t count) {
    for (uint32_t i = 0; i < outcome->feature_count; i++)
        for (size_t at = 0; at < count; at++)
            if (outcome->features[i] / FEATURES_PER_EDGE == edges[at]) return true;
    return false;
}

enum input_fate markers_judge(const struct markers *markers, const struct outcome *outcome) {
    struct validity clean = markers->clean;
    bool is_marked = takes(outcome, markers->refusal_edges, markers->refusal_edge_count);
    if (!clean.test) return is_marked ? INPUT_REFUSED : INPUT_CLEAN;
    if (outcome->ending != RUN_ACCEPTED) return INPUT_REFUSED;
    if (takes(outcome, &clean.edge, 1) == (clean.test == VALID_WITH_EDGE)) return INPUT_CLEAN;
    return markers->refusal_edge_count && is_marked == markers->has_parsed_edge ? INPUT_FAILED_LATER
                                                                                : INPUT_REFUSED;
}
