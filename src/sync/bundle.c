#include "sync/bundle.h"

#include <ctype.h>
#include <limits.h>

#include "base/file.h"
#include "finding/record.h"

enum { BUNDLE_FORMAT = 1 };

static int append_json(const char *text, size_t size, void *bundle) {
    buf_add(bundle, bytes_at(text, size));
    return 0;
}

static bool pack_file(const char *path, const char *name, json_t *files, size_t *total,
                      harrier_error *err) {
    struct buf content = {0};
    bool ok = file_read(path, "file", BUNDLE_LIMIT, &content, err);
    json_t *file = json_pack("{s:o}", "name", json_text(name));
    json_put_bytes(file, "content", buf_bytes(&content));
    json_array_append_new(files, file);
    *total += content.size;
    buf_free(&content);
    return ok;
}

bool bundle_pack(const char *folder, struct buf *bundle, harrier_error *err) {
    string_vec paths = {0};
    json_t *files = json_array();
    json_t *object = json_pack("{s:i,s:o}", "format", BUNDLE_FORMAT, "files", files);
    size_t total = 0;
    bool ok = path_list_files(folder, &paths, err);
    vec_each (path, &paths) {
        if (ok && total <= BUNDLE_LIMIT && path_name(*path)[0] != '.')
            ok = pack_file(*path, *path + strlen(folder) + 1, files, &total, err);
    }
    bundle->size = 0;
    json_dump_callback(object, append_json, bundle, JSON_COMPACT);
    json_decref(object);
    strings_free(&paths);
    return ok && (bundle->size <= BUNDLE_LIMIT ||
                  fail(err, "it is over the limit of %d MiB", BUNDLE_LIMIT >> 20));
}

/* Plain names, with at most `slashes` between them, cannot lead out of a folder. */
static bool is_plain_path(struct bytes path, int slashes) {
    bool at_start = true;
    for (size_t i = 0; i < path.size; i++) {
        uint8_t character = path.data[i];
        bool plain = isalnum(character) || character == '_' || character == '-';
        if (!plain && (at_start || (character != '.' && (character != '/' || slashes-- == 0))))
            return false;
        at_start = character == '/';
    }
    return !at_start && path.size <= NAME_MAX;
}

static bool unpack_file(const json_t *file, const char *folder, harrier_error *err) {
    const json_t *name = json_object_get(file, "name");
    struct buf content = {0};
    bool ok = (is_plain_path(bytes_at(json_string_value(name), json_string_length(name)), 1) &&
               json_get_bytes(file, "content", &content)) ||
              fail(err, "a file in it has no plain name, or no content");
    if (ok) {
        char *path = path_join(folder, json_string_value(name)), *parent = path_folder(path);
        ok = folder_make(parent, err) && file_write(path, buf_bytes(&content), err);
        free(parent);
        free(path);
    }
    buf_free(&content);
    return ok;
}

/* What a report cannot do without. */
static bool is_whole(const char *folder, harrier_error *err) {
    char *path = path_join(folder, "finding.json"), *input = path_join(folder, "input.min");
    json_t *record = json_read_stored(path, FINDING_FORMAT, err);
    bool ok = record && strcmp(record_text(record, "id"), path_name(folder)) == 0 &&
              path_exists(input) && !path_is_folder(input);
    json_decref(record);
    free(input);
    free(path);
    return ok || fail(err, "it lacks input.min, or a finding.json of format %d", FINDING_FORMAT);
}

bool bundle_unpack(struct bytes bundle, const char *findings, struct bytes id, harrier_error *err) {
    if (!is_plain_path(id, 0)) return fail(err, "its id is not a plain name");
    json_t *object = json_parse_stored("the entry", bundle, BUNDLE_FORMAT, err);
    if (!object) return false;
    const json_t *files = json_object_get(object, "files");
    char *folder = mem_format("%s/%.*s", findings, (int)id.size, (const char *)id.data);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(files); i++)
        ok = unpack_file(json_array_get(files, i), folder, err);
    ok = ok && is_whole(folder, err);
    harrier_error ignored;
    if (!ok) path_remove(folder, &ignored);
    free(folder);
    json_decref(object);
    return ok;
}
