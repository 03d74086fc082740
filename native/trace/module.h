#pragma once

#include <map>
#include <set>
#include <string>

#include <algorithm>
#include "base/types.h"

namespace cycleprof {

/// A file's code and data as a process had them, or the code of a process that is in no known file.
/// Processes that have one file at one address share its module, and so its ops.
struct Module {
    /// Where several have a function of some name, it means that of the first kind here.
    enum class Kind : u8 { program, library, loader, kernel, unknown };

    Kind kind = Kind::unknown;
    std::string name;        ///< Its file's, without the folder.
    std::string path;        ///< Absolute; empty if unknown.
    std::string build_id;    ///< In hexadecimal; empty if unknown.
    u64 identity = 0;        ///< `ElfFile::identity`; 0 if no file was read.
    bool is_system = false;  ///< Its lines are not the user's own.
    /// The index's addresses less the file's. That is 0 for samples: each of their processes has
    /// the file somewhere else, so the index keeps to the file's own addresses.
    u64 bias = 0;
    AddressRange extent;  ///< From its lowest address in the index to its highest.
    /// For each indirect function, where in the file its calls were seen to arrive.
    std::map<std::string, std::set<u64>> versions;

    void reach_over(Address address) {
        const Address start = std::min(extent.start, address);
        extent = {start, std::max(extent.end(), address + 1) - start};
    }
};

/// For the code of a process that is in no known file, of which `pc` is the first.
inline Module unknown_module(Address pc) {
    return {.name = "(no known module)", .extent = {pc, 1}};
}

/// The records and the ops that there were while a file was mapped. An op is first defined then.
struct Lifetime {
    RecordIndex from;
    RecordIndex until{~u64{0}};
    u32 first_op = 0;
    u32 end_op = no_id;

    [[nodiscard]] bool contains(RecordIndex index) const { return from <= index && index < until; }
};

/// One loading of a file, where the trace tells of it.
struct Loading {
    Module module;
    Lifetime lifetime;
    bool is_at_start = false;  ///< It came before the program's own first instruction.
};

struct ModuleLifetime {
    u32 module = 0;
    Lifetime lifetime;
};

/// The user's program, if one is known.
inline constexpr u32 main_module = 0;
inline constexpr size_t most_modules = size_t{1} << 16;

/// A place in one module, at the index's address.
struct Location {
    u32 module = no_id;
    Address address;

    friend auto operator<=>(const Location&, const Location&) = default;
};

/// Some of one module's code.
struct CodeSpan {
    u32 module = no_id;
    AddressRange range;
};

}  // namespace cycleprof
