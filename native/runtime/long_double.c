/* picolibc 1.8 takes the argument of "%Lf" for a double, and prints nonsense from there on. Every
   printf comes here first, by the linker's --wrap, and has such arguments narrowed. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int __real_vfprintf(FILE* file, const char* format, va_list arguments);

/* On RISC-V a va_list points to a row of these, and a long double takes two. */
union Slot {
    uint64_t bits;
    double real;
};

static int print_narrowed(FILE* file, const char* format, va_list arguments) {
    union Slot slots[strlen(format)];
    union Slot* slot = slots;
    for (const char* at = strchr(format, '%'); at != NULL; at = strchr(at + 1, '%')) {
        bool is_long = false;
        for (++at; *at != '\0' && strchr("-+ #'0123456789.*hljztL", *at) != NULL; ++at) {
            if (*at == '*') slot++->bits = va_arg(arguments, uint64_t);
            is_long |= *at == 'L';
        }
        if (*at == '\0') break;
        if (is_long && strchr("aefgAEFG", *at) != NULL) {
            slot++->real = (double)va_arg(arguments, long double);
        } else if (*at != '%') {
            slot++->bits = va_arg(arguments, uint64_t);
        }
    }
    return __real_vfprintf(file, format, (va_list)slots);
}

int __wrap_vfprintf(FILE* file, const char* format, va_list arguments) {
    if (strchr(format, 'L') != NULL) return print_narrowed(file, format, arguments);
    return __real_vfprintf(file, format, arguments);
}
