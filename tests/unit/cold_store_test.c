#include "fuzz/cold_store.h"

#include "base/file.h"
#include "unit.h"

TEST(texts_last_through_shedding_and_across_maps) {
    enum { TEXTS = 5, SIZE = 5 << 20 };
    harrier_error err;
    char *folder = folder_make_temporary(&err);
    struct cold_store store;
    cold_store_open(&store, folder);
    uint8_t *original = mem_new(SIZE, 1);
    struct bytes texts[TEXTS];
    for (int i = 0; i < TEXTS; i++) {
        texts[i] = bytes_at(memset(original, 'a' + i, SIZE), SIZE);
        assert_true(cold_store_add(&store, &texts[i]));
        cold_store_shed(&store);
    }
    for (int i = 0; i < TEXTS; i++) {
        assert_true(bytes_equal(texts[i], bytes_at(memset(original, 'a' + i, SIZE), SIZE)));
        assert_int_equal(texts[i].data[SIZE], 0);
    }
    cold_store_close(&store);
    assert_true(path_remove(folder, &err));
    free(original);
    free(folder);
}

TEST(with_no_file_a_text_is_left_where_it_is) {
    struct cold_store store;
    cold_store_open(&store, "/dev/null");
    struct bytes original = bytes_of("text"), text = original;
    assert_false(cold_store_add(&store, &text));
    assert_ptr_equal(text.data, original.data);
    cold_store_close(&store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texts_last_through_shedding_and_across_maps),
        cmocka_unit_test(with_no_file_a_text_is_left_where_it_is)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
