/* Mutating and shrinking by tree, on grammars without a lexer. */
#include "sample_grammars.h"

#include "syntax/generate.h"
#include "syntax/mutate.h"
#include "syntax/shrink.h"

struct bench {
    harrier_grammar *grammar;
    harrier_parser *parser;
    struct tree_mutator *mutator;
    node_vec tree;
    struct buf mutant;
};

static struct bench bench_of(harrier_grammar *grammar) {
    return (struct bench){
        .grammar = grammar, .parser = parser_new(grammar), .mutator = tree_mutator_new(grammar)};
}

static void bench_free(struct bench *bench) {
    tree_mutator_free(bench->mutator);
    parser_free(bench->parser);
    grammar_free(bench->grammar);
    vec_free(&bench->tree);
    buf_free(&bench->mutant);
}

static struct parsed parse(struct bench *bench, struct bytes text) {
    parser_parse_parts(bench->parser, text, &bench->tree);
    return (struct parsed){text, bench->tree.items, bench->tree.count};
}

static bool mutate(struct bench *bench, struct rng *rng, int kind, struct parsed input,
                   size_t limit) {
    bench->mutant.size = 0;
    bool made = tree_mutate(bench->mutator, rng, (enum tree_mutation)kind, &input, &input, limit,
                            &bench->mutant);
    assert_true(bench->mutant.size <= (made ? limit : 0));
    return made;
}

TEST(mutants_stay_in_the_language) {
    struct buf written = {0}, text = {0};
    size_t made[TREE_MUTATION_COUNT] = {0}, broken = 0;
    for (uint64_t seed = 0; seed < 400; seed++) {
        struct rng rng = rng_from(6, seed);
        struct bench bench =
            bench_of(seed % 4 ? random_grammar(&rng, &written) : grammar_of(STATEMENTS_BNF));
        harrier_generator *generator = generator_new(bench.grammar);
        text.size = 0;
        bool has_text = generator_add(generator, &rng, 0, seed % 4 ? 20 : 50, &text);
        struct parsed input = parse(&bench, buf_bytes(&text));
        for (int round = 0; has_text && round < 10 * TREE_MUTATION_COUNT; round++) {
            int kind = round % TREE_MUTATION_COUNT;
            if (!mutate(&bench, &rng, kind, input, 64)) continue;
            made[kind]++;
            bool is_sentence = accepts(bench.parser, 0, buf_bytes(&bench.mutant));
            broken += !is_sentence;
            if (!is_sentence && kind != TREE_BREAK)
                fail_msg("kind %d made '%s' of '%s' in\n%s", kind, buf_text(&bench.mutant),
                         buf_text(&text), seed % 4 ? buf_text(&written) : STATEMENTS_BNF);
        }
        generator_free(generator);
        bench_free(&bench);
    }
    for (int kind = 0; kind < TREE_MUTATION_COUNT; kind++) assert_true(made[kind] > 400);
    assert_true(broken > 400);
    buf_free(&written);
    buf_free(&text);
}

/* Some mutant of that kind starts with `wanted`. */
static void check_reaches(int kind, const char *text, const char *wanted) {
    struct bench bench = bench_of(grammar_of(STATEMENTS_BNF));
    struct parsed input = parse(&bench, bytes_of(text));
    struct rng rng = rng_from(7, 0);
    for (int tries = 0; !mutate(&bench, &rng, kind, input, 4096) ||
                        !bytes_starts_with(buf_bytes(&bench.mutant), bytes_of(wanted));)
        if (++tries == 5000) fail_msg("kind %d never made '%s' of '%s'", kind, wanted, text);
    bench_free(&bench);
}

TEST(lists_change_however_they_are_written) {
    check_reaches(TREE_DELETE_ITEM, "x=1;y=2;z=3;", "x=1;z=3;");
    check_reaches(TREE_DELETE_ITEM, "x=1+2-3;", "x=1-3;");
    check_reaches(TREE_DELETE_ITEM, "x=[1 2 3 ];", "x=[1 3 ];");
    check_reaches(TREE_DELETE_ITEM, "x=123;", "x=13;");
    check_reaches(TREE_DELETE_ITEM, "x=1;??y(1,2,3);", "x=1;??y(1,3);");
    check_reaches(TREE_COPY_ITEM, "x(1,2);", "x(1,1,2);");
    check_reaches(TREE_SWAP, "x=1+2-3;", "x=1-3+2;");
    check_reaches(TREE_INSERT_ITEM, "x=[];", "x=[y ];");
    check_reaches(TREE_ALTERNATIVE, "x=(12+34);", "x=(34);");
    check_reaches(TREE_LIFT, "x=((7));", "x=7;");
}

TEST(some_mutants_repeat_hundreds_of_times) {
    struct buf nested = {0}, listed = {0};
    buf_add_text(&nested, "x=");
    buf_add_text(&listed, "x(");
    for (int i = 0; i < 300; i++) {
        buf_add_text(&nested, "(");
        buf_add_text(&listed, "1,");
    }
    check_reaches(TREE_RECURSE, "x=(1);", buf_text(&nested));
    check_reaches(TREE_COPY_ITEM, "x(1,2);", buf_text(&listed));
    buf_free(&nested);
    buf_free(&listed);
}

struct search {
    const char *needle;
    harrier_parser *parser; /* if every candidate must be a sentence */
    size_t questions, most_questions;
};

static enum shrink_answer has_needle(void *context, struct bytes candidate) {
    struct search *search = context;
    assert_true(++search->questions <= search->most_questions);
    if (search->parser) assert_true(accepts(search->parser, 0, candidate));
    if (search->questions == search->most_questions) return SHRINK_STOP;
    return bytes_find(candidate, bytes_of(search->needle)) ? SHRINK_KEEP : SHRINK_DROP;
}

/* The input is the five parts, the second and the fourth many times over. */
static void check_shrinks(const char *const parts[5], const char *needle, size_t wanted_size) {
    harrier_grammar *grammar = grammar_of(STATEMENTS_BNF);
    harrier_parser *parser = parser_new(grammar);
    struct buf input = {0};
    for (int part = 0; part < 5; part++)
        for (int i = 0; i < (part % 2 ? 500 : 1); i++) buf_add_text(&input, parts[part]);
    struct search search = {needle, accepts(parser, 0, buf_bytes(&input)) ? parser : NULL, 0, 200};
    struct shrinker shrinker = tree_shrinker(grammar);
    shrinker.shrink(shrinker.context, &input, (struct shrink_test){has_needle, &search});
    if (input.size != wanted_size || !strstr(buf_text(&input), needle))
        fail_msg("'%.99s' after %zu questions", buf_text(&input), search.questions);
    buf_free(&input);
    parser_free(parser);
    grammar_free(grammar);
}

TEST(shrinking_takes_few_questions) {
    check_shrinks((const char *[]){"", "x=1+2;", "y=77;", "z(3,4);", ""}, "77", 5);
    check_shrinks((const char *[]){"x=", "(1+", "77", ")", ";"}, "77", 5);
    check_shrinks((const char *[]){"x=[", "1 ", "77 ", "2 ", "];"}, "77 ", 8);
    check_shrinks((const char *[]){"x(", "1,", "77", ",2", ");"}, "77,", 8);
    check_shrinks((const char *[]){"", "?x=1;", "!", "y=2;?", ""}, "!", 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mutants_stay_in_the_language),
        cmocka_unit_test(lists_change_however_they_are_written),
        cmocka_unit_test(some_mutants_repeat_hundreds_of_times),
        cmocka_unit_test(shrinking_takes_few_questions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
