/* A server that Harrier starts, watches and restarts.
 *
 * It runs under ptrace, so a fault in any of its threads or children leaves a stack. Harrier knows
 * that it has dealt with a message when all of those are asleep again, which needs no reply and no
 * guess at a delay. */
#pragma once

#include "finding/evidence.h"
#include "model/relay/counters.h"
#include "model/relay/peer.h"

struct service;

/* Borrows the target and the endpoint. It starts nothing yet. */
struct service *service_new(const struct target *target, const struct endpoint *endpoint,
                            struct deadline deadline, harrier_error *err);
void service_free(struct service *service);

/* Unless it is running, starts it and waits until it listens, or until the user interrupts. */
bool service_start(struct service *service, harrier_error *err);
bool service_is_running(const struct service *service);
/* Waits until it is idle. False if it ended, faulted or passed a limit instead. */
bool service_settle(struct service *service);
/* It is never idle, so service_settle cannot wait for that. */
bool service_spins(const struct service *service);
/* Call it after each trace. If the server has ended or gone wrong, it is stopped, and `evidence`,
 * which lasts as long as the service, says how. */
bool service_review(struct service *service, struct evidence *evidence, harrier_error *err);
void service_stop(struct service *service);
struct counters *service_counters(struct service *service);
