#include <algorithm>

#include "base/text.h"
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
        if (!joiner_.is_used()) sort_early_records();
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
        if (caches_.access_count() == 0) blame_cache_lines();
        return info_;
    }

private:
    /// If a cache has written lines, the flag is on, and it is their wording that we do not know.
    void blame_cache_lines() {
        u64 lines = 0;
        for (const auto& [name, count] : info_.unused_lines)
            lines +=
                name.find("cache") != std::string::npos && name.find("ruby") == std::string::npos
                    ? count
                    : 0;
        if (lines == 0 || info_.traits.is_modelled) return;
        info_.tells.misses.advice = info_.tells.load_latencies.advice =
            "the caches' lines have a wording that is not read";
        info_.caveats.push_back(
            fmt::format("None of the caches' {} lines can be read as an access, so misses are "
                        "unknown. They should say \"access for ReadReq [FROM:TO] hit\".",
                        with_commas(lines)));
    }

    void skip(const char* problem) { problems_.skip(problem, *chunk_, offset_); }

    void take(const Unreadable& line) {
        ++unreadable_;
        skip(line.problem);
    }

    void take(const Packet& packet) {
        check_order(packet.tick);
        if (packet.tick == 0) recorder_.see_start_of_run();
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
        // These ops were in flight when the trace began, and Exec had printed them already.
        for (const EarlyRecord& it : std::exchange(early_, {})) take_unjoined(it.record);
        // Exec was turned on late, and O3PipeView has been read alone since the start.
        if (sorts_) return skip("of Exec's that start after O3PipeView's");
        if (line.is_heading && after_heading_)
            reject_line(
                "this instruction's micro-ops are not printed. Add ExecMicro to --debug-flags");
        after_heading_ = line.is_heading;
        headings_ += line.is_heading ? 1 : 0;
        if (line.is_heading) return;
        if (line.outcome.sequence <= 1 || line.outcome.tick == 0) recorder_.see_start_of_run();
        // The microcode of an interrupt has the PC of the instruction that it holds up.
        constexpr u16 in_microcode_rom = 0x8000;
        if (line.micro_pc >= in_microcode_rom)
            return void(++info_.unused_lines["micro-ops of interrupts and faults"]);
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
        recorder_.see_edges(std::span(record.ticks).first(store));
        recorder_.see_tick(std::ranges::max(record.ticks));
        if (record.sequence <= 1) recorder_.see_start_of_run();
        if (joiner_.is_used()) {
            if (!joiner_.join(record)) take_unjoined(record);
        } else if (has_no_exec_) {
            sort(record);
        } else {
            // No core holds that many ops.
            constexpr size_t most_early = 1 << 11;
            early_.push_back({record, std::string(record.text)});
            if (early_.size() == most_early) sort_early_records();
        }
    }

    void take_unjoined(const Staged& record) {
        if (record.ticks[retire] == 0) return count_squashed(record);
        ++info_.unused_lines["O3PipeView records with no Exec line in reach"];
    }

    void sort_early_records() {
        has_no_exec_ = true;
        for (EarlyRecord& it : std::exchange(early_, {})) {
            it.record.text = it.text;
            sort(it.record);
        }
    }

    void count_squashed(const Staged& record) {
        ++info_.flushed_ops;
        recorder_.see_squashed(record);
    }

    /// For a trace that has no Exec.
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

    struct EarlyRecord {
        Staged record;
        std::string text;
    };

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
    std::vector<u64> squashed_early_;  ///< Before any op retired.
    std::vector<EarlyRecord> early_;   ///< Until it is plain whether there is Exec.
    bool has_no_exec_ = false;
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
