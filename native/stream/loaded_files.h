// The files that the program has mapped: which of them are its modules, and what their pages hold.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "analysis/objects/allocators.h"
#include "base/range_map.h"
#include "stream/code.h"
#include "stream/interleaver.h"

namespace cycleprof {

inline constexpr u64 page_size = 4096;

class LoadedFiles {
public:
    /// `function` is the one to time, if it is not empty.
    LoadedFiles(std::string function, std::vector<std::string> allocators, const CodeTable& code,
                Interleaver& out);

    void set_entry(Address entry) { entry_ = entry; }
    void map(AddressRange range, const Path& path, u64 offset, bool is_executable);
    void unmap(AddressRange range);

    /// Puts the file's contents of these bytes' pages into the trace, unless they are there. So
    /// the trace has all that the program read, whatever becomes of the file.
    [[gnu::always_inline]] void reveal(AddressRange bytes) {
        const u64 first = bytes.start.value / page_size;
        if (settled_[first % settled_.size()] != first ||
            (bytes.end().value - 1) / page_size != first)
            reveal_pages(bytes);
    }

    /// Call it before code there is defined. Returns a number for its module, or `no_id`.
    u32 note_code_at(Address pc);
    /// Null if nothing starts there.
    [[nodiscard]] const EntryPoint* entry_at(Address pc) const;
    void add_timed_entry(Address pc) { entries_[pc].is_timed = true; }

    [[nodiscard]] bool has_timed_function() const { return has_timed_function_; }
    [[nodiscard]] const std::vector<Loading>& loadings() const { return loadings_; }
    /// "main in prog", for a message.
    [[nodiscard]] std::string describe(Address pc) const;

private:
    struct FileMapping {
        std::shared_ptr<const File> file;
        u64 lead;  ///< Of the offsets in the file over the addresses.
    };

    void reveal_pages(AddressRange bytes);
    void load(const Path& path, Address start, u64 offset);
    void find_entries(LoadedFile file);
    [[nodiscard]] u32 module_at(Address pc) const;

    std::string function_;
    std::vector<std::string> named_allocators_;
    const CodeTable& code_;
    Interleaver& out_;
    Address entry_;
    bool has_started_ = false;
    bool has_timed_function_ = false;

    RangeMap<FileMapping> unread_;
    std::array<u64, 256> settled_{};  ///< Pages that are not in `unread_`.
    u64 revealed_bytes_ = 0;

    ModuleMap modules_;
    std::vector<Loading> loadings_;
    std::map<u32, size_t> loaded_;  ///< The loading of each module that is there now.
    std::map<Path, RecordIndex> first_mapped_;
    std::deque<Allocator> allocators_;
    std::map<Address, EntryPoint> entries_;
    std::vector<std::map<Address, EntryPoint>::node_type> retired_;  ///< Blocks may point to them.
};

}  // namespace cycleprof
