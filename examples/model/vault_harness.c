/* The vault as a harness: an input is a conversation, one message after another. */
#include "vault.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct vault vault = {.state = IDLE};
    for (size_t taken; (taken = vault_message_size(data, size)); data += taken, size -= taken)
        vault_handle(&vault, data, taken);
    vault_reset(&vault);
    return 0;
}
