#include "mine/polish/evaluate.h"

#include "syntax/generate.h"
#include "syntax/parse.h"

/* After this many sentences in a row that are short or known, the language is taken as used up. */
enum { MOST_IDLE_DRAWS = 2000 };
/* Enough to hit the one byte that a lenient parser minds. */
enum { NONSENSE_PROBES = 600, NONSENSE_EDITS = 8, FEW_PROBES = 16, WARM_UP_INPUTS = 200 };
/* Each costs ten runs. */
enum { MARKER_INPUTS = 128 };

void evaluate_draw(const harrier_grammar *grammar, struct draw_request request,
                   struct interner *sentences) {
    harrier_generator *generator = generator_new(grammar);
    struct rng rng = rng_from(request.seed, 0);
    struct buf text = {0};
    size_t max_length =
        max_size(request.max_length, grammar->rules.items[grammar->start].min_length);
    size_t before = sentences->strings.count;
    for (size_t idle = 0; sentences->strings.count - before < request.count; idle++) {
        if (idle == MOST_IDLE_DRAWS) {
            if (sentences->strings.count > before || !request.min_length) break;
            idle = request.min_length = 0;
        }
        text.size = 0;
        size_t known = sentences->strings.count;
        if (generator_add(generator, &rng, grammar->start, max_length, &text) &&
            text.size >= request.min_length && intern(sentences, buf_bytes(&text)) == known)
            idle = 0;
    }
    buf_free(&text);
    generator_free(generator);
}

static void keep_shorter(const struct bytes *inputs, size_t index, size_t *shortest) {
    if (*shortest == SIZE_MAX || inputs[index].size < inputs[*shortest].size) *shortest = index;
}

struct precision evaluate_precision(struct subject *subject, const struct bytes *inputs,
                                    size_t count) {
    enum answer *answers = mem_new(count, sizeof *answers);
    subject_ask(subject, inputs, count, answers);
    struct precision precision = {.shortest_rejected = SIZE_MAX};
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (answers[i] == ANSWER_NONE) continue;
        precision.judged++;
        precision.accepted += answers[i] == ANSWER_YES;
        precision.failed += answers[i] == ANSWER_FAILED;
        bytes += inputs[i].size;
        if (answers[i] == ANSWER_NO) keep_shorter(inputs, i, &precision.shortest_rejected);
    }
    precision.mean_length = share_of(bytes, precision.judged);
    free(answers);
    return precision;
}

struct precision evaluate_grammar(struct subject *subject, const harrier_grammar *grammar,
                                  size_t count, uint64_t seed) {
    struct interner drawn = {0};
    evaluate_draw(grammar, (struct draw_request){count, USUAL_MIN_LENGTH, USUAL_MAX_LENGTH, seed},
                  &drawn);
    struct precision precision =
        evaluate_precision(subject, drawn.strings.items, drawn.strings.count);
    interner_free(&drawn);
    return precision;
}

struct recall evaluate_recall(const harrier_grammar *grammar, const struct bytes *valid,
                              size_t count, struct deadline deadline) {
    harrier_parser *parser = parser_new(grammar);
    struct recall recall = {.shortest_missed = SIZE_MAX};
    for (size_t i = 0; i < count && !deadline_due(deadline); i++, recall.tried++) {
        if (parser_parse(parser, grammar->start, valid[i], NULL) == PARSE_ACCEPTED)
            recall.parsed++;
        else
            keep_shorter(valid, i, &recall.shortest_missed);
    }
    parser_free(parser);
    return recall;
}

static void make_nonsense(struct rng *rng, struct bytes from, struct buf *out) {
    buf_set(out, from);
    for (size_t edits = rng_between(rng, 1, NONSENSE_EDITS); edits > 0; edits--) {
        size_t at = rng_below(rng, out->size + 1);
        uint8_t byte = (uint8_t)rng_between(rng, 1, '~');
        buf_replace(out, at, min_size(at + rng_below(rng, 2), out->size), bytes_at(&byte, 1));
    }
}

void evaluate_mutants(struct subject *subject, const bytes_vec *valid, size_t count, uint64_t seed,
                      struct interner *accepted) {
    struct rng rng = rng_from(seed, 2);
    struct interner mutants = {0};
    struct buf text = {0};
    for (size_t i = 0; i < count; i++) {
        struct bytes one = valid->items[rng_below(&rng, valid->count)];
        struct bytes other = valid->items[rng_below(&rng, valid->count)];
        make_nonsense(&rng, one, &text);
        if (i % 2) {
            buf_set(&text, bytes_at(one.data, rng_below(&rng, one.size + 1)));
            buf_add(&text, bytes_slice(other, rng_below(&rng, other.size + 1), other.size));
        }
        if (all_bytes(buf_bytes(&text), is_text_byte)) intern(&mutants, buf_bytes(&text));
    }
    subject_keep_accepted(subject, mutants.strings.items, mutants.strings.count, accepted);
    interner_free(&mutants);
    buf_free(&text);
}

bool evaluate_can_reject(struct subject *subject, const struct bytes *valid, size_t count,
                         harrier_error *err) {
    struct rng rng = rng_from(0, 0);
    struct buf text = {0};
    enum answer answer = ANSWER_YES;
    for (size_t i = 0; i < NONSENSE_PROBES && answer == ANSWER_YES; i++) {
        make_nonsense(&rng, count && i % 2 ? valid[i / 2 % count] : bytes_of(""), &text);
        subject_ask(subject, &(struct bytes){text.data, text.size}, 1, &answer);
    }
    buf_free(&text);
    if (answer != ANSWER_YES) return subject_check(subject, err);
    return fail(err,
                "the target rejects nothing, not even nonsense%s. Make a harness call "
                "harrier_reject() (from <harrier/target.h>) when the parser fails, a command "
                "exit with a status other than 0 (or see --reject-output), and a Python "
                "function raise an exception or return False",
                subject_has_coverage(subject) ? ", and its coverage does not show which inputs it "
                                                "refuses; a few valid ones, given with -i, may help"
                                              : "");
}

void evaluate_warm_up(struct subject *subject, const struct bytes *inputs, size_t count) {
    if (!subject_is_python(subject)) return;
    evaluate_precision(subject, inputs, min_size(count, WARM_UP_INPUTS));
    evaluate_can_reject(subject, inputs, count, &(harrier_error){0});
    subject_forget_answers(subject);
}

bool evaluate_seldom_rejects(struct subject *subject) {
    struct rng rng = rng_from(0, 0);
    struct buf text = {0};
    size_t accepted = 0;
    for (size_t i = 0; i < FEW_PROBES; i++) {
        make_nonsense(&rng, bytes_of("]) : '\"{ ,%"), &text);
        accepted += subject_accepts(subject, buf_bytes(&text));
    }
    buf_free(&text);
    return accepted > FEW_PROBES * 3 / 4;
}

bool evaluate_infer_refusals(struct subject *subject, bytes_vec *inputs, bool are_valid) {
    vec_sort(inputs, bytes_compare_by_size);
    while (inputs->count && vec_last(inputs).size > LONGEST_MARKER_INPUT) inputs->count--;
    size_t count = min_size(inputs->count, MARKER_INPUTS);
    for (size_t i = 0; i < count; i++) inputs->items[i] = inputs->items[i * inputs->count / count];
    return subject_infer_refusals(subject, inputs->items, count, are_valid);
}
