/* Built as a static PIE, which a simulator loads unmoved and Linux or QEMU does not. */
void *malloc(unsigned long size);

long table[32];

__attribute__((noipa)) long add_up(long *extra) {
    volatile long on_stack = *extra;
    for (int i = 0; i < 32; i++)
        on_stack += table[i];
    return on_stack;
}

int main(void) {
    long *block = malloc(sizeof *block);
    *block = 0;
    return (int)add_up(block);
}
