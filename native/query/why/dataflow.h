#pragma once

#include <array>
#include <vector>

#include "query/selection.h"

namespace cycleprof {

/// Follows which of one thread's recent ops fed which, through registers and memory.
class Dataflow {
public:
    struct Link {
        OpId op;
        u32 latency;
    };

    /// What the latest op waited for, link by link.
    struct Chain {
        std::vector<Link> links;
        u64 period = 0;  ///< If it leads back to itself an iteration earlier, the cycles between.
    };

    /// `hit_latency` stands in for that of a late load, whose wait is no part of the core's.
    explicit Dataflow(u32 hit_latency) : hit_latency_(hit_latency) {}

    void take(const Event& event, const Stages& stages, bool is_on_stack, bool is_selected);

    /// How many loads, each giving the next its address, lead up to the latest op's operands.
    [[nodiscard]] u64 load_depth() const { return load_depth_; }

    [[nodiscard]] Chain chain() const;

private:
    struct Value {
        u64 producer = 0;  ///< Ops are numbered from 1.
        u64 load_depth = 0;
    };

    struct Stored {
        Address address;
        Value value;
    };

    struct Node {
        Link link{};
        Cycle complete;
        u64 waited_for = 0;
        u32 busy = 0;
        bool is_selected = false;
    };

    [[nodiscard]] const Node* node(u64 number) const {
        return number != 0 && count_ - number < nodes_.size() ? &nodes_[number % nodes_.size()]
                                                              : nullptr;
    }

    u32 hit_latency_;
    std::array<Node, 1024> nodes_{};
    std::array<Value, register_count> registers_{};
    std::array<Stored, 256> stored_{};
    u64 count_ = 0;
    u64 load_depth_ = 0;
};

}  // namespace cycleprof
