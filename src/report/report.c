#include "report/report.h"

#include "base/file.h"
#include "finding/run_record.h"
#include "report/coverage.h"
#include "report/harnesses.h"

/* The nearest folder above `file` that holds a repository; NULL if there is none. */
static char *find_repository(const char *file) {
    char *folder = mem_string(file);
    for (char *slash; (slash = strrchr(folder, '/')) && slash > folder;) {
        *slash = '\0';
        char *mark = path_join(folder, ".git");
        bool found = path_exists(mark);
        free(mark);
        if (found) return folder;
    }
    free(folder);
    return NULL;
}

/* The current repository comes first, since a finding may lie in a submodule of it. */
static char *find_source_root(const struct report *report) {
    char *here = realpath(".", NULL), *inside = path_join(here ? here : "", "file");
    char *current = find_repository(inside), *root = NULL;
    vec_each (finding, &report->findings) {
        const char *location = record_text(finding->record, "location");
        if (current && string_starts_with(location, current) && location[strlen(current)] == '/') {
            free(root);
            root = mem_string(current);
        }
        if (!root) root = find_repository(location);
    }
    if (!root) root = mem_string(current ? current : here ? here : "");
    free(current);
    free(inside);
    free(here);
    return root;
}

static int compare_reported(const void *a, const void *b) {
    return record_compare(&((const struct reported *)a)->record,
                          &((const struct reported *)b)->record);
}

static void put_in_order(struct report *report) {
    vec_sort(&report->findings, compare_reported);
    report->reproducing = report->known = 0;
    vec_each (finding, &report->findings) {
        report->reproducing += record_reproduces(finding->record);
        report->known += record_reproduces(finding->record) && record_is_known(finding->record);
    }
}

void report_mark_known(struct report *report, const struct known *known) {
    vec_each (finding, &report->findings)
        json_object_set_new(finding->record, "known",
                            json_boolean(known_covers(known, finding->record)));
    put_in_order(report);
}

static bool read_run(const char *out, struct report *report, harrier_error *err) {
    char *path = path_join(out, "harrier.json"), *findings = path_join(out, "findings");
    bool ok = true;
    if (path_exists(path))
        ok = (report->run = json_read_stored(path, RUN_RECORD_FORMAT, err));
    else if (!path_is_folder(out))
        ok =
            fail(err, "%s is not a folder; name the -o of `harrier fuzz` or `harrier triage`", out);
    else if (!path_is_folder(findings))
        ok = fail(err, "%s has no harrier.json; name the -o of `harrier fuzz` or `harrier triage`",
                  out);
    free(path);
    free(findings);
    return ok;
}

bool reported_read(const char *out, reported_vec *findings, harrier_error *err) {
    record_vec records = {0};
    bool ok = records_read(out, &records, err);
    vec_each (record, &records) {
        char *folder = finding_path(out, record_text(*record, "id"), NULL);
        struct reported finding = {json_incref(*record), .path = path_join(folder, "input.min")};
        ok = ok && file_read(finding.path, "input", INPUT_LIMIT, &finding.minimised, err);
        record_set_text(*record, "folder", folder);
        vec_push(findings, finding);
        free(folder);
    }
    records_free(&records);
    return ok;
}

void reported_free(struct reported *finding) {
    json_decref(finding->record);
    buf_free(&finding->minimised);
    free(finding->path);
}

bool report_read(const char *out, struct report *report, harrier_error *err) {
    *report = (struct report){0};
    bool ok = read_run(out, report, err) && reported_read(out, &report->findings, err) &&
              harnesses_read_findings(out, report, err);
    put_in_order(report);
    report->coverage = coverage_read(out);
    report->source_root = find_source_root(report);
    return ok;
}

void report_free(struct report *report) {
    vec_each (finding, &report->findings) reported_free(finding);
    vec_free(&report->findings);
    json_decref(report->run);
    json_decref(report->coverage);
    free(report->source_root);
}

bool report_write(const char *out, harrier_error *err) {
    struct report report;
    struct buf page = {0};
    char *path = path_join(out, "report.html");
    bool ok = report_read(out, &report, err);
    if (ok) report_add_html(&report, &page);
    ok = ok && file_write(path, buf_bytes(&page), err);
    free(path);
    buf_free(&page);
    report_free(&report);
    return ok;
}

const char *report_short_path(const struct report *report, const char *path) {
    size_t length = strlen(report->source_root);
    bool below = length && strncmp(path, report->source_root, length) == 0 && path[length] == '/';
    return below ? path + length + 1 : path;
}

static const char *command_word(const struct report *report, size_t index) {
    return json_string_value(json_array_get(json_object_get(report->run, "command"), index));
}

const char *report_target_name(const struct report *report) {
    for (size_t i = 0; command_word(report, i) && command_word(report, i + 1); i++)
        if (strcmp(command_word(report, i), "--") == 0)
            return path_name(command_word(report, i + 1));
    return "";
}

const char *report_command_name(const struct report *report) {
    return command_word(report, 1) ? command_word(report, 1) : "";
}
