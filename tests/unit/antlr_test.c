/* Reading .g4, lexing as ANTLR does, and writing and lowering grammars. */
#include "sample_g4.h"
#include "sample_grammars.h"

#include "base/text.h"
#include "grammar/antlr/antlr.h"
#include "grammar/lexer.h"
#include "syntax/generate.h"

/* `expected` has each token's name and length, and "!" where the lexer sticks. */
static void check_lexes(const char *rules, const char *text, const char *expected) {
    harrier_grammar *grammar = g4_of("s : .* ;", rules);
    struct scanner *scanner = scanner_new(grammar->lexer);
    token_vec tokens = {0};
    struct buf found = {0};
    size_t stuck_at;
    bool whole = scanner_scan(scanner, bytes_of(text), &tokens, &stuck_at);
    vec_each (token, &tokens)
        buf_printf(&found, "%s%s/%u", found.size ? " " : "",
                   lexer_type_name(grammar->lexer, token->type), token->end - token->start);
    if (!whole) buf_add_text(&found, "!");
    assert_string_equal(buf_text(&found), expected);
    buf_free(&found);
    vec_free(&tokens);
    scanner_free(scanner);
    grammar_free(grammar);
}

TEST(the_longest_match_wins_and_then_the_first_rule) {
    const char *rules = "IF : 'if'; ID : [a-z]+; DOT : '.'; DOTS : '...'; WS : ' ' -> skip;";
    check_lexes(rules, "if iff i", "'if'/2 ID/3 ID/1");
    check_lexes(rules, ".....", "'...'/3 '.'/1 '.'/1");
    check_lexes(rules, "a?b", "ID/1!");
    check_lexes("A : ~'x'+;", "\xc3\xa9\xff", "A/2!");
}

TEST(non_greedy_loops_follow_the_order_of_paths) {
    check_lexes("C : '<' .*? '>'; X : .;", "<a>b>", "C/3 X/1 X/1");
    check_lexes("S : '\"' ('\\\\\"' | .)*? '\"'; X : .;", "\"a\\\"b\"", "S/6");
    check_lexes("S : '\"' (. | '\\\\\"')*? '\"'; X : .;", "\"a\\\"b\"", "S/4 X/1 X/1");
    check_lexes("A : 'a' 'b'+? 'c'??; X : .;", "abbc", "A/2 X/1 X/1");
    check_lexes("C : '(' (C | .)*? ')'; X : .;", "(()())x)", "C/6 X/1 X/1");
}

TEST(commands_change_modes_types_and_channels) {
    check_lexes(MARKUP_LEXER_G4, "a <b <\"x y\">>",
                "TEXT/2 '<'/1 NAME/1 '<'/1 STRING/5 '>'/1 '>'/1");
    check_lexes("A : [a] -> popMode;", "a", "!");
    check_lexes("channels { C } A : [a] -> channel(C), more; B : [b]; D : [d] -> Channel(0);",
                "abbad", "B/1 D/2");
    check_lexes("A : [a] -> mode(M); mode M; B : [b]; OUT : -> skip, mode(DEFAULT_MODE);", "abba",
                "A/1 B/1 B/1 A/1");
    check_lexes("A : [a]*;", "ab", "A/1!");
    check_lexes("C : '#' [a]* ([\\n] | EOF); A : [a];", "#a\na#", "C/3 A/1 C/1");
}

TEST(sets_have_escapes_properties_and_cases) {
    check_lexes("A : [\\]\\-\\u0041\\u{1F600}a-c-]+;",
                "]-A\xf0\x9f\x98\x80"
                "bd",
                "A/8!");
    check_lexes("A : '\\uD83D\\uDE00' [x]; ", "\xf0\x9f\x98\x80x", "A/5");
    check_lexes("G : [\\p{Script=Greek}]; I : [\\p{ID_Start}] [\\p{General_Category=Nd}];"
                "B : [\\p{InCyrillic}]; N : [\\P{Letter}];",
                "\xce\xb1"
                "a1\xd0\x96"
                "!",
                "G/2 I/2 B/2 N/1");
    check_lexes("options { caseInsensitive = true; } A : ('\xc3\xa9' | [a-c])+; N : ~[a-z];",
                "\xc3\x89"
                "Ab1Z",
                "A/4 N/1!");
}

TEST(a_rule_nested_past_the_limit_is_too_hard_and_no_more) {
    harrier_grammar *grammar = g4_of("s : C; C : '(' (C 'a' | C 'b' | .)*? ')';", NULL);
    harrier_parser *parser = parser_new(grammar);
    char deep[64];
    memset(deep, '(', sizeof deep);
    assert_int_equal(parser_parse(parser, 0, bytes_at(deep, sizeof deep), NULL), PARSE_TOO_HARD);
    assert_true(is_sentence(parser, grammar, bytes_of("(()a)")));
    parser_free(parser);
    grammar_free(grammar);
}

TEST(endless_reading_ahead_is_too_hard) {
    harrier_grammar *grammar = g4_of("s : '('*; C : '((' .*? ')' -> skip;", NULL);
    harrier_parser *parser = parser_new(grammar);
    enum { SIZE = 1 << 20 };
    char *open = memset(mem_new(SIZE, 1), '(', SIZE);
    assert_int_equal(parser_parse(parser, 0, bytes_at(open, SIZE), NULL), PARSE_TOO_HARD);
    assert_true(is_sentence(parser, grammar, bytes_at(open, 1000)));
    free(open);
    parser_free(parser);
    grammar_free(grammar);
}

static void check_shortest(const harrier_grammar *grammar, const char *name, const char *expected) {
    struct bytes text;
    bool live = lexer_shortest_text(grammar->lexer, lexer_find_type(grammar->lexer, name), &text);
    assert_int_equal(live, expected != NULL);
    if (expected) assert_true(bytes_equal(text, bytes_of(expected)));
}

TEST(shortest_texts_avoid_earlier_rules) {
    harrier_grammar *grammar =
        g4_of("s : .;", "K : [ab]; ID : [ab]+; DEAD : 'ab'; WS : ' ' -> skip;"
                        "Q : '\"' -> more, mode(M); mode M; S : '\"'; mode NEVER; N : 'n';");
    check_shortest(grammar, "ID", "aa");
    check_shortest(grammar, "S", "\"\"");
    check_shortest(grammar, "DEAD", NULL);
    check_shortest(grammar, "WS", NULL);
    check_shortest(grammar, "N", NULL);
    grammar_free(grammar);
}

TEST(samples_begin_in_every_way_with_allowed_bytes) {
    harrier_grammar *grammar = g4_of("s : W; W : [a-c] [x-z]; C : '#' [ \\n] -> skip;", NULL);
    struct byte_class allowed = {0};
    for (const char *at = "acy#\n"; *at; at++) class_add(&allowed, (unsigned)*at);
    struct arena arena = {0};
    sample_vec samples = {0};
    struct buf found = {0};
    lexer_samples(grammar->lexer, &allowed, &arena, &samples);
    vec_each (sample, &samples)
        buf_printf(&found, "%c%s", sample->type == NONE ? '-' : '+',
                   (const char *)sample->text.data);
    assert_string_equal(buf_text(&found), "-#\n+ay+cy");
    buf_free(&found);
    vec_free(&samples);
    arena_free(&arena);
    grammar_free(grammar);
}

static const char all_syntax[] =
    "/** doc */ options { language = Java; superClass = a.B; x = 'y'; z = {1}; n = 3; }\n"
    "tokens { T, U, } @header { import a; /* } */ } @parser::members { s = \"}\"; c = '}'; }\n"
    "public s[int[] a] returns [int b] throws A, b.C locals [String c = \"]\"]\n"
    "  options { k = 1; } @init { it's } @after { {} }\n"
    "  : <assoc=right> x=where[1, a[2]] ys+='+'<a='>'> {p}?<fail={\"m\"}> ~(T | '+')*? # One\n"
    "  | ( options { greedy = false; } : . )?? (: options) {act();} EOF # Two\n"
    "  ; catch [E e] { a } finally { b }\n"
    "where[int n] : \xc3\x89T | ; options : 'o' ; \xc3\x89T options { caseInsensitive = true; } : "
    "e=('e'..'g') ;\n"
    "fragment\nF : ~('a' | 'b'..'c' | [d]) ; // the end";

TEST(all_of_the_syntax_is_read) {
    harrier_grammar *grammar = g4_of(all_syntax, NULL);
    harrier_parser *parser = parser_new(grammar);
    assert_true(is_sentence(parser, grammar, bytes_of("F+oe")));
    assert_true(is_sentence(parser, grammar, bytes_of("+o")));
    assert_false(is_sentence(parser, grammar, bytes_of("e++")));
    parser_free(parser);
    grammar_free(grammar);
}

TEST(a_damaged_grammar_is_read_or_refused_with_its_place) {
    static const char stray[] = "()[]{}<>'\\;:|~.*?-@#=\n\xff";
    struct buf text = {0};
    size_t refused = 0;
    for (uint64_t seed = 0; seed < 600; seed++) {
        struct rng rng = rng_from(3, seed);
        buf_set(&text, bytes_of(seed % 2 ? all_syntax : MARKUP_LEXER_G4));
        size_t at = rng_below(&rng, text.size);
        size_t end = rng_one_in(&rng, 4) ? text.size : at + rng_below(&rng, 2);
        buf_replace(&text, at, end,
                    bytes_at(&stray[rng_below(&rng, sizeof stray - 1)], rng_below(&rng, 2)));
        harrier_error err;
        harrier_grammar *grammar = seed % 2 ? try_g4(buf_text(&text), NULL, &err)
                                            : try_g4(MARKUP_PARSER_G4, buf_text(&text), &err);
        if (!grammar && !(strstr(err.message, ".g4:") && strchr(err.message, '^')))
            fail_msg("%s", err.message);
        refused += !grammar;
        grammar_free(grammar);
    }
    assert_in_range(refused, 200, 550);
    buf_free(&text);
}

static harrier_grammar *written_and_read(const harrier_grammar *grammar) {
    harrier_error err;
    char *folder = folder_make_temporary(&err), *path = path_join(folder, "Out.g4");
    assert_true(antlr_write(grammar, path, (struct notices){0}, &err));
    struct grammar_request request = {
        .paths = &path, .path_count = 1, .start = grammar->rules.items[grammar->start].name};
    harrier_grammar *read = grammar_load(&request, &err);
    if (!read) fail_msg("%s", err.message);
    assert_true(path_remove(folder, &err));
    free(path);
    free(folder);
    return read;
}

/* On every short text of those letters. Under `or_more`, `other` may accept more. Frees both. */
static void check_same_language(harrier_grammar *one, harrier_grammar *other, const char *letters,
                                bool or_more, const char *written) {
    enum { TEXTS = 400 };
    harrier_parser *parsers[] = {parser_new(one), parser_new(other)};
    for (size_t number = 0, base = strlen(letters); number < TEXTS; number++) {
        char text[16] = {0}, *end = text;
        for (size_t rest = number; rest; rest = (rest - 1) / base)
            *end++ = letters[(rest - 1) % base];
        bool in_one = is_sentence(parsers[0], one, bytes_of(text));
        if (in_one != is_sentence(parsers[1], other, bytes_of(text)) && (in_one || !or_more))
            fail_msg("they differ on '%s' in\n%s", text, written);
    }
    parser_free(parsers[0]);
    parser_free(parsers[1]);
    grammar_free(one);
    grammar_free(other);
}

TEST(writing_keeps_the_language_of_tangled_grammars) {
    struct buf text = {0};
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct rng rng = rng_from(4, seed);
        harrier_grammar *grammar = random_grammar(&rng, &text);
        check_same_language(grammar, written_and_read(grammar), "ab", false, buf_text(&text));
    }
    buf_free(&text);
}

static harrier_grammar *lowered(const harrier_grammar *grammar) {
    harrier_error err;
    harrier_grammar *plain = antlr_lower(grammar, (struct notices){0}, &err);
    if (!plain) fail_msg("%s", err.message);
    return plain;
}

TEST(writing_keeps_a_lexer_and_lowering_loses_no_sentence) {
    struct buf text = {0};
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct rng rng = rng_from(5, seed);
        harrier_grammar *grammar = random_g4(&rng, &text);
        check_same_language(grammar, seed % 2 ? lowered(grammar) : written_and_read(grammar),
                            "abc ", seed % 2, buf_text(&text));
    }
    for (int lower = 0; lower < 2; lower++) {
        harrier_grammar *grammar = g4_of(MARKUP_PARSER_G4, MARKUP_LEXER_G4);
        check_same_language(grammar, lower ? lowered(grammar) : written_and_read(grammar), "<\">a",
                            lower, "markup");
    }
    buf_free(&text);
}

TEST(a_lowered_grammar_generates_what_the_lexer_reads) {
    harrier_grammar *grammar = g4_of(PROGRAM_G4, NULL), *plain = lowered(grammar);
    harrier_parser *parser = parser_new(grammar);
    harrier_generator *generator = generator_new(plain);
    struct rng rng = rng_from(6, 0);
    struct buf text = {0};
    for (int i = 0; i < 500; i++) {
        text.size = 0;
        assert_true(generator_add(generator, &rng, plain->start, 100, &text));
        if (!is_sentence(parser, grammar, buf_bytes(&text))) fail_msg("'%s'", buf_text(&text));
    }
    buf_free(&text);
    generator_free(generator);
    parser_free(parser);
    grammar_free(plain);
    grammar_free(grammar);
}

TEST(lowered_sets_are_exact_in_utf8) {
    harrier_grammar *grammar =
        g4_of("s : A; A : [x\\u00E9-\\u0841\\uD7C1-\\u{10A7F}\\u{10FFFE}];", NULL);
    harrier_grammar *plain = lowered(grammar);
    harrier_parser *parsers[] = {parser_new(grammar), parser_new(plain)};
    struct buf text = {0};
    for (uint32_t c = 0; c <= 0x10ffff; c += c < 0x11000 || c > 0x10ff00 ? 1 : 0x7f) {
        text.size = 0;
        utf8_add(&text, c);
        assert_int_equal(is_sentence(parsers[0], grammar, buf_bytes(&text)),
                         is_sentence(parsers[1], plain, buf_bytes(&text)));
    }
    buf_free(&text);
    parser_free(parsers[0]);
    parser_free(parsers[1]);
    grammar_free(plain);
    grammar_free(grammar);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_longest_match_wins_and_then_the_first_rule),
        cmocka_unit_test(non_greedy_loops_follow_the_order_of_paths),
        cmocka_unit_test(commands_change_modes_types_and_channels),
        cmocka_unit_test(sets_have_escapes_properties_and_cases),
        cmocka_unit_test(a_rule_nested_past_the_limit_is_too_hard_and_no_more),
        cmocka_unit_test(endless_reading_ahead_is_too_hard),
        cmocka_unit_test(shortest_texts_avoid_earlier_rules),
        cmocka_unit_test(samples_begin_in_every_way_with_allowed_bytes),
        cmocka_unit_test(all_of_the_syntax_is_read),
        cmocka_unit_test(a_damaged_grammar_is_read_or_refused_with_its_place),
        cmocka_unit_test(writing_keeps_the_language_of_tangled_grammars),
        cmocka_unit_test(writing_keeps_a_lexer_and_lowering_loses_no_sentence),
        cmocka_unit_test(a_lowered_grammar_generates_what_the_lexer_reads),
        cmocka_unit_test(lowered_sets_are_exact_in_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
