#include "model/cache_level.h"

#include <utility>

namespace cycleprof {

constexpr u64 usual_page_size = 4096;

CacheLevel::CacheLevel(const Cache& size, Level& next)
    : size_(size),
      line_bits_(static_cast<unsigned>(std::countr_zero(size.line_size))),
      set_bits_(static_cast<unsigned>(std::bit_width(size.sets - 1))),
      page_sets_(
          size.scatters_pages ? ((u64{1} << set_bits_) - 1) & -(usual_page_size >> line_bits_) : 0),
      next_(next),
      lines_(size.sets, size.ways),
      registers_(size.outstanding_misses),
      set_registers_(size.misses_per_set == 0 ? 0 : size.sets, MissRegisters(size.misses_per_set)),
      link_(size.cycles_per_line),
      prefetcher_(make_prefetcher(size)),
      sees_hits_(prefetcher_ && size.prefetcher.sees_hits) {}

Answer CacheLevel::access_slowly(const Request& request, i64 asked, i64 now, Line* line) {
    const bool missed = line == nullptr;
    Answer answer{now + size_.latency};
    bool is_noticed = missed || sees_hits_;
    if (missed) {
        answer = fill(request, asked, registers_.free_at(now), false);
        answer.cycle += size_.response_latency;
        line = peek(request.address);
    } else {
        // An older instruction asked for it, but later than this one would have.
        line->arrives = std::min(line->arrives, asked + line->wait);
        if (line->arrives > now)
            answer.cycle = std::max(answer.cycle, line->arrives + size_.response_latency);
        is_noticed |= std::exchange(line->is_unused_prefetch, false) || line->arrives > now;
    }
    if (request.kind == Request::Kind::write) write(request, std::max(now, line->arrives), *line);
    if (prefetcher_ && is_noticed) prefetch_after(request, now, missed);
    return answer;
}

Answer CacheLevel::fill(const Request& request, i64 now, i64 start, bool is_own_prefetch) {
    const bool is_demand = request.kind != Request::Kind::prefetch;
    MissRegisters* const of_set =
        set_registers_.empty() ? nullptr : &set_registers_[key_of(request.address) % size_.sets];
    if (of_set != nullptr) start = of_set->free_at(start);
    Answer answer = next_.access(
        {request.address, request.pc, is_demand ? Request::Kind::read : Request::Kind::prefetch},
        start + size_.latency + size_.link_latency);
    answer.cycle += link_.take(answer.cycle);
    ++answer.misses;
    registers_.hold(now, start, answer.cycle);
    if (of_set != nullptr) of_set->hold(now, start, answer.cycle);
    enter(request.address, answer.cycle,
          {.arrives = answer.cycle,
           .wait = static_cast<u32>(answer.cycle - now),
           .is_unused_prefetch = is_own_prefetch});
    return answer;
}

void CacheLevel::enter(u64 address, i64 now, const Line& line) {
    const auto [key, victim] = lines_.insert(key_of(address), line);
    if (key == SetAssociative<Line>::no_key) return;
    const u64 number = scattered(key);
    if (victim.is_changed) next_.write_back(number << line_bits_, now);
    for (CacheLevel* above : above_) above->invalidate(number << line_bits_);
}

void CacheLevel::write_back(u64 address, i64 now) {
    if (size_.perfect) return;
    if (Line* line = lines_.use(key_of(address))) {
        line->is_changed = true;
    } else {
        enter(address, now, {.is_changed = true});
    }
}

void CacheLevel::warm(u64 address, bool is_changed, bool prefetches) {
    Line* const line = lines_.use(key_of(address));
    bool is_noticed = true;
    if (line != nullptr) {
        line->is_changed |= is_changed;
        is_noticed = std::exchange(line->is_unused_prefetch, false) || sees_hits_;
    } else {
        lines_.insert(key_of(address), {.is_changed = is_changed});
    }
    if (!prefetches || !prefetcher_ || !is_noticed) return;
    wanted_.clear();
    prefetcher_->observe(0, address, line == nullptr, wanted_);
    for (const u64 wanted : wanted_)
        if (is_worth_prefetching(wanted, address))
            lines_.insert(key_of(wanted), {.is_unused_prefetch = true});
}

bool CacheLevel::is_worth_prefetching(u64 wanted, u64 cause) {
    const u32 page = size_.prefetcher.page_size;
    return (page == 0 || wanted / page == cause / page) && peek(wanted) == nullptr;
}

void CacheLevel::receive(u64 address, i64 now, u32 wait) {
    invalidate(address);
    enter(address, now, {now + wait, wait});
    registers_.hold(now, now, now + wait);
}

void CacheLevel::prefetch_after(const Request& request, i64 now, bool missed) {
    // The requests of a prefetcher above are a habit of their own.
    const bool is_demand = request.kind != Request::Kind::prefetch;
    wanted_.clear();
    prefetcher_->observe(is_demand || request.pc == 0 ? request.pc : ~request.pc, request.address,
                         missed, wanted_);
    for (const u64 address : wanted_) {
        if (!is_worth_prefetching(address, request.address)) continue;
        // It leaves a register for a demand, and one so that the cache does not block.
        constexpr u32 reserved = 2;
        const i64 start = registers_.free_at(now, reserved);
        fill({address, request.pc, Request::Kind::prefetch}, now, start, true);
    }
}

}  // namespace cycleprof
