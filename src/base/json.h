/* Harrier's conventions on top of Jansson. */
#pragma once

#include <jansson.h>

#include "base/buf.h"
#include "base/error.h"

/* Sets `key` to the bytes as a string, or `key`_base64 if they are not UTF-8. */
void json_put_bytes(json_t *object, const char *key, struct bytes content);
/* Reads what json_put_bytes wrote, in place of the content of `out`. */
bool json_get_bytes(const json_t *object, const char *key, struct buf *out);
/* A string to be shown, not read back: bytes that are not UTF-8 are escaped. NULL gives null. */
json_t *json_text(const char *text);
/* Seeds and hashes are stored as strings, since JSON's readers round large numbers. */
json_t *json_decimal(uint64_t value);

/* Reads a stored object, and refuses one whose "format" is missing or above `newest_format`. */
json_t *json_read_stored(const char *path, int newest_format, harrier_error *err);
/* The same from memory; `name` is for errors. */
json_t *json_parse_stored(const char *name, struct bytes text, int newest_format,
                          harrier_error *err);
/* Indented, and whole or not at all. */
bool json_write_file(const char *path, const json_t *value, harrier_error *err);
