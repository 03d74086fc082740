#pragma once

#include <map>
#include <span>
#include <vector>

#include "program/program.h"

namespace cycleprof {

/// Where a local variable, or a piece of one, is.
struct LocalLocation {
    enum class Kind : u8 { in_register, from_register, from_cfa };

    Dwarf_Die variable;
    const Scope* scope;
    u64 piece_offset;
    u64 size;
    Kind kind;
    Register base;
    i64 offset;
    /// Of a variable in memory, the lines of its function that come before its declaration. There
    /// a temporary, which has no entry of its own, may be using its slot.
    u32 function_line = 0;
    u32 declared_line = 0;
};

struct Declared {
    Dwarf_Die variable;
    const Scope* scope;
};

/// The variables of one function, inlined calls included, as far as their places are simple. They
/// are read once, since a generated function may have thousands. Addresses are those of the file.
class FunctionLocals {
public:
    explicit FunctionLocals(const Scope& function);

    /// Those that are in a register at `pc`, or in memory that is not theirs throughout. Those in
    /// scope come first, from the outermost inwards.
    [[nodiscard]] std::vector<LocalLocation> moving_at(Address pc) const;
    /// The named ones that keep one place in the frame, ordered by their bases and offsets.
    [[nodiscard]] std::span<const LocalLocation> fixed() const { return fixed_; }
    /// Calls `visit(position, offset)` for each of `fixed` that has the byte at `address`.
    /// `base_of(location)` gives what its offset counts from, if that is known.
    template <typename BaseOf, typename Visit>
    void find_fixed(u64 address, BaseOf base_of, Visit visit) const {
        for (size_t start = 0; const size_t end : group_ends_) {
            const std::span group = fixed().subspan(start, end - start);
            if (const std::optional<u64> base = base_of(group.front())) {
                const auto offset = static_cast<i64>(address - *base);
                const auto after =
                    std::ranges::upper_bound(group, offset, {}, &LocalLocation::offset);
                for (size_t at = start + static_cast<size_t>(after - group.begin());
                     at > start && reaches_[at - 1] > offset; --at)
                    if (const auto within = static_cast<u64>(offset - fixed_[at - 1].offset);
                        within < fixed_[at - 1].size)
                        visit(at - 1, within);
            }
            start = end;
        }
    }

    /// The named ones that `line` declares in `function`, which is this one or a call inlined in
    /// it.
    [[nodiscard]] std::vector<Declared> declared_on_line(const Scope& function, u32 line) const;

private:
    struct Moving {
        Declared declared;
        AddressRange code;  ///< Outside which it has no place.
    };

    void collect(const Scope& scope);
    void add(const Declared& declared);
    void locate(const Declared& declared, Address pc, std::vector<LocalLocation>& found) const;

    const Scope& function_;
    std::vector<Moving> moving_;
    std::vector<LocalLocation> fixed_;
    std::vector<size_t> group_ends_;  ///< Of those of `fixed_` that have one base.
    std::vector<i64> reaches_;        ///< For each, the furthest end so far in its group.
    std::multimap<std::pair<const Scope*, u32>, Declared> by_line_;
};

}  // namespace cycleprof
