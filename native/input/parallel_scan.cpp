#include "input/parallel_scan.h"

#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "base/worker.h"

namespace cycleprof {
namespace {

/// A ring of chunks. Workers take turns to read the next one and then scan it on their own.
class ChunkRing {
public:
    ChunkRing(TextInput& input, const ChunkStages& stages) : input_(input), stages_(stages) {}

    ~ChunkRing() {
        {
            const std::scoped_lock lock(mutex_);
            stopping_ = true;
        }
        input_.abandon();
        slot_freed_.notify_all();
    }

    void run(Progress& progress) {
        for (unsigned count = worker_count(); count > 0; --count)
            workers_.push_back(start_worker([this] { work(); }));
        for (u64 number = 0;; ++number) {
            Slot& slot = slots_[number % chunk_slots];
            do input_.show_progress(progress);
            while (!wait_until_scanned(slot));
            if (slot.failure) std::rethrow_exception(slot.failure);
            if (!slot.has_text) return;
            stages_.consume(number % chunk_slots, slot.chunk);
            release(slot);
        }
    }

private:
    struct Slot {
        TextChunk chunk;
        bool scanned = false;
        bool has_text = false;
        std::exception_ptr failure;
    };

    bool wait_until_scanned(const Slot& slot) {
        std::unique_lock lock(mutex_);
        return slot_scanned_.wait_for(lock, std::chrono::milliseconds(50),
                                      [&] { return slot.scanned; });
    }

    void release(Slot& slot) {
        {
            const std::scoped_lock lock(mutex_);
            slot.scanned = false;
            ++consumed_;
        }
        slot_freed_.notify_one();
    }

    bool wait_for_free_slot() {
        std::unique_lock lock(mutex_);
        slot_freed_.wait(lock, [&] { return stopping_ || claimed_ - consumed_ < chunk_slots; });
        return !stopping_;
    }

    void work() {
        while (true) {
            std::unique_lock turn(reading_);
            if (input_ended_ || !wait_for_free_slot()) return;
            const size_t number = claimed_++ % chunk_slots;
            Slot& slot = slots_[number];
            try {
                input_ended_ = true;  // Stays so if the read fails.
                slot.has_text = input_.read(slot.chunk);
                input_ended_ = !slot.has_text;
                turn.unlock();
                if (slot.has_text) stages_.scan(number, slot.chunk);
            } catch (...) {
                slot.failure = std::current_exception();
            }
            const std::scoped_lock lock(mutex_);
            slot.scanned = true;
            slot_scanned_.notify_one();
        }
    }

    TextInput& input_;
    const ChunkStages& stages_;
    std::array<Slot, chunk_slots> slots_;

    std::mutex reading_;
    u64 claimed_ = 0;
    bool input_ended_ = false;

    std::mutex mutex_;
    std::condition_variable slot_freed_;
    std::condition_variable slot_scanned_;
    u64 consumed_ = 0;
    bool stopping_ = false;

    std::vector<std::jthread> workers_;  // Last, so that they are joined first.
};

}  // namespace

void scan_in_parallel(TextInput& input, const ChunkStages& stages, Progress& progress) {
    ChunkRing(input, stages).run(progress);
}

}  // namespace cycleprof
