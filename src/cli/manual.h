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
