#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "isa/isa.h"
#include "trace/memory.h"

struct Elf;

namespace cycleprof {

struct NamedRange {
    std::string name;
    AddressRange range;
};

/// The last of `ranges`, which ascend, that starts at or before `address`, if it reaches that far.
const NamedRange* range_at(const std::vector<NamedRange>& ranges, Address address);

/// A file's thread-local variables, of which each thread gets a copy.
struct ThreadBlock {
    u64 size = 0;
    u64 alignment = 1;
};

/// What a loader sees of an ELF file, at the addresses that the file gives. It is quick to open, as
/// it reads no symbols and no debug information.
class ElfImage {
public:
    explicit ElfImage(const Path& path);
    ElfImage(const ElfImage&) = delete;
    ElfImage& operator=(const ElfImage&) = delete;
    ~ElfImage();

    [[nodiscard]] const Path& path() const { return path_; }
    /// Null for an instruction set that we do not know.
    [[nodiscard]] const Isa* isa() const { return isa_; }
    [[nodiscard]] u16 machine() const { return machine_; }
    [[nodiscard]] bool is_64_bit() const { return is_64_bit_; }
    [[nodiscard]] u32 machine_flags() const { return machine_flags_; }
    /// It is a library or a position-independent program, which may be loaded anywhere.
    [[nodiscard]] bool is_movable() const { return is_movable_; }
    /// Its data is stored at other addresses than it runs at, as in a ROM.
    [[nodiscard]] bool is_rom_image() const { return is_rom_image_; }
    [[nodiscard]] Address entry() const { return entry_; }
    /// The loader that it asks for; empty if it is static, or a library.
    [[nodiscard]] const std::string& interpreter() const { return interpreter_; }
    [[nodiscard]] ThreadBlock thread_block() const { return thread_block_; }

    [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
    /// From its lowest segment to the end of its highest.
    [[nodiscard]] AddressRange extent() const { return extent_; }
    [[nodiscard]] const Segment* segment_at(Address address) const;
    [[nodiscard]] std::optional<u32> instruction_at(Address pc) const;
    /// The file's bytes from there to the end of their segment; empty if it has none.
    [[nodiscard]] std::string_view bytes_at(Address address) const;
    /// Where the mapping of the file's code puts this offset, which may lie just before the code.
    [[nodiscard]] std::optional<Address> code_address(u64 offset) const;
    /// Of the first byte of a segment.
    [[nodiscard]] u64 offset_of(const Segment& segment) const {
        return static_cast<u64>(segment.bytes.data() - bytes_.data());
    }

    /// Those that are loaded, in the order of their addresses.
    [[nodiscard]] const std::vector<NamedRange>& sections() const { return sections_; }
    /// Of any section, loaded or not. Empty if there is none.
    [[nodiscard]] std::string_view section_bytes(std::string_view name) const;
    [[nodiscard]] bool is_in_plt(Address pc) const;
    /// The code around `pc` that has one entry in the unwind table. That is a function, which needs
    /// no symbol to be told so.
    [[nodiscard]] std::optional<AddressRange> unwound_code_at(Address pc) const;

    /// For the other files of this folder.
    [[nodiscard]] Elf* handle() const { return elf_.get(); }

protected:
    [[nodiscard]] std::string& bytes() { return bytes_; }
    [[nodiscard]] bool enters_as_thumb() const { return enters_as_thumb_; }

private:
    void read_segments();
    void read_sections();
    [[noreturn]] void fail_as_cut() const;

    Path path_;
    std::string bytes_;
    std::unique_ptr<Elf, int (*)(Elf*)> elf_;
    u16 machine_ = 0;
    u32 machine_flags_ = 0;
    const Isa* isa_ = nullptr;
    bool is_64_bit_ = false;
    bool is_movable_ = false;
    bool is_rom_image_ = false;
    bool enters_as_thumb_ = false;
    Address entry_;
    std::string interpreter_;
    ThreadBlock thread_block_;
    std::optional<Address> unwind_table_;
    std::vector<Segment> segments_;
    AddressRange extent_;
    std::vector<NamedRange> sections_;
};

}  // namespace cycleprof
