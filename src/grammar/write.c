#include "grammar/write.h"

#include <sys/stat.h>

bool grammar_check_not_source(const harrier_grammar *grammar, const char *path,
                              harrier_error *err) {
    struct stat output, input;
    if (stat(path, &output) != 0) return true;
    vec_each (source, &grammar->sources)
        if (stat((*source)->name, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return fail(err, "%s is the grammar being read; give -o another name", path);
    return true;
}
