#include "exec/twin.h"

#include <sys/stat.h>

#include "base/file.h"
#include "exec/elf_image.h"
#include "exec/twin_record.h"

struct record_header {
    char mark[sizeof TWIN_RECORD_MARK - 1];
    uint64_t note_size, body_size;
};

void twin_record_add(struct buf *out, struct twin_record record) {
    struct record_header header = {.note_size = record.note.size, .body_size = record.body.size};
    memcpy(header.mark, TWIN_RECORD_MARK, sizeof header.mark);
    buf_add(out, bytes_at(&header, sizeof header));
    buf_add(out, record.note);
    buf_add(out, record.body);
}

bool twin_record_next(struct bytes *records, struct twin_record *record) {
    struct record_header header;
    if (records->size < sizeof header || !bytes_starts_with(*records, bytes_of(TWIN_RECORD_MARK)))
        return false;
    memcpy(&header, records->data, sizeof header);
    struct bytes rest = bytes_slice(*records, sizeof header, records->size);
    if (header.note_size > rest.size || header.body_size > rest.size - header.note_size)
        return false;
    size_t end = header.note_size + header.body_size;
    record->note = bytes_slice(rest, 0, header.note_size);
    record->body = bytes_slice(rest, header.note_size, end);
    *records = bytes_slice(rest, end, rest.size);
    return true;
}

/* Empty if the program has none. */
static struct twin_record find_twin(struct elf_image *image, const char *program) {
    struct twin_record twin = {0};
    elf_open(image, program);
    struct bytes records = elf_section(image, TWIN_PROGRAM_SECTION);
    twin_record_next(&records, &twin);
    return twin;
}

bool twin_exists(const char *program) {
    struct elf_image image;
    bool exists = find_twin(&image, program).body.size;
    elf_close(&image);
    return exists;
}

static bool write_twin(struct twin_record twin, const char *program, const char *path,
                       struct notices notices, harrier_error *err) {
    int note_size = (int)twin.note.size;
    const char *note = (const char *)twin.note.data;
    if (!twin.body.size && !note_size)
        return fail(err, "%s has no traced twin; compile and link it with `harrier cc`", program);
    if (!twin.body.size) return fail(err, "%s has no traced twin: %.*s", program, note_size, note);
    if (!file_write(path, twin.body, err)) return false;
    if (chmod(path, S_IRWXU) != 0) return fail_system_errno(err, "cannot make %s executable", path);
    if (note_size)
        notice(notices, "not traced in %s: %.*s; build with `harrier cc` whatever parses the input",
               program, note_size, note);
    return true;
}

bool twin_extract(const char *program, const char *path, struct notices notices,
                  harrier_error *err) {
    struct elf_image image;
    bool ok = write_twin(find_twin(&image, program), program, path, notices, err);
    elf_close(&image);
    return ok;
}
