/* Making the sanitizers report, and noticing when they have. */
#pragma once

#include "exec/launch.h"

/* Merges Harrier's options with the user's. They are set whatever the program looks like, since it
 * may be a wrapper. */
void sanitizers_configure(struct launch *launch, bool leaks, bool symbolize);

enum sanitizer_report { REPORT_NONE, REPORT_ERROR, REPORT_OUT_OF_MEMORY };

enum sanitizer_report sanitizers_find_report(struct bytes errors);
