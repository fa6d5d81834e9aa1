#include <archive.h>
#include <archive_entry.h>

#include "base/file.h"
#include "golden/set.h"

enum { BLOCK_SIZE = 1 << 16 };

/* Without "./", or a folder that the whole set was packed in. */
static const char *path_in_set(const char *name) {
    while (name[0] == '.' && name[1] == '/') name += 2;
    const char *slash = strchr(name, '/');
    bool in_set = bytes_starts_with(bytes_of(name), bytes_of("corpus/")) ||
                  bytes_starts_with(bytes_of(name), bytes_of("output/"));
    return slash && !in_set ? slash + 1 : name;
}

static bool damaged(struct archive *archive, const char *path, harrier_error *err) {
    const char *cause = archive_error_string(archive);
    return fail(err, "%s is not a set's folder or a whole archive: %s", path,
                cause ? cause : "it is damaged");
}

static bool read_member(struct archive *archive, struct archive_entry *entry, const char *path,
                        struct set_files *files, struct buf *content, harrier_error *err) {
    const char *name = archive_entry_pathname(entry);
    if (!name) return damaged(archive, path, err);
    if (path_leads_outside(name))
        return fail(err, "%s: the member %s lies outside the set", path, name);
    if (archive_entry_filetype(entry) == AE_IFDIR) return true;
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
        return fail(err, "%s: the member %s is a link or a device, not a file", path, name);
    content->size = 0;
    for (la_ssize_t got;
         (got = archive_read_data(archive, buf_reserve(content, BLOCK_SIZE), BLOCK_SIZE));) {
        if (got < 0) return damaged(archive, path, err);
        content->size += (size_t)got;
        if (content->size > INPUT_LIMIT)
            return fail(err, "%s: the member %s is over the limit of %d MiB", path, name,
                        INPUT_LIMIT >> 20);
    }
    return set_files_add(files, path_in_set(name), buf_bytes(content), path, err);
}

bool set_files_read_archive(struct set_files *files, const char *path, harrier_error *err) {
    struct archive *archive = archive_read_new();
    struct buf content = {0};
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_tar(archive);
    bool ok = archive_read_open_filename(archive, path, BLOCK_SIZE) == ARCHIVE_OK ||
              damaged(archive, path, err);
    struct archive_entry *entry;
    /* A warning is about a name that the locale cannot show; its bytes are still there. */
    for (int status; ok && (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;)
        ok = status == ARCHIVE_OK || status == ARCHIVE_WARN
                 ? read_member(archive, entry, path, files, &content, err)
                 : damaged(archive, path, err);
    buf_free(&content);
    archive_read_free(archive);
    return ok;
}

static la_ssize_t collect(struct archive *archive, void *packed, const void *data, size_t size) {
    (void)archive;
    buf_add(packed, bytes_at(data, size));
    return (la_ssize_t)size;
}

/* With no owner and no time. */
static bool write_member(struct archive *archive, const char *name, struct bytes content) {
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)content.size);
    bool ok = archive_write_header(archive, entry) == ARCHIVE_OK &&
              archive_write_data(archive, content.data, content.size) == (la_ssize_t)content.size;
    archive_entry_free(entry);
    return ok;
}

bool set_files_write_archive(const struct set_files *files, const char *path, harrier_error *err) {
    string_vec names = {0};
    vec_each (name, &files->paths.strings) vec_push(&names, mem_copy(name->data, name->size));
    strings_sort(&names);
    struct buf packed = {0};
    struct archive *archive = archive_write_new();
    /* GNU's format keeps the bytes of a name as they are, whatever the locale. */
    bool ok = archive_write_set_format_gnutar(archive) == ARCHIVE_OK &&
              archive_write_add_filter_gzip(archive) == ARCHIVE_OK &&
              archive_write_set_options(archive, "gzip:!timestamp") == ARCHIVE_OK &&
              archive_write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK &&
              archive_write_open(archive, &packed, NULL, collect, NULL) == ARCHIVE_OK;
    vec_each (name, &names)
        ok = ok &&
             write_member(archive, *name,
                          files->contents.items[interner_find(&files->paths, bytes_of(*name))]);
    ok = ok && archive_write_close(archive) == ARCHIVE_OK;
    if (!ok)
        error_set(err, HARRIER_FAILED, "cannot pack %s: %s", path, archive_error_string(archive));
    archive_write_free(archive);
    ok = ok && file_write(path, buf_bytes(&packed), err);
    buf_free(&packed);
    strings_free(&names);
    return ok;
}
