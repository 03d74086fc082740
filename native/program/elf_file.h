#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "isa/isa.h"
#include "trace/memory.h"

struct Dwarf;
struct Dwfl;
struct Dwfl_Module;

namespace cycleprof {

struct NamedRange {
    std::string name;
    AddressRange range;
};

/// Where a call of a symbol may begin.
struct NamedCode {
    std::set<Address> starts;
    /// The symbol only chooses among versions of the code. These are known by glibc's names.
    bool is_indirect = false;
};

/// The CFA is this register's value plus this offset.
struct FrameRule {
    Register base;
    i64 offset;
};

/// An executable's image and symbols, at the addresses that the file gives them.
class ElfFile {
public:
    explicit ElfFile(const Path& path);
    ElfFile(const ElfFile&) = delete;
    ElfFile& operator=(const ElfFile&) = delete;
    ~ElfFile();

    [[nodiscard]] const Path& path() const { return path_; }
    /// Changes with any byte of the file, and with the presence of its debug information.
    [[nodiscard]] u64 identity() const { return identity_; }
    /// In hexadecimal; empty if it has none.
    [[nodiscard]] std::string build_id() const;
    /// Null for an instruction set that we do not know.
    [[nodiscard]] const Isa* isa() const { return isa_; }
    [[nodiscard]] u16 machine() const { return machine_; }
    [[nodiscard]] Address entry() const { return entry_; }
    [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
    [[nodiscard]] const Segment* segment_at(Address address) const;
    [[nodiscard]] std::optional<u32> instruction_at(Address pc) const;
    /// The file's bytes from there to the end of their segment; empty if it has none.
    [[nodiscard]] std::string_view bytes_at(Address address) const;
    /// Where the mapping of the file's code puts this offset, which may lie just before the code.
    [[nodiscard]] std::optional<Address> code_address(u64 offset) const;
    /// On Arm, whether the code there is Thumb.
    [[nodiscard]] bool is_thumb(Address pc) const;

    /// In the order of their addresses.
    [[nodiscard]] const std::vector<NamedRange>& sections() const { return sections_; }
    [[nodiscard]] const std::vector<NamedRange>& data_symbols() const { return data_symbols_; }
    /// False if the linker may have left out those of static variables.
    [[nodiscard]] bool has_local_data_symbols() const { return has_local_data_symbols_; }
    /// Aliases included, with the name to show last among them.
    [[nodiscard]] const std::vector<NamedRange>& function_symbols() const { return functions_; }
    [[nodiscard]] const NamedRange* function_at(Address pc) const;
    [[nodiscard]] bool is_in_plt(Address pc) const;
    [[nodiscard]] NamedCode code_named(std::string_view name) const;

    /// From this file or a separate debug file; null if there is none.
    [[nodiscard]] Dwarf* dwarf() const { return dwarf_; }
    /// Why debug information that it was built with is out of reach, as a sentence that follows
    /// its name. Mostly empty.
    [[nodiscard]] const std::string& debug_problem() const { return debug_problem_; }
    [[nodiscard]] std::optional<FrameRule> frame_rule(Address pc) const;

    /// Where registers are saved at `pc`, as offsets from the CFA.
    [[nodiscard]] std::vector<i64> saved_register_slots(Address pc) const;

private:
    void read_image();
    void read_symbols();
    void give_functions_sizes();

    Path path_;
    std::string bytes_;
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
    Dwfl_Module* module_ = nullptr;
    Dwarf* dwarf_ = nullptr;
    std::string debug_problem_;
    u64 identity_ = 0;
    u16 machine_ = 0;
    const Isa* isa_ = nullptr;
    Address entry_;
    std::vector<Segment> segments_;
    std::vector<NamedRange> sections_;
    std::vector<NamedRange> data_symbols_;
    bool has_local_data_symbols_ = false;
    std::vector<NamedRange> functions_;
    std::set<Address> resolvers_;  ///< Of indirect functions.
    std::map<Address, bool> thumb_from_;
};

/// The last of `ranges`, which ascend, that starts at or before `address`, if it reaches that far.
const NamedRange* range_at(const std::vector<NamedRange>& ranges, Address address);

/// A C++ symbol as the source has it; any other unchanged.
std::string demangle(const std::string& symbol);

}  // namespace cycleprof
