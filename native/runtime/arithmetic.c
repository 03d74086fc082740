/* Debian has no picolibc with multiplication and doubles but without compressed instructions. The
   one that we use multiplies and divides by calling these, which libgcc does bit by bit. */
#include <stdint.h>

#include "linux.h"

REPLACEABLE int64_t __muldi3(int64_t a, int64_t b) { return (int64_t)((uint64_t)a * (uint64_t)b); }
REPLACEABLE int64_t __divdi3(int64_t a, int64_t b) { return a / b; }
REPLACEABLE int64_t __moddi3(int64_t a, int64_t b) { return a % b; }
REPLACEABLE uint64_t __udivdi3(uint64_t a, uint64_t b) { return a / b; }
REPLACEABLE uint64_t __umoddi3(uint64_t a, uint64_t b) { return a % b; }
REPLACEABLE __uint128_t __multi3(__uint128_t a, __uint128_t b) { return a * b; }
