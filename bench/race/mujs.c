/* Source is compiled, never run. */
#include <mujs.h>

#include "subject.h"

/* A state takes long to make, but it never frees the names that it has seen. */
enum { INPUTS_PER_STATE = 200 };

static bool parses(const char *text, size_t size) {
    static js_State *js;
    static int inputs_left;
    char *copy = terminated(text, size);
    if (!copy) return false;
    if (--inputs_left < 0) {
        if (js) js_freestate(js);
        js = js_newstate(NULL, NULL, 0);
        js_setreport(js, NULL);
        inputs_left = INPUTS_PER_STATE;
    }
    int problem = js_ploadstring(js, "race", copy);
    js_pop(js, 1);
    free(copy);
    return !problem;
}
