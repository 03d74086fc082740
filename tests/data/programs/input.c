/* Memory that system calls write, and an atomic that throws its old value away. */
static long system_call(long number, long first, long second, long third, long fourth) {
    register long a0 __asm__("a0") = first;
    register long a1 __asm__("a1") = second;
    register long a2 __asm__("a2") = third;
    register long a3 __asm__("a3") = fourth;
    register long a4 __asm__("a4") = -1;
    register long a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a7) : "memory");
    return a0;
}

char text[16] = "0123456789abcde";
long *mapped;
int counter = 40;

__attribute__((noipa)) int first_letter(void) { return text[0]; }

int main(void) {
    system_call(63, 0, (long)text, 8, 0); /* read */
    mapped = (long *)system_call(222, 0, 8192, 3, 0x22); /* mmap, anonymous */
    mapped[1] = 7;
    __atomic_fetch_add(&counter, 2, __ATOMIC_RELAXED);
    return first_letter() == 0;
}
