#pragma once

#include <string>

#include "query/calls/func.h"
#include "query/compare/diff.h"
#include "query/listing.h"
#include "query/stat.h"
#include "query/whatif/whatif.h"
#include "query/why/why.h"

namespace cycleprof {

/// As those of json.h.
std::string to_json(const FunctionReport& report, const Index& index);
std::string to_json(const StatReport& report, const Index& index);
std::string to_json(const Listing& listing, const Index& index);
std::string to_json(const Disassembly& listing, const Index& index);
std::string to_json(const WhatIf& result, const Index& index);
std::string to_json(const WhyReport& report, const Index& index);
std::string to_json(const Diff& diff);

}  // namespace cycleprof
