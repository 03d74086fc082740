#include "readers/gem5/caches.h"

#include <algorithm>

#include "base/text.h"
#include "readers/bad_line.h"

namespace cycleprof::gem5 {
namespace {

using Kind = Packet::Kind;
using Command = Packet::Command;

constexpr size_t most_parts = 1 << 12;
constexpr size_t most_waiting = 1 << 12;
constexpr size_t requests_kept = 1 << 15;
constexpr size_t fetch_misses_kept = 1 << 16;

/// Caches see physical addresses, and Exec prints virtual ones.
bool same_in_page(Address one, Address other) { return (one.value ^ other.value) % 4096 == 0; }

/// A CPU that the trace does not name is its only one.
bool is_within(std::string_view name, std::string_view parent) {
    return parent.empty() ||
           (name.size() > parent.size() && name[parent.size()] == '.' && name.starts_with(parent));
}

}  // namespace

u32 number_in(std::string_view name) {
    const size_t last = name.find_last_of("0123456789");
    if (last == std::string_view::npos) return 0;
    const size_t first = name.find_last_not_of("0123456789", last) + 1;
    const bool is_level = first != 0 && (name[first - 1] == 'l' || name[first - 1] == 'L');
    return is_level ? number_in(name.substr(0, first))
                    : parse_integer<u32>(name.substr(first, last + 1 - first)).value_or(0);
}

u32 Caches::part_of(const Component& component) {
    const auto [entry, added] = part_numbers_.try_emplace(component.key, parts_.size());
    if (added && parts_.size() == most_parts)
        reject_line("there are more than {} caches and queues", most_parts);
    if (added) parts_.push_back({std::string(component.name)});
    return entry->second;
}

bool Caches::serves(const Part& cache, const std::string& cpu) const {
    return cpu_count_ == 1 || is_within(cache.name, cpu) || number_in(cache.name) == number_in(cpu);
}

const Caches::Access* Caches::find(u64 number) const {
    const bool is_kept =
        number != 0 && number <= access_count_ && access_count_ - number < accesses_.size();
    return is_kept ? &accesses_[number % accesses_.size()] : nullptr;
}

void Caches::take(const Packet& packet) {
    const u32 part = part_of(packet.component);
    switch (packet.kind) {
        case Kind::response: return take_response(packet, part);
        case Kind::supplied: return take_supply(packet);
        case Kind::sent:
        case Kind::blocked: return take_request(packet, parts_[part]);
        case Kind::coalesced:
            if (Access& last = at(access_count_); last.cache == part &&
                                                  last.address == packet.range.start &&
                                                  last.service.supplier == Supplier::beyond_l1)
                last.service.supplier = Supplier::in_flight;
            return;
        default: break;
    }
    if (packet.command == Command::between_caches) return take_lower_access(packet, part);
    if (packet.command != Command::fetch) return take_access(packet, part);
    if (packet.kind != Kind::hit) parts_[part].missed_fetch = {packet.tick, packet.range.start};
}

void Caches::take_access(const Packet& packet, u32 part) {
    // Nothing waits for a prefetch.
    const bool hits = packet.kind == Kind::hit || packet.command == Command::prefetch;
    at(++access_count_) = {
        .service = {.supplier = hits                            ? Supplier::l1
                                : packet.kind == Kind::uncached ? Supplier::memory
                                                                : Supplier::beyond_l1,
                    .size = static_cast<u8>(std::min<u64>(packet.range.size, 255)),
                    .sent = packet.tick},
        .address = packet.range.start,
        .cache = part,
        .writes = packet.command == Command::write};
    if (hits) return;
    if (waiting_.size() == most_waiting)
        waiting_.erase(waiting_.begin(), waiting_.begin() + most_waiting / 2);
    waiting_.push_back(access_count_);
}

void Caches::take_lower_access(const Packet& packet, u32 part) {
    has_lower_cache_ = true;
    for (const u64 number : waiting_) {
        Access& access = at(number);
        Supplier& supplier = access.service.supplier;
        const bool goes_on = supplier == Supplier::beyond_l1 || supplier == Supplier::memory;
        if (!goes_on || access.cache == part || !packet.range.contains(access.address)) continue;
        supplier = packet.kind != Kind::hit   ? Supplier::memory
                   : access.levels_asked == 0 ? Supplier::l2
                                              : Supplier::l3;
        access.levels_asked = 1;
    }
}

/// A cache has seen another's request for a line that it holds, and answers in memory's place.
void Caches::take_supply(const Packet& packet) {
    for (const u64 number : waiting_) {
        Access& access = at(number);
        Supplier& supplier = access.service.supplier;
        if (packet.range.contains(access.address) &&
            (supplier == Supplier::beyond_l1 || supplier == Supplier::memory))
            supplier = Supplier::other_cache;
    }
}

void Caches::take_response(const Packet& packet, u32 part) {
    // The line may be a prefetcher's.
    if (Part& cache = parts_[part];
        cache.missed_fetch && packet.range.contains(cache.missed_fetch->second)) {
        if (cache.fetch_misses.size() == fetch_misses_kept) cache.fetch_misses.pop_front();
        cache.fetch_misses.push_back(
            {std::exchange(cache.missed_fetch, std::nullopt)->first, packet.tick});
    }
    std::erase_if(waiting_, [&](u64 number) {
        if (find(number) == nullptr) return true;
        Access& access = at(number);
        if (access.cache != part || !packet.range.contains(access.address)) return false;
        access.service.arrived = packet.tick;
        // No cache below was asked, so one beside it answered.
        if (access.service.supplier == Supplier::beyond_l1 && has_lower_cache_ && cpu_count_ > 1)
            access.service.supplier = Supplier::other_cache;
        return true;
    });
}

/// The cache's line about a request comes just before the queue's.
void Caches::take_request(const Packet& packet, Part& queue) {
    queue.requests.resize(requests_kept);
    Request& request = queue.requests[packet.sequence % requests_kept];
    if (request.sequence != packet.sequence) request = {packet.sequence, 0, packet.tick};
    if (packet.kind == Kind::blocked) return;
    ++request_count_;
    request.size = static_cast<u8>(std::min<u64>(request.size + packet.range.size, 255));
    const Access* access = find(access_count_);
    if (access == nullptr || access->service.sent != packet.tick ||
        access->address != packet.range.start)
        return;
    ++joined_count_;
    // Of the two parts of an access across lines, the one that missed counts.
    if (request.access == 0 || access->service.supplier != Supplier::l1)
        request.access = access_count_;
}

std::optional<Address> Caches::address_of_request(const std::string& cpu, u64 sequence) const {
    for (const Part& queue : parts_) {
        if (queue.requests.empty()) continue;
        const Request& request = queue.requests[sequence % requests_kept];
        const Access* access = request.sequence == sequence && is_within(queue.name, cpu)
                                   ? find(request.access)
                                   : nullptr;
        if (access != nullptr) return access->address;
    }
    return std::nullopt;
}

std::optional<Service> Caches::of_request(const std::string& cpu, u64 sequence) {
    std::optional<Service> service;
    for (const Part& queue : parts_) {
        if (queue.requests.empty() || !is_within(queue.name, cpu)) continue;
        const Request& request = queue.requests[sequence % requests_kept];
        if (request.sequence != sequence) {
            service = Service{access_count_ == 0 ? Supplier::unstated : Supplier::store_queue};
            continue;
        }
        const Access* access = find(request.access);
        service = access == nullptr ? Service{} : access->service;
        service->first_try = request.first_try;
        break;
    }
    return service;
}

Service Caches::sent_at(const std::string& cpu, Tick tick, Address address) const {
    if (access_count_ == 0) return {};
    u64 first = access_count_ - std::min<u64>(access_count_, accesses_.size()) + 1;
    for (u64 end = access_count_ + 1; first < end;) {
        const u64 middle = first + (end - first) / 2;
        if (find(middle)->service.sent < tick) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    for (const Access* access = nullptr;
         (access = find(first)) != nullptr && access->service.sent == tick; ++first)
        if (!access->writes && same_in_page(access->address, address) &&
            serves(parts_[access->cache], cpu))
            return access->service;
    return {Supplier::store_queue};
}

Service Caches::next_in_order(const std::string& cpu, Address address, bool writes, u64 seen,
                              u64& last) const {
    if (access_count_ == 0) return {};
    // A load is printed after its access. A store may wait in a buffer until well after it is.
    const u64 reach = 64 * cpu_count_;
    const u64 end = std::min(seen + (writes ? reach : 0), access_count_);
    for (u64 number = std::max(last, seen - std::min(seen, reach)) + 1; number <= end; ++number) {
        const Access* access = find(number);
        if (access == nullptr || access->writes != writes ||
            !same_in_page(access->address, address) || !serves(parts_[access->cache], cpu))
            continue;
        last = number;
        return access->service;
    }
    return {writes ? Supplier::unstated : Supplier::store_queue};
}

Tick Caches::fetch_wait(const std::string& cpu, Tick tick, Tick patience) {
    Tick wait = 0;
    for (Part& cache : parts_) {
        std::deque<FetchMiss>& misses = cache.fetch_misses;
        if (misses.empty() || misses.front().end > tick || !serves(cache, cpu)) continue;
        for (; !misses.empty() && misses.front().end <= tick; misses.pop_front())
            if (tick - misses.front().end <= patience) wait = tick - misses.front().start;
    }
    return wait;
}

}  // namespace cycleprof::gem5
