#include "readers/gem5/threads.h"

#include <algorithm>
#include <set>

#include "readers/bad_line.h"
#include "readers/gem5/caches.h"

namespace cycleprof::gem5 {

u16 Threads::add_cpu(std::string_view name) {
    if (const auto known = std::ranges::find(cpus_, name, &Cpu::name); known != cpus_.end()) {
        known->has_several_threads = true;
        return static_cast<u16>(known - cpus_.begin());
    }
    Cpu cpu{.name = std::string(name), .core = number_in(name)};
    const std::vector<Processor>& described = machine_.processors;
    if (const auto own = std::ranges::find(described, name, &Processor::name);
        own != described.end()) {
        cpu.core = own->core;
        cpu.model = own->model;
        cpu.prints_fetch_ticks = own->model == Processor::Model::out_of_order;
        cpu.is_warm_up = own->model == Processor::Model::untimed &&
                         std::ranges::any_of(described, [&](const Processor& other) {
                             return other.core == own->core && other.model != own->model;
                         });
    } else if (name.find("switch") == std::string_view::npos) {
        // Names such as "big.cpu0" and "little.cpu0" have one number for two cores.
        while (std::ranges::count(cpus_, cpu.core, &Cpu::core) != 0) ++cpu.core;
    }
    cpus_.push_back(cpu);
    return static_cast<u16>(cpus_.size() - 1);
}

Threads::Position Threads::find_or_add(const Component& cpu, u16 hardware_thread, Address pc) {
    const u64 key = cpu.key + hardware_thread;
    if (const auto found = positions_.find(key); found != positions_.end()) return found->second;
    if (positions_.size() == max_threads)
        reject_line("there are more than {} threads", max_threads);
    Position position{.cpu = add_cpu(cpu.name)};
    const u32 core = cpus_[position.cpu].core;
    auto thread = std::ranges::find_if(
        infos_, [&](const ThreadInfo& it) { return it.core == core && it.id == hardware_thread; });
    if (thread == infos_.end()) {
        // A thread that `clone` made starts where that call returns.
        const std::optional<u16> parent = ops_.caller_before(pc);
        const u16 first = parent.value_or(static_cast<u16>(infos_.size()));
        thread = infos_.insert(
            thread,
            {.id = hardware_thread, .address_space = first, .core = core, .code_space = first});
    }
    thread->name = cpu.name;
    position.thread = static_cast<u16>(thread - infos_.begin());
    return positions_[key] = position;
}

size_t Threads::core_count() const {
    std::set<u32> cores;
    for (const Cpu& cpu : cpus_) cores.insert(cpu.core);
    return cores.size();
}

void Threads::number_threads() {
    u32 per_core = 1;
    for (const ThreadInfo& thread : infos_) per_core = std::max(per_core, thread.id + 1);
    for (ThreadInfo& thread : infos_) thread.id += thread.core * per_core;
}

}  // namespace cycleprof::gem5
