// Linux's system calls, by each instruction set's numbers for them.
#pragma once

#include "isa/isa.h"

namespace cycleprof::linux_calls {

using Kind = SystemCall::Kind;

/// Of RISC-V and AArch64.
inline constexpr auto generic = std::to_array<SystemCall>({
    {29, Kind::fills_struct, 2, 64},    // ioctl, as for a terminal
    {35},                               // unlinkat
    {48},                               // faccessat
    {56},                               // openat
    {57},                               // close
    {62, Kind::fills_struct, 3, 8},     // lseek, whose RV32 form has a result pointer
    {63, Kind::fills_buffer, 1},        // read
    {64},                               // write
    {66},                               // writev
    {67, Kind::fills_buffer, 1},        // pread64
    {78, Kind::fills_buffer, 2},        // readlinkat
    {79, Kind::fills_struct, 2, 128},   // fstatat
    {80, Kind::fills_struct, 1, 128},   // fstat
    {93},                               // exit
    {94},                               // exit_group
    {96},                               // set_tid_address
    {98, Kind::fills_struct, 0, 4},     // futex, whose word a thread's exit clears
    {99},                               // set_robust_list
    {113, Kind::fills_struct, 1, 16},   // clock_gettime
    {134, Kind::fills_struct, 2, 32},   // rt_sigaction
    {135, Kind::fills_struct, 2, 8},    // rt_sigprocmask
    {153, Kind::fills_struct, 0, 32},   // times
    {160, Kind::fills_struct, 0, 390},  // uname
    {163, Kind::fills_struct, 1, 16},   // getrlimit
    {165, Kind::fills_struct, 1, 144},  // getrusage
    {169, Kind::fills_struct, 0, 16},   // gettimeofday
    {172},                              // getpid
    {178},                              // gettid
    {214, Kind::move_break},            // brk
    {215, Kind::unmap},                 // munmap
    {216, Kind::remap},                 // mremap
    {220, Kind::fills_struct, 2, 4},    // clone
    {222, Kind::map},                   // mmap
    {226},                              // mprotect
    {233, Kind::unmap},                 // madvise, which may drop the pages
    {261, Kind::fills_struct, 3, 16},   // prlimit64
    {278, Kind::fills_buffer, 0},       // getrandom
    {293, Kind::fills_struct, 0, 32},   // rseq
    {1024},                             // open, which Onikiri has for newlib
});

inline constexpr auto x86_64 = std::to_array<SystemCall>({
    {0, Kind::fills_buffer, 1},         // read
    {1},                                // write
    {2},                                // open
    {3},                                // close
    {4, Kind::fills_struct, 1, 144},    // stat
    {5, Kind::fills_struct, 1, 144},    // fstat
    {9, Kind::map},                     // mmap
    {10},                               // mprotect
    {11, Kind::unmap},                  // munmap
    {12, Kind::move_break},             // brk
    {17, Kind::fills_buffer, 1},        // pread64
    {20},                               // writev
    {21},                               // access
    {25, Kind::remap},                  // mremap
    {28, Kind::unmap},                  // madvise
    {56, Kind::fills_struct, 2, 4},     // clone
    {60},                               // exit
    {63, Kind::fills_struct, 0, 390},   // uname
    {89, Kind::fills_buffer, 1},        // readlink
    {202, Kind::fills_struct, 0, 4},    // futex
    {218},                              // set_tid_address
    {231},                              // exit_group
    {257},                              // openat
    {262, Kind::fills_struct, 2, 144},  // newfstatat
    {273},                              // set_robust_list
    {302, Kind::fills_struct, 3, 16},   // prlimit64
    {318, Kind::fills_buffer, 0},       // getrandom
    {334, Kind::fills_struct, 0, 32},   // rseq
});

inline constexpr auto arm = std::to_array<SystemCall>({
    {1},                                // exit
    {3, Kind::fills_buffer, 1},         // read
    {4},                                // write
    {6},                                // close
    {33},                               // access
    {45, Kind::move_break},             // brk
    {85, Kind::fills_buffer, 1},        // readlink
    {91, Kind::unmap},                  // munmap
    {122, Kind::fills_struct, 0, 390},  // uname
    {125},                              // mprotect
    {146},                              // writev
    {163, Kind::remap},                 // mremap
    {180, Kind::fills_buffer, 1},       // pread64
    {192, Kind::map},                   // mmap2
    {240, Kind::fills_struct, 0, 4},    // futex
    {248},                              // exit_group
    {256},                              // set_tid_address
    {322},                              // openat
    {338},                              // set_robust_list
    {384, Kind::fills_buffer, 0},       // getrandom
});

}  // namespace cycleprof::linux_calls
