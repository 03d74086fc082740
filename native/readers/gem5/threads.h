#pragma once

#include <string>
#include <vector>

#include "readers/gem5/lines.h"
#include "readers/gem5/op_table.h"
#include "trace/machine.h"
#include "trace/trace_info.h"

namespace cycleprof::gem5 {

struct Cpu {
    std::string name;
    u32 core = 0;
    std::optional<Processor::Model> model;  ///< If a description gives it.
    bool is_warm_up = false;                ///< It runs without timing until another takes over.
    bool has_stages = false;
    bool has_several_threads = false;
    /// Exec's ticks are those of fetch, as they are on the O3 CPU.
    bool prints_fetch_ticks = false;
    Tick last_printed_at = 0;
};

/// Numbers the CPUs and the hardware threads of a trace as they appear.
class Threads {
public:
    struct Position {
        u16 cpu = 0;
        u16 thread = 0;
    };

    Threads(const Machine& machine, const OpTable& ops) : machine_(machine), ops_(ops) {}

    /// `pc` is that of the op in which the thread appears.
    Position find_or_add(const Component& cpu, u16 hardware_thread, Address pc);

    [[nodiscard]] std::vector<Cpu>& cpus() { return cpus_; }
    [[nodiscard]] std::vector<ThreadInfo>& infos() { return infos_; }
    [[nodiscard]] size_t core_count() const;
    /// Gives the threads their ids: their cores' numbers, if no core has two.
    void number_threads();

private:
    u16 add_cpu(std::string_view name);

    const Machine& machine_;
    const OpTable& ops_;
    std::vector<Cpu> cpus_;
    std::vector<ThreadInfo> infos_;
    IntegerMap<Position> positions_;
};

}  // namespace cycleprof::gem5
