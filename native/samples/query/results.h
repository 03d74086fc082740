// What queries of samples answer. docs/samples.md gives each field's meaning, under its JSON key.
#pragma once

#include <map>

#include "query/listing.h"
#include "samples/events.h"
#include "samples/tables.h"

namespace cycleprof {

/// Some samples of one event.
struct Tally {
    u64 samples = 0;
    u64 value = 0;  ///< The events that they stand for.
    u64 loads = 0;
    u64 stores = 0;
    u64 misses = 0;  ///< Of the loads.
    u64 timed = 0;   ///< Those that have a latency.
    u64 latency = 0;

    static Tally of(const Sample& sample);
    Tally& operator+=(const Tally& other);
};

/// Anything that samples are summed by. It has the fields that apply to it.
struct SampleRow {
    Tally tally;
    std::optional<Tally> inclusive;  ///< With all that it calls.
    Source source;
    std::optional<std::string> name, symbol, module, type, state;
    std::optional<ObjectKind> kind;
    std::optional<Address> pc, address;
    std::optional<u64> size, offset, id, process;
    std::optional<bool> is_own;             ///< An instruction is in the user's program.
    std::optional<InstructionMarks> marks;  ///< In a disassembly.
    const Module* whole_module = nullptr;   ///< The index's, if the row stands for one.
};

struct SampleTable {
    std::vector<SampleRow> rows;
    u64 count = 0;  ///< With those that the limit left out.
};

struct EventRow {
    std::string name;
    std::string unit;
    SampledEvent facts;
};

/// The samples that a query chose from. Times count from the recording's first sample.
struct SampleCoverage {
    EventRow event;
    std::vector<std::string> other_events;
    Tally total;
    u64 first_ns = 0;
    u64 last_ns = 0;
    bool is_whole_run = true;
    bool corrects_skid = false;
    Unwinding unwinding = Unwinding::none;
};

struct SampleEntry {
    Sample sample;    ///< Its time counts from the first.
    SampleRow place;  ///< With the thread's id.
    std::optional<std::string> element;
};

struct LevelRow {
    Tally tally;
    std::optional<u64> shortest, longest;
};

struct SampleHistory {
    std::vector<SampleEntry> entries;
    u64 count = 0;
    u64 part_ns = 1;
    std::vector<u64> timeline;  ///< The samples in each equal part of the time covered.
    std::map<std::string, LevelRow> levels;
};

/// The answer to any query of one run. The names of its parts and tables are their JSON keys.
struct SampleReport {
    SampleCoverage coverage;
    SampleRow subject;
    std::map<std::string, std::optional<Tally>> parts;
    std::map<std::string, SampleTable> tables;
    std::map<std::string, std::string> words;
    std::optional<SampleHistory> history;
};

struct SampleSummary {
    SampleReport report;
    std::vector<EventRow> events;
    u64 lost = 0;
    u64 index_size = 0;
    std::optional<std::string> elf, producer, processor;
    std::vector<std::string> warnings;
};

struct SampleDiff {
    /// One thing in each run; nothing where it has no samples.
    using Row = std::vector<std::optional<SampleRow>>;
    struct Table {
        std::vector<Row> rows;
        u64 count = 0;
    };

    std::vector<SampleCoverage> runs;
    std::map<std::string, Table> tables;
};

}  // namespace cycleprof
