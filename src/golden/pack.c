#include "base/file.h"
#include "golden/set.h"

struct packing {
    struct set_files files;
    json_t *manifest;
    const char *archive;
    size_t cases;
};

static bool add_cases(struct packing *packing, const struct golden_set *set, const char *suite,
                      harrier_error *err) {
    bool ok = true;
    vec_each (each, &set->cases) {
        char *name = path_join(suite, each->name), *input = path_join("corpus", name),
             *output = path_join("output", name);
        ok = ok && set_files_add(&packing->files, input, each->input, packing->archive, err) &&
             set_files_add(&packing->files, output, each->expected.output, packing->archive, err);
        free(output);
        free(input);
        free(name);
    }
    packing->cases += set->cases.count;
    return ok;
}

static bool add_suite(struct packing *packing, const struct golden_set *set, harrier_error *err) {
    char *real = realpath(set->path, NULL);
    const char *suite = path_name(real ? real : set->path);
    if (!packing->manifest)
        packing->manifest = json_pack("{s:i, s:{}}", "format", GOLDEN_FORMAT, "suites");
    json_t *suites = json_object_get(packing->manifest, "suites");
    bool ok =
        (!json_object_get(suites, suite) && json_object_set(suites, suite, set->manifest) == 0) ||
        fail(err, "%s: each set's folder needs a name of its own, in UTF-8", set->path);
    ok = ok && add_cases(packing, set, suite, err);
    free(real);
    return ok;
}

static bool add_set(struct packing *packing, const char *path, bool alone, harrier_error *err) {
    struct golden_set set;
    bool ok = golden_set_read(&set, path, NULL, err) &&
              (set.manifest ||
               fail(err, "%s has no manifest.json; make it with `harrier golden record`", path));
    if (ok && alone) packing->manifest = json_incref(set.manifest);
    ok = ok && (alone ? add_cases(packing, &set, "", err) : add_suite(packing, &set, err));
    golden_set_free(&set);
    return ok;
}

bool golden_pack(char *const *sets, size_t count, const char *archive, size_t *cases,
                 harrier_error *err) {
    struct packing packing = {.archive = archive};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) ok = add_set(&packing, sets[i], count == 1, err);
    char *manifest = ok ? json_dumps(packing.manifest, JSON_INDENT(2)) : NULL;
    ok = manifest &&
         set_files_add(&packing.files, "manifest.json", bytes_of(manifest), archive, err) &&
         set_files_write_archive(&packing.files, archive, err);
    *cases = packing.cases;
    free(manifest);
    json_decref(packing.manifest);
    set_files_free(&packing.files);
    return ok;
}
