/* Exits with status 7. Built with `cycleprof cc -O1 -nostdlib -Wl,--no-relax`. */
volatile long status = 7;

void _start(void) {
    register long a0 __asm__("a0") = status;
    register long a7 __asm__("a7") = 93;
    __asm__ volatile("ecall" : : "r"(a0), "r"(a7));
}
