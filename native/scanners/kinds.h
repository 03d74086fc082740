// For this folder's sources only. Others go through `scanner_for`.
#pragma once

#include "scanners/scanner.h"

namespace cycleprof {

std::unique_ptr<Scanner> trace_scanner(const Profile& profile);
std::unique_ptr<Scanner> sample_scanner(const Profile& profile);

}  // namespace cycleprof
