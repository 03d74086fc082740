// The grammar of `perf script`, which prints its columns in an order of its own and names none:
//
//   [COMMAND] [PID/]TID [[CPU]] [MODE] TIME: [PERIOD] EVENT: [ADDRESS] [SOURCE] [WEIGHT...] PLACE
//   [COMMAND] [PID/]TID [[CPU]] [MODE] TIME: PERF_RECORD_...
//
// With a call stack, a sample has no PLACE, and a line for each frame follows it.
#pragma once

#include <optional>
#include <string_view>

#include "base/types.h"

namespace cycleprof::perf {

struct Task {
    u32 process = no_id;
    u32 thread = 0;
};

/// "PID/TID", "PID:TID" or "TID". perf writes -1 for none, which is `no_id`.
std::optional<Task> parse_task(std::string_view text);

struct ScriptLine {
    std::string_view command;
    Task task;
    u64 time = 0;  ///< In nanoseconds.
    std::optional<u64> period;
    std::string_view event;  ///< Empty for a record.
    std::string_view rest;   ///< What follows the event, or "PERF_RECORD_".
};

/// With no time, little tells a sample from other text, so the caller must know that it may be one.
std::optional<ScriptLine> parse_line(std::string_view line, bool may_lack_time = false);

/// "ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE)]"
struct Frame {
    u64 address = 0;
    std::string_view symbol;
    std::optional<u64> symbol_offset;
    std::string_view module;
};

std::optional<Frame> parse_frame(std::string_view line);

struct Columns {
    u64 address = 0;
    u64 source = 0;
    u64 weight = 0;
    std::optional<Frame> place;
};

/// Reads a sample's `rest`. A lone number could be an address or a weight, and `may_have_address`
/// settles which.
Columns parse_columns(std::string_view rest, bool has_place, bool may_have_address);

/// "MMAP2 PID/TID: [0xSTART(0xSIZE) @ OFFSET ...]: PERMISSIONS PATH", or the same of MMAP.
struct MapRecord {
    Task task;
    AddressRange range;
    u64 offset = 0;
    bool is_code = false;
    std::string_view build_id;
    std::string_view path;
};

std::optional<MapRecord> parse_map(std::string_view rest);

/// What lies between the first `open` and the next `close`, or the end; empty with no `open`.
std::string_view between(std::string_view text, std::string_view open, std::string_view close);

}  // namespace cycleprof::perf
