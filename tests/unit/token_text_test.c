/* Generating, mutating and shrinking text that must survive a lexer. */
#include "sample_g4.h"

#include "syntax/mutate.h"
#include "syntax/shrink.h"
#include "syntax/token_generate.h"

struct bench {
    harrier_grammar *grammar;
    harrier_parser *parser;
    struct token_generator *generator;
    struct rng rng;
    struct buf text;
};

static struct bench bench_of(harrier_grammar *grammar) {
    return (struct bench){.grammar = grammar,
                          .parser = parser_new(grammar),
                          .generator = token_generator_new(grammar),
                          .rng = rng_from(1, 0)};
}

static void bench_free(struct bench *bench) {
    token_generator_free(bench->generator);
    parser_free(bench->parser);
    grammar_free(bench->grammar);
    buf_free(&bench->text);
}

/* Whatever it makes must be a sentence within the limit. */
static bool generate(struct bench *bench, size_t limit) {
    bench->text.size = 0;
    if (!token_generator_add(bench->generator, &bench->rng, bench->grammar->start, limit,
                             &bench->text))
        return false;
    assert_true(bench->text.size <= limit);
    if (!is_sentence(bench->parser, bench->grammar, buf_bytes(&bench->text)))
        fail_msg("generated '%s'", buf_text(&bench->text));
    return true;
}

/* How many of a thousand texts have `wanted` in them. */
static size_t count_having(harrier_grammar *grammar, const char *wanted) {
    struct bench bench = bench_of(grammar);
    size_t count = 0;
    for (int i = 0; i < 1000; i++) {
        assert_true(generate(&bench, 200));
        count += bytes_find(buf_bytes(&bench.text), bytes_of(wanted)) != NULL;
    }
    bench_free(&bench);
    return count;
}

TEST(separators_vary_and_come_from_the_grammar) {
    const char *sum = "s : 'a' '+' 'b' EOF; WS : ' ' -> skip; C : '/*' .*? '*/' -> skip;";
    assert_true(count_having(g4_of(sum, NULL), "a+b") > 100);
    assert_true(count_having(g4_of(sum, NULL), "a + b") > 100);
    assert_true(count_having(g4_of(sum, NULL), "*/") > 10);
    assert_int_equal(count_having(g4_of("s : W W; W : [a-z]+; S : '_' -> skip;", NULL), "_"), 1000);
    assert_int_equal(
        count_having(g4_of("s : W W; W : [a-z]+; C : '#' ~[\\n]* '\\n' -> skip;", NULL), "\n"),
        1000);
}

TEST(a_rule_with_code_is_no_separator_unless_it_must_be) {
    const char *grammar = "s : W+; W : [a-z]+; WS : ' ' -> skip; C : '--' {eat();} -> skip;";
    assert_int_equal(count_having(g4_of(grammar, NULL), "--"), 0);
}

TEST(what_cannot_be_spelt_is_avoided) {
    assert_int_equal(count_having(g4_of("s : W W | '!' W ',' W; W : [a-z]+;", NULL), "!"), 1000);
    struct bench bench = bench_of(g4_of("s : W W; W : [a-z]+;", NULL));
    assert_false(generate(&bench, 100));
    bench_free(&bench);
}

TEST(comments_and_strings_that_span_modes_have_bodies) {
    assert_true(count_having(g4_of(MARKUP_PARSER_G4, MARKUP_LEXER_G4), "\"") > 300);
    const char *lexer = "W : [a-z]+; OPEN : '{' -> more, pushMode(C);"
                        "mode C; CLOSE : '}' -> skip, popMode; BODY : '!' -> more;";
    assert_true(count_having(g4_of("s : W W;", lexer), "{!") > 300);
}

TEST(weights_are_obeyed) {
    harrier_grammar *grammar = g4_of("s : 'x' | 'y' W* | 'z'; W : [0-9];", NULL);
    struct alternative *alternatives = &grammar->alternatives.items[grammar->rules.items[0].first];
    alternatives[0].weight = 9;
    alternatives[2].weight = 0;
    assert_in_range(count_having(grammar, "x"), 860, 940);
}

TEST(the_tightest_limit_is_met) {
    struct bench bench = bench_of(g4_of("s : 'var' W '=' W+; W : [a-z]+; WS : ' ' -> skip;", NULL));
    for (int i = 0; i < 200; i++) assert_true(generate(&bench, strlen("var a=b")));
    assert_false(generate(&bench, strlen("vara=b")));
    bench_free(&bench);
}

TEST(recursion_that_makes_no_text_ends) {
    assert_true(count_having(g4_of("s : a 'x'; a : a a a a | b | ; b : (a?)*;", NULL), "x") ==
                1000);
}

static void check_covered(harrier_grammar *grammar) {
    struct bench bench = bench_of(grammar);
    bool *used = mem_new(grammar->alternatives.count, sizeof *used);
    size_t texts = 0;
    for (uint32_t i = 0; i < grammar->alternatives.count; i++) {
        if (used[i]) continue;
        bench.text.size = 0;
        assert_true(token_generator_cover(bench.generator, &bench.rng, i, 400, used, &bench.text));
        assert_true(used[i] && is_sentence(bench.parser, grammar, buf_bytes(&bench.text)));
        texts++;
    }
    assert_true(texts < grammar->alternatives.count / 2);
    free(used);
    bench_free(&bench);
}

TEST(a_cover_uses_every_alternative) {
    check_covered(g4_of(PROGRAM_G4, NULL));
    check_covered(g4_of(LINES_G4, NULL));
    check_covered(g4_of("s : (OPEN (NAME | STRING)+ CLOSE | TEXT)*;", MARKUP_LEXER_G4));
}

/* Adds to `made` the mutants of each kind. */
static void check_mutants(harrier_grammar *grammar, int texts, size_t *made) {
    struct bench bench = bench_of(grammar);
    struct tree_mutator *mutator = tree_mutator_new(grammar);
    node_vec tree = {0};
    struct buf mutant = {0};
    while (texts-- && generate(&bench, 60)) {
        parser_parse_parts(bench.parser, buf_bytes(&bench.text), &tree);
        struct parsed input = {buf_bytes(&bench.text), tree.items, tree.count};
        for (int round = 0; round < 3 * TREE_MUTATION_COUNT; round++) {
            enum tree_mutation kind = (enum tree_mutation)(round % TREE_MUTATION_COUNT);
            mutant.size = 0;
            if (!tree_mutate(mutator, &bench.rng, kind, &input, &input, 90, &mutant)) continue;
            made[kind]++;
            assert_true(mutant.size <= 90);
            if (kind != TREE_BREAK && !is_sentence(bench.parser, grammar, buf_bytes(&mutant)))
                fail_msg("kind %d made '%s' of '%s'", kind, buf_text(&mutant),
                         buf_text(&bench.text));
        }
    }
    buf_free(&mutant);
    vec_free(&tree);
    tree_mutator_free(mutator);
    bench_free(&bench);
}

TEST(mutants_keep_their_tokens_apart) {
    harrier_grammar *grammars[] = {g4_of(PROGRAM_G4, NULL), g4_of(LINES_G4, NULL),
                                   g4_of(MARKUP_PARSER_G4, MARKUP_LEXER_G4)};
    for (size_t i = 0; i < COUNT_OF(grammars); i++) {
        size_t made[TREE_MUTATION_COUNT] = {0};
        check_mutants(grammars[i], 200, made);
        for (int kind = 0; kind < TREE_MUTATION_COUNT; kind++) assert_in_range(made[kind], 50, 600);
    }
}

TEST(random_lexers_are_survived) {
    struct buf written = {0};
    size_t made[TREE_MUTATION_COUNT] = {0};
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct rng rng = rng_from(2, seed);
        check_mutants(random_g4(&rng, &written), 5, made);
    }
    assert_true(made[TREE_REGENERATE] > 1000);
    buf_free(&written);
}

TEST(text_that_does_not_lex_is_still_mutated) {
    struct bench bench = bench_of(g4_of(PROGRAM_G4, NULL));
    struct tree_mutator *mutator = tree_mutator_new(bench.grammar);
    struct bytes text = bytes_of("a = b \xff f c d ; \xff");
    node_vec tree = {0};
    assert_false(parser_parse_parts(bench.parser, text, &tree));
    struct parsed input = {text, tree.items, tree.count};
    size_t made = 0;
    for (int i = 0; i < 100; i++) {
        bench.text.size = 0;
        if (!tree_mutate(mutator, &bench.rng, TREE_COPY_ITEM, &input, &input, 99, &bench.text))
            continue;
        made++;
        assert_int_equal(bench.text.data[bench.text.size - 1], 0xff);
        assert_null(strstr(buf_text(&bench.text), "cc d"));
    }
    assert_true(made > 50);
    vec_free(&tree);
    tree_mutator_free(mutator);
    bench_free(&bench);
}

static enum shrink_answer has_needle(void *context, struct bytes candidate) {
    struct bench *bench = context;
    assert_true(is_sentence(bench->parser, bench->grammar, candidate));
    bool kept = bytes_find(candidate, bytes_of("if")) && bytes_find(candidate, bytes_of("77"));
    return kept ? SHRINK_KEEP : SHRINK_DROP;
}

TEST(shrinking_parts_tokens_and_drops_comments) {
    struct bench bench = bench_of(g4_of(PROGRAM_G4, NULL));
    buf_add_text(&bench.text, "/* a */ a = b\nif(((77)/ 1))do  f abc d; end -- the end\n");
    struct shrinker shrinker = tree_shrinker(bench.grammar);
    shrinker.shrink(shrinker.context, &bench.text, (struct shrink_test){has_needle, &bench});
    assert_string_equal(buf_text(&bench.text), "if77do end");
    bench_free(&bench);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separators_vary_and_come_from_the_grammar),
        cmocka_unit_test(a_rule_with_code_is_no_separator_unless_it_must_be),
        cmocka_unit_test(what_cannot_be_spelt_is_avoided),
        cmocka_unit_test(comments_and_strings_that_span_modes_have_bodies),
        cmocka_unit_test(weights_are_obeyed),
        cmocka_unit_test(the_tightest_limit_is_met),
        cmocka_unit_test(recursion_that_makes_no_text_ends),
        cmocka_unit_test(a_cover_uses_every_alternative),
        cmocka_unit_test(mutants_keep_their_tokens_apart),
        cmocka_unit_test(random_lexers_are_survived),
        cmocka_unit_test(text_that_does_not_lex_is_still_mutated),
        cmocka_unit_test(shrinking_parts_tokens_and_drops_comments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
