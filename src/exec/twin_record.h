/* How the twin is carried. Each object file has its twin object as a record in one section, and the
 * linker strings together those of the objects that it uses. In a program, that section gives way
 * to one with a single record: the linked twin. */
#pragma once

#include "base/buf.h"

#define TWIN_OBJECTS_SECTION ".harrier.objects"
#define TWIN_PROGRAM_SECTION ".harrier.twin"
/* Each record begins with it. The digit is the version of the format. */
#define TWIN_RECORD_MARK "\177TWIN-1\n"

struct twin_record {
    struct bytes note; /* what is untraced in the body; or why there is no body */
    struct bytes body;
};

void twin_record_add(struct buf *out, struct twin_record record);
/* Takes the first record off `records`. False if no whole one is there. */
bool twin_record_next(struct bytes *records, struct twin_record *record);
