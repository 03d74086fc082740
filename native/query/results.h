// What queries answer. docs/commands.md gives the meaning of each field, under its JSON key.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "index/costs.h"
#include "index/metadata.h"
#include "trace/machine.h"
#include "trace/trace_info.h"

namespace cycleprof {

struct Source {
    std::optional<std::string> file;
    std::optional<u32> line;
    std::optional<std::string> function;
    std::optional<Address> pc;  ///< Only in a comparison, of code that has no other name.

    friend auto operator<=>(const Source&, const Source&) = default;
};

/// Of a row that stands for a type, or for one field of it.
struct TypePart {
    std::optional<std::string> type;  ///< Nothing for the accesses that have none.
    std::optional<std::string> field;
    std::optional<u64> offset;

    friend auto operator<=>(const TypePart&, const TypePart&) = default;
};

struct ObjectName {
    std::string name;
    ObjectKind kind = ObjectKind::unknown;
    Source source;  ///< A heap object's site, a stack object's function, or a global's file.

    friend auto operator<=>(const ObjectName&, const ObjectName&) = default;
};

struct ObjectRow {
    ObjectName object;
    AccessCost cost;
    std::optional<u64> size;
    std::optional<u64> blocks;
    std::optional<TypePart> part;
};

/// A load or a branch that some cycles are blamed on; or, seen from it, a line that it delayed.
struct BlameRow {
    Source source;
    Cause cause = Cause::memory;
    std::optional<std::string> object;
    Address pc;  ///< Of the line's instructions, the one with the most of these cycles.
    u64 cycles = 0;
};

struct LoopCounts {
    u32 depth = 1;  ///< Within its function.
    u64 entries = 0;
    u64 iterations = 0;
    u64 least_trips = 0;
    u64 most_trips = 0;
    u64 self_ticks = 0;  ///< Without its nested loops and its callees.

    template <typename Archive>
    void archive(Archive& members) {
        members(depth, entries, iterations, least_trips, most_trips, self_ticks);
    }
};

struct CodeRow {
    Source source;
    Cost cost;
    std::optional<u64> executions;
    std::optional<Address> pc;
    std::optional<std::string> name;  ///< A function's, or an instruction's mnemonic.
    std::optional<std::string> symbol;
    std::optional<std::string> module;
    std::optional<u32> thread;  ///< Of code in a program that we do not have.
    std::optional<BlameRow> culprit;
    std::optional<LoopCounts> loop;
    bool is_branch = false;  ///< One instruction that may be mispredicted.
};

struct HistoryEntry {
    struct Memory {
        Access kind = Access::none;
        std::optional<Address> address;
        u32 size = 0;
        std::string element;
        std::optional<u32> latency;
        std::optional<bool> missed;
        std::optional<std::string> served_by;
        Fill fill = Fill::none;
    };

    RecordIndex position;
    std::optional<Cycle> cycle;  ///< None in a warm-up.
    Address pc;
    u32 thread = 0;
    Source source;
    u64 stall_cycles = 0;
    u64 caused_cycles = 0;
    bool mispredicted = false;
    std::optional<Memory> access;
};

struct History {
    std::vector<HistoryEntry> entries;
    u64 count = 0;    ///< With those that the limit left out.
    u64 skipped = 0;  ///< Of those, the ones before the first entry.
    std::optional<RecordIndex> now;
    std::optional<HistoryEntry> worst;  ///< Of all, the one that stalled or caused the most.
};

/// Counts over equal parts of some extent, of time or of an object.
struct Strip {
    u64 part_size = 1;
    std::vector<u64> events;
    std::vector<u64> misses;
    std::vector<u64> stalls;
};

struct Stride {
    i64 bytes = 0;
    double share = 0;  ///< Of the steps from an instruction's access to its next one.
};

struct LatencyRow {
    std::string served_by;
    std::optional<u32> shortest;
    std::optional<u32> longest;
    u64 loads = 0;
};

/// The part of the run that a query covered.
struct Coverage {
    Cycle first_cycle;
    Cycle last_cycle;
    u64 ticks = 0;  ///< All that is charged in it, with what is unattributed.
    u64 memory_cycles = 0;
    bool is_whole_run = true;
    std::optional<std::string> focus;
};

struct ThreadSummary {
    u32 id = 0;
    Cost cost;
    u64 unattributed_cycles = 0;
    u32 core = 0;
    std::optional<std::string> name;
    std::optional<std::string> elf;
};

/// Something that a trace might tell.
struct Capability {
    std::string what;
    std::string basis;  ///< "measured", "modelled" or "unknown".
    std::string note;
};

struct Summary {
    Coverage coverage;
    u64 ticks =
        0;  ///< Of one thread, its cycles; of several, the cycles that they ran side by side.
    Cost cost;
    u64 unattributed_cycles = 0;
    std::vector<ThreadSummary> threads;
    TraceInfo trace;
    Machine machine;
    std::optional<u64> modelled_cycles;  ///< Of the whole run, if it can be simulated on that.
    std::string trace_name;
    std::string elf_name;
    std::string index_path;
    u64 index_size = 0;
    std::optional<ReplayInfo> replay;
    std::vector<Module> modules;
    double timed_share =
        1;  ///< Of the instructions that the totals stand for, or that ran beside those.
    /// Why a counter of the simulator's differs from our total.
    std::map<std::string, std::string> simulator_notes;
    std::vector<Capability> capabilities;
    std::vector<std::string> warnings;
};

struct Top {
    Coverage coverage;
    std::string sort;
    std::vector<CodeRow> code;
    std::vector<ObjectRow> objects;
    u64 row_count = 0;
};

struct LineReport {
    Coverage coverage;
    Source source;
    std::optional<Address> pc;  ///< If it is about one instruction that has no line.
    std::vector<std::string> functions;
    Cost cost;
    Cost self;
    u64 executions = 0;
    u64 copies = 0;
    std::vector<CodeRow> instructions;
    std::vector<ObjectRow> objects;
    std::vector<BlameRow> culprits;
    std::vector<BlameRow> victims;
    std::vector<Stride> strides;
    std::vector<LatencyRow> latencies;
    Strip timeline;
    History history;
};

struct StopReport {
    Source source;
    bool is_first = false;
    bool is_last = false;
    std::optional<Cycle> cycle;  ///< In which the next instruction commits; none in a warm-up.
    std::optional<u64> window;   ///< That it is in or leads to, if the run is sampled.
    Cost cost;                   ///< Of the line's execution, from here on.
    std::vector<HistoryEntry> entries;    ///< Its accesses and mispredicts.
    std::optional<HistoryEntry> subject;  ///< The access that a watchpoint has just seen.
};

struct Pipeline {
    struct Row {
        HistoryEntry entry;
        std::string mnemonic;
        Stages stages;
        bool is_now = false;
    };
    std::vector<Row> rows;
};

struct Group {
    std::string label;
    AccessCost cost;
    std::optional<u64> offset;
    std::optional<u64> size;
    std::optional<std::string> type;
    std::optional<std::pair<u32, u32>> bits;  ///< A bit-field's offset in its bytes, and its width.
};

struct VarLine {
    Source source;
    AccessCost cost;
    std::vector<Stride> strides;
};

struct Eviction {
    std::string object;
    u64 lines = 0;
};

/// A cache line that cores take from each other.
struct SharedLine {
    /// One thread's accesses to one place in it.
    struct User {
        u32 thread = 0;
        std::string element;
        u64 offset = 0;
        u64 loads = 0;
        u64 stores = 0;
        Source source;  ///< Of the instruction that stores there most, or else loads.
    };

    Address address;
    u64 fills = 0;
    u64 false_fills = 0;  ///< For bytes that no other core had written meanwhile.
    std::vector<User> users;

    [[nodiscard]] bool is_false() const { return 2 * false_fills > fills; }
};

struct VarReport {
    bool is_of_type = false;
    Coverage coverage;
    ObjectName object;
    std::optional<std::string> type;
    std::optional<Address> address;
    u64 size = 0;
    std::optional<u64> blocks;
    std::optional<u64> allocated_bytes;
    AccessCost cost;
    std::optional<double> used_share;
    std::string grouped_by;
    std::vector<Group> groups;
    u64 group_count = 0;
    std::vector<VarLine> lines;
    std::vector<ObjectRow> objects;
    std::vector<Eviction> evicted_by;
    std::vector<Eviction> evicts;
    std::vector<SharedLine> sharing;
    std::vector<LatencyRow> latencies;
    Strip heat;
    Strip timeline;
    History history;
};

}  // namespace cycleprof
