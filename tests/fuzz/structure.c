/* What the engine infers from any binary input, and from any trace of comparisons. */
#include "fuzz/operands.h"
#include "readers.h"

static void check_splices(const struct structure *structure) {
    struct bytes text = structure->text;
    struct buf out = {0};
    struct splice nothing = splice_between(text, text);
    structure_splice(structure, text, &nothing, 1, &out);
    require(bytes_equal(buf_bytes(&out), text), "a repair changed what was right");
    vec_each (chunk, &structure->chunks) {
        require(range_holds(chunk->whole, chunk->payload) && chunk->whole.end <= text.size,
                "a chunk lies outside");
        struct splice splices[] = {{chunk->whole, {0}, chunk->depth, -1},
                                   {{text.size, text.size}, bytes_of("more"), INSIDE_CHUNKS, 0}};
        out.size = 0;
        structure_splice(structure, text, splices, COUNT_OF(splices), &out);
    }
    buf_free(&out);
}

bool fuzz_structure(struct bytes input) {
    struct structure *structure = structure_infer(input, true);
    if (input.size >= 4) structure_explain_checksum(structure, (struct number){0, 4, true});
    vec_each (stream, &structure->streams) check_splices(*stream);
    bool has_fields = structure->fields.count;
    check_splices(structure);
    struct structure *again = structure_infer_again(input, structure, false);
    check_splices(again);
    structure_free(again);
    structure_free(structure);
    return has_fields;
}

/* The input is its own trace. */
bool fuzz_operands(struct bytes input) {
    static struct operands operands;
    struct dictionary dictionary = {0};
    u32_vec features = {0};
    struct buf text = {0};
    buf_set(&text, input);
    struct traced_text traced = {.text = input,
                                 .trace = buf_bytes(&text),
                                 .has_offsets = true,
                                 .max_length = 256,
                                 .length_limit = 512,
                                 .dictionary = &dictionary,
                                 .rng = &(struct rng){1}};
    operands_observe(&operands, traced.trace, &features);
    operands_read(&operands, &traced);
    vec_each (patch, &operands.patches)
        require(range_holds((struct range){0, input.size}, patch->range), "a patch lies outside");
    vec_each (guard, &operands.guards) operands_mend(*guard, traced.trace, true, &text);
    bool has_patches = operands.patches.count;
    operands_free(&operands);
    dictionary_free(&dictionary);
    vec_free(&features);
    buf_free(&text);
    return has_patches;
}
