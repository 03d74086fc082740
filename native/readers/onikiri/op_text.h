// The two texts that Onikiri 2 attaches to an op:
//   label   101fc r14 = lw(r15)
//   detail  p56:0x0 = iLD( p55:0x215d0 ) [addr: 0x215d0]
#pragma once

#include <optional>
#include <string_view>

#include "trace/record.h"

namespace cycleprof::onikiri {

struct Detail {
    std::string_view op_class;
    u8 result_count = 0;
    u8 source_count = 0;
    Values values;
    std::optional<Address> address;
};

std::optional<Detail> parse_detail(std::string_view text);

/// Describes the op, apart from its thread and its place among its instruction's micro-ops.
/// `op_class` is its detail's, and empty if it has none.
std::optional<StaticOp> parse_label(std::string_view label, std::string_view op_class);

/// The bits of `Values::known` whose values are the simulator's scratch and not the program's.
u8 scratch_values(const StaticOp& op);

/// The class that Onikiri calls `name`, in a detail or in its configuration.
OpClass op_class_named(std::string_view name);

}  // namespace cycleprof::onikiri
