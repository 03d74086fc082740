#include "indexer/locations.h"

#include <unistd.h>

#include <cstdlib>

#include "base/checksum.h"
#include "base/error.h"
#include "index/index_file.h"

namespace cycleprof {
namespace {

namespace fs = std::filesystem;

Path from_environment(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

/// Many traces are called vis.c0.log, so in a common folder each takes a hash of its path.
std::string distinct_name(const Path& trace) {
    constexpr size_t longest_part = 100;
    std::error_code ignored;
    const Path folder = fs::weakly_canonical(fs::absolute(trace).parent_path(), ignored);
    return fmt::format("{}-{:016x}.cpx", trace.filename().string().substr(0, longest_part),
                       checksum((folder / trace.filename()).string()));
}

}  // namespace

bool is_writable(const Path& path) {
    std::error_code ignored;
    const auto writers = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
    return access(path.c_str(), fs::is_directory(path, ignored) ? W_OK | X_OK : W_OK) == 0 &&
           (fs::status(path, ignored).permissions() & writers) != fs::perms::none;
}

std::vector<Path> index_locations(const Path& trace) {
    if (const Path folder = from_environment("CYCLEPROF_INDEX_DIR"); !folder.empty())
        return {folder / distinct_name(trace)};
    std::vector<Path> locations{trace.string() + ".cpx"};
    Path cache = from_environment("XDG_CACHE_HOME");
    if (cache.empty() && !from_environment("HOME").empty())
        cache = from_environment("HOME") / ".cache";
    if (!cache.empty()) locations.push_back(cache / "cycleprof" / distinct_name(trace));
    return locations;
}

Path first_writable(const std::vector<Path>& locations) {
    for (const Path& location : locations) {
        const Path folder = location.has_parent_path() ? location.parent_path() : ".";
        std::error_code ignored;
        fs::create_directories(folder, ignored);
        if (is_writable(folder)) return location;
    }
    fail("Cannot write {}: its folder is read-only. Set CYCLEPROF_INDEX_DIR to one that is not.",
         locations.back().string());
}

u64 fingerprint(const File& file) {
    constexpr u64 samples = 32;
    const FileStamp stamp = file.stamp();
    u64 hash = checksum(fmt::format("{} {}", stamp.size, stamp.modified_ns));
    std::string sample(size_t{16} * 1024, '\0');
    const u64 last_start = stamp.size - std::min<u64>(stamp.size, sample.size());
    for (u64 number = 0; number <= samples; ++number) {
        const size_t size = file.read_at(last_start * number / samples, sample);
        hash = checksum({sample.data(), size}, hash);
    }
    return hash | 1;
}

Path replaceable(const Path& path) {
    std::error_code ignored;
    const bool is_empty = fs::is_regular_file(path, ignored) && fs::is_empty(path, ignored);
    if (is_there(path) && !is_index(path) && !is_empty)
        fail(
            "{} exists and is not an index, so it is left alone. Remove it, or choose another "
            "name with -o.",
            path.string());
    // Writing through a link keeps the link.
    return fs::is_symlink(path, ignored) && is_there(path) ? fs::canonical(path) : path;
}

bool is_there(const Path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
}

}  // namespace cycleprof
