#include "replay/process.h"

#include <algorithm>
#include <utility>

#include "replay/bytecode.h"
#include "replay/probes.h"

namespace cycleprof {

Process::Process(const Index& index, const ModuleMap& modules, std::function<bool()> is_interrupted)
    : modules_(modules),
      isa_(*modules.file(main_module).elf().isa()),
      tape_(index),
      state_(tape_, modules),
      is_interrupted_(std::move(is_interrupted)) {
    rewind();
}

void Process::rewind() {
    position_ = subject_ = tape_.begin();
    member_ = tape_.member_at(position_);
    jump_.reset();
    unfinished_.reset();
    shown_pc_.reset();
    last_direction_ = Direction::forward;
    events_here_are_unseen_ = true;
}

Search Process::search(const StopRequests& requests) {
    return {tape_,
            requests,
            {[this](RecordIndex at, const auto& conditions) { return holds(at, conditions); },
             is_interrupted_}};
}

/// Where GDB expects a watchpoint to trap before its access, it steps once more after each. So an
/// access is reported short of it, and an event, which we are already at, swallows that step.
Stop Process::arrive(Stop stop, Direction direction) {
    const bool is_watched = stop.reason == Stop::watch || stop.reason == Stop::event;
    if (stop.reason == Stop::watch &&
        (direction == Direction::forward) != isa_.gdb.traps_before_access)
        stop.position = tape_.after(stop.position);
    position_ = stop.position;
    if (is_watched) stop.member = tape_.member_at(stop.subject);
    member_ =
        stop.member != no_id && is_alive(stop.member) ? stop.member : tape_.member_at(position_);
    last_direction_ = direction;
    shown_pc_ = stop.reason == Stop::skipped_entry ? std::optional(stop.address) : std::nullopt;
    subject_ = is_watched ? stop.subject : position_;
    unfinished_ = is_watched && isa_.gdb.traps_before_access ? std::optional(stop) : std::nullopt;
    events_here_are_unseen_ = stop.reason == Stop::watch && !isa_.gdb.traps_before_access;
    return stop;
}

Stop Process::step(Direction direction) {
    const bool forward = direction == Direction::forward;
    if (jump_) return arrive({Stop::step, *std::exchange(jump_, std::nullopt)}, direction);
    if (shown_pc_ && forward) return arrive({Stop::step, position_}, direction);
    const RecordIndex from = forward ? seen_position() : position_;
    const RecordIndex target = forward ? tape_.after(from) : tape_.latest(member_, position_);
    if (const std::optional<Stop> unfinished = std::exchange(unfinished_, std::nullopt)) {
        // GDB has taken its watchpoints out for this step, and our events with them.
        events_here_are_unseen_ = unfinished->reason == Stop::watch;
        if (unfinished->reason == Stop::watch) position_ = target;
        if (!is_alive(member_)) member_ = tape_.member_at(position_);
        return {Stop::step, position_};
    }
    if (target == position_ && !forward && position_ != tape_.begin())
        return arrive({Stop::step, tape_.previous(position_)}, direction);
    if (target == position_)
        return arrive({forward ? Stop::end : Stop::begin, position_}, direction);
    if (!requests_.watches.empty()) {
        const StopRequests watches{.watches = requests_.watches};
        if (const auto stop =
                search(watches).backward(std::min(from, target), std::max(from, target)))
            return arrive(*stop, direction);
    }
    if (!requests_.events.empty() || !requests_.skipped_entries.empty()) {
        // GDB sees for itself that a step has come to an ordinary breakpoint.
        const auto stop = search(requests_).forward(target, tape_.next(target), target);
        if (stop && (stop->reason == Stop::event || stop->reason == Stop::skipped_entry))
            return arrive(*stop, direction);
    }
    return arrive({.reason = Stop::step, .position = target, .member = member_}, direction);
}

Stop Process::step_within(AddressRange range) {
    for (u64 steps = 1;; ++steps) {
        const bool is_gdbs_own = jump_ || unfinished_;
        const Stop stop = step(Direction::forward);
        const Address pc = tape_.pc(seen_position());
        if (is_gdbs_own || stop.reason != Stop::step || !range.contains(pc) ||
            requests_.breakpoints.contains(pc))
            return stop;
        if (steps % records_per_block == 0 && is_interrupted_())
            return {Stop::interrupt, position_};
    }
}

Stop Process::resume(Direction direction) {
    jump_.reset();
    // GDB steps on Alpha by running to a breakpoint, which may be within a skipped entry.
    if (const Address next = shown_pc_.value_or(Address{}) + 4;
        shown_pc_ && direction == Direction::forward && next < tape_.pc(position_) &&
        requests_.breakpoints.contains(next))
        return arrive({Stop::skipped_entry, position_, position_, Watch::access, next}, direction);
    Search finder = search(requests_);
    if (direction == Direction::forward) {
        const RecordIndex events_from =
            position_ + (events_here_are_unseen_ && last_direction_ == Direction::forward ? 0 : 1);
        return arrive(finder.forward(position_, tape_.end(), events_from)
                          .value_or(Stop{Stop::end, tape_.end()}),
                      direction);
    }
    if (events_here_are_unseen_ && last_direction_ == Direction::backward) {
        const StopRequests events{.events = requests_.events};
        if (const auto stop = search(events).forward(position_, tape_.next(position_), position_))
            return arrive(*stop, direction);
    }
    return arrive(
        finder.backward(tape_.begin(), position_).value_or(Stop{Stop::begin, tape_.begin()}),
        direction);
}

bool Process::is_alive(u32 member) {
    if (member >= tape_.members().size()) return false;
    if (position_ >= tape_.end()) return member == tape_.member_at(position_);
    return tape_.members()[member].first_record <= position_.value &&
           tape_.upcoming(member, position_) < tape_.end();
}

LoadedFile Process::file_at(Address pc) const {
    const u32 module = modules_.find(pc, tape_.first_thread().modules);
    return module != no_id && modules_.file(module) ? modules_.file(module)
                                                    : modules_.file(main_module);
}

bool Process::is_probe(Address address) const {
    return AddressRange{probe_base(isa_.pointer_size), probe_area_size}.contains(address);
}

std::optional<u64> Process::read_register(u64 number, bool upper) {
    return shown_pc_ && number == isa_.gdb.pc ? shown_pc_->value
                                              : register_at(seen_position(), number, upper);
}

std::optional<u64> Process::register_at(RecordIndex position, u64 number, bool upper) {
    const GdbRegisters& gdb = isa_.gdb;
    if (number == gdb.pc) return tape_.pc(position).value;
    if (number == gdb.zero) return 0;
    // GDB cannot do without this register. It gets user mode and the Thumb bit, and no flags.
    if (number == gdb.thumb_status) {
        const Address pc = tape_.pc(position);
        return file_at(pc).elf().is_thumb(file_at(pc).in_file(pc)) ? 0x30 : 0x10;
    }
    for (const auto& [first, lane] : {std::pair(gdb.first_float, 0U), {gdb.first_upper_lanes, 2U}})
        if (number - first < gdb.float_count)
            return state_.registers(position).get(
                lane_of(static_cast<Register>(first_float_register + number - first),
                        lane + (upper ? 1 : 0)));
    if (number >= (gdb.integers.empty() ? first_float_register : gdb.integers.size()))
        return std::nullopt;
    const Register name =
        gdb.integers.empty() ? static_cast<Register>(number) : gdb.integers[number];
    if (name == isa_.stack_pointer && gdb.steps_by_breakpoint)
        return state_.register_now_or_next_read(position, name);
    return state_.registers(position).get(name);
}

std::vector<u8> Process::memory_at(RecordIndex position, RecordIndex subject, AddressRange range) {
    const Address base = probe_base(isa_.pointer_size);
    if (!is_probe(range.start)) return state_.read(position, range);
    std::vector<u8> bytes;
    for (u64 offset = range.start - base; bytes.size() < range.size; ++offset) {
        const i64 figure = read_probe(tape_, offset / 8, position, subject).value_or(0);
        bytes.push_back(static_cast<u8>(figure >> offset % 8 * 8));
    }
    return bytes;
}

std::optional<u64> Process::variable_at(RecordIndex position, RecordIndex subject, u64 number) {
    const auto probe = probe_of_variable_.find(number);
    if (probe == probe_of_variable_.end()) return std::nullopt;
    return read_probe(tape_, probe->second, position, subject);
}

bool Process::holds(RecordIndex position, const std::vector<std::string>& conditions) {
    struct Inputs final : BytecodeInputs {
        Process& process;
        RecordIndex at;

        Inputs(Process& owner, RecordIndex position) : process(owner), at(position) {}
        std::optional<u64> read_register(u64 number) override {
            return process.register_at(at, number);
        }
        std::optional<u64> read_memory(AddressRange range) override {
            range.start.value = low_bits(range.start.value, process.isa_.pointer_size * 8U);
            const std::vector<u8> bytes = process.memory_at(at, at, range);
            u64 value = 0;
            for (size_t byte = 0; byte < bytes.size(); ++byte)
                value |= u64{bytes[byte]} << byte * 8;
            return bytes.size() == range.size ? std::optional(value) : std::nullopt;
        }
        std::optional<u64> read_variable(u64 number) override {
            return process.variable_at(at, at, number);
        }
    } inputs(*this, position);
    return conditions.empty() || std::ranges::any_of(conditions, [&](const std::string& code) {
               return run_bytecode(code, inputs) != 0;
           });
}

void Process::set_breakpoint(Address pc, std::vector<std::string> conditions) {
    requests_.breakpoints[pc] = std::move(conditions);
    if (const u8 skipped = isa_.skippable_entry(
            file_at(pc).elf().instruction_at(file_at(pc).in_file(pc)).value_or(0)))
        requests_.skipped_entries[pc + skipped] = pc;
}

void Process::clear_breakpoint(Address pc) {
    requests_.breakpoints.erase(pc);
    std::erase_if(requests_.skipped_entries, [&](const auto& entry) { return entry.second == pc; });
}

void Process::set_watch(const Watch& watch) {
    if (const auto event = events_.find(watch.range.start); event != events_.end()) {
        requests_.events[event->first] = &event->second;
    } else if (watch.range.size != 0) {
        requests_.watches.push_back(watch);
    }
}

void Process::clear_watch(const Watch& watch) {
    requests_.events.erase(watch.range.start);
    if (const auto found = std::ranges::find(requests_.watches, watch);
        found != requests_.watches.end())
        requests_.watches.erase(found);
}

void Process::define_event(u64 slot, CostEvent event) {
    events_[probe_base(isa_.pointer_size) + first_event_offset + slot] = std::move(event);
}

}  // namespace cycleprof
