#include "stream/unseen_memory.h"

#include <algorithm>
#include <bit>

namespace cycleprof {

UnseenMemory::Page& UnseenMemory::find(u64 number) {
    Page*& page = by_number_[number];
    if (page == nullptr) page = &pages_.emplace_back(Page{number});
    return *(recent(number) = page);
}

void UnseenMemory::start_writing(Page& page) {
    constexpr size_t most_pages = 2048;
    files_.reveal({{page.number * page_size}, page_size});
    if (!page.written && ++pages_written_ <= most_pages) page.written = std::make_unique<Written>();
}

void UnseenMemory::write(Address start, std::string_view bytes) {
    for (size_t done = 0; done < bytes.size();) {
        const u64 address = start.value + done;
        const size_t size = std::min(bytes.size() - done, line_size - address % line_size);
        store(address, bytes.data() + done, size);
        done += size;
    }
}

void UnseenMemory::forget(AddressRange range) {
    const auto clear = [&](Page& page) {
        const AddressRange whole{{page.number * page_size}, page_size};
        if (!whole.overlaps(range)) return;
        const u64 from = std::max(range.start, whole.start) - whole.start;
        const u64 size = std::min(range.end() - whole.start, page_size) - from;
        if (page.written) std::fill_n(&page.written->is_set[from], size, 0);
        if (size == page_size) page.written_lines = 0;
    };
    if (range.size / page_size > pages_.size()) return void(std::ranges::for_each(pages_, clear));
    for (u64 number = range.start.value / page_size; number * page_size < range.end().value;
         ++number)
        if (const auto found = by_number_.find(number); found != by_number_.end())
            clear(*found->second);
}

void UnseenMemory::report_lines() {
    // The order within a few thousand blocks hardly matters to a large cache, and lines that
    // ascend take far fewer bytes. So the older a use is, the more roughly its age is kept.
    const auto age_of = [&](u32 time) {
        const u32 age = clock_ - time;
        const int rough = std::max(static_cast<int>(std::bit_width(age)) - 3, 0);
        return static_cast<u32>(rough * 4) + (age >> rough);
    };
    constexpr size_t ages = 128;
    std::map<u16, std::array<std::vector<u64>, ages>> by_thread;
    for (const auto& [block, thread] : code_) {
        std::vector<u64>& uses = by_thread[thread][age_of(std::exchange(block->last_unseen, 0))];
        for (u64 at = 0; at < block->code.size + block->code.start.value % line_size;
             at += line_size)
            uses.push_back(WarmLines::use_of(block->code.start.value + at, WarmLines::fetched));
    }
    for (auto& [thread, by_age] : by_thread) {
        for (std::vector<u64>& uses : by_age) {
            std::ranges::sort(uses);
            uses.erase(std::ranges::unique(uses).begin(), uses.end());
        }
    }
    for (const Page& page : pages_) {
        // An access that was not made has the address 0.
        if (page.number == 0) continue;
        auto& by_age = by_thread[page.thread];
        for (u64 line = 0; line < page.last_uses.size(); ++line)
            if (page.last_uses[line] != 0)
                by_age[age_of(page.last_uses[line])].push_back(WarmLines::use_of(
                    page.number * page_size + line * line_size,
                    (page.written_lines >> line & 1) != 0 ? WarmLines::written : WarmLines::read));
    }
    for (const auto& [thread, by_age] : by_thread) {
        size_t end = 0;
        for (u64 count = 0; end < ages && count < most_lines_; ++end) count += by_age[end].size();
        WarmLines lines;
        while (end-- > 0)
            lines.uses.insert(lines.uses.end(), by_age[end].begin(), by_age[end].end());
        if (lines.uses.size() > most_lines_)
            lines.uses.erase(lines.uses.begin(), lines.uses.end() - static_cast<i64>(most_lines_));
        out_.add(thread, std::move(lines));
    }
}

/// The pages that were used last are told as far as the allowance goes. The rest become unknown.
void UnseenMemory::report_writes() {
    constexpr i64 allowance_of_each = 16 << 10;
    constexpr u64 widest_hole = 64 << 10;
    allowance_ += allowance_of_each;
    std::vector<std::pair<u32, Page*>> written;
    for (Page& page : pages_)
        if (page.written_lines != 0) written.emplace_back(std::ranges::max(page.last_uses), &page);
    std::ranges::stable_sort(written, std::greater{}, [](const auto& it) { return it.first; });
    for (const auto& [last_use, page] : written) {
        if (allowance_ <= 0) page->written.reset();
        if (!page->written) continue;
        const auto& [bytes, is_set] = *page->written;
        const u8* const end = is_set.end() - std::countl_zero(page->written_lines) * line_size;
        const u8* from = is_set.begin() + std::countr_zero(page->written_lines) * line_size;
        while ((from = std::find(from, end, 1)) != end) {
            const auto offset = static_cast<size_t>(from - is_set.begin());
            const auto size = static_cast<size_t>(std::find(from, end, 0) - from);
            out_.add(0, SetBytes{{page->number * page_size + offset}, {&bytes[offset], size}});
            allowance_ -= static_cast<i64>(size + sizeof(u64));
            from += size;
        }
    }

    std::ranges::sort(written, {}, [](const auto& it) { return it.second->number; });
    AddressRange lost;
    const auto lose = [&] {
        if (lost.size != 0) out_.add(0, ResetMemory{std::exchange(lost, {})});
    };
    for (const auto& [last_use, page] : written) {
        const Address base{page->number * page_size};
        const Address start = base + std::countr_zero(page->written_lines) * line_size;
        if (page->written || start - lost.end() > widest_hole) lose();
        if (page->written) continue;
        if (lost.size == 0) lost.start = start;
        lost.size = base + std::bit_width(page->written_lines) * line_size - lost.start;
    }
    lose();
}

void UnseenMemory::report() {
    report_lines();
    report_writes();
    for (const Page& page : pages_) recent(page.number) = nullptr;
    pages_.clear();
    by_number_ = {};
    code_.clear();
    clock_ = 0;
    pages_written_ = 0;
}

}  // namespace cycleprof
