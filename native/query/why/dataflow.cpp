#include "query/why/dataflow.h"

#include <algorithm>

namespace cycleprof {

void Dataflow::take(const Event& event, const Stages& stages, bool is_on_stack, bool is_selected) {
    const StaticOp& op = event.op;
    const bool executes = stages.execute != unknown_cycle && stages.complete >= stages.execute;
    Node own{{event.record.op, static_cast<u32>(executes ? stages.complete - stages.execute : 0)},
             executes ? stages.complete : event.record.commit};
    own.busy = own.link.latency;
    own.is_selected = is_selected;
    if (event.outcome.missed) own.link.latency = std::min(own.busy, hit_latency_);
    ++count_;
    load_depth_ = 0;
    const auto use = [&](const Value& value) {
        const Node* producer = node(value.producer);
        const Node* latest = node(own.waited_for);
        if (producer != nullptr && (latest == nullptr || producer->complete > latest->complete))
            own.waited_for = value.producer;
    };
    for (size_t slot = 0; slot < op.source_count; ++slot) {
        use(registers_[op.sources[slot]]);
        load_depth_ = std::max(load_depth_, registers_[op.sources[slot]].load_depth);
    }
    Value result{count_, load_depth_};
    auto& [address, stored] = stored_[IntegerHash()(event.record.address.value) % stored_.size()];
    if (op.access == Access::load) {
        const bool was_stored = address == event.record.address;
        if (was_stored) use(stored);
        // Unoptimised code keeps its pointers on the stack, and reloading one is no step of a
        // chase.
        result.load_depth = !is_on_stack ? load_depth_ + 1 : was_stored ? stored.load_depth : 0;
    } else if (op.access == Access::store && event.record.is(Record::has_address)) {
        address = event.record.address;
        stored = result;
    }
    for (size_t slot = 0; slot < op.result_count; ++slot) registers_[op.results[slot]] = result;
    nodes_[count_ % nodes_.size()] = own;
}

Dataflow::Chain Dataflow::chain() const {
    constexpr size_t longest = 96;
    constexpr size_t shown_of_a_path = 6;
    std::vector<const Node*> path;
    Chain chain;
    for (const Node* at = node(count_); at != nullptr && at->is_selected && path.size() < longest;
         at = node(at->waited_for)) {
        const auto earlier =
            std::ranges::find(path, at->link.op, [](const Node* it) { return it->link.op; });
        if (earlier != path.end()) {
            i64 busy = 0;
            for (auto link = earlier; link != path.end(); ++link) {
                chain.links.push_back((*link)->link);
                busy += (*link)->busy;
            }
            // Any path ends in the loop's counter, which is not what holds it up.
            const i64 period = (*earlier)->complete - at->complete;
            if (period > 0 && busy * 2 >= period) return {chain.links, static_cast<u64>(period)};
            break;
        }
        path.push_back(at);
    }
    chain.links.clear();
    for (size_t at = 0; at < std::min(path.size(), shown_of_a_path); ++at)
        chain.links.push_back(path[at]->link);
    return chain;
}

}  // namespace cycleprof
