/* Finds the command and runs it. */
#include <fcntl.h>
#include <harrier/version.h>
#include <signal.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/output.h"

#define COMMAND(name) &name##_command,
const struct cli_command *const cli_commands[] = {
#include "commands.inc"
    NULL};

/* How many of `words` spell the command's name; 0 if they do not. */
static size_t words_in_name(const struct cli_command *command, char **words) {
    const char *name = command->name;
    for (size_t count = 0; words[count]; count++) {
        size_t length = strcspn(name, " ");
        if (!bytes_equal(bytes_at(name, length), bytes_of(words[count]))) break;
        if (!name[length]) return count + 1;
        name += length + 1;
    }
    return 0;
}

static int run_command(const struct cli_command *command, char **words, char **argv) {
    struct arena arena = {0};
    struct cli_call call = {.argv = argv};
    bool wants_help = false;
    int status = EXIT_YES;
    bool parsed = cli_parse(command, words, &arena, &call, &wants_help);
    if (call.stray_option)
        cli_say("'%s' is taken as the target, so %s is passed to it; put Harrier's options first, "
                "and -- before the target",
                call.target.items[0], call.stray_option);
    if (!parsed) {
        error_append(&call.error, "\nUsage: harrier %s %s\nSee `harrier %s --help`.", command->name,
                     command->usage, command->name);
        status = cli_failed(&call.error);
    } else if (wants_help) {
        cli_print_help(stdout, command);
    } else {
        status = cli_prepare_inputs(command, &call) ? command->run(&call) : cli_failed(&call.error);
    }
    arena_free(&arena);
    return status;
}

static bool is_one_of(const char *word, const char *a, const char *b, const char *c) {
    return word && (strcmp(word, a) == 0 || strcmp(word, b) == 0 || strcmp(word, c) == 0);
}

static bool is_family(const char *word) {
    each_public_command (command)
        if (bytes_equal(command_first_word(command), bytes_of(word))) return true;
    return false;
}

static int list_family(char **words, bool wants_help) {
    wants_help |= is_one_of(words[1], "--help", "-help", "-h");
    if (!wants_help && words[1]) cli_say("there is no command '%s %s'", words[0], words[1]);
    cli_print_commands(wants_help ? stdout : stderr, words[0]);
    return wants_help ? EXIT_YES : HARRIER_BAD_INPUT;
}

/* The command that was misspelt, written out in full, or given without its family; or NULL. */
static const char *command_meant(const char *word) {
    struct nearest nearest = {.wanted = word};
    nearest_offer(&nearest, "--version");
    each_public_command (command) {
        const char *space = strchr(command->name, ' ');
        if (string_starts_with(word, space ? space + 1 : command->name)) return command->name;
        nearest_offer(&nearest, command->name);
    }
    return nearest.best;
}

static int no_such_command(const char *word) {
    const char *meant = command_meant(word);
    if (meant)
        cli_say("there is no command '%s'; did you mean '%s'?", word, meant);
    else
        cli_say("there is no command '%s'; see `harrier --help`", word);
    return HARRIER_BAD_INPUT;
}

static bool asks_for_version(const char *word) {
    return word && (strcmp(word, "--version") == 0 || strcmp(word, "-version") == 0);
}

static int print_version(void) {
    printf("harrier %s\n", harrier_version());
    return EXIT_YES;
}

static int dispatch(char **argv) {
    char **words = argv + 1;
    bool wants_help = is_one_of(*words, "help", "--help", "-h");
    words += wants_help;
    if (!*words) {
        cli_print_commands(wants_help ? stdout : stderr, NULL);
        return wants_help ? EXIT_YES : HARRIER_BAD_INPUT;
    }
    if (is_one_of(*words, "--version", "-version", "-v")) return print_version();
    for (const struct cli_command *const *each = cli_commands; *each; each++) {
        size_t count = words_in_name(*each, words);
        if (!count) continue;
        if (!(*each)->verbatim && asks_for_version(words[count])) return print_version();
        if (!wants_help) return run_command(*each, words + count, argv);
        cli_print_help(stdout, *each);
        return EXIT_YES;
    }
    return is_family(*words) ? list_family(words, wants_help) : no_such_command(*words);
}

/* Or the first files opened would take their numbers, and get what is printed. Writes still fail.
 */
static void plug_closed_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv) {
    if (argc < 1) return HARRIER_BAD_INPUT;
    plug_closed_streams();
    /* A write past the file-size limit must fail as any other does, not end the process. */
    signal(SIGXFSZ, SIG_IGN);
    int status = dispatch(argv);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    harrier_error err;
    error_set_errno(&err, HARRIER_FAILED, "cannot write to standard output");
    return cli_failed(&err);
}
