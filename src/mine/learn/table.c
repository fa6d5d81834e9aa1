#include "mine/learn/table.h"

#include "base/hash.h"

/* Tests */

uint32_t test_set_next(const struct test_set *set, uint32_t from) {
    for (; from < MOST_TESTS; from = (from / 64 + 1) * 64) {
        uint64_t rest = set->bits[from / 64] >> from % 64;
        if (rest) return from + (uint32_t)__builtin_ctzll(rest);
    }
    return MOST_TESTS;
}

size_t test_set_size(const struct test_set *set) {
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(set->bits); i++)
        size += (size_t)__builtin_popcountll(set->bits[i]);
    return size;
}

uint32_t tests_add(struct tests *tests, struct bytes text) {
    uint32_t test = NONE;
    if (tests->texts.strings.count + text.size >= MOST_TESTS) return NONE;
    for (size_t start = text.size + 1; start-- > 0;) {
        uint32_t rest = test;
        test = intern(&tests->texts, letters_from(text, start));
        if (test == tests->rests.count) vec_push(&tests->rests, rest);
        test_set_add(&tests->active, test);
    }
    return test;
}

void tests_free(struct tests *tests) {
    interner_free(&tests->texts);
    vec_free(&tests->rests);
}

/* Questions */

void table_of_rows_free(struct table_of_rows *table) {
    vec_free(&table->rows);
    vec_free(&table->letters);
    table_free(&table->row_numbers);
    table_free(&table->letter_numbers);
    table_free(&table->answers);
    arena_free(&table->arena);
    buf_free(&table->sentence);
    buf_free(&table->text);
}

static struct bytes put_in(struct table_of_rows *table, struct setting setting, struct bytes head,
                           struct bytes tail) {
    buf_set(&table->sentence, setting.left);
    buf_add(&table->sentence, head);
    buf_add(&table->sentence, tail);
    buf_add(&table->sentence, setting.right);
    return buf_bytes(&table->sentence);
}

struct bytes table_join(struct table_of_rows *table, struct bytes first, struct bytes second) {
    return arena_bytes(&table->arena, put_in(table, (struct setting){0}, first, second));
}

/* Of those that have fitted so far. */
static void ask_in(struct table_of_rows *table, struct setting setting, question_vec *questions) {
    struct arena arena = {0};
    bytes_vec texts = {0};
    vec_each (question, questions) {
        question->fits =
            question->fits &&
            alphabet_spell(table->alphabet, put_in(table, setting, question->head, question->tail),
                           &table->text);
        if (question->fits) vec_push(&texts, arena_bytes(&arena, buf_bytes(&table->text)));
    }
    enum answer *answers = arena_new(&arena, texts.count + 1, sizeof *answers);
    if (table->judge)
        table->judge(table->context, &texts, answers);
    else
        subject_ask(table->alphabet->subject, texts.items, texts.count, answers);
    vec_each (question, questions) question->fits = question->fits && *answers++ == ANSWER_YES;
    vec_free(&texts);
    arena_free(&arena);
}

void settings_ask(struct table_of_rows *table, const struct setting_list *settings,
                  question_vec *questions) {
    vec_each (question, questions) question->fits = true;
    for (size_t i = 0; i < settings->count && questions->count; i++)
        ask_in(table, settings->of[i], questions);
}

bool setting_takes(struct table_of_rows *table, struct setting setting, struct bytes head,
                   struct bytes tail) {
    if (!alphabet_spell(table->alphabet, put_in(table, setting, head, tail), &table->text))
        return false;
    struct bytes text = buf_bytes(&table->text);
    enum answer answer = ANSWER_NONE;
    if (!table->judge) return subject_accepts(table->alphabet->subject, text);
    table->judge(table->context, &(bytes_vec){&text, 1, 1}, &answer);
    return answer == ANSWER_YES;
}

bool row_takes(struct table_of_rows *table, const struct table_row *row, struct bytes head,
               struct bytes tail) {
    uint64_t key = hash_mix(hash_mix(row->key, hash_bytes(head)), hash_bytes(tail));
    uint32_t known = table_get(&table->answers, key);
    if (known != NONE) return known;
    bool fits = true;
    for (size_t i = 0; i < row->settings.count && fits; i++)
        fits = setting_takes(table, row->settings.of[i], head, tail);
    if (fits || !table_spent(table)) table_put(&table->answers, key, fits);
    return fits;
}

bool row_has_phrase(struct table_of_rows *table, const struct table_row *row, struct bytes phrase) {
    if (!row_takes(table, row, phrase, NO_LETTERS)) return false;
    for (size_t at = 0; at < phrase.size && row->closer.size; at++)
        if (bytes_starts_with(letters_from(phrase, at), row->closer) &&
            row_takes(table, row, bytes_at(phrase.data, at), NO_LETTERS))
            return false;
    return true;
}

bool row_is_bypassed(struct table_of_rows *table, const struct table_row *row, struct bytes head,
                     struct bytes tail) {
    struct buf all = {0};
    bool is_bypassed = false;
    for (size_t i = row->bypass_count; i-- > 0 && !is_bypassed;) {
        const struct bypass *bypass = &row->bypasses[i];
        buf_set(&all, letters_from(row->path, bypass->start));
        buf_add(&all, head);
        buf_add(&all, tail);
        for (size_t size = bypass->callee ? all.size + 1 : 1;
             size-- > bypass->least && !is_bypassed;)
            is_bypassed =
                row_takes(table, bypass->after, letters_from(buf_bytes(&all), size), NO_LETTERS) &&
                (!bypass->callee ||
                 row_has_phrase(table, bypass->callee, bytes_at(all.data, size)));
    }
    buf_free(&all);
    return is_bypassed;
}

/* Rows */

static struct table_row *find_row(struct table_of_rows *table, uint64_t key) {
    uint32_t number = table_get(&table->row_numbers, key);
    return number == NONE ? NULL : table->rows.items[number];
}

/* It is like `model`, with no cell filled. */
static struct table_row *add_row(struct table_of_rows *table, const struct table_row *model,
                                 uint64_t key) {
    struct table_row *row = arena_copy(&table->arena, model, sizeof *model);
    row->key = key;
    row->known = row->fits = row->needs = (struct test_set){0};
    table_put(&table->row_numbers, key, (uint32_t)table->rows.count);
    vec_push(&table->rows, row);
    return row;
}

static void add_bypass(struct table_row *row, struct bypass bypass) {
    if (row->bypass_count == MOST_BYPASSES)
        memmove(row->bypasses, row->bypasses + 1, --row->bypass_count * sizeof bypass);
    row->bypasses[row->bypass_count++] = bypass;
}

struct table_row *row_at(struct table_of_rows *table, const struct tests *tests,
                         const struct setting_list *settings) {
    uint64_t key = hash_mix(0, table->rows.count);
    return add_row(table, &(struct table_row){.root = key, tests, *settings}, key);
}

struct table_row *row_after_letter(struct table_of_rows *table, const struct table_row *row,
                                   unsigned letter) {
    uint64_t key = hash_mix(row->key, letter);
    struct table_row *next = find_row(table, key);
    if (next) return next;
    struct bytes head = bytes_at(&(uint8_t){(uint8_t)letter}, 1);
    next = add_row(table, row, key);
    next->path = table_join(table, row->path, head);
    for (size_t i = 0; i < row->settings.count; i++)
        next->settings.of[i].left = table_join(table, row->settings.of[i].left, head);
    const struct net_alphabet *alphabet = table->alphabet;
    unsigned name =
        alphabet->is_spaced ? alphabet->name : letter_at(alphabet, letter)->text.data[0];
    if (class_has(&alphabet->namelike, letter))
        add_bypass(next, (struct bypass){.after = row_after_letter(table, row, name),
                                         .start = next->path.size});
    return next;
}

struct table_row *row_after_call(struct table_of_rows *table, const struct table_row *row,
                                 const struct table_row *callee, const bytes_vec *samples) {
    uint64_t key = hash_mix(row->key, callee->key);
    vec_each (sample, samples) key = hash_mix(key, hash_bytes(*sample));
    struct table_row *next = find_row(table, key);
    if (next) return next;
    next = add_row(table, row, key);
    next->path = table_join(table, row->path, samples->items[0]);
    next->settings.count = max_size(row->settings.count, samples->count);
    for (size_t i = 0; i < next->settings.count; i++) {
        struct setting setting = row->settings.of[i % row->settings.count];
        setting.left = table_join(table, setting.left, samples->items[i % samples->count]);
        next->settings.of[i] = setting;
    }
    /* Another call from here may take the sample, and yet not all phrases. */
    while (next->bypass_count && next->bypasses[next->bypass_count - 1].start == row->path.size &&
           next->bypasses[next->bypass_count - 1].callee)
        next->bypass_count--;
    /* What goes on with the phrase is the callee's to derive. */
    add_bypass(next, (struct bypass){callee, next, row->path.size, samples->items[0].size + 1});
    return next;
}

struct table_row *row_beside_call(struct table_of_rows *table, const struct table_row *row,
                                  const struct table_row *callee, const struct table_row *after) {
    uint64_t key = hash_mix(row->key, after->key);
    struct table_row *beside = find_row(table, key);
    if (beside) return beside;
    beside = add_row(table, row, key);
    add_bypass(beside, (struct bypass){callee, after, row->path.size, 1});
    return beside;
}

struct test_set row_needs(struct table_of_rows *table, struct table_row *row) {
    struct test_set needs = row->tests->active, unknown = needs;
    for (size_t i = 0; i < COUNT_OF(unknown.bits); i++) unknown.bits[i] &= ~row->known.bits[i];
    question_vec questions = {0};
    test_each(test, &unknown)
        vec_push(&questions, (struct question){.tail = row->tests->texts.strings.items[test]});
    settings_ask(table, &row->settings, &questions);
    const struct question *question = questions.items;
    test_each(test, &unknown) {
        bool is_needed = question->fits && !row_is_bypassed(table, row, NO_LETTERS, question->tail);
        if (table_spent(table)) break;
        test_set_add(&row->known, test);
        if (question++->fits) test_set_add(&row->fits, test);
        if (is_needed) test_set_add(&row->needs, test);
    }
    vec_free(&questions);
    for (size_t i = 0; i < COUNT_OF(needs.bits); i++) needs.bits[i] &= row->needs.bits[i];
    return needs;
}

/* Over bytes a keyword may also fit by its first letter, as `ftp` does for a hexadecimal digit. */
static bool passes_for_a_name(struct table_of_rows *table, const struct table_row *row,
                              uint8_t letter, struct bytes rest) {
    const struct net_alphabet *alphabet = table->alphabet;
    uint8_t misspelt[] = {letter_at(alphabet, letter)->text.data[0], (uint8_t)alphabet->name};
    if (!class_has(&alphabet->namelike, letter)) return false;
    bool takes_name = row_takes(table, row, bytes_at(misspelt + 1, 1), rest);
    if (alphabet->is_spaced) return takes_name;
    return row_takes(table, row, bytes_at(misspelt, 1), rest) &&
           (takes_name || row_takes(table, row, bytes_at(misspelt, 2), rest));
}

struct letter_cells row_letters(struct table_of_rows *table, const struct table_row *row,
                                uint32_t test, const struct byte_class *among) {
    uint64_t key = hash_mix(row->key, test);
    if (table_get(&table->letter_numbers, key) == NONE) {
        table_put(&table->letter_numbers, key, (uint32_t)table->letters.count);
        vec_push(&table->letters, (struct letter_cells){0});
    }
    struct letter_cells *cells = &table->letters.items[table_get(&table->letter_numbers, key)];
    struct byte_class unknown = class_without(*among, &cells->known);
    uint8_t letters[MOST_LETTERS];
    question_vec questions = {0};
    class_each(letter, &unknown) {
        letters[letter] = (uint8_t)letter;
        vec_push(&questions, (struct question){bytes_at(&letters[letter], 1),
                                               .tail = row->tests->texts.strings.items[test]});
    }
    settings_ask(table, &row->settings, &questions);
    vec_each (question, &questions) {
        uint8_t letter = question->head.data[0];
        bool is_needed = question->fits &&
                         !row_is_bypassed(table, row, question->head, question->tail) &&
                         !passes_for_a_name(table, row, letter, question->tail);
        if (table_spent(table)) break;
        class_add(&cells->known, letter);
        if (question->fits) class_add(&cells->fits, letter);
        if (is_needed) class_add(&cells->needs, letter);
    }
    vec_free(&questions);
    return *cells;
}
