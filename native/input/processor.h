#pragma once

/// Marks a function that may run only if `can_use_avx2()`.
#ifdef __x86_64__
#define CYCLEPROF_AVX2 [[gnu::target("avx2,bmi,bmi2,popcnt")]]
#else
#define CYCLEPROF_AVX2
#endif

namespace cycleprof {

/// False, too, if `$CYCLEPROF_PORTABLE` is set.
bool can_use_avx2();

}  // namespace cycleprof
