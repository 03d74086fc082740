#pragma once

#include <deque>
#include <functional>

#include "record/process.h"
#include "stream/items.h"

namespace cycleprof {

/// Our end of the shared memory and the two pipes that the Valgrind tool writes its stream through.
class ChunkRing final : public ChunkSource {
public:
    /// `may_go_on` is asked before each chunk, and while it waits for one. It says no once the
    /// tool's process has ended.
    explicit ChunkRing(std::function<bool()> may_go_on);
    ChunkRing(const ChunkRing&) = delete;
    ChunkRing& operator=(const ChunkRing&) = delete;
    ~ChunkRing() override;

    /// Those that tell the tool of it.
    [[nodiscard]] Words options() const;
    std::optional<StreamChunk> next() override;

private:
    struct Pipe {
        File from;
        File to;
    };

    static Pipe open_pipe();
    /// Returns whether a note came.
    bool receive(int patience_ms);

    std::function<bool()> may_go_on_;
    File memory_;
    Pipe full_;
    Pipe empty_;
    char* chunks_ = nullptr;
    std::deque<std::string_view> received_;
    bool is_flushed_ = false;  ///< No more will come until all have been read.
    bool has_lent_ = false;
};

}  // namespace cycleprof
