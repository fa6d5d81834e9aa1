#include "grammar_subject.h"

#include "base/file.h"

enum { SAMPLES = 30, HELD_OUT = 100, LONGEST_SAMPLE = 160, AMPLE_RUNS = 120000 };

struct experiment {
    struct subject *subject;
    struct interner texts; /* the samples, and then those held out */
    harrier_grammar *learned;
};

static struct experiment learn_from(const char *bnf, uint64_t runs) {
    struct experiment done = {.subject = subject_of(bnf, NULL, runs)};
    harrier_grammar *truth = grammar_of(bnf);
    evaluate_draw(truth, (struct draw_request){SAMPLES + HELD_OUT, 8, LONGEST_SAMPLE, 1},
                  &done.texts);
    grammar_free(truth);
    harrier_error err;
    done.learned = learned_from(done.subject, done.texts.strings.items, SAMPLES, 1, &err);
    if (!done.learned) fail_msg("%s", err.message);
    return done;
}

static struct experiment learn(const char *language, uint64_t runs) {
    char *path = mem_format(HARRIER_SOURCE_DIR "/tests/targets/languages/%s.bnf", language);
    struct buf bnf = {0};
    assert_true(file_read(path, "grammar", INPUT_LIMIT, &bnf, &(harrier_error){0}));
    struct experiment done = learn_from(buf_text(&bnf), runs);
    buf_free(&bnf);
    free(path);
    return done;
}

static void experiment_free(struct experiment *done) {
    subject_close(done->subject);
    interner_free(&done->texts);
    grammar_free(done->learned);
}

TEST(thirty_samples_are_enough) {
    static const char *const languages[] = {"json", "while",      "tinyc", "statements", "lisp",
                                            "xml",  "calculator", "ini",   "url"};
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        struct experiment done = learn(languages[i], AMPLE_RUNS);
        double precision = precision_of(done.subject, done.learned);
        double recall = share_of(evaluate_recall(done.learned, done.texts.strings.items + SAMPLES,
                                                 HELD_OUT, (struct deadline){0})
                                     .parsed,
                                 HELD_OUT);
        if (precision < 0.95 || recall < 0.9)
            fail_msg("%s: precision %.2f, recall %.2f", languages[i], precision, recall);
        experiment_free(&done);
    }
}

TEST(any_budget_gives_a_grammar_and_is_kept_to) {
    for (uint64_t runs = 1; runs < 20000; runs = runs * 4 + 1) {
        struct experiment done = learn("json", runs);
        assert_true(subject_counts(done.subject).runs <= runs);
        double precision = precision_of(done.subject, done.learned);
        if (precision < 0.9) fail_msg("%d runs: precision %.2f", (int)runs, precision);
        experiment_free(&done);
    }
}

TEST(a_seed_replays) {
    struct buf texts[2] = {{0}};
    for (size_t i = 0; i < 2; i++) {
        struct experiment done = learn("tinyc", AMPLE_RUNS);
        grammar_write_bnf(done.learned, &texts[i]);
        experiment_free(&done);
    }
    assert_string_equal(buf_text(&texts[0]), buf_text(&texts[1]));
    buf_free(&texts[0]);
    buf_free(&texts[1]);
}

TEST(comments_may_stand_wherever_spaces_may) {
    struct experiment done = learn_from(
        "list ::= ws '[' ws (item (',' ws item)*)? ']' ws; item ::= [0-9]+ ws | list;"
        "ws ::= '' @6 | ' ' ws @2 | \"\\n\" ws | '/*' [ -)a-z=]* '*/' ws | '#' [ -~]* \"\\n\" ws;",
        AMPLE_RUNS);
    assert_true(precision_of(done.subject, done.learned) > 0.95);
    assert_true(grammar_has(done.learned, "/*a*/[#b\n1/**/,/*c*/[/*d*/]#e\n]"));
    experiment_free(&done);
}

static harrier_grammar *learn_from_texts(struct subject *subject, const char *const *texts,
                                         size_t count) {
    bytes_vec samples = {0};
    for (size_t i = 0; i < count; i++) vec_push(&samples, bytes_of(texts[i]));
    harrier_grammar *grammar = learned_from(subject, samples.items, count, 1, &(harrier_error){0});
    vec_free(&samples);
    assert_non_null(grammar);
    return grammar;
}

TEST(line_ends_may_count_and_an_operator_may_be_missing) {
    struct subject *subject =
        subject_of("file ::= (_ (name _ '=' _ sum)? (39 [ -~]*)? \"\\n\")+; name ::= [a-z]+;"
                   "sum ::= [0-9]+ _ (('+' | '<=') _ [0-9]+ _)*; _ ::= ' '*;",
                   NULL, AMPLE_RUNS);
    static const char *const samples[] = {"a = 1 + 2 ' one\nbc=3\n", "\nd = 45\n"};
    harrier_grammar *grammar = learn_from_texts(subject, samples, COUNT_OF(samples));
    assert_true(precision_of(subject, grammar) > 0.95);
    assert_true(grammar_has(grammar, "' (first)\nx=7<=8 + 9'it's\n"));
    grammar_free(grammar);
    subject_close(subject);
}

/* Keys are the words before an equals sign. */
static bool has_key_twice(struct bytes input) {
    struct interner keys = {0};
    bool is_twice = false;
    for (size_t at = 0, start = 0; at < input.size; at++) {
        size_t known = keys.strings.count;
        if (input.data[at] == '=') is_twice |= intern(&keys, bytes_slice(input, start, at)) < known;
        if (input.data[at] < 'a') start = at + 1;
    }
    interner_free(&keys);
    return is_twice;
}

TEST(keys_that_must_differ_are_kept_apart) {
    struct subject *subject =
        subject_of("table ::= '{' (pair (',' pair)*)? '}'; pair ::= [a-z]+ '=' ([0-9] | table);",
                   has_key_twice, AMPLE_RUNS);
    static const char *const samples[] = {"{a=1,bc=2}", "{def={gh=3,i={}},jk=4}",
                                          "{lmn=5,op=6,qr=7}"};
    harrier_grammar *grammar = learn_from_texts(subject, samples, COUNT_OF(samples));
    assert_true(precision_of(subject, grammar) > 0.95);
    assert_true(grammar_has(grammar, "{a=1,b={c={d=2,e=3,f={}}},g=4,h=5}"));
    grammar_free(grammar);
    subject_close(subject);
}

TEST(a_keyword_is_kept_where_a_name_cannot_begin_as_it_does) {
    struct subject *subject =
        subject_of("file ::= '<?' ('xml' | [a-wyz] [a-z]*) '=1?>';", NULL, AMPLE_RUNS);
    static const char *const samples[] = {"<?ab=1?>", "<?xml=1?>", "<?c=1?>"};
    harrier_grammar *grammar = learn_from_texts(subject, samples, COUNT_OF(samples));
    assert_true(grammar_has(grammar, "<?xml=1?>"));
    assert_true(grammar_has(grammar, "<?other=1?>"));
    assert_false(grammar_has(grammar, "<?xy=1?>"));
    grammar_free(grammar);
    subject_close(subject);
}

TEST(a_keyword_may_close_blocks_and_expressions) {
    struct subject *subject = subject_of(
        "block ::= _ statement*; _ ::= ' '*; name ::= [gjkqz] [gjkqz0-9]* _;"
        "statement ::= 'if' _ value 'then' _ statement* 'end' _ | name '=' _ value ';' _;"
        "value ::= name | 'function' _ '(' _ ')' _ statement* 'end' _;",
        NULL, AMPLE_RUNS);
    static const char *const samples[] = {"g = k;", "if g then end", "g = function() end;",
                                          "g = function() if k then end end;"};
    harrier_grammar *grammar = learn_from_texts(subject, samples, COUNT_OF(samples));
    assert_true(precision_of(subject, grammar) > 0.95);
    assert_true(grammar_has(
        grammar, "if function() if g then z = j; end end then g = function() k = g; end; end"));
    grammar_free(grammar);
    subject_close(subject);
}

TEST(samples_that_teach_nothing_are_an_error) {
    struct subject *subject = subject_of("s ::= 'a' | ;", NULL, 0);
    struct bytes samples[] = {bytes_of("b"), bytes_of("aa")};
    harrier_error err;
    assert_null(learned_from(subject, samples, 2, 0, &err));
    assert_non_null(strstr(err.message, "accepts none of the samples"));
    subject_close(subject);
}

static bool is_slow_to_parse(struct bytes input) { return input.size > 60; }

/* Random grammars are ambiguous, have no tokens to speak of, and reach the learner's corners. */
TEST(what_is_learned_of_any_language_is_mostly_right) {
    struct buf bnf = {0};
    size_t learned = 0, precise = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct rng rng = rng_from(seed, 0);
        harrier_grammar *truth = random_grammar(&rng, &bnf);
        struct interner samples = {0};
        evaluate_draw(truth, (struct draw_request){8, 1, 12, seed}, &samples);
        struct subject *subject = subject_of(buf_text(&bnf), is_slow_to_parse, 3000);
        harrier_grammar *grammar = learned_from(subject, samples.strings.items,
                                                samples.strings.count, seed, &(harrier_error){0});
        if (grammar) {
            struct interner drawn = {0};
            evaluate_draw(grammar, (struct draw_request){30, 0, 20, seed}, &drawn);
            size_t count = drawn.strings.count;
            learned++;
            precise +=
                evaluate_recall(truth, drawn.strings.items, count, (struct deadline){0}).parsed *
                    10 >=
                count * 9;
            interner_free(&drawn);
        }
        grammar_free(grammar);
        grammar_free(truth);
        subject_close(subject);
        interner_free(&samples);
    }
    assert_true(learned > 15 && precise * 4 >= learned * 3);
    buf_free(&bnf);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thirty_samples_are_enough),
        cmocka_unit_test(any_budget_gives_a_grammar_and_is_kept_to),
        cmocka_unit_test(a_seed_replays),
        cmocka_unit_test(comments_may_stand_wherever_spaces_may),
        cmocka_unit_test(line_ends_may_count_and_an_operator_may_be_missing),
        cmocka_unit_test(keys_that_must_differ_are_kept_apart),
        cmocka_unit_test(a_keyword_is_kept_where_a_name_cannot_begin_as_it_does),
        cmocka_unit_test(a_keyword_may_close_blocks_and_expressions),
        cmocka_unit_test(samples_that_teach_nothing_are_an_error),
        cmocka_unit_test(what_is_learned_of_any_language_is_mostly_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
