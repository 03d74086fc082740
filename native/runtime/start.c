/* From the loader to main, and from exit back to the system. */
#include <elf.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "linux.h"

int main(int count, char** arguments, char** environment);
void __libc_init_array(void);
extern const Elf64_Ehdr __ehdr_start;

REPLACEABLE void* __dso_handle;

/* Onikiri splits a command line at blanks. `cycleprof record` finds this symbol, and then may put
   its text before arguments that it has written as ".two%20words". */
const char __cycleprof_escape_mark[] = "--cycleprof-escaped-arguments";

/* Onikiri aligns the stack to 8 bytes only. */
__asm__(
    ".pushsection .text._start, \"ax\", @progbits\n"
    ".weak _start\n"
    ".type _start, @function\n"
    "_start:\n"
    "    .cfi_startproc\n"
    "    .cfi_undefined ra\n"
    "    .option push\n"
    "    .option norelax\n"
    "    lla gp, __global_pointer$\n"
    "    .option pop\n"
    "    mv a0, sp\n"
    "    andi sp, sp, -16\n"
    "    call __cycleprof_start\n"
    "    .cfi_endproc\n"
    ".size _start, . - _start\n"
    ".popsection");

static void set_up_thread_data(void) {
    const Elf64_Phdr* segments = (const void*)((const char*)&__ehdr_start + __ehdr_start.e_phoff);
    for (const Elf64_Phdr* it = segments; it < segments + __ehdr_start.e_phnum; ++it) {
        if (it->p_type != PT_TLS) continue;
        char* block = sbrk((ptrdiff_t)(it->p_memsz + it->p_align));
        block += -(uintptr_t)block & (it->p_align - 1);
        memcpy(block, (const void*)it->p_vaddr, it->p_filesz);
        __asm__ volatile("mv tp, %0" : : "r"(block) : "memory");
    }
}

static int digit_value(char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; }

static void unescape(char* text) {
    for (const char* from = text + 1; *from != '\0'; ++from) {
        *text++ = *from == '%' ? (char)(digit_value(from[1]) * 16 + digit_value(from[2])) : *from;
        if (*from == '%') from += 2;
    }
    *text = '\0';
}

/* `stack` holds the count of arguments, then their pointers and the environment's. */
__attribute__((noreturn)) void __cycleprof_start(long* stack) {
    int count = (int)stack[0];
    char** arguments = (char**)(stack + 1);
    environ = arguments + count + 1;
    set_up_thread_data();
    if (count > 1 && strcmp(arguments[1], __cycleprof_escape_mark) == 0) {
        arguments[1] = arguments[0];
        ++arguments;
        --count;
        for (int number = 1; number < count; ++number) unescape(arguments[number]);
    }
    __libc_init_array();
    exit(main(count, arguments, environ));
}

REPLACEABLE void _exit(int status) {
    for (;;) call_linux(linux_exit_group, status, 0, 0, 0);
}

/* The same in every run, so that a program that seeds from it does the same work. */
REPLACEABLE pid_t getpid(void) { return 100; }

/* The simulators deliver no signal. picolibc's raise calls a handler itself, and comes here for the
   default action, as abort does. The status is the one that a shell would report. */
REPLACEABLE int kill(pid_t process, int number) {
    if (process != getpid()) return fail_with(ESRCH);
    if (number != 0) _exit(128 + number);
    return 0;
}

REPLACEABLE long sysconf(int name) {
    switch (name) {
        case _SC_PAGESIZE: return 4096;
        case _SC_CLK_TCK: return 1000000;
        case _SC_NPROCESSORS_CONF:
        case _SC_NPROCESSORS_ONLN: return 1;
        default: return fail_with(EINVAL);
    }
}
