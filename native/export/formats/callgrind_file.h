// The syntax of Callgrind's format, version 1, with a position for each instruction.
#pragma once

#include <map>

#include "export/output.h"
#include "index/index.h"

namespace cycleprof::callgrind {

/// Gives a name in full once, and by its number from then on.
class Names {
public:
    std::string operator()(const std::string& name) {
        const auto [entry, added] = numbers_.try_emplace(name, numbers_.size() + 1);
        if (!added) return fmt::format("({})", entry->second);
        return fmt::format("({}) {}", entry->second, name.empty() ? "???" : on_one_line(name));
    }

private:
    std::map<std::string, size_t> numbers_;
};

struct Procedure {
    std::string object;
    std::string file;
    std::string name;

    friend auto operator<=>(const Procedure&, const Procedure&) = default;
};

struct Spot {
    std::string file;
    u32 line = 0;
    Address pc;

    friend auto operator<=>(const Spot&, const Spot&) = default;
};

/// Says where the costs that follow belong. Those are texts, with a blank before each figure.
class Writer {
public:
    Writer(const Index& index, Output& output) : output_(output) {
        output_.print("# callgrind format\nversion: 1\ncreator: cycleprof\n");
        if (!index.analysis().elf_name.empty())
            output_.print("cmd: {}\n", on_one_line(index.analysis().elf_name));
        describe("Trace", index.records().origin().trace_name);
    }

    void describe(std::string_view label, const std::string& text) {
        output_.print("desc: {}: {}\n", label, on_one_line(text));
    }

    void add_event(std::string_view key, std::string title) {
        output_.print("event: {} : {}\n", key, on_one_line(std::move(title)));
        keys_ += fmt::format(" {}", key);
    }

    void start_body(std::string total) {
        total_ = std::move(total);
        output_.print("positions: instr line\nevents:{}\nsummary:{}\n", keys_, total_);
    }

    void enter(const Procedure& procedure) {
        leave();
        output_.print("\nob={}\n", objects_(procedure.object));
        output_.print("fl={}\n", files_(procedure.file));
        output_.print("fn={}\n", functions_(procedure.name));
        file_ = own_file_ = procedure.file;
    }

    void add_cost(const Spot& spot, const std::string& costs) {
        move_to(spot);
        output_.print("{:#x} {}{}\n", spot.pc.value, spot.line, costs);
    }

    void add_call(const Spot& site, const Procedure& callee, const Spot& entry, u64 calls,
                  const std::string& costs) {
        move_to(site);
        output_.print("cob={}\n", objects_(callee.object));
        output_.print("cfi={}\n", files_(callee.file));
        output_.print("cfn={}\n", functions_(callee.name));
        output_.print("calls={} {:#x} {}\n", calls, entry.pc.value, entry.line);
        add_cost(site, costs);
    }

    void finish() {
        leave();
        output_.print("\ntotals:{}\n", total_);
    }

private:
    void move_to(const Spot& spot) {
        if (!spot.file.empty() && spot.file != file_)
            output_.print("fi={}\n", files_(file_ = spot.file));
    }

    void leave() {
        if (file_ != own_file_) output_.print("fe={}\n", files_(own_file_));
    }

    Output& output_;
    std::string keys_, total_, file_, own_file_;
    Names objects_, files_, functions_;
};

}  // namespace cycleprof::callgrind
