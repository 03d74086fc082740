#include "index/mapping.h"

#include <sys/mman.h>

#include <boost/interprocess/mapped_region.hpp>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

#include "base/error.h"

namespace cycleprof {
namespace {

namespace interprocess = boost::interprocess;

struct Guard {
    std::atomic<const char*> start;
    std::atomic<size_t> size;
    std::atomic<bool> faulted;
};

std::array<Guard, 256> guards;
std::mutex guards_mutex;
struct sigaction previous_action;

void on_bus_error(int signal, siginfo_t* info, void* context) {
    const auto address = reinterpret_cast<std::uintptr_t>(info->si_addr);
    for (Guard& guard : guards) {
        const char* start = guard.start;
        const size_t size = guard.size;
        if (start == nullptr || address - reinterpret_cast<std::uintptr_t>(start) >= size) continue;
        guard.faulted = true;
        if (mmap(const_cast<char*>(start), size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                 -1, 0) != MAP_FAILED)
            return;
    }
    if ((previous_action.sa_flags & SA_SIGINFO) != 0) {
        previous_action.sa_sigaction(signal, info, context);
    } else {
        // The faulting instruction runs again, and meets whatever was there before us.
        sigaction(SIGBUS, &previous_action, nullptr);
    }
}

size_t add_guard(std::string_view bytes) {
    const std::scoped_lock lock(guards_mutex);
    static const bool installed = [] {
        struct sigaction action {};
        action.sa_sigaction = on_bus_error;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK;
        return sigaction(SIGBUS, &action, &previous_action) == 0;
    }();
    for (size_t slot = 0; installed && slot < guards.size(); ++slot) {
        if (guards[slot].start != nullptr) continue;
        guards[slot].faulted = false;
        guards[slot].size = bytes.size();
        guards[slot].start = bytes.data();
        return slot;
    }
    fail("Too many indexes are open: the limit is {}.", guards.size());
}

/// Lets Boost map a descriptor that is already open, whose file may have no name yet.
struct OpenFile {
    int descriptor;
    [[nodiscard]] interprocess::mapping_handle_t get_mapping_handle() const {
        return {descriptor, false};
    }
};

}  // namespace

struct Mapping::Region {
    interprocess::mapped_region mapped;
    std::atomic<size_t> bytes_read;
};

Mapping::Mapping(const File& file) : region_(std::make_unique<Region>()) {
    try {
        region_->mapped =
            interprocess::mapped_region(OpenFile{file.descriptor()}, interprocess::read_only);
    } catch (const interprocess::interprocess_exception& error) {
        fail("Cannot map {}: {}.", file.path().string(), error.what());
    }
    bytes_ = {static_cast<const char*>(region_->mapped.get_address()), region_->mapped.get_size()};
    guard_ = add_guard(bytes_);
}

Mapping::~Mapping() { guards[guard_].start = nullptr; }

void Mapping::note_read(size_t size) const {
    constexpr size_t most_resident = 64 << 20;
    region_->bytes_read += size;
    if (region_->bytes_read < most_resident) return;
    region_->bytes_read = 0;
    madvise(const_cast<char*>(bytes_.data()), bytes_.size(), MADV_DONTNEED);
}

bool Mapping::has_faulted() const { return guards[guard_].faulted; }

}  // namespace cycleprof
