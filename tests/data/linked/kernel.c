/* Stands for a kernel: it has no library, and is linked where a test wants it. */
volatile long jiffies;

__attribute__((noipa)) void tick(void) { jiffies += 1; /* tick */ }

void _start(void) {
    for (int at = 0; at < 40; ++at) tick();
    __asm__ volatile("li a0, 0\n li a7, 93\n ecall");
}
