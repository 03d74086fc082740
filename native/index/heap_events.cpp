#include "index/heap_events.h"

#include "index/columns.h"

namespace cycleprof {
namespace {

enum EventColumn : u8 { time_column, start_column, size_column, site_column };

}  // namespace

std::string encode_heap_events(std::span<const HeapEvent> events) {
    ColumnSet columns;
    columns[time_column].put(events.size());
    HeapEvent previous;
    for (const HeapEvent& event : events) {
        columns[time_column].put(event.at - previous.at);
        columns[start_column].put_difference(event.block.start.value, previous.block.start.value);
        columns[size_column].put(event.block.size);
        columns[site_column].put_id(event.object);
        columns[site_column].put(event.address_space);
        columns[site_column].put(event.is_move ? 1 : 0);
        previous = event;
    }
    return columns.pack();
}

std::vector<HeapEvent> decode_heap_events(std::string_view bytes, size_t object_count) {
    PackedColumns columns(bytes);
    ColumnReader times = columns.open(time_column);
    ColumnReader starts = columns.open(start_column);
    ColumnReader sizes = columns.open(size_column);
    ColumnReader objects = columns.open(site_column);
    std::vector<HeapEvent> events;
    HeapEvent event;
    for (u64 count = times.get(); count > 0; --count) {
        event = {event.at + times.get(),
                 {{starts.get_difference(event.block.start.value)}, sizes.get()},
                 objects.get_id(object_count),
                 objects.get_u32(),
                 objects.get() != 0};
        events.push_back(event);
    }
    return events;
}

}  // namespace cycleprof
