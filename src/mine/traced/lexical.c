#include "mine/traced/lexical.h"

#include "mine/polish/token.h"

enum { MOST_CONTEXTS = 16, MOST_EXAMPLES = 24, LONGEST_EXAMPLE = 12 };

struct token_study {
    const struct outline *outline;
    const struct merged_rule *rule;
    struct token_context contexts[MOST_CONTEXTS];
    struct token_request request;
    struct interner examples;
    struct batch sides, trials;
};

static void add_context(struct token_study *study, const struct phrase *phrase) {
    struct bytes text = phrase_tree(study->outline, phrase).text;
    struct bytes separator = study->outline->examples->lexicon.separator;
    const struct part *part = phrase_part(study->outline, phrase);
    batch_add(&study->sides, bytes_at(text.data, part->start), part->start ? separator : NO_BYTES,
              NO_BYTES);
    struct bytes prefix = vec_last(&study->sides.texts);
    batch_add(&study->sides, separator, bytes_slice(text, part->end, text.size), NO_BYTES);
    study->contexts[study->request.context_count++] =
        (struct token_context){prefix, vec_last(&study->sides.texts)};
}

static void add_example(struct token_study *study, struct bytes text) {
    if (study->examples.strings.count >= MOST_EXAMPLES) return;
    batch_add(&study->trials, study->contexts->prefix, text, study->contexts->suffix);
    if (subject_accepts(study->outline->examples->subject, vec_last(&study->trials.texts)))
        intern(&study->examples, text);
}

static bool is_quote(uint8_t byte) { return byte == '"' || byte == '\''; }

/* With more after its closing quote, it would keep the others from being taken for strings. */
static bool is_odd_string(struct bytes text) {
    return is_quote(text.data[0]) && text.data[text.size - 1] != text.data[0];
}

static void add_examples(struct token_study *study) {
    const struct outline *outline = study->outline;
    const struct machine *machine = &outline->machines.items[study->rule->machine];
    const struct phrase *own = &outline->phrases.items[study->rule->places.items[0]];
    intern(&study->examples, phrase_text(outline, own));
    for (uint8_t mark = '!'; mark <= '~' && machine->function == FUNCTION_TOKEN + 'a'; mark++)
        if (class_has(&outline->examples->lexicon.name_marks, mark) &&
            study->examples.strings.count == 1)
            add_example(study, bytes_at((uint8_t[]){mark, 'q'}, 2));
    for (size_t i = 0; i < machine->facts.count; i++) {
        const struct fact *fact = &machine->facts.items[i];
        struct bytes text = phrase_text(outline, &outline->phrases.items[fact->phrase]);
        if (study->rule->holds[i] && text.size <= LONGEST_EXAMPLE && !is_odd_string(text))
            add_example(study, text);
    }
}

static void on_mark_tried(void *context, size_t index, enum answer answer, struct bytes trace) {
    struct token_study *study = context;
    struct examples *examples = study->outline->examples;
    struct bytes text = study->trials.texts.items[index];
    size_t start = study->contexts->prefix.size, at = start + study->examples.strings.items->size;
    (void)answer;
    run_scan(&examples->reading.run, text, trace, examples->lexicon.scanner);
    lexemes_find(&examples->reading.lexemes, &examples->reading.run, &examples->lexicon);
    const struct lexemes *lexemes = &examples->reading.lexemes;
    vec_each (lexeme, &lexemes->all) {
        /* A lexer that fails at the mark has no lexeme after it. */
        if (lexeme->start == start && lexeme->end > at && lexeme < &vec_last(&lexemes->all))
            study->request.foreign.bits[text.data[at] / 64] &= ~((uint64_t)1 << text.data[at] % 64);
    }
}

/* Those that the lexer does not take into the token, at its end or in its middle. */
static void find_foreign_bytes(struct token_study *study) {
    struct examples *examples = study->outline->examples;
    struct bytes example = study->examples.strings.items[0];
    struct buf longer = {0};
    batch_clear(&study->trials);
    for (unsigned byte = 0; byte < 0x80; byte++) {
        if (is_word_byte((uint8_t)byte)) continue;
        class_add(&study->request.foreign, byte);
        buf_set(&longer, example);
        buf_add_byte(&longer, (uint8_t)byte);
        for (int twice = 0; twice < 2 && is_mark((uint8_t)byte); twice++) {
            batch_add(&study->trials, study->contexts->prefix, buf_bytes(&longer),
                      study->contexts->suffix);
            buf_add(&longer, example);
        }
    }
    if (!is_quote(example.data[0]))
        subject_trace(examples->subject, study->trials.texts.items, study->trials.texts.count,
                      lexicon_trace_mode(&examples->lexicon), on_mark_tried, study);
    buf_free(&longer);
}

static bytes_vec list_keywords(const struct outline *outline) {
    bytes_vec keywords = {0};
    vec_each (machine, &outline->machines) {
        vec_each (fact, &machine->facts) {
            if (fact_is_keyword(fact)) vec_push(&keywords, fact->label);
        }
    }
    vec_each (word, &outline->examples->lexicon.literals.strings) vec_push(&keywords, *word);
    vec_each (word, &outline->examples->lexicon.any_case.strings) vec_push(&keywords, *word);
    return keywords;
}

static void write_token(struct token_study *study, struct builder *builder, struct symbol symbol) {
    const u32_vec *places = &study->rule->places;
    for (size_t i = 0; i < places->count; i += places->count / MOST_CONTEXTS + 1)
        add_context(study, &study->outline->phrases.items[places->items[i]]);
    add_examples(study);
    find_foreign_bytes(study);
    study->request.contexts = study->contexts;
    study->request.examples = study->examples.strings.items;
    study->request.example_count = study->examples.strings.count;
    token_widen(study->outline->examples->subject, &study->request, builder, symbol);
    interner_free(&study->examples);
    batch_free(&study->sides);
    batch_free(&study->trials);
}

void lexical_rules_write(const struct outline *outline, const struct merged *merged, bool printable,
                         struct builder *builder, const struct symbol *symbols) {
    struct subject *subject = outline->examples->subject;
    bytes_vec keywords = list_keywords(outline);
    double left = 0;
    vec_each (rule, &merged->rules) left += rule->places.count > 0;
    vec_each (rule, &merged->rules) {
        if (!rule->places.count) continue;
        struct token_study study = {outline, rule,
                                    .request = {.keywords = keywords.items,
                                                .keyword_count = keywords.count,
                                                .printable = printable}};
        /* No token may take more than twice its share, lest it leave nothing for the others. */
        struct budget whole = subject_narrow(subject, left > 2 ? 2 / left : 1);
        write_token(&study, builder, symbols[rule - merged->rules.items]);
        subject_set_budget(subject, whole);
        left--;
    }
    vec_free(&keywords);
}
