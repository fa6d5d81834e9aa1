#include "unit.h"

#include "base/tokens.h"

static void assert_joined(struct buf *joined, const char *expected) {
    assert_string_equal(buf_text(joined), expected);
    buf_free(joined);
}

static void assert_tokens(const char *source, const char *expected) {
    struct bytes text = bytes_of(source);
    struct buf joined = {0};
    for (struct range at = next_token(text, 0); at.start < at.end; at = next_token(text, at.end)) {
        buf_add(&joined, slice(text, at));
        buf_add_byte(&joined, '|');
    }
    assert_joined(&joined, expected);
}

TEST(text_falls_into_words_strings_and_bytes) {
    assert_tokens("", "");
    assert_tokens("if(x_1 <=\t\xc3\xa9) ", "if|(|x_1|<|=|\xc3\xa9|)|");
    assert_tokens("'a\\' b'\"\"", "'a\\' b'|\"\"|");
    assert_tokens("it's\n'", "it|'|s|\n|'|");
    assert_tokens("\"\\", "\"|\\|");
    assert_int_equal(quoted_length(bytes_of("'a\\' b'"), false), 4);
}

TEST(a_word_is_found_from_any_of_its_bytes) {
    struct bytes text = bytes_of("a+bcd");
    for (size_t at = 2; at < text.size; at++)
        assert_true(same_range(word_around(text, at), (struct range){2, 5}));
    assert_true(same_range(word_around(text, 1), (struct range){1, 2}));
    assert_true(words_would_join(text, text));
    assert_false(words_would_join(text, bytes_of("(")));
}

TEST(a_group_must_open_and_close) {
    assert_int_equal(group_length(bytes_of("(a[b])c)")), 6);
    assert_int_equal(group_length(bytes_of("(a[b]")), 0);
    assert_int_equal(group_length(bytes_of("a()")), 0);
    assert_int_equal(group_length(bytes_of(")(")), 0);
}

TEST(keywords_are_short_strings_and_the_words_of_lists) {
    static const char data[] = "do if|x|else\0while\0bad %s\0\1<=\0<!ENTITY \0unended";
    struct interner keywords = {0};
    struct buf joined = {0};
    keywords_add_all(&keywords, bytes_at(data, sizeof data - 1));
    vec_each (word, &keywords.strings) buf_printf(&joined, "%s ", (const char *)word->data);
    assert_joined(&joined, "while <= do if else ENTITY <!ENTITY ");
    interner_free(&keywords);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_falls_into_words_strings_and_bytes),
        cmocka_unit_test(a_word_is_found_from_any_of_its_bytes),
        cmocka_unit_test(a_group_must_open_and_close),
        cmocka_unit_test(keywords_are_short_strings_and_the_words_of_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
