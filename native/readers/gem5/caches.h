#pragma once

#include <deque>
#include <string>
#include <vector>

#include "readers/gem5/lines.h"
#include "trace/record.h"

namespace cycleprof::gem5 {

/// What the cache and the load-store queue said of one op's access.
struct Service {
    Supplier supplier = Supplier::unstated;
    u8 size = 0;
    Tick sent = 0;
    Tick arrived = 0;    ///< When the line of a miss came; 0 if it was not seen to.
    Tick first_try = 0;  ///< Before `sent`, if the cache was too busy to take it.
};

/// Follows the lines of the flags Cache and LSQUnit, and finds each op's access among them.
/// It remembers the latest accesses only, far more than a core has in flight.
class Caches {
public:
    void take(const Packet& packet);

    /// By the op's sequence number, which takes LSQUnit. `cpu` is the CPU's name.
    [[nodiscard]] std::optional<Service> of_request(const std::string& cpu, u64 sequence);
    /// The physical address of that request, if it reached a cache.
    [[nodiscard]] std::optional<Address> address_of_request(const std::string& cpu,
                                                            u64 sequence) const;

    /// By the tick in which a load was sent, which O3PipeView gives, and its place in its page.
    [[nodiscard]] Service sent_at(const std::string& cpu, Tick tick, Address address) const;
    /// By order, for a CPU that makes its accesses in order. `last` is the caller's place among
    /// the reads or the writes, and `seen` the count of accesses when the op was printed.
    Service next_in_order(const std::string& cpu, Address address, bool writes, u64 seen,
                          u64& last) const;
    /// How long the instruction cache held up what was fetched at `tick`. Ticks must ascend.
    Tick fetch_wait(const std::string& cpu, Tick tick, Tick patience);

    void set_cpu_count(size_t count) { cpu_count_ = count; }
    [[nodiscard]] u64 access_count() const { return access_count_; }
    [[nodiscard]] u64 request_count() const { return request_count_; }
    [[nodiscard]] u64 joined_count() const { return joined_count_; }

private:
    struct Access {
        Service service;
        Address address;
        u32 cache = 0;
        u8 levels_asked = 0;
        bool writes = false;
    };
    struct Request {
        u64 sequence = no_sequence;
        u64 access = 0;  ///< Counted from 1; 0 if no cache line was joined to it.
        Tick first_try = 0;
        u8 size = 0;
    };
    struct FetchMiss {
        Tick start;
        Tick end;
    };
    /// A cache, or a thread's load-store queue.
    struct Part {
        std::string name;
        std::vector<Request> requests;
        std::optional<std::pair<Tick, Address>> missed_fetch;
        std::deque<FetchMiss> fetch_misses;
    };

    u32 part_of(const Component& component);
    [[nodiscard]] bool serves(const Part& cache, const std::string& cpu) const;
    [[nodiscard]] const Access* find(u64 number) const;
    Access& at(u64 number) { return accesses_[number % accesses_.size()]; }
    void take_access(const Packet& packet, u32 part);
    void take_lower_access(const Packet& packet, u32 part);
    void take_supply(const Packet& packet);
    void take_response(const Packet& packet, u32 part);
    void take_request(const Packet& packet, Part& queue);

    std::vector<Part> parts_;
    IntegerMap<u32> part_numbers_;
    std::vector<Access> accesses_ = std::vector<Access>(1 << 15);
    std::vector<u64> waiting_;  ///< The accesses that missed, until their lines come.
    u64 access_count_ = 0;
    u64 request_count_ = 0;
    u64 joined_count_ = 0;
    size_t cpu_count_ = 1;
    bool has_lower_cache_ = false;
};

/// The last number in a component's name, which tells its core: 1 for "l1dcaches1", 0 for "l1d".
u32 number_in(std::string_view name);

}  // namespace cycleprof::gem5
