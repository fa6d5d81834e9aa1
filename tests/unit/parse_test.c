/* The parser, against a recogniser that is too simple to be wrong. */
#include "sample_grammars.h"

#include "syntax/earley/chart.h"

enum { LONGEST_TEXT = 7, MOST_RULES = 96 };

/* ends[R][S] has bit E if rule R derives the text from S up to E. */
typedef uint32_t derivations[MOST_RULES][LONGEST_TEXT + 1];

static uint32_t ends_after(const harrier_grammar *grammar, derivations ends, struct symbol symbol,
                           struct bytes text, size_t at) {
    if (symbol.kind == SYMBOL_RULE) return ends[symbol.index][at];
    if (symbol.kind == SYMBOL_CLASS)
        return at < text.size && class_has(&grammar->classes.items[symbol.index], text.data[at])
                   ? 2U << at
                   : 0;
    struct bytes literal = grammar_literal(grammar, symbol);
    return bytes_starts_with(bytes_slice(text, at, text.size), literal) ? 1U << (at + literal.size)
                                                                        : 0;
}

static void derive_all(const harrier_grammar *grammar, struct bytes text, derivations ends) {
    assert_true(grammar->rules.count <= MOST_RULES);
    memset(ends, 0, sizeof(derivations));
    for (bool grew = true; grew;) {
        grew = false;
        vec_each (alternative, &grammar->alternatives) {
            for (size_t start = 0; start <= text.size; start++) {
                uint32_t reached = 1U << start;
                for (uint32_t i = 0, next = 0; i < alternative->count;
                     i++, reached = next, next = 0)
                    for (size_t at = start; at <= text.size; at++)
                        if (reached >> at & 1)
                            next |= ends_after(grammar, ends, alternative->symbols[i], text, at);
                grew |= (reached & ~ends[alternative->rule][start]) != 0;
                ends[alternative->rule][start] |= reached;
            }
        }
    }
}

/* The parser turns to contexts only for long and ambiguous texts, so the chart is asked directly.
 */
static bool contexts_accept(struct chart *chart, uint32_t rule, struct bytes text) {
    chart->text = text;
    chart->uses_contexts = true;
    chart->effort_left = SIZE_MAX;
    return chart_run(chart, 0, &(u32_vec){&rule, 1, 1}) == CHART_AT_END && chart->goal_met != NONE;
}

TEST(agrees_with_brute_force_on_random_grammars) {
    struct buf written = {0};
    node_vec tree = {0};
    size_t accepted = 0, total = 0;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        struct rng rng = rng_from(1, seed);
        harrier_grammar *grammar = random_grammar(&rng, &written);
        harrier_parser *parser = parser_new(grammar);
        struct chart chart = {0};
        dots_make(&chart.dots, grammar);
        for (int round = 0; round < 30; round++, total++) {
            uint8_t letters[LONGEST_TEXT];
            for (size_t i = 0; i < LONGEST_TEXT; i++) letters[i] = rng_one_in(&rng, 2) ? 'a' : 'b';
            struct bytes text = bytes_at(letters, rng_below(&rng, LONGEST_TEXT + 1));
            derivations ends;
            derive_all(grammar, text, ends);
            uint32_t rule = (uint32_t)rng_below(&rng, grammar->rules.count);
            bool wanted = ends[rule][0] >> text.size & 1;
            if ((parser_parse(parser, rule, text, &tree) == PARSE_ACCEPTED) != wanted ||
                (text.size && contexts_accept(&chart, rule, text) != wanted))
                fail_msg("rule %u on '%.*s' of\n%s", rule, (int)text.size, letters,
                         buf_text(&written));
            if (wanted) check_tree(parser, text, &tree);
            accepted += wanted;
            assert_int_equal(parser_parse_parts(parser, text, &tree),
                             ends[grammar->start][0] >> text.size & 1);
            check_tree(parser, text, &tree);
        }
        chart_free(&chart);
        parser_free(parser);
        grammar_free(grammar);
    }
    assert_in_range(accepted, total / 10, total - total / 10);
    vec_free(&tree);
    buf_free(&written);
}

/* The effort limit is per byte, so passing it on a long text shows linear work. */
static void check_linear(const char *written, const char *open, const char *item, const char *close,
                         size_t nodes_per_item) {
    enum { ITEMS = 50000 };
    harrier_grammar *grammar = grammar_of(written);
    harrier_parser *parser = parser_new(grammar);
    struct buf text = {0};
    node_vec tree = {0};
    buf_add_text(&text, open);
    for (int i = 0; i < ITEMS; i++) buf_add_text(&text, item);
    buf_add_text(&text, close);
    parser_limit_effort(parser, 60);
    if (parser_parse(parser, grammar->start, buf_bytes(&text), &tree) != PARSE_ACCEPTED)
        fail_msg("%s", written);
    assert_in_range(tree.count, ITEMS * nodes_per_item, ITEMS * nodes_per_item + 9);
    assert_int_equal(tree.items[0].size, tree.count);
    vec_free(&tree);
    buf_free(&text);
    parser_free(parser);
    grammar_free(grammar);
}

TEST(lists_take_linear_work) {
    check_linear("s ::= 'a' s | ;", "", "a", "", 1);
    check_linear("s ::= s 'a' | ;", "", "a", "", 1);
    check_linear("s ::= x*; x ::= 'a';", "", "a", "", 1);
    /* One byte of lookahead cannot tell where these end; they need Leo's shortcut. */
    check_linear("s ::= list 'ab'; list ::= 'a' list | ;", "", "a", "b", 1);
    check_linear("s ::= list 'ab'; list ::= 'a' rest; rest ::= more | ; more ::= list;", "", "a",
                 "aab", 3);
}

TEST(lists_of_lists_get_a_verdict_in_linear_work) {
    harrier_grammar *grammar =
        grammar_of("s ::= page '!'; page ::= line page | ; line ::= word*; word ::= 'a' word | ;");
    harrier_parser *parser = parser_new(grammar);
    static uint8_t text[20000];
    memset(text, 'a', sizeof text);
    parser_limit_effort(parser, 100);
    assert_int_equal(parser_parse(parser, 0, bytes_at(text, sizeof text), NULL), PARSE_REJECTED);
    struct buf expected = {0};
    assert_int_equal(parser_failure(parser, &expected), sizeof text);
    assert_string_equal(buf_text(&expected), "\"!\" or \"a\"");
    text[sizeof text - 1] = '!';
    assert_true(accepts(parser, 0, bytes_at(text, sizeof text)));
    buf_free(&expected);
    parser_free(parser);
    grammar_free(grammar);
}

TEST(the_effort_limit_holds) {
    harrier_grammar *grammar = grammar_of("e ::= e e e | 'x';");
    harrier_parser *parser = parser_new(grammar);
    uint8_t text[300];
    memset(text, 'x', sizeof text);
    assert_int_equal(parser_parse(parser, 0, bytes_at(text, 299), NULL), PARSE_ACCEPTED);
    assert_int_equal(parser_parse(parser, 0, bytes_at(text, 300), NULL), PARSE_REJECTED);
    parser_limit_effort(parser, 50);
    assert_int_equal(parser_parse(parser, 0, bytes_at(text, 300), NULL), PARSE_TOO_HARD);
    node_vec tree = {0};
    assert_false(parser_parse_parts(parser, bytes_at(text, 300), &tree));
    assert_int_equal(vec_last(&tree).end, 300);
    vec_free(&tree);
    parser_free(parser);
    grammar_free(grammar);
}

TEST(a_rejection_says_where_and_what) {
    static const struct {
        const char *text, *expected;
        size_t position;
    } cases[] = {
        {"x=1+;", "[(0-9[x-z]", 4},
        {"x=1", "[+\\-0-9;]", 3},
        {"do en", "\"d\"", 5},
        {"x=1;!", "\"d\", \"x\", \"y\", \"z\" or the end of the input", 4},
        {"!", "\"d\", \"x\", \"y\", \"z\" or the end of the input", 0},
    };
    harrier_grammar *grammar = grammar_of(STATEMENTS_BNF);
    harrier_parser *parser = parser_new(grammar);
    struct buf expected = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(accepts(parser, grammar->start, bytes_of(cases[i].text)));
        assert_int_equal(parser_failure(parser, &expected), cases[i].position);
        assert_string_equal(buf_text(&expected), cases[i].expected);
    }
    buf_free(&expected);
    parser_free(parser);
    grammar_free(grammar);
}

TEST(broken_text_gets_trees_for_its_parts) {
    harrier_grammar *grammar = grammar_of(STATEMENTS_BNF);
    harrier_parser *parser = parser_new(grammar);
    struct bytes text = bytes_of("x=1;y(2);!!(3+z)?do x=2;end;");
    node_vec tree = {0};
    struct buf roots = {0};
    assert_false(parser_parse_parts(parser, text, &tree));
    for (size_t i = 0; i < tree.count; i += tree.items[i].size)
        buf_printf(&roots, "%u-%u ", tree.items[i].start, tree.items[i].end);
    assert_string_equal(buf_text(&roots), "0-9 11-16 17-28 ");
    buf_free(&roots);
    vec_free(&tree);
    parser_free(parser);
    grammar_free(grammar);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_brute_force_on_random_grammars),
        cmocka_unit_test(lists_take_linear_work),
        cmocka_unit_test(lists_of_lists_get_a_verdict_in_linear_work),
        cmocka_unit_test(the_effort_limit_holds),
        cmocka_unit_test(a_rejection_says_where_and_what),
        cmocka_unit_test(broken_text_gets_trees_for_its_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
