#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.h"
#include "scratch.h"

namespace cycleprof {

inline auto fails_with(const std::string& words) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

}  // namespace cycleprof
