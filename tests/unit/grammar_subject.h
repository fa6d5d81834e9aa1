/* A subject whose language is a grammar's, for testing learners in one process. */
#pragma once

#include "sample_grammars.h"

#include "mine/mine.h"

struct known_language {
    harrier_grammar *grammar;
    harrier_parser *parser;
    bool (*vetoes)(struct bytes input); /* for what no grammar can say; may be NULL */
};

static inline bool known_language_run(void *context, const struct bytes *inputs, size_t count,
                                      enum trace_mode mode, struct outcome *outcomes,
                                      harrier_error *err) {
    static const struct run_detail no_detail;
    struct known_language *language = context;
    (void)mode, (void)err;
    for (size_t i = 0; i < count; i++) {
        bool valid = !(language->vetoes && language->vetoes(inputs[i])) &&
                     accepts(language->parser, language->grammar->start, inputs[i]);
        outcomes[i] = (struct outcome){valid ? RUN_ACCEPTED : RUN_REJECTED, .detail = &no_detail};
    }
    return true;
}

static inline void known_language_close(void *context) {
    struct known_language *language = context;
    parser_free(language->parser);
    grammar_free(language->grammar);
    free(language);
}

/* A budget of 0 runs is none. */
static inline struct subject *subject_of(const char *bnf, bool (*vetoes)(struct bytes input),
                                         uint64_t runs) {
    struct known_language *language = mem_new(1, sizeof *language);
    language->grammar = grammar_of(bnf);
    language->parser = parser_new(language->grammar);
    language->vetoes = vetoes;
    return subject_from(
        (struct subject_source){language, known_language_run, .close = known_language_close},
        (struct subject_options){.budget.runs = runs});
}

/* NULL if there is no grammar, and then `why` says why. */
static inline harrier_grammar *learned_from(struct subject *subject, const struct bytes *samples,
                                            size_t count, uint64_t seed, harrier_error *why) {
    struct mine_request request = {samples, count, .seed = seed, .brief = true};
    struct mined mined;
    assert_true(mine(subject, &request, &mined, why));
    harrier_grammar *grammar = mined.grammar;
    mined.grammar = NULL;
    *why = mined.why;
    mined_free(&mined);
    return grammar;
}

static inline double precision_of(struct subject *subject, const harrier_grammar *grammar) {
    subject_set_budget(subject, (struct budget){0});
    struct interner drawn = {0};
    evaluate_draw(grammar, (struct draw_request){200, 8, 300, 99}, &drawn);
    struct precision precision =
        evaluate_precision(subject, drawn.strings.items, drawn.strings.count);
    interner_free(&drawn);
    return share_of(precision.accepted, precision.judged);
}

static inline bool grammar_has(const harrier_grammar *grammar, const char *text) {
    return evaluate_recall(grammar, &(struct bytes){(const uint8_t *)text, strlen(text)}, 1,
                           (struct deadline){0})
        .parsed;
}
