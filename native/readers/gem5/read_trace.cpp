#include <algorithm>

#include "input/parallel_scan.h"
#include "readers/bad_line.h"
#include "readers/gem5/gem5.h"
#include "readers/gem5/joiner.h"
#include "readers/gem5/op_text.h"
#include "readers/gem5/sorter.h"
#include "readers/line_problems.h"

namespace cycleprof::gem5 {
namespace {

constexpr const char* flags_advice =
    "Run gem5 with --debug-flags=O3PipeView,Exec,ExecFetchSeq,LSQUnit,Cache.";

/// Hands each kind of line to the part that follows it.
class Reader {
public:
    Reader(std::string name, const Machine& machine, RecordSink& sink)
        : problems_(std::move(name), info_),
          ops_(sink),
          threads_(machine, ops_),
          recorder_(sink, ops_, threads_, caches_, machine),
          joiner_(recorder_, ops_, threads_),
          sorter_(recorder_) {}

    void consume(const TextChunk& chunk, const Scanner& scanned) {
        chunk_ = &chunk;
        try {
            for (const Line& line : scanned.lines()) {
                offset_ = line.offset;
                std::visit([this](const auto& content) { take(content); }, line.content);
            }
        } catch (const BadLine& error) {
            problems_.refuse(error, chunk, offset_);
        }
        if (scanned.is_cut()) info_.cut = "it ends in the middle of a line";
        now_ = std::max(now_, scanned.last_tick());
        problems_.end_chunk(scanned.line_count());
        // A pipe may have hours more of a dialect that we cannot read.
        if (unreadable_ > 100'000 && !joiner_.is_used() && !sorts_)
            problems_.refuse_as_empty(flags_advice);
    }

    TraceInfo finish(bool compressed_data_cut, std::span<const Scanner> scanners) {
        if (compressed_data_cut) info_.cut = "its compressed data stops short";
        if (open_ && info_.cut.empty()) info_.cut = "it ends in the middle of a record";
        joiner_.finish();
        if (sorts_) sorter_.finish();
        if (recorder_.timed_records() == 0) problems_.refuse_as_empty(flags_advice);
        for (const Scanner& scanner : scanners)
            for (const auto& [key, unused] : scanner.unused())
                info_.unused_lines[unused.name] += unused.count;
        if (headings_ != 0) info_.unused_lines["headings of instructions"] = headings_;
        info_.format = "gem5";
        info_.producer = joiner_.is_used() ? "gem5" : "gem5, or another writer of O3PipeView";

        info_.unfinished_ops = sorter_.holes();
        recorder_.see_tick(now_);
        recorder_.finish(joiner_.is_used(), info_);
        return info_;
    }

private:
    void skip(const char* problem) { problems_.skip(problem, *chunk_, offset_); }

    void take(const Unreadable& line) {
        ++unreadable_;
        skip(line.problem);
    }

    void take(const Packet& packet) {
        check_order(packet.tick);
        caches_.take(packet);
    }

    void check_order(Tick tick) {
        if (tick < now_)
            reject_line(
                "the clock goes back from tick {} to {}. Are two traces joined in one file?", now_,
                tick);
        now_ = tick;
    }

    void take(const Executed& line) {
        // Exec was turned on late, and O3PipeView has been read alone since the start.
        if (sorts_) return skip("of Exec's that start after O3PipeView's");
        if (line.is_heading && after_heading_)
            reject_line(
                "this instruction's micro-ops are not printed. Add ExecMicro to --debug-flags");
        after_heading_ = line.is_heading;
        headings_ += line.is_heading ? 1 : 0;
        if (line.is_heading) return;
        const size_t cpu_count = threads_.cpus().size();
        const auto [cpu_number, thread] = threads_.find_or_add(line.cpu, line.thread, line.pc);
        if (threads_.cpus().size() != cpu_count) caches_.set_cpu_count(threads_.core_count());
        Commit commit{.outcome = line.outcome,
                      .accesses_seen = caches_.access_count(),
                      .cpu = cpu_number,
                      .thread = thread};
        commit.outcome.printed_at = std::max(now_, line.outcome.printed_at);
        commit.op = ops_.find_or_add(
            {line.pc, threads_.infos()[thread].code_space, line.micro_pc, line.outcome.is_annulled},
            line.text, line.op_class);
        Cpu& cpu = threads_.cpus()[cpu_number];
        if (!cpu.model && line.outcome.tick < cpu.last_printed_at) cpu.prints_fetch_ticks = true;
        if (cpu_count == 1 && line.thread == 0 && line.outcome.tick < last_exec_tick_ / 2 &&
            !cpu.has_several_threads)
            reject_line("the clock goes back to tick {}. Are two traces joined in one file?",
                        line.outcome.tick);
        last_exec_tick_ = line.outcome.tick;
        cpu.last_printed_at = commit.outcome.printed_at;
        joiner_.add(commit, line.micro_pc);
    }

    /// A record's lines may be in two chunks.
    void take(const Staged& part) {
        if (part.has_start && open_) skip("of O3PipeView's whose record has no end");
        if (part.has_start && part.has_end) {
            open_.reset();
            return take_whole(part);
        }
        if (part.has_start) {
            open_ = part;
            open_->text = open_text_.assign(part.text);
            return;
        }
        if (!open_) return skip("of O3PipeView's whose record has no start");
        for (size_t stage = 0; stage < stage_count; ++stage)
            open_->ticks[stage] = std::max(open_->ticks[stage], part.ticks[stage]);
        if (part.has_end) take_whole(*std::exchange(open_, std::nullopt));
    }

    void take_whole(const Staged& record) {
        for (size_t stage = 0; stage < store; ++stage) recorder_.see_edge(record.ticks[stage]);
        recorder_.see_tick(std::ranges::max(record.ticks));
        const bool retires = record.ticks[retire] != 0;
        if (!joiner_.is_used()) return sort(record);
        if (joiner_.join(record)) return;
        if (!retires) return count_squashed(record);
        ++info_.unused_lines["O3PipeView records with no Exec line in reach"];
    }

    void count_squashed(const Staged& record) {
        ++info_.flushed_ops;
        recorder_.see_squashed(record);
    }

    /// Exec prints an op before O3PipeView does, so one that retires unannounced shows that the
    /// trace has no Exec.
    void sort(const Staged& record) {
        const bool retires = record.ticks[retire] != 0;
        sorts_ |= retires;
        // A fork of gem5 adds the op's class.
        const size_t colon = record.text.rfind(':');
        std::string_view op_class =
            colon == std::string_view::npos ? "" : record.text.substr(colon + 1);
        if (op_class != "No_OpClass" &&
            (op_class.starts_with(' ') || op_class_named(op_class) == OpClass::other))
            op_class = {};
        const std::string_view text = op_class.empty() ? record.text : record.text.substr(0, colon);
        // A system call looks squashed, but unlike one on a wrong path it has run.
        const std::string_view bare = retires ? "" : trim(text);
        const bool calls_system =
            sorts_ && record.ticks[complete] != 0 &&
            (bare.starts_with("ecall") || bare.starts_with("svc") || bare.starts_with("syscall"));
        if (!retires && !calls_system) {
            count_squashed(record);
            if (sorts_) sorter_.add(record.sequence, nullptr);
            if (!sorts_ && squashed_early_.size() < 1 << 12)
                squashed_early_.push_back(record.sequence);
            return;
        }
        for (const u64 sequence : std::exchange(squashed_early_, {}))
            sorter_.add(sequence, nullptr);
        Commit commit{.outcome = {.tick = record.ticks[fetch], .sequence = record.sequence},
                      .ticks = record.ticks,
                      .has_stages = true};
        commit.thread = threads_.find_or_add({}, 0, record.pc).thread;
        Cpu& cpu = threads_.cpus().front();
        cpu.has_stages = cpu.prints_fetch_ticks = true;
        commit.op = ops_.find_or_add({record.pc, commit.thread, record.micro_pc}, text, op_class);
        recorder_.find_service(commit);
        sorter_.add(record.sequence, &commit);
    }

    TraceInfo info_;
    LineProblems problems_;
    OpTable ops_;
    Threads threads_;
    Caches caches_;
    Recorder recorder_;
    Joiner joiner_;
    Sorter sorter_;

    const TextChunk* chunk_ = nullptr;
    u32 offset_ = 0;
    Tick now_ = 0;
    Tick last_exec_tick_ = 0;
    std::optional<Staged> open_;
    std::string open_text_;
    std::vector<u64> squashed_early_;  ///< Before it was plain that there is no Exec.
    bool sorts_ = false;
    bool after_heading_ = false;
    u64 headings_ = 0;
    u64 unreadable_ = 0;
};

}  // namespace

TraceInfo read_trace(TextInput& input, const ReadingHints& hints, RecordSink& sink,
                     Progress& progress) {
    std::array<Scanner, most_workers> scanners;
    Reader reader(input.name(), hints.machine, sink);
    scan_in_parallel(
        input,
        {.scan = [&](size_t slot, const TextChunk& chunk) { scanners[slot].scan(chunk); },
         .consume = [&](size_t slot,
                        const TextChunk& chunk) { reader.consume(chunk, scanners[slot]); },
         .catch_up = [&] { sink.catch_up(); }},
        progress);
    return reader.finish(input.was_cut_short(), scanners);
}

}  // namespace cycleprof::gem5
