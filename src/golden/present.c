/* The result of a check as text, HTML, JUnit XML and JSON. */
#include "base/text.h"
#include "golden/check.h"
#include "report/markup.h"

enum { SHOWN_INPUT_BYTES = 200, LISTED_NAMES = 200 };

void group_add_example(const struct mismatch_group *group, struct buf *out) {
    const struct mismatch *smallest = group->members;
    buf_add_text(out, "case  ");
    text_add_line(out, bytes_of(smallest->of->name));
    buf_add_text(out, "\ninput ");
    text_add_quoted(out, smallest->of->input, SHOWN_INPUT_BYTES);
    buf_printf(out, "\n%s", smallest->diff);
}

static void add_html_diff(const char *diff, struct buf *out) {
    buf_add_text(out, "<pre class=\"text\">");
    for (size_t length; *diff; diff += length + 1) {
        length = strcspn(diff, "\n");
        buf_printf(out, "<span class=\"%s\">",
                   *diff == '-'   ? "expected"
                   : *diff == '+' ? "actual"
                                  : "quiet");
        markup_add_line(out, bytes_at(diff, length));
        buf_add_text(out, "</span>\n");
    }
    buf_add_text(out, "</pre>\n");
}

static void add_html_group(const struct mismatch_group *group, struct buf *out) {
    const struct mismatch *smallest = group->members;
    markup_printf(out,
                  "<article class=\"finding card\">\n<h3>%s</h3>\n<p class=\"message\">%'lu %s; "
                  "the smallest is %s</p>\n",
                  group->title, group->count, group->count == 1 ? "case" : "cases",
                  smallest->of->name);
    buf_add_text(out, "<h4>Expected (-) and actual (+)</h4>\n");
    add_html_diff(smallest->diff, out);
    buf_add_text(out, "<h4>Input</h4>\n");
    page_add_bytes(out, smallest->of->input, "input");
    buf_add_text(out, "<details class=\"output\"><summary>The cases</summary><pre>");
    for (size_t i = 0; i < min_size(group->count, LISTED_NAMES); i++)
        markup_printf(out, "%s\n", group->members[i].of->name);
    if (group->count > LISTED_NAMES)
        markup_printf(out, "and %'lu more\n", group->count - LISTED_NAMES);
    buf_add_text(out, "</pre></details>\n</article>\n");
}

void checked_add_html(const struct checked *checked, struct buf *out) {
    size_t different = checked->mismatches.count;
    char *headline =
        different ? mem_format("%zu of %zu cases differ", different, different + checked->same)
                  : mem_format("All %zu cases are the same", checked->same);
    page_begin(out, headline);
    markup_printf(out,
                  "<header>\n<p class=\"brand\">Harrier</p>\n<h1>%s</h1>\n<p>Checked against "
                  "%s</p>\n</header>\n",
                  headline, checked->set->path);
    if (different)
        markup_printf(out, "<h2>%'lu %s</h2>\n", checked->groups.count,
                      checked->groups.count == 1 ? "group" : "groups");
    vec_each (group, &checked->groups) add_html_group(group, out);
    page_end(out);
    free(headline);
}

/* A test case for each group, and one for the cases that are the same. */
void checked_add_junit(const struct checked *checked, struct buf *out) {
    size_t groups = checked->groups.count, tests = groups + (checked->same > 0);
    buf_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    markup_printf(out,
                  "<testsuites tests=\"%lu\" failures=\"%lu\">\n  <testsuite name=\"%s\" "
                  "tests=\"%lu\" failures=\"%lu\" errors=\"0\">\n",
                  tests, groups, checked->set->path, tests, groups);
    if (checked->same)
        buf_add_text(
            out, "    <testcase classname=\"harrier.golden\" name=\"cases that are the same\"/>\n");
    vec_each (group, &checked->groups) {
        struct buf example = {0};
        group_add_example(group, &example);
        markup_printf(out,
                      "    <testcase classname=\"harrier.golden\" name=\"%s\">\n      <failure "
                      "type=\"difference\" message=\"cases: %lu\">",
                      group->title, group->count);
        markup_add_lines(out, buf_bytes(&example));
        buf_add_text(out, "</failure>\n    </testcase>\n");
        buf_free(&example);
    }
    buf_add_text(out, "  </testsuite>\n</testsuites>\n");
}

json_t *checked_json(const struct checked *checked) {
    json_t *groups = json_array();
    vec_each (group, &checked->groups) {
        json_t *names = json_array();
        for (size_t i = 0; i < group->count; i++)
            json_array_append_new(names, json_text(group->members[i].of->name));
        json_t *entry = json_pack("{s:o, s:o, s:o}", "title", json_text(group->title), "cases",
                                  names, "diff", json_text(group->members->diff));
        json_put_bytes(entry, "input", group->members->of->input);
        json_array_append_new(groups, entry);
    }
    return json_pack("{s:I, s:I, s:o}", "same", (json_int_t)checked->same, "different",
                     (json_int_t)checked->mismatches.count, "groups", groups);
}
