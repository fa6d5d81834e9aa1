/* The public interface for grammars, generating and parsing. */
#include "unit.h"

#include <string.h>

#include <harrier/generate.h>
#include <harrier/parse.h>

static const char LIST[] = "list ::= item (',' item)*; item ::= [a-z]+; unused ::= 'x';";

static void count_warning(void *context, const char *text) {
    *(int *)context += strstr(text, "unused") != NULL;
}

TEST(generated_text_parses) {
    int warnings = 0;
    harrier_grammar_options options = {
        .size = sizeof options, .warn = count_warning, .warn_context = &warnings};
    harrier_error err;
    harrier_grammar *grammar = harrier_grammar_read(LIST, strlen(LIST), &options, &err);
    assert_int_equal(warnings, 1);
    harrier_generator *generator = harrier_generator_new(grammar);
    harrier_parser *parser = harrier_parser_new(grammar);
    char text[40];
    size_t size;
    for (uint64_t index = 0; index < 100; index++) {
        assert_true(harrier_generate(generator, 1, index, text, sizeof text, &size, &err));
        assert_int_equal(harrier_parse(parser, text, size, false), HARRIER_ACCEPTED);
    }
    assert_false(harrier_generate(generator, 1, 0, text, 0, &size, &err));
    assert_non_null(strstr(err.message, "shortest text of 'list'"));
    harrier_parser_free(parser);
    harrier_generator_free(generator);
    harrier_grammar_free(grammar);
}

TEST(a_parse_leaves_a_tree_or_a_reason) {
    harrier_error err;
    harrier_grammar *grammar = harrier_grammar_read(LIST, strlen(LIST), NULL, &err);
    harrier_parser *parser = harrier_parser_new(grammar);
    harrier_node node;
    assert_int_equal(harrier_parse(parser, "ab,c", 4, true), HARRIER_ACCEPTED);
    assert_true(harrier_parse_node(parser, 0, &node) && node.descendants == 2);
    assert_true(harrier_parse_node(parser, 2, &node) && node.start == 3 && node.end == 4);
    assert_string_equal(node.name, "item");
    assert_int_equal(harrier_parse(parser, "ab,,", 4, true), HARRIER_REJECTED);
    assert_int_equal(harrier_parse_offset(parser), 3);
    assert_string_equal(harrier_parse_expected(parser), "[a-z]");
    assert_false(harrier_parse_node(parser, 0, &node));
    harrier_parser_free(parser);
    harrier_grammar_free(grammar);
}

TEST(options_of_other_versions_are_understood_or_refused) {
    harrier_error err;
    struct {
        harrier_grammar_options known;
        size_t later;
    } options = {{.size = sizeof options, .start_rule = "itme"}, 0};
    assert_null(harrier_grammar_read(LIST, strlen(LIST), &options.known, &err));
    assert_non_null(strstr(err.message, "did you mean 'item'"));
    options.later = 1;
    assert_null(harrier_grammar_read(LIST, strlen(LIST), &options.known, &err));
    assert_non_null(strstr(err.message, "later version"));
    options.known.size = sizeof options.known.size;
    harrier_grammar *grammar = harrier_grammar_read(LIST, strlen(LIST), &options.known, &err);
    assert_non_null(grammar);
    harrier_grammar_free(grammar);
    assert_null(harrier_grammar_load("/absent/g.bnf", NULL, &err));
    assert_int_equal(err.fault, HARRIER_BAD_INPUT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generated_text_parses),
        cmocka_unit_test(a_parse_leaves_a_tree_or_a_reason),
        cmocka_unit_test(options_of_other_versions_are_understood_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
