#pragma once

#include <memory>
#include <string_view>

#include "base/file.h"

namespace cycleprof {

/// A file mapped for reading. If the file shrinks, its lost pages read as zeros and `has_faulted`
/// turns true, where a plain mapping would end the process with SIGBUS.
class Mapping {
public:
    explicit Mapping(const File& file);
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping();

    [[nodiscard]] std::string_view bytes() const { return bytes_; }
    [[nodiscard]] bool has_faulted() const;
    /// A pass over a long run reads all of the file, which should not all stay in our memory.
    void note_read(size_t size) const;

private:
    struct Region;
    std::unique_ptr<Region> region_;
    std::string_view bytes_;
    size_t guard_ = 0;
};

}  // namespace cycleprof
