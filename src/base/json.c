#include "base/json.h"

#include <inttypes.h>
#include <nettle/base64.h>

#include "base/encoding.h"
#include "base/file.h"
#include "base/text.h"

enum { STORED_JSON_LIMIT = 256 << 20 };

void json_put_bytes(json_t *object, const char *key, struct bytes content) {
    if (utf8_valid(content)) {
        const char *text = content.size ? (const char *)content.data : "";
        json_object_set_new(object, key, json_stringn(text, content.size));
        return;
    }
    size_t length = BASE64_ENCODE_RAW_LENGTH(content.size);
    char *encoded = mem_new(length, 1), *encoded_key = mem_format("%s_base64", key);
    base64_encode_raw(encoded, content.size, content.data);
    json_object_set_new(object, encoded_key, json_stringn(encoded, length));
    free(encoded_key);
    free(encoded);
}

bool json_get_bytes(const json_t *object, const char *key, struct buf *out) {
    const json_t *value = json_object_get(object, key);
    if (json_is_string(value)) {
        buf_set(out, bytes_at(json_string_value(value), json_string_length(value)));
        return true;
    }
    char *encoded_key = mem_format("%s_base64", key);
    value = json_object_get(object, encoded_key);
    free(encoded_key);
    if (!json_is_string(value)) return false;
    struct base64_decode_ctx decoder;
    size_t length = json_string_length(value);
    base64_decode_init(&decoder);
    out->size = 0;
    uint8_t *room = buf_reserve(out, length);
    return base64_decode_update(&decoder, &out->size, room, length, json_string_value(value)) &&
           base64_decode_final(&decoder);
}

json_t *json_text(const char *text) {
    if (!text) return json_null();
    if (utf8_valid(bytes_of(text))) return json_string(text);
    struct buf escaped = {0};
    text_add_lines(&escaped, bytes_of(text));
    json_t *value = json_string(buf_text(&escaped));
    buf_free(&escaped);
    return value;
}

json_t *json_decimal(uint64_t value) { return json_sprintf("%" PRIu64, value); }

static bool check_format(const json_t *root, const char *path, int newest, harrier_error *err) {
    json_int_t format = json_integer_value(json_object_get(root, "format"));
    if (format < 1) return fail(err, "%s has no \"format\"; Harrier did not write it", path);
    if (format > newest)
        return fail(err, "%s has format %lld, and this Harrier reads up to %d; upgrade Harrier",
                    path, (long long)format, newest);
    return true;
}

json_t *json_parse_stored(const char *name, struct bytes text, int newest_format,
                          harrier_error *err) {
    if (!encoding_check(text, name, "file", err)) return NULL;
    text = without_byte_order_mark(text);
    json_error_t problem;
    json_t *root =
        json_loadb(text.size ? (const char *)text.data : "", text.size, JSON_ALLOW_NUL, &problem);
    if (!root)
        error_set(err, HARRIER_BAD_INPUT, "%s:%d:%d: the file is damaged: %s", name, problem.line,
                  problem.column, problem.text);
    if (!root || check_format(root, name, newest_format, err)) return root;
    json_decref(root);
    return NULL;
}

json_t *json_read_stored(const char *path, int newest_format, harrier_error *err) {
    struct buf text = {0};
    bool read = file_read(path, "file", STORED_JSON_LIMIT, &text, err);
    json_t *root = read ? json_parse_stored(path, buf_bytes(&text), newest_format, err) : NULL;
    buf_free(&text);
    return root;
}

bool json_write_file(const char *path, const json_t *value, harrier_error *err) {
    char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    if (!text) return fail_system(err, "cannot encode %s", path);
    size_t length = strlen(text);
    text[length] = '\n';
    bool ok = file_write(path, bytes_at(text, length + 1), err);
    free(text);
    return ok;
}
