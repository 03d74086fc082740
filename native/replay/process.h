#pragma once

#include <functional>
#include <map>

#include "replay/machine_state.h"
#include "replay/search.h"

namespace cycleprof {

/// The trace as a process that GDB controls: a position, and the ways in which it moves.
class Process {
public:
    enum class Direction : u8 { forward, backward };

    Process(const Index& index, const ModuleMap& modules, std::function<bool()> is_interrupted);

    [[nodiscard]] const Isa& isa() const { return isa_; }
    [[nodiscard]] Tape& tape() { return tape_; }

    void rewind();
    /// Steps the selected thread. Whatever the others do before that is passed over.
    Stop step(Direction direction);
    /// Steps at least once, and on while the PC is in `range`.
    Stop step_within(AddressRange range);
    Stop resume(Direction direction);
    /// Makes the next step, in either direction, land here.
    void arm_jump(RecordIndex position) { jump_ = position; }

    /// A stop selects its thread too.
    void select(u32 member) { member_ = member; }
    [[nodiscard]] u32 selected() const { return member_; }
    [[nodiscard]] bool is_alive(u32 member);

    /// In GDB's numbering. `upper` asks for the upper half of a register of 128 bits.
    std::optional<u64> read_register(u64 number, bool upper = false);
    /// A trace state variable of GDB's.
    std::optional<u64> read_variable(u64 number) {
        return variable_at(seen_position(), seen_subject(), number);
    }
    /// Up to the first byte that is unknown.
    std::vector<u8> read_memory(AddressRange range) {
        return is_probe(range.start) ? memory_at(seen_position(), seen_subject(), range)
                                     : state_.read(position_, range);
    }

    void set_breakpoint(Address pc, std::vector<std::string> conditions);
    void clear_breakpoint(Address pc);
    void set_watch(const Watch& watch);
    void clear_watch(const Watch& watch);
    void define_event(u64 slot, CostEvent event);
    /// Says that a trace state variable of GDB's stands for a probe.
    void define_variable(u64 number, u64 probe) { probe_of_variable_[number] = probe; }

private:
    /// The selected thread's next instruction, and what its probes are about.
    RecordIndex seen_position() { return tape_.upcoming(member_, position_); }
    RecordIndex seen_subject() {
        return tape_.member_at(subject_) == member_ ? subject_ : seen_position();
    }
    /// The file that has `pc`, or else the program.
    [[nodiscard]] LoadedFile file_at(Address pc) const;
    [[nodiscard]] bool is_probe(Address address) const;
    std::optional<u64> register_at(RecordIndex position, u64 number, bool upper = false);
    std::vector<u8> memory_at(RecordIndex position, RecordIndex subject, AddressRange range);
    std::optional<u64> variable_at(RecordIndex position, RecordIndex subject, u64 number);
    bool holds(RecordIndex position, const std::vector<std::string>& conditions);
    Search search(const StopRequests& requests);
    Stop arrive(Stop stop, Direction direction);

    const ModuleMap& modules_;
    const Isa& isa_;
    Tape tape_;
    MachineState state_;
    std::function<bool()> is_interrupted_;
    StopRequests requests_;
    std::map<Address, CostEvent> events_;
    std::map<u64, u64> probe_of_variable_;

    RecordIndex position_;
    RecordIndex subject_;
    u32 member_ = 0;
    std::optional<RecordIndex> jump_;
    /// The stop that GDB is about to finish with a step of its own.
    std::optional<Stop> unfinished_;
    bool events_here_are_unseen_ = false;
    Direction last_direction_ = Direction::forward;
    /// GDB knows a breakpoint by its PC, so at an entry that the call skipped we show that entry.
    std::optional<Address> shown_pc_;
};

}  // namespace cycleprof
