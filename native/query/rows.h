// Rows that more than one query shows, made from totals.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "query/profile.h"

namespace cycleprof {

/// What a ranking of code has a row for.
enum class CodeUnit : u8 { instruction, line, function, module, file };

/// Of "insns", "lines", "functions", "files" or "modules".
std::optional<CodeUnit> code_unit_named(std::string_view subject);

/// Ops of one row have one key. Code with no line has a row of lines for each function.
using RowKey = std::tuple<std::optional<u32>, u32, u64>;
RowKey row_key(const Profile& profile, OpId op, CodeUnit unit);

/// Sums accesses by object, the most stalling first. Copies of one allocation site are one row.
class ObjectRows {
public:
    void add(ObjectId object, const AccessCost& cost) { costs_[object] += cost; }
    [[nodiscard]] std::vector<ObjectRow> rows(const Profile& profile) const;

private:
    std::map<ObjectId, AccessCost> costs_;
};

enum class BlameSide : u8 { culprits, victims };

/// Sums `blames` by the line, cause and object of one side, the most cycles first.
std::vector<BlameRow> blame_rows(const Profile& profile, const Totals& totals,
                                 const std::vector<Blame>& blames, BlameSide side);

/// Counts a line's executions: for each copy of it, those of its most executed instruction.
/// Which that is, the whole run decides, so that the counts of its parts add up.
class ExecutionCounter {
public:
    /// `op` is in the copy `place`, as its own code or as code that is inlined into it.
    void add(const Index& index, OpId op, u32 place, const Cost& cost);

    [[nodiscard]] u64 executions() const;
    /// For each copy, the instruction that counts.
    [[nodiscard]] std::map<u32, Address> anchors() const;

private:
    /// An instruction may have several first micro-ops, such as one for when it is annulled.
    struct Candidate {
        bool is_own = false;
        u64 in_whole_run = 0;
        u64 count = 0;
        OpId first = no_id;
    };
    using Candidates = std::map<Address, Candidate>;

    static const Candidates::value_type& anchor_among(const Candidates& all);

    std::map<u32, Candidates> copies_;
};

/// One row for each instruction among `ops` that ran, in the order of their addresses.
std::vector<CodeRow> instruction_rows(const Profile& profile, const Totals& totals,
                                      const std::vector<OpId>& ops);

/// The trace's own number for the first thread that had the module of an op, unless the user's
/// program had it too.
std::optional<u32> foreign_thread(const Index& index, OpId op);

inline const std::string& module_name_of(const Index& index, OpId op) {
    return index.modules()[index.ops()[op].module].name;
}

}  // namespace cycleprof
