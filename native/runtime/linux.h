/* Linux's system calls on RISC-V: few, since a simulator stops at one that it lacks. */
#pragma once

#include <errno.h>

/* Marks what a program may define for itself, as it may any function of a C library. */
#define REPLACEABLE __attribute__((weak))

enum SystemCall {
    linux_getcwd = 17,
    linux_mkdirat = 34,
    linux_unlinkat = 35,
    linux_renameat = 38,
    linux_ftruncate = 46,
    linux_faccessat = 48,
    linux_chdir = 49,
    linux_openat = 56,
    linux_close = 57,
    linux_lseek = 62,
    linux_read = 63,
    linux_write = 64,
    linux_fstatat = 79,
    linux_fstat = 80,
    linux_exit_group = 94,
    linux_clock_gettime = 113,
    linux_brk = 214,
    linux_renameat2 = 276,
};

/* A failure is the negative of Linux's error number. Onikiri passes four arguments at most. */
static inline long call_linux(enum SystemCall call, long first, long second, long third,
                              long fourth) {
    register long a0 __asm__("a0") = first;
    register long a1 __asm__("a1") = second;
    register long a2 __asm__("a2") = third;
    register long a3 __asm__("a3") = fourth;
    register long a4 __asm__("a4") = 0;
    register long a7 __asm__("a7") = call;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a7) : "memory");
    return a0;
}

static inline int fail_with(int error) {
    errno = error;
    return -1;
}
