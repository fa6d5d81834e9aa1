#include "finding/python_stack.h"

#include <ctype.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "exec/python.h"
#include "finding/samples.h"

enum { KIND_LIMIT = 60 };

/* Ends the line at `*rest`, which moves on to the next. */
static char *take_line(char **rest) {
    char *line = *rest, *end = line + strcspn(line, "\n");
    *rest = end + (*end != '\0');
    *end = '\0';
    return line;
}

/* faulthandler writes what is not ASCII as \xNN, \uNNNN or \UNNNNNNNN. */
static const char *unescaped(const char *text, struct arena *arena) {
    struct buf out = {0};
    for (; *text; text++) {
        size_t digits = *text != '\\' ? 0 : text[1] == 'x' ? 2 : text[1] == 'u' ? 4 : 8;
        uint32_t code = 0;
        size_t read = 0;
        for (; read < digits && text[1] && hex_value(text[2 + read]) >= 0; read++)
            code = code * 16 + (uint32_t)hex_value(text[2 + read]);
        if (digits && read == digits && code >= 0x80 && code <= 0x10ffff) {
            utf8_add(&out, code);
            text += 1 + digits;
        } else {
            buf_add_byte(&out, (uint8_t)*text);
        }
    }
    const char *plain = arena_string(arena, buf_text(&out));
    buf_free(&out);
    return plain;
}

/* frame = '  File "' path '", line ' number " in " name [", defined at line " number] */
static bool read_frame(char *line, struct arena *arena, struct frame *frame) {
    static const char FILE_MARK[] = "  File \"", LINE_MARK[] = "\", line ",
                      START_MARK[] = ", defined at line ";
    char *after =
        string_starts_with(line, FILE_MARK) ? strstr(line + strlen(FILE_MARK), LINE_MARK) : NULL;
    char *name = after ? strstr(after, " in ") : NULL;
    if (!name) return false;
    char *start = strstr(name + strlen(" in "), START_MARK);
    *frame = (struct frame){.line = (unsigned)strtoul(after + strlen(LINE_MARK), NULL, 10)};
    if (start) frame->function_line = (unsigned)strtoul(start + strlen(START_MARK), NULL, 10);
    if (start) *start = '\0';
    *after = '\0';
    frame->module = frame->file = unescaped(line + strlen(FILE_MARK), arena);
    frame->function = unescaped(name + strlen(" in "), arena);
    frame->scope = hash_bytes(bytes_of(path_name(frame->file)));
    frame->offset = frame->line;
    return true;
}

static bool is_standard_library(const char *file) {
    return (strstr(file, "/lib/python3") || strstr(file, "/lib64/python3")) &&
           !strstr(file, "-packages/");
}

/* The standard library is the project only where a harness does nothing but call it. Even then each
 * of the harness's calls is a place of its own. */
static void settle_ownership(frame_vec *frames) {
    size_t own = 0;
    vec_each (frame, frames) {
        frame->own = *frame->file != '<' && !is_standard_library(frame->file);
        own += frame->own;
    }
    vec_each (frame, frames) {
        if (own > 1 || !is_standard_library(frame->file)) continue;
        frame->own = true;
        frame->role = ROLE_HELPER;
    }
}

/* Takes the lines of a stack, without Harrier's own frames and those that called Harrier. */
static frame_vec read_stack(char **rest, struct arena *arena) {
    frame_vec frames = {0};
    bool outside = false;
    while (string_starts_with(*rest, "  ")) {
        struct frame frame;
        if (!read_frame(take_line(rest), arena, &frame)) continue;
        const char *harriers = strstr(frame.file, "/lib/harrier/python/");
        outside |= harriers && strcmp(path_name(harriers), "engine.py") == 0;
        if (!harriers && !outside && frames.count < STACK_DEPTH_LIMIT) vec_push(&frames, frame);
    }
    settle_ownership(&frames);
    return frames;
}

/* The way through the standard library is no part of an exception's place. */
static void disown_inner_callers(frame_vec *frames) {
    const struct frame *place = first_own_frame(frames);
    vec_each (frame, frames) frame->own &= frame == place || frame->role != ROLE_HELPER;
}

/* headline = type ": " message */
static void read_headline(struct evidence *evidence, const char *headline) {
    size_t length = strcspn(headline, ":");
    char *kind = arena_copy(&evidence->arena, headline, min_size(length, KIND_LIMIT));
    /* A class may have any name, and a kind is shown as it is. */
    for (char *at = kind; *at; at++)
        if (!isalnum((unsigned char)*at)) *at = '_';
    evidence->trouble = TROUBLE_CRASH;
    evidence->raised = true;
    evidence->kind = strcmp(kind, "RecursionError") == 0 ? "stack-overflow" : *kind ? kind : "_";
    const char *message = headline + length + strspn(headline + length, ": ");
    evidence->message = *message ? message : "an uncaught exception";
}

bool python_read_exception(struct evidence *evidence, struct bytes text) {
    if (!bytes_starts_with(text, bytes_of(PYTHON_EXCEPTION_MARK))) return false;
    char *rest = arena_copy(&evidence->arena, text.data, text.size);
    read_headline(evidence, take_line(&rest) + strlen(PYTHON_EXCEPTION_MARK));
    take_line(&rest);
    evidence->frames = read_stack(&rest, &evidence->arena);
    if (!evidence_is(evidence, "stack-overflow")) disown_inner_callers(&evidence->frames);
    if (!string_starts_with(take_line(&rest), "Caused by ")) return true;
    take_line(&rest);
    evidence->sides[0] = (struct side_stack){"Caused by", read_stack(&rest, &evidence->arena)};
    return true;
}

static bool is_interpreter(const struct frame *frame) {
    const char *name = path_name(frame->module);
    return string_starts_with(name, "python") || string_starts_with(name, "libpython") ||
           string_starts_with(name, "libffi") || strstr(frame->module, "/lib-dynload/");
}

static void extend_native_stack(struct evidence *evidence, const frame_vec *python) {
    frame_vec *frames = &evidence->frames;
    size_t native = 0;
    while (native < frames->count && !is_interpreter(&frames->items[native])) native++;
    frames->count = native;
    vec_each (frame, python) vec_push(frames, *frame);
    evidence->handled = false; /* The handler was faulthandler. */
}

void python_read_ending(struct evidence *evidence, struct bytes text) {
    stack_vec stacks = {0};
    for (char *rest = arena_copy(&evidence->arena, text.data, text.size); *rest; take_line(&rest)) {
        frame_vec frames = read_stack(&rest, &evidence->arena);
        if (first_own_frame(&frames))
            vec_push(&stacks, frames);
        else
            vec_free(&frames);
    }
    if (stacks.count && evidence_is_slow(evidence))
        samples_locate_named(evidence, &stacks);
    else if (stacks.count)
        extend_native_stack(evidence, &stacks.items[0]);
    vec_each (stack, &stacks) vec_free(stack);
    vec_free(&stacks);
}
