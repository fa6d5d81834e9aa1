#include "grammar/json_tree.h"

#include "base/text.h"

/* Each takes 64 bytes, and may have been written in two. */
enum { VALUE_LIMIT = 8 << 20 };

struct json_tree_reader {
    const struct source *source;
    const char *text; /* the NUL after it stops every scan */
    size_t at, value_count;
    unsigned depth;
    struct buf string;
    struct arena *arena;
    harrier_error *err;
};

static bool fail_here(struct json_tree_reader *in, const char *message) {
    return fail_at(in->err, in->source, in->at, "%s", message);
}

static bool skip(struct json_tree_reader *in, const char *word) {
    if (!string_starts_with(in->text + in->at, word)) return false;
    in->at += strlen(word);
    return true;
}

static void skip_blanks(struct json_tree_reader *in) {
    in->at += strspn(in->text + in->at, " \t\r\n");
}

static bool next_is(struct json_tree_reader *in, const char *word) {
    skip_blanks(in);
    return skip(in, word);
}

static bool utf16_unit(struct json_tree_reader *in, uint32_t *unit) {
    if (!skip(in, "\\u")) return false;
    *unit = 0;
    for (int i = 0; i < 4; i++, in->at++) {
        if (hex_value(in->text[in->at]) < 0) return false;
        *unit = *unit * 16 + (uint32_t)hex_value(in->text[in->at]);
    }
    return true;
}

static bool escape(struct json_tree_reader *in) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    size_t start = in->at;
    const char *letter = in->text[start + 1] ? strchr(letters, in->text[start + 1]) : NULL;
    if (letter) {
        buf_add_byte(&in->string, (uint8_t)meanings[letter - letters]);
        in->at += 2;
        return true;
    }
    uint32_t code, low;
    if (!utf16_unit(in, &code))
        return fail_at(in->err, in->source, start,
                       "JSON has no such escape; write \\u00ff for a code, \\\\ for a backslash");
    if (code >= 0xd800 && code <= 0xdfff) {
        if (code >= 0xdc00 || !utf16_unit(in, &low) || low < 0xdc00 || low > 0xdfff)
            return fail_at(in->err, in->source, start, "this is half of a surrogate pair");
        code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
    }
    utf8_add(&in->string, code);
    return true;
}

static bool string(struct json_tree_reader *in, struct value *value) {
    in->string.size = 0;
    while (!skip(in, "\"")) {
        if (in->at == in->source->text.size || in->text[in->at] == '\n')
            return fail_at(in->err, in->source, value->place.offset,
                           "this line ends before the closing \"");
        if (in->text[in->at] != '\\')
            buf_add_byte(&in->string, (uint8_t)in->text[in->at++]);
        else if (!escape(in))
            return false;
    }
    value->text = arena_bytes(in->arena, buf_bytes(&in->string));
    return true;
}

static struct value *read_value(struct json_tree_reader *in);

/* key = string ":" */
static const struct value *read_key(struct json_tree_reader *in) {
    skip_blanks(in);
    if (in->text[in->at] != '"') return fail_here(in, "expected a name in double quotes"), NULL;
    const struct value *key = read_value(in);
    if (key && !next_is(in, ":")) return fail_here(in, "expected : after the name"), NULL;
    return key;
}

/* What is inside [] or {}. A comma may follow the last item, as it may in Python. */
static bool items(struct json_tree_reader *in, struct value *parent) {
    bool keyed = parent->kind == VALUE_OBJECT;
    const char *closer = keyed ? "}" : "]";
    if (++in->depth > GRAMMAR_NESTING_LIMIT)
        return fail_at(in->err, in->source, parent->place.offset, "this nests more than %d deep",
                       GRAMMAR_NESTING_LIMIT);
    for (const struct value **link = &parent->first; !next_is(in, closer);) {
        const struct value *key = keyed ? read_key(in) : NULL;
        struct value *item = key || !keyed ? read_value(in) : NULL;
        if (!item) return false;
        item->key = key;
        *link = item;
        link = &item->next;
        size_t end = in->at;
        if (!next_is(in, ",") && in->text[in->at] != *closer)
            return fail_at(in->err, in->source, end, "expected , or %s", closer);
    }
    in->depth--;
    return true;
}

static bool scalar(struct json_tree_reader *in, struct value *value) {
    value->kind = VALUE_WORD;
    if (skip(in, "null") || skip(in, "true") || skip(in, "false")) return true;
    const char *start = in->text + in->at;
    char *end;
    value->kind = VALUE_NUMBER;
    value->number = strtod(start, &end);
    if (end == start || !strchr("-0123456789", *start))
        return fail_here(in, in->at == in->source->text.size
                                 ? "the file ends too soon"
                                 : "expected a JSON value; strings take double quotes");
    in->at += (size_t)(end - start);
    return true;
}

static struct value *read_value(struct json_tree_reader *in) {
    skip_blanks(in);
    if (++in->value_count > VALUE_LIMIT)
        return fail_at(in->err, in->source, in->at, "here the file passes the limit of %d values",
                       VALUE_LIMIT),
               NULL;
    struct value *value = arena_new(in->arena, 1, sizeof *value);
    value->place = (struct place){in->source, in->at};
    if (skip(in, "\"")) return string(in, value) ? value : NULL;
    value->kind = in->text[in->at] == '[' ? VALUE_ARRAY : VALUE_OBJECT;
    bool ok = skip(in, "[") || skip(in, "{") ? items(in, value) : scalar(in, value);
    return ok ? value : NULL;
}

const struct value *json_tree_read(const struct source *source, struct arena *arena,
                                   harrier_error *err) {
    struct json_tree_reader in = {
        .source = source, .text = (const char *)source->text.data, .arena = arena, .err = err};
    const struct value *root = read_value(&in);
    buf_free(&in.string);
    skip_blanks(&in);
    if (root && in.at < source->text.size)
        return fail_here(&in, "there is more text after the end of the JSON"), NULL;
    return root;
}
