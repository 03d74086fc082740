#pragma once

#include <vector>

#include "base/hash.h"
#include "trace/record.h"

namespace cycleprof::gem5 {

/// Numbers the distinct micro-ops of a trace, so that each one's text is read once.
class OpTable {
public:
    struct Key {
        Address pc;
        u16 code_space = 0;
        u16 micro_pc = 0;
        bool is_annulled = false;

        friend bool operator==(const Key&, const Key&) = default;
    };

    explicit OpTable(RecordSink& sink) : sink_(sink) {}

    OpId find_or_add(Key key, std::string_view text, std::string_view op_class);
    [[nodiscard]] const StaticOp& operator[](OpId id) const { return entries_[id].op; }
    /// Whether both are the same micro-op, annulled or not.
    [[nodiscard]] bool is_same(OpId one, OpId other) const;
    /// Whether some op has no class, and its text only suggests what it does.
    [[nodiscard]] bool has_guessed() const { return has_guessed_; }
    /// The cache saw an access of this size by the op.
    void note_size(OpId id, u8 size);
    /// The code space that has a system call just before `pc`, if any has.
    [[nodiscard]] std::optional<u16> caller_before(Address pc) const;

private:
    struct Entry {
        Key key;
        StaticOp op;
        bool is_size_stated = false;
        OpId next = no_id;  ///< The op that last followed it.
    };

    OpId look_up(const Key& key, std::string_view text, std::string_view op_class);

    RecordSink& sink_;
    std::vector<Entry> entries_;
    IntegerMap<OpId> by_hash_;
    OpId last_ = no_id;
    bool has_guessed_ = false;
};

}  // namespace cycleprof::gem5
