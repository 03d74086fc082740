// The way to cycleprof, as stream/protocol.h describes it.
#pragma once

#include "../stream/protocol.h"
#include "core.h"

/// No item is longer.
enum { longest_item = 64 * 1024 };

/// Where the next item goes. Once it is past the limit, `send_chunk` must be called first.
extern UChar* channel_cursor;
extern UChar* channel_limit;

/// The paths are of the shared memory and of the two pipes.
void open_channel(const HChar* ring, const HChar* full, const HChar* empty);
void send_chunk(void);
/// Lets cycleprof read everything.
void flush_channel(void);
/// Returns once cycleprof has read everything.
void drain_channel(void);
/// From now on all that is sent goes nowhere.
void close_channel(void);

void send_message(enum StreamMessage kind, const ULong* numbers, UInt count, const void* bytes,
                  UInt size);
/// Makes the messages and blocks that follow this thread's.
void speak_for(ThreadId thread);

#define SEND(kind, bytes, size, ...)                                 \
    do {                                                             \
        const ULong numbers[] = {__VA_ARGS__};                       \
        send_message(kind, numbers, COUNT_OF(numbers), bytes, size); \
    } while (0)
