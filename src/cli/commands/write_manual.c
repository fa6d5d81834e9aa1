#include "base/file.h"
#include "cli/manual.h"
#include "cli/output.h"

/* Empties `text`, for the next. */
static bool save(const char *share, const char *folder_name, const char *name, struct buf *text,
                 harrier_error *err) {
    char *folder = path_join(share, folder_name), *path = path_join(folder, name);
    bool ok = folder_make(folder, err) && file_write(path, buf_bytes(text), err);
    text->size = 0;
    free(path);
    free(folder);
    return ok;
}

static int run(struct cli_call *call) {
    static const struct {
        const char *folder, *name;
        void (*add)(struct buf *out);
    } files[] = {{"man/man1", "harrier.1", manual_add_overview},
                 {"bash-completion/completions", "harrier", completion_add_bash},
                 {"zsh/site-functions", "_harrier", completion_add_zsh},
                 {"fish/vendor_completions.d", "harrier.fish", completion_add_fish}};
    const char *share = call->operands.items[0];
    struct buf text = {0}, name = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(files); i++) {
        files[i].add(&text);
        ok = save(share, files[i].folder, files[i].name, &text, &call->error);
    }
    each_public_command (command) {
        name.size = 0;
        manual_add_page_name(&name, command);
        buf_add_text(&name, ".1");
        manual_add_command(&text, command);
        ok = ok && save(share, "man/man1", buf_text(&name), &text, &call->error);
    }
    buf_free(&name);
    buf_free(&text);
    return ok ? EXIT_YES : cli_failed(&call->error);
}

const struct cli_command write_manual_command = {
    .name = "write-manual",
    .summary = "Write the man pages and the shells' completions, laid out as under share/",
    .usage = "DIR",
    .operand = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .section = SECTION_HIDDEN,
    .run = run,
};
