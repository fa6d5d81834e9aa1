#include "semantics/donors.h"

#include "unit.h"

TEST(a_control_byte_and_a_built_in_get_groups_of_their_own) {
    const uint8_t *text = (const uint8_t *)"\1ab";
    const struct text_term byte[] = {{text, 1, 0, 1, NONE}};
    const struct text_term call[] = {{text + 1, 1, 0, FIRST_KEYWORD_SYMBOL, 0},
                                     {text + 2, 1, 1, SYMBOL_WORD, 1}};
    struct donors donors = {0};
    donors_add(&donors, (struct terms){byte, COUNT_OF(byte)}, true);
    donors_add(&donors, (struct terms){call, COUNT_OF(call)}, true);
    assert_int_equal(donors.by_ends.count, 1);
    assert_int_equal(donors.by_word.count, 1);
    donors_free(&donors);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_control_byte_and_a_built_in_get_groups_of_their_own)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
