#include "sync/ledger.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/hash.h"

enum {
    /* A worker that starts late fetches a large corpus a part at a time. */
    INBOX_ENOUGH = 4 << 20,
    /* A flood of bad entries must not bury everything else that is said. */
    MOST_SKIP_NOTICES = 20
};

void ledger_free(struct ledger *ledger) {
    if (ledger->skipped > MOST_SKIP_NOTICES)
        notice(ledger->options.notices, "sync: skipped %zu entries in all", ledger->skipped);
    vec_free(&ledger->unsent);
    table_free(&ledger->known);
    table_free(&ledger->imported);
    table_free(&ledger->sent_findings);
    buf_free(&ledger->inbox.bytes);
}

uint64_t digest_key(struct digest digest) { return hash_bytes(bytes_of(digest.hex)); }

/* False unless `name` is a SHA-1 in hexadecimal. */
static bool digest_read(struct bytes name, struct digest *digest) {
    *digest = (struct digest){{0}};
    if (name.size != sizeof digest->hex - 1) return false;
    memcpy(digest->hex, name.data, name.size);
    return strspn(digest->hex, "0123456789abcdef") == name.size;
}

void ledger_offer(struct ledger *ledger, struct digest name) {
    table_add(&ledger->known, digest_key(name));
    if (table_get(&ledger->imported, digest_key(name)) == NONE) vec_push(&ledger->unsent, name);
}

/* None if the folder is not there yet. */
static string_vec list_in_out(const struct ledger *ledger, const char *name) {
    string_vec names = {0};
    harrier_error ignored;
    char *folder = path_join(ledger->options.out, name);
    folder_list(folder, &names, &ignored);
    free(folder);
    return names;
}

void ledger_start_over(struct ledger *ledger) {
    string_vec names = list_in_out(ledger, "corpus");
    ledger->unsent.count = 0;
    vec_each (name, &names) {
        struct digest digest;
        if (!digest_read(bytes_of(*name), &digest)) continue;
        table_add(&ledger->known, digest_key(digest));
        vec_push(&ledger->unsent, digest);
    }
    table_clear(&ledger->sent_findings);
    strings_free(&names);
}

static bool read_and_free_path(char *path, struct buf *content) {
    harrier_error ignored;
    bool ok = file_read(path, "input", INPUT_LIMIT, content, &ignored);
    free(path);
    return ok;
}

bool ledger_read_input(const struct ledger *ledger, struct digest name, struct buf *input) {
    return read_and_free_path(mem_format("%s/corpus/%s", ledger->options.out, name.hex), input);
}

bool finding_read_input(const char *folder, struct buf *input) {
    return read_and_free_path(path_join(folder, "input.min"), input) ||
           read_and_free_path(path_join(folder, "input"), input);
}

/* Changes whenever the file does; 0 if there is none. */
static uint64_t file_version(const char *folder, const char *name) {
    char *path = path_join(folder, name);
    struct stat status;
    uint64_t version = 0;
    if (stat(path, &status) == 0)
        version = hash_mix(hash_mix(hash_bytes(bytes_of(path)), status.st_ino),
                           (uint64_t)status.st_mtim.tv_nsec + (uint64_t)status.st_size);
    free(path);
    return version;
}

local_finding_vec ledger_unsent_findings(const struct ledger *ledger) {
    local_finding_vec findings = {0};
    string_vec ids = list_in_out(ledger, "findings");
    vec_each (id, &ids) {
        char *folder = mem_format("%s/findings/%s", ledger->options.out, *id);
        uint64_t record = **id == '.' ? 0 : file_version(folder, "finding.json");
        uint64_t version = hash_mix(record, file_version(folder, "input.min"));
        if (record && table_get(&ledger->sent_findings, version) == NONE)
            vec_push(&findings, (struct local_finding){mem_string(*id), folder, version});
        else
            free(folder);
    }
    strings_free(&ids);
    return findings;
}

void local_findings_free(local_finding_vec *findings) {
    vec_each (finding, findings) {
        free(finding->id);
        free(finding->folder);
    }
    vec_free(findings);
}

bool ledger_wants_more(const struct ledger *ledger) {
    return !ledger->closing && ledger->inbox.bytes.size < INBOX_ENOUGH;
}

void ledger_import(struct ledger *ledger, struct bytes input) {
    uint64_t key = digest_key(digest_of(input));
    if (!table_add(&ledger->known, key)) return;
    table_add(&ledger->imported, key);
    buf_add(&ledger->inbox.bytes, bytes_at(&input.size, sizeof input.size));
    buf_add(&ledger->inbox.bytes, input);
}

void ledger_skip(struct ledger *ledger, const char *name, const char *why) {
    if (++ledger->skipped <= MOST_SKIP_NOTICES)
        notice(ledger->options.notices, "sync: skipped %s: %s%s", name, why,
               ledger->skipped == MOST_SKIP_NOTICES ? " (more such will only be counted)" : "");
}

void ledger_skip_oversized(struct ledger *ledger, const char *name, size_t size) {
    char *why =
        mem_format("its %zu bytes are over the limit of %zu", size, ledger->options.largest_input);
    ledger_skip(ledger, name, why);
    free(why);
}
