/* FuzzM's protocol, so that the relays written for it keep working: a message for each step on one
 * exchange, and PAUSE and RESUME coming back on another. */
#pragma once

#include "base/clock.h"
#include "model/trace.h"

struct publisher;

/* `address` is HOST, HOST:PORT or an amqp:// URL. It borrows the model. */
struct publisher *publisher_open(const struct model *model, const char *address,
                                 struct deadline deadline, struct notices notices,
                                 harrier_error *err);
/* Waits for the broker to have taken everything. */
bool publisher_close(struct publisher *publisher, harrier_error *err);

/* Waits while a relay has paused it, and reconnects if the broker goes away. At the deadline it
 * returns true, with the trace unsent. */
bool publisher_send(struct publisher *publisher, const struct model_trace *trace, bool solution,
                    harrier_error *err);
