#include "unit.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/rng.h"
#include "base/source.h"
#include "base/table.h"
#include "base/text.h"

TEST(tables_agree_with_an_array) {
    enum { KEYS = 5000 };
    uint32_t expected[KEYS];
    memset(expected, 0xff, sizeof expected);
    struct table table = {0};
    struct rng rng = rng_from(1, 0);
    for (uint32_t step = 0; step < 4 * KEYS; step++) {
        size_t key = rng_below(&rng, KEYS);
        assert_int_equal(table_get(&table, key << 40), expected[key]);
        table_put(&table, key << 40, expected[key] = step);
    }
    table_free(&table);
}

TEST(interning_numbers_distinct_strings) {
    struct interner names = {0};
    assert_int_equal(intern(&names, bytes_of("a")), 0);
    assert_int_equal(intern(&names, bytes_at("a\0", 2)), 1);
    assert_int_equal(intern(&names, bytes_of("")), 2);
    assert_int_equal(intern(&names, bytes_of("a")), 0);
    assert_int_equal(interner_find(&names, bytes_of("b")), NONE);
    interner_free(&names);
}

TEST(utf8_round_trips_and_refuses_surrogates) {
    struct buf text = {0};
    for (uint32_t point = 0, back; point <= 0x10ffff; point += 7) {
        text.size = 0;
        utf8_add(&text, point);
        bool surrogate = point >= 0xd800 && point <= 0xdfff;
        assert_int_equal(utf8_decode(buf_bytes(&text), &back), surrogate ? 0 : text.size);
        if (!surrogate) assert_int_equal(back, point);
    }
    assert_false(utf8_valid(bytes_of("\xc0\x80")));
    buf_free(&text);
}

TEST(shown_text_cannot_act) {
    struct buf out = {0};
    text_add_quoted(&out, bytes_at("\033[2J\"\xff\0é\n", 10), 100);
    buf_add_byte(&out, ' ');
    text_add_shell_word(&out, "it's $HOME");
    assert_string_equal(buf_text(&out), "\"\\x1b[2J\\\"\\xff\\x00é\\n\" 'it'\\''s $HOME'");
    buf_free(&out);
}

TEST(a_diagnostic_has_line_column_and_caret) {
    struct source source;
    harrier_error err;
    source_from(&source, "g.bnf", bytes_of("\xef\xbb\xbfone\r\n\té = x\r\n"));
    error_set_at(&err, &source, 10, "no %s", "x");
    assert_string_equal(err.message, "g.bnf:2:6: no x\n    \té = x\n    \t    ^");
    source_free(&source);
}

TEST(the_nearest_name_must_be_close) {
    struct nearest nearest = {.wanted = "statment"};
    nearest_offer(&nearest, "expression");
    assert_null(nearest.best);
    nearest_offer(&nearest, "statement");
    assert_string_equal(nearest.best, "statement");
}

TEST(digests_are_sha1) {
    assert_string_equal(digest_of(bytes_of("abc")).hex, "a9993e364706816aba3e25717850c26c9cd0d89d");
}

TEST(json_keeps_any_bytes) {
    json_t *object = json_object();
    struct buf back = {0};
    json_put_bytes(object, "raw", bytes_at("\xff\0", 2));
    assert_string_equal(json_string_value(json_object_get(object, "raw_base64")), "/wA=");
    assert_true(json_get_bytes(object, "raw", &back));
    assert_true(bytes_equal(buf_bytes(&back), bytes_at("\xff\0", 2)));
    buf_free(&back);
    json_decref(object);
}

TEST(files_are_replaced_whole_and_limits_are_named) {
    harrier_error err;
    char *folder = folder_make_temporary(&err), *path = path_join(folder, "f.json");
    struct buf content = {0};
    string_vec names = {0};
    assert_true(file_write(path, bytes_of("a much longer first version"), &err));
    assert_true(file_write(path, bytes_of("{\"format\": 2}"), &err));
    assert_true(folder_list(folder, &names, &err));
    assert_int_equal(names.count, 1);
    assert_false(file_read(path, "input", 5, &content, &err));
    assert_non_null(strstr(err.message, "limit of 5 bytes"));
    assert_null(json_read_stored(path, 1, &err));
    assert_non_null(strstr(err.message, "has format 2"));
    assert_true(path_remove(folder, &err));
    strings_free(&names);
    buf_free(&content);
    free(path);
    free(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_agree_with_an_array),
        cmocka_unit_test(interning_numbers_distinct_strings),
        cmocka_unit_test(utf8_round_trips_and_refuses_surrogates),
        cmocka_unit_test(shown_text_cannot_act),
        cmocka_unit_test(a_diagnostic_has_line_column_and_caret),
        cmocka_unit_test(the_nearest_name_must_be_close),
        cmocka_unit_test(digests_are_sha1),
        cmocka_unit_test(json_keeps_any_bytes),
        cmocka_unit_test(files_are_replaced_whole_and_limits_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
