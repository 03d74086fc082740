#include "model/memory_controller.h"

namespace cycleprof {

MemoryController::MemoryController(const MainMemory& size)
    : size_(size), channel_(size.cycles_per_line) {
    if (size.dram) banks_.assign(size.dram->banks, {Channel(size.dram->cycles_per_line)});
}

i64 MemoryController::Bank::occupy(i64 now, u32 cycles) {
    const i64 end = now + cycles;
    i64 wait = 0;
    for (; columns.cycles() != 0 && now < end; now += columns.cycles())
        wait += columns.take(now + wait);
    return end + wait;
}

Answer MemoryController::access(const Request& request, i64 now) {
    if (!size_.dram) return {now + channel_.take(now) + size_.latency};
    const Dram& dram = *size_.dram;
    const u64 row = request.address / dram.row_size;
    Bank& bank = banks_[row % banks_.size()];
    const u32 longest_opening = dram.precharge_latency + dram.activate_latency;
    if (bank.accesses_left == 0 || bank.row != row) {
        bank.opens =
            bank.occupy(now, bank.accesses_left == 0 ? dram.activate_latency : longest_opening);
        bank.row = row;
        bank.accesses_left = dram.accesses_per_row == 0 ? no_id : dram.accesses_per_row;
    }
    --bank.accesses_left;
    now = std::clamp(bank.opens, now, now + longest_opening);
    now += bank.columns.take(now);
    if (bank.accesses_left == 0) bank.occupy(now + dram.cycles_per_line, dram.precharge_latency);
    return {now + channel_.take(now) + dram.row_hit_latency};
}

}  // namespace cycleprof
