/* It spends its time in code that is not its own, and in a namesake of the library's `spin`. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

unsigned long library_spin(long turns);

void *volatile block;
volatile size_t size = 1 << 20;
char from[1 << 20], to[1 << 20];

__attribute__((noipa)) static void spin(long turns) {
    for (long turn = 0; turn < turns; turn++) block = NULL;
}

static void run_written_code(void) {
    /* x86-64: dec %rdi; jnz back; ret */
    static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
    void *code = mmap(NULL, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    ((void (*)(long))code)(400000000);
}

int main(int count, char **words) {
    if (count > 1 && strcmp(words[1], "jit") == 0) {
        run_written_code();
        return 0;
    }
    for (int turn = 0; turn < 20000000; turn++) free(block = malloc(24));
    for (int turn = 0; turn < 2000; turn++) memcpy(block = to, from, size);
    spin(50000000);
    return library_spin(50000000) == 2;
}
