#include "grammar_subject.h"

#include "mine/polish/tidy.h"

static harrier_grammar *tidied(const harrier_grammar *grammar) {
    harrier_error err;
    harrier_grammar *tidy = tidy_grammar(grammar, &err);
    if (!tidy) fail_msg("%s", err.message);
    return tidy;
}

static void assert_written_with(const harrier_grammar *grammar, const char *part) {
    struct buf text = {0};
    grammar_write_bnf(grammar, &text);
    if (!strstr(buf_text(&text), part)) fail_msg("no %s in:\n%s", part, buf_text(&text));
    buf_free(&text);
}

TEST(tidying_keeps_the_language) {
    enum { LONGEST = 6 };
    struct buf bnf = {0};
    for (uint64_t seed = 0; seed < 150; seed++) {
        struct rng rng = rng_from(seed, 0);
        harrier_grammar *grammar = random_grammar(&rng, &bnf), *tidy = tidied(grammar);
        harrier_parser *before = parser_new(grammar), *after = parser_new(tidy);
        for (unsigned bits = 1; bits < 2 << LONGEST; bits++) {
            char text[LONGEST + 1] = "";
            for (unsigned rest = bits, at = 0; rest > 1; rest /= 2) text[at++] = "ab"[rest % 2];
            if (accepts(before, grammar->start, bytes_of(text)) !=
                accepts(after, tidy->start, bytes_of(text)))
                fail_msg("'%s' in:\n%s", text, buf_text(&bnf));
        }
        parser_free(before);
        parser_free(after);
        grammar_free(grammar);
        grammar_free(tidy);
    }
    buf_free(&bnf);
}

TEST(tidying_finds_repetition_options_and_classes) {
    static const char *const cases[][2] = {
        {"list ::= item | list ',' item; item ::= [a-z];", "list ::= item (\",\" item)* ;"},
        {"list ::= item | list ',' list; item ::= [a-z];", "list ::= item (\",\" item)* ;"},
        {"digits ::= [0-9] | [0-9] digits;", "digits ::= [0-9]+ ;"},
        {"box ::= '[' ']' | '[' box ']';", "box ::= \"[\" box? \"]\" ;"},
        {"sign ::= 'a' | 'b' | 'c' | 'd';", "sign ::= [a-d] ;"},
        {"s ::= a '=' b; a ::= '(' a ')' | 'x'; b ::= '(' b ')' | 'x';", "s ::= a \"=\" a ;"},
        {"s ::= 'x' 'a' @9 | 'x' 'b';", "s ::= \"xa\" @9 | \"xb\" ;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        harrier_grammar *grammar = grammar_of(cases[i][0]), *tidy = tidied(grammar);
        assert_written_with(tidy, cases[i][1]);
        grammar_free(grammar);
        grammar_free(tidy);
    }
}

TEST(tidying_ends_on_a_long_chain_of_rules) {
    struct buf bnf = {0};
    for (int i = 0; i < 500; i++) buf_printf(&bnf, "r%d ::= ('x' r%d | 'y')? ;\n", i, i + 1);
    buf_add_text(&bnf, "r500 ::= 'z';");
    harrier_grammar *grammar = grammar_of(buf_text(&bnf)), *tidy = tidied(grammar);
    assert_true(grammar_has(tidy, "xxxy"));
    assert_false(grammar_has(tidy, "xxxz"));
    grammar_free(grammar);
    grammar_free(tidy);
    buf_free(&bnf);
}

/* The texts end at a NULL. */
static void assert_learned(const char *bnf, bool (*vetoes)(struct bytes), const char *const *texts,
                           size_t sample_count, double precision) {
    struct subject *subject = subject_of(bnf, vetoes, 100000);
    bytes_vec samples = {0};
    for (size_t i = 0; i < sample_count; i++) vec_push(&samples, bytes_of(texts[i]));
    harrier_grammar *grammar =
        learned_from(subject, samples.items, sample_count, 1, &(harrier_error){0});
    for (; *texts; texts++)
        if (!grammar_has(grammar, *texts)) fail_msg("what was learned of %s lacks %s", bnf, *texts);
    if (precision_of(subject, grammar) < precision) fail_msg("too much was learned of %s", bnf);
    grammar_free(grammar);
    vec_free(&samples);
    subject_close(subject);
}

#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

TEST(one_example_widens_to_the_whole_token) {
    assert_learned("s ::= [<>] '-'? [0-9]+ ('.' [0-9]+)? ([eE] [+\\-]? [0-9]+)?;", NULL,
                   TEXTS("<7", ">-120.55", "<3E+10", "<0.5e7"), 1, 1);
    assert_learned("s ::= [<>] [a-z_] [a-z0-9_]*;", NULL, TEXTS("<x", ">_a9_z"), 1, 1);
    assert_learned("s ::= [<>] \"'\" ([a-z] | \"\\\\\" [nt] | \"\\\\x\" [0-9] [0-9])* \"'\";", NULL,
                   TEXTS("<'a'", ">''", "<'b\\n\\tc\\x41'"), 1, 1);
    assert_learned("s ::= '<' [a-z]+ | '>' [a-f]+;", NULL, TEXTS("<a", ">a", "<xyz", ">fed"), 2, 1);
}

TEST(a_keyword_is_widened_only_in_case) {
    assert_learned("s ::= [<>] [iI] [fF];", NULL, TEXTS("<if", ">IF", "<iF"), 1, 1);
}

TEST(an_alternative_is_forbidden_only_where_it_fails) {
    assert_learned("s ::= (name '=' value ';')+; name ::= [a-z]+;"
                   "value ::= name | [0-9]+ | '(' value '+' value ')';",
                   NULL, TEXTS("a=b;", "c=(1+d);", "x=((1+y)+23);z=4;"), 2, 1);
}

static bool has_bang_but_no_hash(struct bytes input) {
    return bytes_find(input, bytes_of("!")) && !bytes_starts_with(input, bytes_of("qq#"));
}

TEST(what_only_a_sample_needs_is_rare) {
    assert_learned("s ::= [a-z] [a-z] '#' word word; word ::= [a-z] [a-z] [a-z] | '!' [a-z]+;",
                   has_bang_but_no_hash, TEXTS("qq#!a!b", "ab#cdefgh"), 2, 0.9);
}

static bool is_long(struct bytes input) { return input.size > 40; }

TEST(repetitions_keep_within_a_parsers_limit) {
    assert_learned("number ::= [0-9]+;", is_long, TEXTS("12345678901234567890"), 1, 0.99);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tidying_keeps_the_language),
        cmocka_unit_test(tidying_finds_repetition_options_and_classes),
        cmocka_unit_test(tidying_ends_on_a_long_chain_of_rules),
        cmocka_unit_test(one_example_widens_to_the_whole_token),
        cmocka_unit_test(a_keyword_is_widened_only_in_case),
        cmocka_unit_test(an_alternative_is_forbidden_only_where_it_fails),
        cmocka_unit_test(what_only_a_sample_needs_is_rare),
        cmocka_unit_test(repetitions_keep_within_a_parsers_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
