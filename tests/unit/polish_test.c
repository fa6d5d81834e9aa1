#include "grammar_subject.h"

#include "mine/polish/refine.h"
#include "mine/polish/tidy.h"
#include "mine/polish/token.h"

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

static harrier_grammar *widened(const char *language, struct token_request request) {
    static const struct token_context contexts[] = {{{(const uint8_t *)"<", 1}, {0}},
                                                    {{(const uint8_t *)">", 1}, {0}}};
    struct subject *subject = subject_of(language, NULL, 0);
    struct builder *builder = builder_new();
    struct finish_options options = {.start = builder_rule(builder, "token", (struct place){0})};
    request.contexts = contexts;
    request.context_count = COUNT_OF(contexts);
    request.example_count = 1;
    token_widen(subject, &request, builder, options.start);
    subject_close(subject);
    return builder_finish(builder, options, &(harrier_error){0});
}

TEST(one_example_widens_to_the_whole_token) {
    static const char *const cases[][3] = {
        {"s ::= [<>] '-'? [0-9]+ ('.' [0-9]+)? ([eE] [+\\-]? [0-9]+)?;", "7",
         "\"-\"? [0-9]+ (\".\" [0-9]+)? ([Ee] [+\\-]? [0-9]+)? ;"},
        {"s ::= [<>] [a-z_] [a-z0-9_]*;", "x", "[_a-z] [0-9_a-z]* ;"},
        {"s ::= [<>] \"'\" ([a-z] | \"\\\\\" [nt] | \"\\\\x\" [0-9] [0-9])* \"'\";", "'a'",
         "([a-z] | \"\\\\\" ("},
        /* The second context is the stricter. */
        {"s ::= '<' [a-z]+ | '>' [a-f]+;", "a", "[a-f]+ ;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bytes example = bytes_of(cases[i][1]);
        harrier_grammar *token = widened(cases[i][0], (struct token_request){.examples = &example});
        assert_written_with(token, cases[i][2]);
        grammar_free(token);
    }
}

TEST(a_keyword_is_widened_only_in_case) {
    struct bytes example = bytes_of("if");
    harrier_grammar *token = widened("s ::= [<>] [iI] [fF] [a-z]*;",
                                     (struct token_request){.examples = &example, .closed = true});
    assert_written_with(token, "token ::= [Ii] [Ff] ;");
    grammar_free(token);
}

static harrier_grammar *refined(struct subject *subject, const char *bnf, const char *valid) {
    harrier_grammar *rough = grammar_of(bnf);
    assert_true(precision_of(subject, rough) < 0.95);
    struct bytes guard = bytes_of(valid);
    harrier_grammar *grammar = refine_grammar(subject, rough, &guard, 1, 1, &(harrier_error){0});
    assert_true(grammar_has(grammar, valid));
    grammar_free(rough);
    return grammar;
}

#define VALUES "value ::= name | [0-9]+ | '(' value '+' value ')'; name ::= [a-z]+;"

TEST(refining_forbids_an_alternative_only_where_it_fails) {
    struct subject *subject = subject_of("s ::= (name '=' value ';')+;" VALUES, NULL, 0);
    harrier_grammar *grammar = refined(subject, "s ::= (value '=' value ';')+;" VALUES, "a=b;");
    assert_true(precision_of(subject, grammar) == 1);
    assert_true(grammar_has(grammar, "x=(1+y);"));
    assert_false(grammar_has(grammar, "1=y;"));
    grammar_free(grammar);
    subject_close(subject);
}

static bool has_bang_but_no_hash(struct bytes input) {
    return bytes_find(input, bytes_of("!")) && !bytes_starts_with(input, bytes_of("qq#"));
}

TEST(refining_makes_rare_what_a_valid_input_needs) {
    const char *bnf = "s ::= [a-z] [a-z] '#' word word; word ::= [a-z] [a-z] [a-z] | '!' [a-z]+;";
    struct subject *subject = subject_of(bnf, has_bang_but_no_hash, 0);
    harrier_grammar *grammar = refined(subject, bnf, "qq#!a!b");
    assert_true(precision_of(subject, grammar) > 0.9);
    grammar_free(grammar);
    subject_close(subject);
}

static bool is_long(struct bytes input) { return input.size > 40; }

TEST(refining_keeps_repetitions_within_a_parsers_limit) {
    const char *bnf = "number ::= [0-9]+;";
    struct subject *subject = subject_of(bnf, is_long, 0);
    harrier_grammar *grammar = refined(subject, bnf, "12345678901234567890");
    assert_true(precision_of(subject, grammar) > 0.99);
    grammar_free(grammar);
    subject_close(subject);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tidying_keeps_the_language),
        cmocka_unit_test(tidying_finds_repetition_options_and_classes),
        cmocka_unit_test(tidying_ends_on_a_long_chain_of_rules),
        cmocka_unit_test(one_example_widens_to_the_whole_token),
        cmocka_unit_test(a_keyword_is_widened_only_in_case),
        cmocka_unit_test(refining_forbids_an_alternative_only_where_it_fails),
        cmocka_unit_test(refining_makes_rare_what_a_valid_input_needs),
        cmocka_unit_test(refining_keeps_repetitions_within_a_parsers_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
