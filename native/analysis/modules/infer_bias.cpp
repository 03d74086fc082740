#include "analysis/modules/infer_bias.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/parallel.h"

namespace cycleprof {
namespace {

constexpr u64 smallest_page = 4096;
constexpr u64 longest_instruction = 15;

u64 distance_of(Succession it) { return std::max(it.pc, it.next) - std::min(it.pc, it.next); }

bool is_surely_a_jump(Succession it) {
    return it.next < it.pc || distance_of(it) > longest_instruction;
}

/// The shortest jumps are the likeliest to be direct. Each page's first comes before any second.
std::vector<Succession> choose_probes(std::span<const Succession> seen) {
    constexpr size_t per_page = 3;
    std::map<u64, std::vector<Succession>> by_page;
    for (const Succession it : seen)
        if (is_surely_a_jump(it)) by_page[it.pc.value / smallest_page].push_back(it);
    for (auto& [page, jumps] : by_page) std::ranges::stable_sort(jumps, {}, distance_of);
    std::vector<Succession> probes;
    for (size_t rank = 0; rank < per_page; ++rank)
        for (const auto& [page, jumps] : by_page)
            if (rank < jumps.size()) probes.push_back(jumps[rank]);
    return probes;
}

std::vector<u64> code_pages(const ElfFile& elf) {
    std::vector<u64> pages;
    for (const Segment& segment : elf.segments())
        for (u64 page = segment.range.start.value / smallest_page;
             segment.executable &&
             page <= (segment.range.start.value + segment.bytes.size()) / smallest_page;
             ++page)
            pages.push_back(page);
    return pages;
}

}  // namespace

std::vector<std::vector<Succession>> find_successions(const Records& records, Progress& progress) {
    const std::span<const StaticOp> ops = records.ops();
    const size_t count = records.blocks().size();
    std::vector<std::optional<Address>> next(ops.size());
    std::vector<OpId> last(records.trace().threads.size(), no_id);
    in_order<Block>(
        count,
        [&](Block& block, size_t number) { records.read(number, Block::without_timing, block); },
        [&](const Block& block, size_t) {
            for (const Execution& record : block.records) {
                const OpId from = std::exchange(last[record.thread], record.op);
                const Address pc = ops[record.op].pc;
                if (from == no_id || ops[from].pc == pc || record.is(Execution::after_gap))
                    continue;
                if (!next[from] || is_surely_a_jump({ops[from].pc, pc})) next[from] = pc;
            }
            return true;
        },
        [&](size_t number) { progress.update("Finding libraries", number, count); });

    std::vector<std::vector<Succession>> by_space(last.size());
    for (OpId op = 0; op < ops.size(); ++op)
        if (next[op]) by_space[ops[op].module].push_back({ops[op].pc, *next[op]});
    for (std::vector<Succession>& all : by_space) std::ranges::sort(all);
    return by_space;
}

std::optional<Fit> fit_of(LoadedFile file, std::span<const Succession> seen) {
    constexpr std::ptrdiff_t most_voters = 4096;
    const AddressRange extent = file.extent();
    const auto first = std::ranges::lower_bound(seen, extent.start, {}, &Succession::pc);
    const std::ptrdiff_t count =
        std::ranges::lower_bound(seen, extent.end(), {}, &Succession::pc) - first;
    Fit fit{file.bias, 0};
    u64 agreeing = 0;
    u64 differing = 0;
    for (std::ptrdiff_t at = 0; at < count; at += count / most_voters + 1) {
        const auto [pc, next] = first[at];
        const Segment* segment = file.segment_at(pc);
        const std::optional<Decoded> found =
            segment != nullptr && segment->executable ? file.describe(pc) : std::nullopt;
        const bool jumps_there = found && found->target == next;
        const bool agrees =
            jumps_there || (found && (pc + found->op.length == next ||
                                      (found->op.flow != Flow::next && !found->target)));
        fit.jumps += jumps_there ? 1 : 0;
        ++(agrees ? agreeing : differing);
        // Some differ in the right file too: those that we cannot decode, that trap, or that a
        // kernel patches.
        if (differing > 4 + agreeing / 4) return std::nullopt;
    }
    return fit.jumps >= 2 && differing * 8 <= agreeing ? std::optional(fit) : std::nullopt;
}

std::vector<Fit> find_fits(const Program& program, std::span<const Succession> seen) {
    constexpr u64 most_tries = 4'000'000;
    const std::vector<u64> pages = code_pages(program.elf());
    std::vector<Fit> fits;
    std::set<u64> tried;
    u64 tries = 0;
    for (const Succession probe : choose_probes(seen)) {
        for (const u64 page : pages) {
            const LoadedFile file{&program,
                                  (probe.pc.value / smallest_page - page) * smallest_page};
            const std::optional<Decoded> found = file.describe(probe.pc);
            if (!found || found->target != probe.next || !tried.insert(file.bias).second) continue;
            const std::optional<Fit> fit = fit_of(file, seen);
            if (fit && fit->is_certain()) return {*fit};
            if (fit) fits.push_back(*fit);
        }
        tries += pages.size();
        if (tries > most_tries) break;
    }
    std::ranges::stable_sort(fits, std::greater{}, &Fit::jumps);
    return fits;
}

}  // namespace cycleprof
