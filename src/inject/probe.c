#include "inject/probe.h"

#include "inject/surround.h"

static bool cross(struct guesses *guesses, struct ends ends, uint32_t frame, bool with_goal,
                  struct word *word) {
    if (ends.closing == NONE || ends.opening == NONE) return false;
    const struct word *bridge = frames_bridge(&guesses->frames, frame, with_goal);
    if (!bridge) return false;
    word->pieces.count = 0;
    guesses_add_text(guesses, ends.closing, word);
    word->goal_start = word->pieces.count + bridge->goal_start;
    word->goal_end = word->pieces.count + bridge->goal_end;
    vec_each (piece, &bridge->pieces) vec_push(&word->pieces, *piece);
    guesses_add_text(guesses, ends.opening, word);
    return true;
}

bool probe_across_frame(struct guesses *guesses, uint32_t number, bool with_goal,
                        struct word *word) {
    const struct guess *guess = guess_at(guesses, number);
    return guess->parent != NONE &&
           cross(guesses, guess_at(guesses, guess->parent)->ends, guess->frame, with_goal, word);
}

bool probe_across_guess(struct guesses *guesses, uint32_t number, struct word *word) {
    const struct guess *guess = guess_at(guesses, number);
    return cross(guesses, guess->ends, flat_entry(&guesses->task->flat, guess->symbol), false,
                 word);
}

static void read_pieces(const struct task *task, const struct word *word, struct lattice *lattice) {
    vec_each (piece, &word->pieces)
        lattice_extend(lattice, task->phrasebook.pieces.items[*piece].letter, NONE);
}

bool probe_to_measure(struct guesses *guesses, uint32_t number, struct word *word) {
    struct task *task = guesses->task;
    const struct guess *guess = guess_at(guesses, number);
    if (!task_has_room(task, guess->symbol)) return false;
    const struct hole *hole = &guesses->holes.items[guess->root];
    uint32_t type =
        hole->inside_token ? task->phrasebook.pieces.items[hole->input_end].letter : NONE;
    struct lattice *lattice = &guesses->frames.lattice;
    struct example example = {0};
    guesses_example(guesses, number, false, &example);
    lattice_clear(lattice);
    read_pieces(task, &example.before, lattice);
    if (hole->inside_token) lattice_extend(lattice, type, hole->input_end);
    lattice_open_hole(lattice);
    if (hole->inside_token) lattice_extend(lattice, type, hole->input_start);
    read_pieces(task, &example.after, lattice);
    if (guess->symbol == task->flat.start) surround_finish(task, true, lattice);
    example_free(&example);
    word->pieces.count = 0;
    return cost_chart_solve(&task->chart, lattice, guess->symbol, true, word) == CHART_FOUND;
}

static void cut_out_input(const struct word *word, size_t first, struct probe *probe) {
    const struct span *spans = probe->spelling.spans.items + first;
    struct bytes query = buf_bytes(&probe->spelling.text);
    size_t start = spans[0].start, end = spans[word->pieces.count ? word->pieces.count - 1 : 0].end;
    probe->prefix = bytes_slice(query, 0, start);
    probe->input = bytes_slice(query, start, end);
    probe->suffix = bytes_slice(query, end, query.size);
    probe->goal = (struct span){0};
    if (word->goal_start < word->goal_end)
        probe->goal = (struct span){spans[word->goal_start].start - start,
                                    spans[word->goal_end - 1].end - start};
}

bool probe_spell(struct guesses *guesses, uint32_t number, const struct word *word,
                 struct probe *probe) {
    struct task *task = guesses->task;
    const struct hole *hole = &guesses->holes.items[guess_at(guesses, number)->root];
    struct example example = {0};
    guesses_example(guesses, number, true, &example);
    u32_vec *query = &example.before.pieces;
    if (hole->inside_token) vec_push(query, hole->given_start);
    size_t first = query->count;
    vec_each (piece, &word->pieces) vec_push(query, *piece);
    if (!word->pieces.count) vec_push(query, task->nothing);
    if (vec_last(query) != task->comment) {
        if (hole->inside_token) vec_push(query, hole->given_end);
        vec_each (piece, &example.after.pieces) vec_push(query, *piece);
    }
    bool ok = query->count <= WORD_LIMIT && spell_pieces(task, query, &probe->spelling);
    if (ok) cut_out_input(word, first, probe);
    example_free(&example);
    return ok;
}
