#include "stream/items.h"

#include <bit>

#include "base/error.h"

namespace cycleprof {
namespace {

CapturedValue read_slot(StreamCursor& cursor, u32& size) {
    const u64 kind = cursor.number(1);
    if (kind > slot_vector) fail_on_bad_stream("a value is of no known kind");
    const CapturedValue slot{static_cast<StreamSlot>(kind), static_cast<u8>(cursor.number(1)),
                             static_cast<u8>(cursor.number(1)), static_cast<u16>(size)};
    const u8 least = kind == slot_integer ? 8 : kind == slot_vector ? 16 : 1;
    const u8 most = kind == slot_integer || kind == slot_atomic ? 8 : 32;
    if (!std::has_single_bit(slot.size) || slot.size < least || slot.size > most ||
        slot.name >= stream_integer_registers)
        fail_on_bad_stream("a value cannot be an instruction's");
    size += (kind <= slot_atomic ? sizeof(u64) : 0) +
            size_t{slot.size} * (kind == slot_atomic ? 2U : 1U);
    return slot;
}

}  // namespace

void fail_on_bad_stream(std::string_view what) {
    fail(
        "The recorder's stream is damaged: {}. Did the program write outside its own memory? "
        "valgrind --tool=memcheck would tell.",
        what);
}

AddressRange StreamCursor::range() {
    constexpr u64 address_limit = u64{1} << 52;
    const AddressRange read{{number()}, number()};
    if (read.start.value >= address_limit || read.size >= address_limit)
        fail_on_bad_stream("a range is outside all memory");
    return read;
}

std::vector<DescribedInstruction> read_description(std::string_view bytes) {
    constexpr u64 most_slots = 100;
    std::vector<DescribedInstruction> all;
    size_t total = 0;
    for (StreamCursor cursor(bytes); !cursor.rest().empty();) {
        const std::string_view start = cursor.rest();
        DescribedInstruction& it = all.emplace_back(DescribedInstruction{{cursor.number()}});
        const u64 length = cursor.number(1);
        const u64 count = cursor.number(1);
        it.code = cursor.take(length);
        for (u64 slot = 0; slot < count; ++slot) it.slots.push_back(read_slot(cursor, it.size));
        it.description = start.substr(0, start.size() - cursor.rest().size());
        total += it.size;
        if (length == 0 || count > most_slots || total > 0xffff || all.size() > 0xff)
            fail_on_bad_stream("a block of code is impossible");
    }
    return all;
}

}  // namespace cycleprof
