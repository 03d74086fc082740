#pragma once

#include <string_view>

#include "trace/static_op.h"

namespace cycleprof::gem5 {

/// What gem5's disassembly and class tell of a micro-op. The class may be empty.
StaticOp describe_op(std::string_view text, std::string_view op_class, bool is_first);

/// Whether `text` is an x86 micro-op's, as in "POP_R : ld t1, SS:[t0 + rsp]". If so, fills in `op`.
bool describe_x86(std::string_view text, bool is_first, StaticOp& op);

/// The class that gem5 calls `name`, in a trace or in its configuration.
OpClass op_class_named(std::string_view name);

}  // namespace cycleprof::gem5
