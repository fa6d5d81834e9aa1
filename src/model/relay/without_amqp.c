/* Built in place of amqp.c when librabbitmq is configured out. With no publisher to be had, nothing
 * can call the functions after the first. */
#include "model/relay/amqp.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

struct publisher *publisher_open(const struct model *model, const char *address,
                                 struct deadline deadline, struct notices notices,
                                 harrier_error *err) {
    error_set(err, HARRIER_FAILED,
              "--amqp needs librabbitmq, and Harrier was built without it; install librabbitmq-dev "
              "and configure with -DHARRIER_AMQP=ON");
    return NULL;
}

bool publisher_close(struct publisher *publisher, harrier_error *err) { abort(); }

bool publisher_send(struct publisher *publisher, const struct model_trace *trace, bool solution,
                    harrier_error *err) {
    abort();
}
// NOLINTEND(misc-unused-parameters)
