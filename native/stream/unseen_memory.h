// What a stretch of the run that is not kept does to memory: which lines it uses, for the caches,
// and what it writes, for the replay.
#pragma once

#include <deque>

#include "stream/loaded_files.h"

namespace cycleprof {

class UnseenMemory {
public:
    /// It tells of the last `most_lines` that were used.
    UnseenMemory(u64 most_lines, LoadedFiles& files, Interleaver& out)
        : most_lines_(most_lines), files_(files), out_(out) {}

    [[gnu::always_inline]] void run(CodeBlock& block, u16 thread) {
        thread_ = thread;
        if (std::exchange(block.last_unseen, ++clock_) == 0) code_.emplace_back(&block, thread);
    }

    [[gnu::always_inline]] void take(const Effects& effects, const char* values) {
        for (const Effects::Access& it : effects.loads()) use(number_at(values + it.at));
        for (const Effects::Access& it : effects.stores())
            if (const u64 address = number_at(values + it.at); address != 0)
                store(address, values + it.at + it.to_data, it.size);
    }

    void write(Address start, std::string_view bytes);
    /// The system has given it new contents, which are in the trace already.
    void forget(AddressRange range);
    /// Puts all into the trace, and starts afresh.
    void report();

private:
    static constexpr u64 line_size = WarmLines::line_size;

    struct Written {
        std::array<char, page_size> bytes;
        std::array<u8, page_size> is_set{};
    };

    struct Page {
        u64 number = 0;
        u64 written_lines = 0;
        std::unique_ptr<Written> written;  ///< Null if there was no room to keep that.
        u16 thread = 0;
        std::array<u32, page_size / line_size> last_uses{};  ///< By the clock; 0 for none.
    };

    Page*& recent(u64 number) { return recent_[(number ^ number >> 10) % recent_.size()]; }

    [[gnu::always_inline]] Page& use(u64 address) {
        const u64 number = address / page_size;
        Page* page = recent(number);
        if (page == nullptr || page->number != number) [[unlikely]]
            page = &find(number);
        page->last_uses[address % page_size / line_size] = clock_;
        page->thread = thread_;
        return *page;
    }

    [[gnu::always_inline]] void store(u64 address, const char* data, size_t size) {
        const u64 offset = address % page_size;
        if (offset % line_size + size > line_size) [[unlikely]]
            return write({address}, {data, size});
        Page& page = use(address);
        if (page.written_lines == 0) [[unlikely]]
            start_writing(page);
        page.written_lines |= u64{1} << offset / line_size;
        if (!page.written) return;
        const auto copy = [&](auto count) {
            std::memcpy(&page.written->bytes[offset], data, count);
            std::memset(&page.written->is_set[offset], 1, count);
        };
        size == 8   ? copy(std::integral_constant<size_t, 8>())
        : size == 4 ? copy(std::integral_constant<size_t, 4>())
        : size == 1 ? copy(std::integral_constant<size_t, 1>())
                    : copy(size);
    }

    Page& find(u64 number);
    void start_writing(Page& page);
    void report_lines();
    void report_writes();

    u64 most_lines_;
    LoadedFiles& files_;
    Interleaver& out_;
    u32 clock_ = 0;  ///< Counts blocks.
    u16 thread_ = 0;
    std::array<Page*, 1024> recent_{};
    std::deque<Page> pages_;
    IntegerMap<Page*> by_number_;
    std::vector<std::pair<CodeBlock*, u16>> code_;
    size_t pages_written_ = 0;
    i64 allowance_ = 8 << 20;  ///< The bytes that it may yet put into the trace.
};

}  // namespace cycleprof
