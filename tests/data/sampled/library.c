_Alignas(4096) char library_table[25][4096];

unsigned long library_work(long turns) {
    unsigned long x = turns;
    for (int page = 0; page < 25; page++)
        library_table[page][0] = 1; /* library touch */
    for (long i = 0; i < turns; i++) { x = x * x + 1; __asm__("" : "+r"(x)); } /* library loop */
    return x;
}

__attribute__((noipa)) static unsigned long spin(long turns) {
    unsigned long x = turns;
    for (long i = 0; i < turns; i++) { x = x * x + 1; __asm__("" : "+r"(x)); }
    return x;
}

unsigned long library_spin(long turns) { return spin(turns); }
