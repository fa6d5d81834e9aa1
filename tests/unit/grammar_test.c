/* Reading, analysing and diagnosing plain grammars. */
#include "unit.h"

#include "grammar/read.h"

static void collect(void *context, const char *text) { buf_printf(context, "%s\n", text); }

/* Reads .bnf, or JSON if it starts so. Warnings, or the error, go to `said`. */
static harrier_grammar *read_text(const char *text, struct buf *said) {
    harrier_error err;
    struct source source;
    source_from(&source, "g", bytes_of(text));
    bool json = *text == '{' || *text == '[';
    harrier_grammar *grammar = (json ? grammar_read_json : grammar_read_bnf)(
        source, NULL, (struct notices){collect, said}, &err);
    if (!grammar) collect(said, err.message);
    return grammar;
}

static void check_diagnostic(const char *text, bool loads, const char *wanted) {
    struct buf said = {0};
    harrier_grammar *grammar = read_text(text, &said);
    if (!grammar == loads || !strstr(buf_text(&said), wanted))
        fail_msg("%s\nwanted: %s\ngot: %s", text, wanted, buf_text(&said));
    grammar_free(grammar);
    buf_free(&said);
}

TEST(faults_are_errors_with_a_place) {
    static const char *const cases[][2] = {
        {"s ::= valu; value ::= 'a' | 'b';", "g:1:7: no rule named 'valu'; did you mean 'value'?"},
        {"s ::= 'if' s;", "g:1:1: rule 's' never ends"},
        {"s ::= a;\na ::= 'x' a;", "g:2:1: the start rule 's' matches nothing, since rule 'a'"},
        {"s ::= [];", "empty set"},
        {"s ::= 'a'\nt ::= 'b';", "g:1:10: expected ;"},
        {"s ::= 'a", "g:1:7: this line ends before the closing '"},
        {"s ::= ('a';", "g:1:7: this ( has no closing )"},
        {"s ::= 256;", "g:1:7: a bare number is a byte"},
        {"s ::= \"\\q\";", "g:1:8: unknown escape"},
        {"s ::= [z-a];", "g:1:8: this range runs backwards"},
        {"s ::= 'a' @1 @2;", "two weights"},
        {"s ::= * 'a';", "nothing here to repeat"},
        {"", "g:1:1: expected a rule"},
        {"{\"<start>\": [[\"<valu>\"]], \"<value>\": [[]]}", "g:1:15: no rule named 'valu'; did"},
        {"{\"<start>\": [\"a<b>\"]}", "g:1:16: no rule named 'b'"},
        {"[[\"A\", \"x{B}\"]]", "g:1:10: no rule named 'B'"},
        {"{\"<a>\": [[\"x\"] [\"y\"]]}", "g:1:15: expected , or ]"},
        {"{\"<a>\": [[1]]}", "g:1:11: expected a string"},
        {"{\"<a>\": [[]], \"<a>\": [[]]}", "g:1:15: this rule is defined twice"},
        {"{\"<a>\": [[\"x\", {\"prob\": 1.5}]]}", "probabilities"},
        {"{\"<a>\": [[\"\\ud800\"]]}", "surrogate"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) check_diagnostic(cases[i][0], false, cases[i][1]);
}

TEST(lesser_faults_are_warnings) {
    check_diagnostic("<s>; s ::= 'a'; s ::= t;", true, "g:1:23: warning: no rule named 't'");
    check_diagnostic("s ::= 'a' | t;\nt ::= t 'b';", true, "g:2:1: warning: rule 't' never ends");
    check_diagnostic("s ::= 'a';\nt ::= 'b';", true, "g:2:1: warning: unreachable from");
}

TEST(deep_nesting_is_refused) {
    for (const char *const *start = (const char *const[]){"s ::= (", "[", NULL}; *start; start++) {
        struct buf text = {0};
        buf_add_text(&text, *start);
        for (int i = 0; i < 100000; i++) buf_add_byte(&text, text.data[text.size - 1]);
        check_diagnostic(buf_text(&text), false, "more than 200 deep");
        buf_free(&text);
    }
}

TEST(shortest_lengths_are_found) {
    static const struct {
        const char *text;
        uint32_t length;
    } cases[] = {
        {"s ::= s '+' s | '(' s ')' | 'abc';", 3},
        {"<S>; <S> ::= a_[x y] 39 '\\' ε <EOF>; <a_[x y]> ::= 'b';", 3},
        {"s ::= (\"\\xff\\u00e9\" [^a])+ 'z'* ''+;", 4},
        {"{\"<start>\": [[\"\\u00ff\"]]}", 2},
        {"{\"<A>\": [[\"\\u00ff\"]]}", 1},
        {"{\"<start>\": [\"<<a> >\"], \"<a>\": [[\"xy\", {\"prob\": 0.5}], \"xyz\"]}", 5},
        {"[[\"A\", \"\\\\{{B:label}\\\\}\"], [\"B\", \"x\"]]", 3},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf said = {0};
        harrier_grammar *grammar = read_text(cases[i].text, &said);
        assert_string_equal(buf_text(&said), "");
        assert_int_equal(grammar->rules.items[grammar->start].min_length, cases[i].length);
        grammar_free(grammar);
        buf_free(&said);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_are_errors_with_a_place),
        cmocka_unit_test(lesser_faults_are_warnings),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(shortest_lengths_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
