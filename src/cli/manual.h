/* Man pages and shell completions, written from the commands' tables. */
#pragma once

#include "base/vec.h"
#include "cli/command.h"

/* harrier(1), and the page of one command. */
void manual_add_overview(struct buf *out);
void manual_add_command(struct buf *out, const struct cli_command *command);
/* "harrier-model-solve" for `model solve`. */
void manual_add_page_name(struct buf *out, const struct cli_command *command);

void completion_add_bash(struct buf *out);
void completion_add_zsh(struct buf *out);
void completion_add_fish(struct buf *out);

/* Declares `command`, and visits all but the hidden ones. */
#define each_public_command(command)                                                               \
    for (const struct cli_command *const *command##_at = cli_commands, *(command);                 \
         ((command) = *command##_at); command##_at++)                                              \
        if ((command)->section != SECTION_HIDDEN)

/* Declares `option`, and visits those of all the command's groups. */
#define each_option(option, command)                                                               \
    for (size_t group_ = 0; group_ < MOST_GROUPS && (command)->groups[group_].options; group_++)   \
        for (const struct cli_option *(option) = (command)->groups[group_].options;                \
             (option)->name; (option)++)
