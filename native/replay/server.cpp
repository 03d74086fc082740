#include "replay/server.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include <cstring>
#include "base/error.h"
#include "base/text.h"
#include "replay/library_list.h"
#include "replay/monitor.h"
#include "replay/process.h"

namespace cycleprof {
namespace {

using Direction = Process::Direction;

constexpr const char* ok = "OK";
constexpr const char* refused = "E01";
constexpr const char* unsupported = "";

u64 hex(std::string_view text) { return parse_integer<u64>(text, 16).value_or(0); }

/// Reads "START,LENGTH".
AddressRange range_in(std::string_view text) {
    const size_t comma = std::min(text.find(','), text.size());
    return {{hex(text.substr(0, comma))}, hex(text.substr(std::min(comma + 1, text.size())))};
}

/// GDB's thread ids count from 1.
u32 member_in(std::string_view id) { return static_cast<u32>(hex(id)) - 1; }

bool take(std::string_view& packet, std::string_view prefix) {
    if (!packet.starts_with(prefix)) return false;
    packet.remove_prefix(prefix.size());
    return true;
}

/// With no operating system named, GDB asks us to step. Otherwise it works out the next PC from
/// registers, which may be unknown, and cannot go backwards.
std::string describe_target(const Isa& isa) {
    return fmt::format(
        "<target version=\"1.0\"><architecture>{}</architecture><osabi>none</osabi>{}</target>",
        isa.gdb.architecture,
        isa.gdb.features == nullptr ? "" : isa.gdb.features(isa.pointer_size));
}

/// The part of `text` that an "OFFSET,LENGTH" asks for, with the protocol's own characters escaped.
std::string transfer(const std::string& text, std::string_view wanted) {
    const AddressRange part = range_in(wanted);
    if (part.start.value >= text.size()) return "l";
    std::string reply = part.size >= text.size() - part.start.value ? "l" : "m";
    for (const char byte : text.substr(part.start.value, part.size)) {
        const bool is_special = std::string_view("#$}*").find(byte) != std::string_view::npos;
        reply += is_special ? std::string{'}', static_cast<char>(byte ^ 0x20)} : std::string{byte};
    }
    return reply;
}

class Server {
public:
    Server(const Index& index, const ModuleMap& modules, PacketChannel& channel)
        : index_(index),
          modules_(modules),
          channel_(channel),
          process_(index, modules, [&channel] { return channel.is_interrupted(); }) {
        for (const ReplayInfo::Member& member : process_.tape().members())
            threads_.push_back(member.thread);
        for (u32 thread = 0; thread < index.trace().threads.size(); ++thread)
            if (std::ranges::count(threads_, thread) == 0) threads_.push_back(thread);
    }

    void run() {
        while (const std::optional<std::string> packet = channel_.receive()) {
            try {
                if (*packet == "k") {
                    is_running_ = false;
                } else {
                    channel_.send(answer(*packet));
                }
            } catch (const Error& error) {
                report(*packet, error.what());
            }
            if (*packet == "QStartNoAckMode") channel_.stop_acknowledging();
        }
    }

private:
    /// GDB shows console output only while it waits for a stop or for a monitor command.
    void report(std::string_view packet, const std::string& problem) {
        const bool resumes = packet.starts_with("vCont;") || packet.starts_with('b');
        if (resumes || packet.starts_with("qRcmd")) channel_.send("O" + to_hex(problem + "\n"));
        channel_.send(resumes ? fmt::format("T00thread:{:x};", process_.selected() + 1) : refused);
    }

    std::string answer(std::string_view packet) {
        if (packet.starts_with('q') || packet.starts_with('Q')) return answer_query(packet);
        if (packet == "!") return ok;
        if (packet.starts_with('H'))
            return select(packet.substr(std::min<size_t>(2, packet.size())));
        if (packet == "?") return is_running_ ? stop_reply({}) : "W00";
        if (take(packet, "T")) return is_running_ && is_listed(member_in(packet)) ? ok : refused;
        if (packet == "vCont?") return "vCont;c;C;s;S;r";
        if (packet.starts_with("vRun")) {
            if (is_retired_) return refused;
            process_.rewind();
            sees_outsider_ = false;
            is_running_ = true;
            return stop_reply({});
        }
        if (packet.starts_with("vKill") || packet.starts_with('D')) {
            is_running_ = false;
            return ok;
        }
        if (packet.starts_with('Z') || packet.starts_with('z')) return change_stops(packet);
        if (packet.find_first_of("GPMX") == 0) return refused;
        return answer_about_process(packet);
    }

    std::string answer_about_process(std::string_view packet) {
        if (packet == "g") return registers();
        if (take(packet, "m")) {
            AddressRange range = range_in(packet);
            range.size =
                std::min<u64>({range.size, PacketChannel::largest_packet / 2, ~range.start.value});
            const std::vector<u8> bytes =
                sees_outsider_ ? std::vector<u8>{} : process_.read_memory(range);
            return bytes.empty() ? refused : to_hex(bytes);
        }
        if (packet != "bs" && packet != "bc" && !take(packet, "vCont;")) return unsupported;
        index_.records().file().check_unchanged();
        sees_outsider_ = false;
        const std::string_view action = packet.substr(0, packet.find(';'));
        if (const size_t colon = action.find(':'); colon != std::string_view::npos)
            select(action.substr(colon + 1));
        if (packet == "bs") return stop_reply(process_.step(Direction::backward));
        if (packet == "bc") return stop_reply(process_.resume(Direction::backward));
        if (take(packet, "r")) {
            const AddressRange ends = range_in(packet.substr(0, packet.find_first_of(":;")));
            return stop_reply(process_.step_within({ends.start, ends.size - ends.start.value}));
        }
        const bool steps = packet.starts_with('s') || packet.starts_with('S');
        return stop_reply(steps ? process_.step(Direction::forward)
                                : process_.resume(Direction::forward));
    }

    std::string answer_query(std::string_view packet) {
        if (packet.starts_with("qSupported")) {
            reads_xml_ = packet.find("xmlRegisters=") != std::string_view::npos;
            return fmt::format(
                "PacketSize={:x};QStartNoAckMode+;qXfer:features:read+;ReverseStep+;"
                "ReverseContinue+;qXfer:libraries:read+;"
                "ConditionalBreakpoints+;swbreak+;hwbreak+;vContSupported+",
                PacketChannel::largest_packet);
        }
        if (packet == "QStartNoAckMode" || packet.starts_with("qSymbol")) return ok;
        if (packet == "qC")
            return is_running_ ? fmt::format("QC{:x}", process_.selected() + 1) : unsupported;
        if (packet == "qfThreadInfo") return is_running_ ? list_threads() : "l";
        if (take(packet, "qThreadExtraInfo,")) return describe_thread(member_in(packet));
        if (packet == "qsThreadInfo") return "l";
        if (packet.starts_with("qAttached")) return "0";
        if (take(packet, "qXfer:features:read:target.xml:"))
            return transfer(describe_target(process_.isa()), packet);
        if (take(packet, "qXfer:libraries:read::"))
            return transfer(describe_libraries(modules_, process_.tape().first_thread().modules),
                            packet);
        if (packet == "qOffsets")
            return fmt::format("Text={0:x};Data={0:x};Bss={0:x}", modules_[main_module].bias);
        if (take(packet, "qTV:")) {
            const std::optional<u64> value =
                is_running_ ? process_.read_variable(hex(packet)) : std::nullopt;
            return value ? fmt::format("V{:x}", *value) : "U";
        }
        if (take(packet, "qRcmd,")) {
            // GDB has read another program's symbols, and must not replay this one with them.
            if (const std::string command = from_hex(packet); command == "retire") {
                is_retired_ = true;
            } else {
                obey_monitor(process_, command);
            }
            return ok;
        }
        return unsupported;
    }

    /// "Ztype,address,length", and for a breakpoint ";" and then "Xlength,bytecode" for each
    /// condition.
    std::string change_stops(std::string_view packet) {
        const bool inserts = packet.front() == 'Z';
        if (packet.size() < 4 || packet[1] < '0' || packet[1] > '4') return unsupported;
        const int type = packet[1] - '0';
        const size_t rest = std::min(packet.find(';'), packet.size());
        const AddressRange range =
            range_in(packet.substr(0, rest).substr(std::min<size_t>(3, rest)));
        if (type >= 2) {
            const Watch watch{static_cast<Watch::Kind>(type - 2), range};
            inserts ? process_.set_watch(watch) : process_.clear_watch(watch);
        } else if (inserts) {
            std::vector<std::string> conditions;
            for (const std::string_view condition : split(packet.substr(rest), 'X'))
                if (const size_t comma = condition.find(','); comma != std::string_view::npos)
                    conditions.push_back(from_hex(condition.substr(comma + 1)));
            process_.set_breakpoint(range.start, std::move(conditions));
        } else {
            process_.clear_breakpoint(range.start);
        }
        return ok;
    }

    /// "0" and "-1" mean any thread.
    const char* select(std::string_view id) {
        if (process_.is_alive(member_in(id))) process_.select(member_in(id));
        if (is_listed(member_in(id))) sees_outsider_ = !process_.is_alive(member_in(id));
        return ok;
    }

    /// Another process's thread is listed, but shows nothing: GDB would give it this one's symbols.
    bool is_listed(u32 member) {
        return member < process_.tape().members().size() ? process_.is_alive(member)
                                                         : member < threads_.size();
    }

    std::string list_threads() {
        std::string list;
        for (u32 member = 0; member < threads_.size(); ++member)
            if (is_listed(member))
                list += fmt::format("{}{:x}", list.empty() ? 'm' : ',', member + 1);
        return list;
    }

    std::string describe_thread(u32 member) {
        if (member >= threads_.size() || threads_.size() == 1) return unsupported;
        const ThreadInfo& thread = index_.trace().threads[threads_[member]];
        return to_hex(fmt::format(
            "-thread {}{}{}{}", thread.id, thread.name.empty() ? "" : ", on ", excerpt(thread.name),
            member < process_.tape().members().size() ? "" : ", another process"));
    }

    std::string registers() {
        std::string text;
        const Isa& isa = process_.isa();
        // A GDB that was built with no XML parser reads no description, and so lacks the last ones.
        const u64 count =
            reads_xml_ ? isa.gdb.count : std::min<u64>(isa.gdb.count, isa.gdb.first_upper_lanes);
        for (u64 number = 0; number < count; ++number) {
            const size_t size = isa.gdb.size_of(number, isa.pointer_size);
            const std::optional<u64> low =
                sees_outsider_ ? std::nullopt : process_.read_register(number);
            const std::optional<u64> high =
                size > sizeof(u64) ? process_.read_register(number, true) : 0;
            const auto bytes =
                std::bit_cast<std::array<u8, 16>>(std::array{low.value_or(0), high.value_or(0)});
            text += low && high ? to_hex(std::span<const u8>(bytes).first(size))
                                : std::string(2 * size, 'x');
        }
        return text;
    }

    [[nodiscard]] std::string stop_reply(const Stop& stop) {
        if (const int signal = index_.trace().fatal_signal;
            signal != 0 && stop.reason == Stop::end) {
            const char* const name = sigabbrev_np(signal);
            channel_.send("O" +
                          to_hex(fmt::format("\nThe program was killed here, by SIG{} ({}).\n",
                                             name == nullptr ? "RT" : name, strsignal(signal))));
        }
        constexpr std::array watch_names{"watch", "rwatch", "awatch"};
        std::string head = fmt::format("T0{}thread:{:x};", stop.reason == Stop::interrupt ? 2 : 5,
                                       process_.selected() + 1);
        switch (stop.reason) {
            case Stop::skipped_entry:
            case Stop::breakpoint: return head + "swbreak:;";
            case Stop::watch:
            case Stop::event:
                return fmt::format("{}{}:{:x};", head, watch_names.at(stop.kind),
                                   stop.address.value);
            case Stop::begin: return head + "replaylog:begin;";
            case Stop::end: return head + "replaylog:end;";
            default: return head;
        }
    }

    const Index& index_;
    const ModuleMap& modules_;
    PacketChannel& channel_;
    Process process_;
    /// The members of the replayed process, and then the threads of any other.
    std::vector<u32> threads_;
    bool sees_outsider_ = false;
    bool is_running_ = false;
    bool reads_xml_ = false;
    bool is_retired_ = false;
};

}  // namespace

void serve_replay(const Index& index, const Program& program, PacketChannel& channel) {
    const ElfFile& elf = program.elf();
    if (index.analysis().elf_identity != elf.identity())
        fail("{} is not the program that the index was made for. Load the trace again.",
             elf.path().string());
    const ModuleMap modules(index.modules(), index.records().origin().sysroot,
                            std::array{&program});
    if (!modules.file(main_module))
        index.records().file().fail_as_damaged("its program is none of its modules");
    Server(index, modules, channel).run();
}

}  // namespace cycleprof
