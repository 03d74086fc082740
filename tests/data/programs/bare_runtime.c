/* The least a C program needs on a RISC-V core with no system. It ends by a store to `tohost`. */
#include <stddef.h>

int main(void);

volatile unsigned long long tohost __attribute__((aligned(64))), fromhost __attribute__((aligned(64)));
char stack[8192] __attribute__((aligned(16)));
static char heap[32768] __attribute__((aligned(16)));
static size_t used, last;

__asm__(".section .text.startup\n.globl _start\n.type _start, @function\n_start:\n"
        ".cfi_startproc\n.cfi_undefined ra\nla sp, stack + 8192\n"
#ifdef __riscv_flen
        "li t0, 0x2000\ncsrs mstatus, t0\n"
#endif
        "call run_main\n.cfi_endproc\n.size _start, . - _start\n.text\n");

void run_main(void) {
    tohost = main() * 2 + 1;
    for (;;) __asm__ volatile("wfi");
}

__attribute__((noinline)) void *malloc(size_t size) {
    last = used;
    used += (size + 15) & ~(size_t)15;
    return heap + last;
}

/* Only the latest block is used again. */
__attribute__((noinline)) void free(void *block) {
    if (block == heap + last) used = last;
}
