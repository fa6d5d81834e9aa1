#include "inject/surround.h"

/* EOF has no text, so nested rules may each ask for it. */
enum { MOST_EOFS = 4 };

void surround_finish(const struct task *task, bool may_comment, struct lattice *lattice) {
    lattice_extend(lattice, NONE, NONE);
    if (may_comment && task->comment != NONE)
        vec_push(&lattice->edges, (struct edge){lattice->hole, lattice->last, NONE, task->comment});
    for (int i = 0; task->phrasebook.scanner && i < MOST_EOFS; i++) {
        lattice_extend(lattice, TOKEN_EOF, NONE);
        vec_push(&lattice->edges, (struct edge){lattice->last - 1, lattice->last, NONE, NONE});
    }
}

/* Comments that the prefix or the suffix begins, or that the input begins and the suffix goes on
 * with, leave for the last node. */
static void add_given_comments(struct task *task, struct bytes prefix, struct bytes suffix,
                               struct lattice *lattice) {
    const struct referee *referee = &task->referee;
    bool one_line = !bytes_find(suffix, bytes_of("\n"));
    for (uint32_t at = 0; one_line && at < prefix.size; at++)
        if (referee_sees_comment(referee, prefix, at))
            vec_push(&lattice->edges, (struct edge){at, lattice->last, NONE, NONE});
    for (uint32_t at = 0; at < suffix.size; at++)
        if (referee_sees_comment(referee, suffix, at))
            vec_push(&lattice->edges, (struct edge){lattice->hole + at, lattice->last, NONE, NONE});
    for (size_t own = 1; one_line && own < referee->comment.size; own++) {
        if (!bytes_starts_with(suffix, bytes_slice(referee->comment, own, referee->comment.size)))
            continue;
        struct piece piece = {bytes_slice(referee->comment, 0, own), .letter = NONE};
        vec_push(&lattice->edges, (struct edge){lattice->hole, lattice->last, NONE,
                                                phrasebook_add(&task->phrasebook, piece)});
    }
}

void surround_hole(struct task *task, struct bytes prefix, struct bytes suffix,
                   struct lattice *lattice) {
    if (task->phrasebook.scanner) {
        surround_with_tokens(task, prefix, suffix, lattice);
    } else {
        for (size_t i = 0; i < prefix.size; i++) lattice_extend(lattice, prefix.data[i], NONE);
        lattice_open_hole(lattice);
        for (size_t i = 0; i < suffix.size; i++) lattice_extend(lattice, suffix.data[i], NONE);
    }
    surround_finish(task, !bytes_find(suffix, bytes_of("\n")), lattice);
    if (!task->phrasebook.scanner) add_given_comments(task, prefix, suffix, lattice);
}
