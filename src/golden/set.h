/* A golden set in memory: corpus/NAME, output/NAME and manifest.json, from a folder or an archive.
 * Without a manifest it is fuzzing-lua's layout. */
#pragma once

#include "base/json.h"
#include "base/table.h"
#include "golden/implementation.h"

enum { GOLDEN_FORMAT = 1, GOLDEN_SET_LIMIT = 1 << 30 };

/* Files by their paths within a set. A zeroed one is empty. */
struct set_files {
    struct interner paths;
    VEC(struct bytes) contents; /* for each of `paths` */
    struct arena arena;
    size_t total;
};

/* Counts a file towards the limit, without adding it. `where` names the set, for errors. */
bool set_files_count(struct set_files *files, const char *path, size_t size, const char *where,
                     harrier_error *err);
/* Copies both, and counts them. */
bool set_files_add(struct set_files *files, const char *path, struct bytes content,
                   const char *where, harrier_error *err);
void set_files_free(struct set_files *files);

/* Nothing is ever unpacked to disk. Even so, a link or a path that leads outside is an error. */
bool set_files_read_archive(struct set_files *files, const char *path, harrier_error *err);
/* The same files always give the same bytes. */
bool set_files_write_archive(const struct set_files *files, const char *path, harrier_error *err);

struct golden_case {
    const char *name;
    struct bytes input;
    struct reply expected;
};

struct golden_set {
    const char *path;
    struct set_files files;
    json_t *manifest;              /* of the chosen suite; NULL if there is none */
    VEC(struct golden_case) cases; /* by name */
};

/* Checks the set against its manifest. `suite` names a sub-folder of corpus/ and output/, or is
 * NULL. Call golden_set_free either way. */
bool golden_set_read(struct golden_set *set, const char *path, const char *suite,
                     harrier_error *err);
void golden_set_free(struct golden_set *set);

/* With several sets, each becomes a suite named after its folder. */
bool golden_pack(char *const *sets, size_t count, const char *archive, size_t *cases,
                 harrier_error *err);
