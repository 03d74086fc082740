/* Adds what picolibc leaves out. */
#pragma once

#include_next <stdio.h>

#if __POSIX_VISIBLE >= 200809
#include <sys/types.h>

__BEGIN_DECLS
ssize_t getdelim(char** __line, size_t* __room, int __delimiter, FILE* __file);
ssize_t getline(char** __line, size_t* __room, FILE* __file);
__END_DECLS
#endif

#if __POSIX_VISIBLE
#define getc_unlocked getc
#define getchar_unlocked getchar
#define putc_unlocked putc
#define putchar_unlocked putchar
#endif
