#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>
#include "program/elf_image.h"
#include "program/storage.h"

struct Dwarf;
struct Dwfl;
struct Dwfl_Module;

namespace cycleprof {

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

/// An ELF file with its symbols, its rules for frames, and the way to its debug information.
class ElfFile : public ElfImage {
public:
    /// A separate debug file is looked for under `sysroot` too.
    explicit ElfFile(const Path& path, const Path& sysroot = {});
    ~ElfFile();

    /// Changes with any byte of the file, and with the presence of its debug information.
    [[nodiscard]] u64 identity() const { return identity_; }
    /// In hexadecimal; empty if it has none.
    [[nodiscard]] std::string build_id() const;

    /// On Arm, whether the code there is Thumb.
    [[nodiscard]] bool is_thumb(Address pc) const;

    /// In the order of their addresses.
    [[nodiscard]] const std::vector<NamedRange>& data_symbols(
        Storage storage = Storage::fixed) const {
        return data_symbols_[storage];
    }
    /// False if the linker may have left out those of static variables.
    [[nodiscard]] bool has_local_data_symbols() const { return has_local_data_symbols_; }
    /// Aliases included, with the name to show last among them.
    [[nodiscard]] const std::vector<NamedRange>& function_symbols() const { return functions_; }
    [[nodiscard]] const NamedRange* function_at(Address pc) const;
    /// Whether the function that starts there only chooses the code of an indirect function.
    [[nodiscard]] bool is_resolver(Address start) const { return resolvers_.contains(start); }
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
    void read_symbols();
    void give_functions_sizes();

    struct Search;
    std::unique_ptr<Search> search_;
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
    Dwfl_Module* module_ = nullptr;
    Dwarf* dwarf_ = nullptr;
    std::string debug_problem_;
    u64 identity_ = 0;
    PerStorage<std::vector<NamedRange>> data_symbols_;
    bool has_local_data_symbols_ = false;
    std::vector<NamedRange> functions_;
    std::set<Address> resolvers_;  ///< Of indirect functions.
    std::map<Address, bool> thumb_from_;
};

/// A C++ symbol as the source has it; any other unchanged.
std::string demangle(const std::string& symbol);

}  // namespace cycleprof
