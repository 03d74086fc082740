#include "input/processor.h"

#include <cstdlib>

namespace cycleprof {

bool can_use_avx2() {
#ifdef __x86_64__
    static const bool can = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
                            std::getenv("CYCLEPROF_PORTABLE") == nullptr;
    return can;
#else
    return false;
#endif
}

}  // namespace cycleprof
