/* A little of all that the recorder's stream can hold, in few instructions: it has no C library.
   With an argument, it crashes. */
#define KEEP __attribute__((noipa))

static long call(long number, long a, long b, long c, long d) {
    register long fourth __asm__("r10") = d;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(fourth)
                     : "rcx", "r11", "memory");
    return number;
}

static char heap[1024], stack[4096] __attribute__((aligned(16)));
static unsigned long used;
static volatile int total, started;

KEEP void *malloc(unsigned long size) { return heap + (used += size) - size; }
KEEP void free(void *block) {}

KEEP static void work(void) {
    typedef float Floats __attribute__((vector_size(32), aligned(1)));
    Floats *const block = malloc(96);
    void *to = block;
    unsigned long count = 40;
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(1) : "memory");
    block[1] = block[0] * block[2];
    __sync_fetch_and_add(&total, 1);
    free(block);
}

static void on_signal(int number) { total += number; }
void restore(void);
__asm__("restore: mov $15, %eax; syscall");

KEEP void second(void) {
    work();
    started = 1;
    call(60, 0, 0, 0, 0);
}

KEEP void begin(const long *words) {
    const long action[4] = {(long)on_signal, 0x4000000, (long)restore};
    call(13, 10, (long)action, 0, 8);
    call(62, call(39, 0, 0, 0, 0), 10, 0, 0);
    long clone = 56;
    __asm__ volatile("syscall; test %%eax, %%eax; jnz 1f; call second; 1:" : "+a"(clone)
                     : "D"(0x10f00), "S"(stack + sizeof stack) : "rcx", "r11", "memory");
    while (!started) call(24, 0, 0, 0, 0);
    for (int turn = 0; turn < 4; ++turn) work();
    call(12, call(12, 0, 0, 0, 0) + 4096, 0, 0, 0);
    call(231, words[0] > 1 ? *(volatile int *)8 : 0, 0, 0, 0);
}
__asm__(".globl _start; _start: mov %rsp, %rdi; call begin");
