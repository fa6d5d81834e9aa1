#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include "base/file.h"
#include "base/stream.h"
#include "golden/set.h"

enum { BLOCK_SIZE = 1 << 16 };

/* Without "./", or a folder that the whole set was packed in. */
static const char *path_in_set(const char *name) {
    while (name[0] == '.' && name[1] == '/') name += 2;
    const char *slash = strchr(name, '/');
    bool in_set = string_starts_with(name, "corpus/") || string_starts_with(name, "output/");
    return slash && !in_set ? slash + 1 : name;
}

static bool damaged(struct archive *archive, const char *path, harrier_error *err) {
    const char *cause = archive_error_string(archive);
    return fail(err, "%s is not a set's folder or a whole archive: %s", path,
                cause ? cause : "it is damaged");
}

struct archive_reader {
    struct archive *archive;
    const char *path;
    struct set_files *files;
    bool only_counts;
    struct buf content;
    harrier_error *err;
};

static bool member_too_large(const struct archive_reader *in, const char *name) {
    return fail(in->err, "%s: the member %s is over the limit of %d MiB", in->path, name,
                INPUT_LIMIT >> 20);
}

static bool read_content(struct archive_reader *in, const char *name) {
    struct buf *content = &in->content;
    content->size = 0;
    for (la_ssize_t got;
         (got = archive_read_data(in->archive, buf_reserve(content, BLOCK_SIZE), BLOCK_SIZE));) {
        if (got < 0) return damaged(in->archive, in->path, in->err);
        content->size += (size_t)got;
        if (content->size > INPUT_LIMIT) return member_too_large(in, name);
    }
    return set_files_add(in->files, path_in_set(name), buf_bytes(content), in->path, in->err);
}

static bool read_member(struct archive_reader *in, struct archive_entry *entry) {
    const char *name = archive_entry_pathname(entry);
    if (!name) return damaged(in->archive, in->path, in->err);
    if (path_leads_outside(name))
        return fail(in->err, "%s: the member %s lies outside the set", in->path, name);
    bool is_folder = archive_entry_filetype(entry) == AE_IFDIR;
    if (!is_folder && (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry)))
        return fail(in->err, "%s: the member %s is a link or a device, not a file", in->path, name);
    size_t size = (size_t)archive_entry_size(entry);
    if (size > INPUT_LIMIT) return member_too_large(in, name);
    if (is_folder || in->only_counts)
        return set_files_count(in->files, path_in_set(name), size, in->path, in->err);
    return read_content(in, name);
}

static bool read_members(struct archive_reader in, int fd) {
    struct archive *archive = in.archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_tar(archive);
    bool ok = archive_read_open_fd(archive, fd, BLOCK_SIZE) == ARCHIVE_OK ||
              damaged(archive, in.path, in.err);
    struct archive_entry *entry;
    /* A warning is about a name that the locale cannot show; its bytes are still there. */
    for (int status; ok && (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;)
        ok = status == ARCHIVE_OK || status == ARCHIVE_WARN ? read_member(&in, entry)
                                                            : damaged(archive, in.path, in.err);
    buf_free(&in.content);
    archive_read_free(archive);
    return ok;
}

/* A small archive can unpack to far more than the limit, so the sizes are added up before any
 * memory is taken. A pipe can be read only once. */
bool set_files_read_archive(struct set_files *files, const char *path, harrier_error *err) {
    int fd = stream_open(path, "set", err);
    if (fd < 0) return false;
    struct set_files counted = {0};
    struct archive_reader counter = {
        .path = path, .files = &counted, .only_counts = true, .err = err};
    bool ok = lseek(fd, 0, SEEK_SET) != 0 || read_members(counter, fd);
    lseek(fd, 0, SEEK_SET);
    ok = ok && read_members((struct archive_reader){.path = path, .files = files, .err = err}, fd);
    close(fd);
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
