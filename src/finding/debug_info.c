#include "finding/debug_info.h"

#include <dwarf.h>

#include "base/file.h"
#include "base/hash.h"
#include "finding/names.h"

/* Up to this many lines, a function is taken for a wrapper around one step. */
enum { SHORT_FUNCTION_LINES = 8 };
/* Bounds each walk along references, which a damaged file could make endless. */
enum { REFERENCE_LIMIT = 16 };

typedef VEC(Dwarf_Die) die_vec;

#define each_child(child, parent)                                                                  \
    for (int over_ = dwarf_child(parent, &(child)); !over_;                                        \
         over_ = dwarf_siblingof(&(child), &(child)))

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static unsigned number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? 0
                                                                                : (unsigned)value;
}

static bool follow(Dwarf_Die *die, unsigned name, Dwarf_Die *to) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), to);
}

bool debug_unit_at(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit) {
    if (dwarf_addrdie(dwarf, address, unit)) return true;
    for (Dwarf_CU *each = NULL; dwarf_get_units(dwarf, each, &each, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) > 0) return true;
    return false;
}

static bool holds_definitions(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
}

/* Finds the scope below `parent` that holds `address`. With `anywhere`, it also looks inside
 * namespaces, classes and functions that do not hold it themselves. */
static bool find_scope(Dwarf_Die *parent, uint64_t address, bool anywhere, Dwarf_Die *scope) {
    die_vec pending = {0};
    vec_push(&pending, *parent);
    bool found = false;
    for (size_t next = 0; !found && next < pending.count; next++) {
        Dwarf_Die container = pending.items[next];
        each_child(*scope, &container) {
            found = dwarf_haspc(scope, address) > 0;
            if (found) break;
            if (anywhere && holds_definitions(dwarf_tag(scope))) vec_push(&pending, *scope);
        }
    }
    vec_free(&pending);
    return found;
}

static bool is_function(Dwarf_Die *die) {
    return dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

/* The scopes that hold `address`, outermost first. */
static void find_scopes(Dwarf_Die *unit, uint64_t address, die_vec *scopes) {
    for (Dwarf_Die parent = *unit, scope; find_scope(&parent, address, !scopes->count, &scope);
         parent = scope)
        vec_push(scopes, scope);
}

/* Whether the code at `address` is the function's own, and not of one inlined into it. */
static bool is_directly_in(Dwarf_Die *function, uint64_t address) {
    if (dwarf_haspc(function, address) <= 0) return false;
    for (Dwarf_Die parent = *function, scope; find_scope(&parent, address, false, &scope);
         parent = scope)
        if (is_function(&scope)) return false;
    return true;
}

/* By source lines, which change little with the compiler's flags. */
static bool is_short(Dwarf_Die *unit, Dwarf_Die *function, unsigned first_line) {
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(unit, &rows, &count) != 0) return false;
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr address, next;
        int line;
        if (dwarf_lineno(row, &line) || dwarf_lineaddr(row, &address) ||
            dwarf_lineaddr(dwarf_onesrcline(rows, i + 1), &next))
            continue;
        if (next > address && (unsigned)line >= first_line + SHORT_FUNCTION_LINES &&
            is_directly_in(function, address))
            return false;
    }
    return true;
}

static bool is_object(Dwarf_Die *parameter) {
    Dwarf_Die type = *parameter;
    for (int i = 0; i < REFERENCE_LIMIT && follow(&type, DW_AT_type, &type); i++)
        if (dwarf_tag(&type) == DW_TAG_structure_type || dwarf_tag(&type) == DW_TAG_class_type)
            return true;
    return false;
}

/* A function that is handed an object, such as a parser, has what it needs to check its work. */
static enum frame_role role_of(Dwarf_Die *unit, Dwarf_Die *function, unsigned first_line) {
    Dwarf_Die declared = *function, child;
    follow(function, DW_AT_abstract_origin, &declared);
    enum frame_role role = ROLE_SHORTHAND;
    if (dwarf_hasattr_integrate(function, DW_AT_noreturn)) return ROLE_HELPER;
    each_child(child, &declared) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter) continue;
        if (is_object(&child)) return ROLE_RESPONSIBLE;
        role = ROLE_HELPER;
    }
    return is_short(unit, function, first_line) ? role : ROLE_RESPONSIBLE;
}

static bool is_message_parameter(Dwarf_Die *parameter) {
    static const char *const names[] = {"msg",   "message",  "fmt",       "format",    "why",
                                        "what",  "reason",   "cond",      "condition", "ok",
                                        "holds", "severity", "expression"};
    if (dwarf_tag(parameter) == DW_TAG_unspecified_parameters) return true;
    const char *name = dwarf_diename(parameter);
    if (dwarf_tag(parameter) != DW_TAG_formal_parameter || !name || is_object(parameter))
        return false;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

static bool takes_message(Dwarf_Die *function) {
    Dwarf_Die declared = *function, child;
    follow(function, DW_AT_abstract_origin, &declared);
    each_child(child, &declared) {
        if (is_message_parameter(&child)) return true;
    }
    return false;
}

static bool returns_pointer(Dwarf_Die *function) {
    Dwarf_Die type;
    return follow(function, DW_AT_type, &type) && dwarf_peel_type(&type, &type) == 0 &&
           dwarf_tag(&type) == DW_TAG_pointer_type;
}

/* Absolute, and without "." or "..". */
static const char *source_path(Dwarf_Die *unit, const char *file, struct arena *arena) {
    if (!file) return "";
    const char *folder = text_of(unit, DW_AT_comp_dir);
    char *path = file[0] == '/' || !folder ? mem_string(file) : path_join(folder, file);
    char *real = realpath(path, NULL);
    const char *kept = arena_string(arena, real ? real : path);
    free(real);
    free(path);
    return kept;
}

static const char *numbered_file(Dwarf_Die *unit, unsigned number, struct arena *arena) {
    Dwarf_Files *files;
    size_t count;
    if (dwarf_getsrcfiles(unit, &files, &count) != 0 || number >= count) return "";
    return source_path(unit, dwarf_filesrc(files, number, NULL, NULL), arena);
}

/* A static function goes by its file's name as well, but not by its folder, which moves. */
static uint64_t scope_of(Dwarf_Die *unit, Dwarf_Die *function, const char *linked,
                         struct arena *arena) {
    uint64_t overload = linked ? name_overload(linked) : 0;
    if (dwarf_hasattr_integrate(function, DW_AT_external)) return overload;
    const char *file = numbered_file(unit, number_of(function, DW_AT_decl_file), arena);
    return hash_mix(overload, hash_bytes(bytes_of(path_name(file))));
}

static void name_function(Dwarf_Die *unit, Dwarf_Die *function, struct arena *arena,
                          struct frame *frame) {
    const char *linked = text_of(function, DW_AT_linkage_name), *name = dwarf_diename(function);
    if (linked && (strncmp(linked, "_Z", 2) == 0 || strncmp(linked, "_R", 2) == 0))
        frame->function = name_plain(linked, arena);
    else if (name && (frame->inlined || !strstr(frame->function, "::")))
        frame->function = arena_copy(arena, name, 1 + strcspn(name + (*name != 0), "<") - !*name);
    frame->scope = scope_of(unit, function, linked, arena);
    frame->takes_message = takes_message(function);
    frame->hands_over = returns_pointer(function);
    frame->function_line = number_of(function, DW_AT_decl_line);
    if (frame->function_line) frame->role = role_of(unit, function, frame->function_line);
}

/* The last row before `address` that has a line, within the innermost function there. */
static Dwarf_Line *row_before(Dwarf_Die *unit, const die_vec *scopes, uint64_t address) {
    Dwarf_Die *function = NULL;
    vec_each (scope, scopes)
        if (is_function(scope)) function = scope;
    Dwarf_Lines *rows;
    size_t count;
    if (!function || dwarf_getsrclines(unit, &rows, &count) != 0) return NULL;
    while (count--) {
        Dwarf_Line *row = dwarf_onesrcline(rows, count);
        Dwarf_Addr start;
        int line;
        if (dwarf_lineaddr(row, &start) == 0 && start <= address && dwarf_lineno(row, &line) == 0 &&
            line && is_directly_in(function, start))
            return row;
    }
    return NULL;
}

static void set_line(Dwarf_Die *unit, const die_vec *scopes, uint64_t address, struct arena *arena,
                     struct frame *place) {
    Dwarf_Line *row = dwarf_getsrc_die(unit, address), *earlier;
    int line = 0, column = 0;
    if (!row || dwarf_lineno(row, &line) != 0) return;
    place->line_guessed = !line;
    if (!line && (earlier = row_before(unit, scopes, address))) dwarf_lineno(row = earlier, &line);
    dwarf_linecol(row, &column);
    place->file = source_path(unit, dwarf_linesrc(row, NULL, NULL), arena);
    place->line = (unsigned)line;
    place->column = (unsigned)column;
}

void debug_add_frames(Dwarf_Die *unit, uint64_t address, struct frame place, struct arena *arena,
                      frame_vec *frames) {
    die_vec scopes = {0};
    find_scopes(unit, address, &scopes);
    set_line(unit, &scopes, address, arena, &place);
    size_t before = frames->count;
    while (scopes.count) {
        Dwarf_Die scope = vec_pop(&scopes);
        if (!is_function(&scope)) continue;
        struct frame frame = place;
        frame.inlined = dwarf_tag(&scope) == DW_TAG_inlined_subroutine;
        name_function(unit, &scope, arena, &frame);
        vec_push(frames, frame);
        if (!frame.inlined) break;
        place.file = numbered_file(unit, number_of(&scope, DW_AT_call_file), arena);
        place.line_guessed = false;
        place.line = number_of(&scope, DW_AT_call_line);
        place.column = number_of(&scope, DW_AT_call_column);
    }
    if (frames->count == before) vec_push(frames, place);
    vec_free(&scopes);
}

/* Finds what the call that returns to `address` names, among the children of `scope`. */
static bool find_call(Dwarf_Die *scope, uint64_t address, Dwarf_Die *callee) {
    Dwarf_Die child;
    each_child(child, scope) {
        bool standard = dwarf_tag(&child) == DW_TAG_call_site;
        if (!standard && dwarf_tag(&child) != DW_TAG_GNU_call_site) continue;
        Dwarf_Attribute attribute;
        Dwarf_Addr returns_to;
        unsigned name = standard ? DW_AT_call_return_pc : DW_AT_low_pc;
        if (dwarf_formaddr(dwarf_attr(&child, name, &attribute), &returns_to) == 0 &&
            returns_to == address)
            return follow(&child, standard ? DW_AT_call_origin : DW_AT_abstract_origin, callee);
    }
    return false;
}

/* The line of the jump with which the function ends; 0 unless there is just one. */
static unsigned tail_call_line(Dwarf_Die *unit, Dwarf_Die *function) {
    die_vec pending = {0};
    vec_push(&pending, *function);
    Dwarf_Addr address = 0;
    size_t count = 0;
    while (pending.count) {
        Dwarf_Die scope = vec_pop(&pending), child;
        each_child(child, &scope) {
            if (dwarf_tag(&child) == DW_TAG_lexical_block) vec_push(&pending, child);
            if (!dwarf_hasattr(&child, DW_AT_call_tail_call)) continue;
            Dwarf_Attribute attribute;
            if (dwarf_formaddr(dwarf_attr(&child, DW_AT_call_pc, &attribute), &address) != 0 &&
                dwarf_formaddr(dwarf_attr(&child, DW_AT_call_return_pc, &attribute), &address) == 0)
                address--;
            count++;
        }
    }
    vec_free(&pending);
    int line = 0;
    if (count == 1) dwarf_lineno(dwarf_getsrc_die(unit, address), &line);
    return (unsigned)line;
}

bool debug_callee(Dwarf_Die *unit, uint64_t address, struct arena *arena, struct frame *callee) {
    die_vec scopes = {0};
    find_scopes(unit, address, &scopes);
    Dwarf_Die function;
    bool found = false;
    vec_each (scope, &scopes) found = found || find_call(scope, address + 1, &function);
    vec_free(&scopes);
    if (!found || dwarf_hasattr(&function, DW_AT_declaration)) return false;
    name_function(unit, &function, arena, callee);
    callee->file = numbered_file(unit, number_of(&function, DW_AT_decl_file), arena);
    unsigned line = tail_call_line(unit, &function);
    callee->line = line ? line : callee->function_line;
    return callee->line;
}

bool debug_unit_is_harriers(Dwarf_Die *unit) {
    /* The folder's name alone would also disown the runtime/ of a user's interpreter. */
    const char *source = dwarf_diename(unit);
    if (!source || !strstr(source, "runtime/")) return false;
    Dwarf_Die child;
    each_child(child, unit) {
        const char *name = dwarf_diename(&child);
        if (!name || strcmp(name, "harrier_reject") == 0) continue;
        if (string_starts_with(name, "harrier_")) return true;
    }
    return false;
}
