/* The main of the build that counts branches: runs each file that standard input names. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(void) {
    static uint8_t content[1 << 20];
    for (char path[4096]; fgets(path, sizeof path, stdin);) {
        path[strcspn(path, "\n")] = '\0';
        FILE *file = fopen(path, "rb");
        if (!file) return 1;
        size_t size = fread(content, 1, sizeof content, file);
        fclose(file);
        LLVMFuzzerTestOneInput(content, size);
    }
    return 0;
}
