/* A crash behind values that only the operands of comparisons can give. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char digits[16] = "";
    uint32_t little;
    if (size < 40) return 0;
    memcpy(&little, data, sizeof little);
    if (little != 0x8badf00dU) return 0;
    if (((uint32_t)data[4] << 16 | (uint32_t)data[5] << 8 | data[6]) != 0xc0ffeeU) return 0;
    if (memcmp(data + 8, "open sesame", 11) != 0) return 0;
    if (data[20] < '1' || data[20] > '9') return 0;
    memcpy(digits, data + 20, sizeof digits - 1);
    if (strtol(digits, NULL, 10) == 918273645) abort();
    return 0;
}
