#include "instrument.h"

#include "channel.h"

UChar has_run_an_atomic;
const UChar dwarf_numbers[stream_integer_registers] = {0, 2, 1,  3,  7,  6,  4,  5,
                                                       8, 9, 10, 11, 12, 13, 14, 15};

enum { vector_size = 32, half_vector = 16, most_blocks = 1 << 24 };

/// The block under construction, and its description.
static struct {
    IRSB* code;
    IRExpr* item;  ///< Where this run of it goes.
    UInt item_size;
    UInt number;
    UChar description[longest_item - 8];
    UInt described;
    UChar* slot_count;  ///< Of the instruction at hand, in the description.
} out;

/// The registers that the instruction at hand has written.
struct Written {
    Bool integers[stream_integer_registers];
    UChar vector_bytes[stream_vector_registers];
};

void keep_instructions_apart(void) {
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdAllregsAtEachInsn;
    VG_(clo_px_file_backed) = VexRegUpdAllregsAtEachInsn;
    VG_(clo_vex_control).iropt_unroll_thresh = 0;
    VG_(clo_vex_control).guest_chase = False;
    // Valgrind has fixed room for the code of a block, and ours is about three times the usual.
    VG_(clo_vex_control).guest_max_insns = 32;
}

static void add(IRStmt* statement) { addStmtToIRSB(out.code, statement); }
static IRType type_of(const IRExpr* value) { return typeOfIRExpr(out.code->tyenv, value); }
static IRExpr* constant(ULong value) { return IRExpr_Const(IRConst_U64(value)); }

/// Every operand must be a constant or a temporary.
static IRExpr* computed(IRExpr* value) {
    const IRTemp name = newIRTemp(out.code->tyenv, type_of(value));
    add(IRStmt_WrTmp(name, value));
    return IRExpr_RdTmp(name);
}

static IRExpr* plus(IRExpr* address, UInt offset) {
    return offset == 0 ? address : computed(IRExpr_Binop(Iop_Add64, address, constant(offset)));
}

static IRExpr* loaded(IRType type, IRExpr* address) {
    return computed(IRExpr_Load(Iend_LE, type, address));
}

static void store(IRExpr* address, IRExpr* value) { add(IRStmt_Store(Iend_LE, address, value)); }

/// `guard` may be null.
static IRExpr* if_else(IRExpr* guard, IRExpr* value, ULong otherwise) {
    return guard == NULL ? value : computed(IRExpr_ITE(guard, value, constant(otherwise)));
}

static void describe(const void* bytes, UInt size) {
    tl_assert(out.described + size <= sizeof out.description);
    VG_(memcpy)(out.description + out.described, bytes, size);
    out.described += size;
}

static void open_slot(enum StreamSlot kind, UInt size, UInt name) {
    const UChar slot[] = {kind, size, name};
    describe(slot, sizeof slot);
    ++*out.slot_count;
}

static void capture(IRExpr* value) {
    store(plus(out.item, out.item_size), value);
    out.item_size += sizeofIRType(type_of(value));
}

static void capture_access(enum StreamSlot kind, IRExpr* guard, IRExpr* address, IRExpr* data) {
    open_slot(kind, sizeofIRType(type_of(data)), 0);
    capture(if_else(guard, address, 0));
    capture(data);
}

/// For an access whose data is in no temporary, so that it has to be read from memory.
static void capture_memory(enum StreamSlot kind, IRExpr* guard, IRExpr* address, UInt size) {
    static const UChar harmless[half_vector];
    for (UInt done = 0; done < size;) {
        UInt piece = half_vector;
        while (piece > size - done) piece /= 2;
        const IRType type = piece == half_vector ? Ity_V128 : integerIRTypeOfSize((Int)piece);
        IRExpr* const place = plus(address, done);
        capture_access(kind, guard, place, loaded(type, if_else(guard, place, (Addr)harmless)));
        done += piece;
    }
}

static void capture_atomic(IRExpr* address, IRTemp old) {
    IRExpr* const before = IRExpr_RdTmp(old);
    capture_access(slot_atomic, NULL, address, before);
    capture(loaded(type_of(before), address));
}

static void capture_registers(const struct Written* written) {
    for (Int at = 0; at < stream_integer_registers; ++at) {
        if (!written->integers[at]) continue;
        open_slot(slot_integer, sizeof(ULong), dwarf_numbers[at]);
        capture(computed(IRExpr_Get(GUEST(guest_RAX) + at * (Int)sizeof(ULong), Ity_I64)));
    }
    for (Int at = 0; at < stream_vector_registers; ++at) {
        if (written->vector_bytes[at] == 0) continue;
        open_slot(slot_vector, written->vector_bytes[at], at);
        for (Int part = 0; part < written->vector_bytes[at]; part += half_vector)
            capture(computed(IRExpr_Get(GUEST(guest_YMM0) + at * vector_size + part, Ity_V128)));
    }
}

/// Returns whether any of those bytes of Valgrind's state is in a register that we follow.
static Bool note_write(struct Written* written, Int offset, Int size) {
    Bool is_followed = False;
    for (Int byte = offset; byte < offset + size; ++byte) {
        const UInt integer = (UInt)(byte - GUEST(guest_RAX)) / sizeof(ULong);
        const UInt in_vectors = byte - GUEST(guest_YMM0);
        if (integer < stream_integer_registers) {
            is_followed = written->integers[integer] = True;
        } else if (in_vectors / vector_size < stream_vector_registers) {
            UChar* const bytes = &written->vector_bytes[in_vectors / vector_size];
            *bytes = VG_MAX(*bytes, (in_vectors % vector_size / half_vector + 1) * half_vector);
            is_followed = True;
        }
    }
    return is_followed;
}

/// Returns whether it has an effect that we capture.
static Bool note_effects(const IRStmt* statement, struct Written* written) {
    switch (statement->tag) {
        case Ist_Put:
            return note_write(written, statement->Ist.Put.offset,
                              sizeofIRType(type_of(statement->Ist.Put.data)));
        case Ist_WrTmp: return statement->Ist.WrTmp.data->tag == Iex_Load;
        case Ist_Dirty: {
            const IRDirty* const call = statement->Ist.Dirty.details;
            for (Int at = 0; at < call->nFxState; ++at)
                if (call->fxState[at].fx != Ifx_Read)
                    note_write(written, call->fxState[at].offset, call->fxState[at].size);
            return True;
        }
        case Ist_Store:
        case Ist_StoreG:
        case Ist_LoadG:
        case Ist_CAS: return True;
        default: return False;
    }
}

/// By a fault, or by a jump.
static Bool may_leave(const IRStmt* statement) {
    if (statement->tag != Ist_WrTmp)
        return statement->tag != Ist_Put && statement->tag != Ist_NoOp &&
               statement->tag != Ist_IMark;
    const IRExpr* const value = statement->Ist.WrTmp.data;
    return value->tag == Iex_Load ||
           (value->tag == Iex_Binop && primopMightTrap(value->Iex.Binop.op));
}

static void copy_call(IRStmt* statement) {
    const IRDirty* const call = statement->Ist.Dirty.details;
    if (call->mFx == Ifx_Read || call->mFx == Ifx_Modify)
        capture_memory(slot_load, call->guard, call->mAddr, call->mSize);
    add(statement);
    if (call->mFx == Ifx_Write || call->mFx == Ifx_Modify)
        capture_memory(slot_store, call->guard, call->mAddr, call->mSize);
}

static void copy_statement(IRStmt* statement) {
    if (statement->tag == Ist_Dirty) return copy_call(statement);
    add(statement);
    if (statement->tag == Ist_WrTmp && statement->Ist.WrTmp.data->tag == Iex_Load) {
        capture_access(slot_load, NULL, statement->Ist.WrTmp.data->Iex.Load.addr,
                       IRExpr_RdTmp(statement->Ist.WrTmp.tmp));
    } else if (statement->tag == Ist_Store) {
        capture_access(slot_store, NULL, statement->Ist.Store.addr, statement->Ist.Store.data);
    } else if (statement->tag == Ist_StoreG) {
        const IRStoreG* const it = statement->Ist.StoreG.details;
        capture_access(slot_store, it->guard, it->addr, it->data);
    } else if (statement->tag == Ist_LoadG) {
        const IRLoadG* const it = statement->Ist.LoadG.details;
        IRType result = Ity_INVALID;
        IRType in_memory = Ity_INVALID;
        typeOfIRLoadGOp(it->cvt, &result, &in_memory);
        capture_memory(slot_load, it->guard, it->addr, sizeofIRType(in_memory));
    } else if (statement->tag == Ist_CAS) {
        const IRCAS* const it = statement->Ist.CAS.details;
        capture_atomic(it->addr, it->oldLo);
        if (it->oldHi != IRTemp_INVALID)
            capture_atomic(plus(it->addr, sizeofIRType(type_of(it->dataLo))), it->oldHi);
        store(constant((Addr)&has_run_an_atomic), IRExpr_Const(IRConst_U8(1)));
    }
}

/// Valgrind tests a bit of a register by storing that far below the stack, which no core does.
static Bool tests_a_register(const UChar* code, UInt length) {
    return length >= 3 && code[length - 3] == 0x0f && (code[length - 2] & 0xe7) == 0xa3 &&
           code[length - 1] >= 0xc0 && length <= 5 &&
           (length == 3 || code[0] == 0x66 || code[0] >> 4 == 4);
}

/// Moves the accesses of such an instruction to a place of ours.
static void copy_bit_test(IRStmt** first, IRStmt** end) {
    static ULong place;
    IRExpr* distance = NULL;
    for (IRStmt** at = first; at != end; ++at) {
        IRStmt* const it = *at;
        IRExpr** const address = it->tag == Ist_Store ? &it->Ist.Store.addr
                                 : it->tag == Ist_WrTmp && it->Ist.WrTmp.data->tag == Iex_Load
                                     ? &it->Ist.WrTmp.data->Iex.Load.addr
                                     : NULL;
        if (address != NULL) {
            if (distance == NULL)
                distance = computed(IRExpr_Binop(Iop_Sub64, constant((Addr)&place), *address));
            *address = computed(IRExpr_Binop(Iop_Add64, *address, distance));
        }
        add(it);
    }
}

static void note_completed(UInt count) {
    store(out.item, IRExpr_Const(IRConst_U32(out.number * stream_first_block_word + count)));
}

/// Of the statements from an instruction's mark up to `end`. It is the block's `nth`.
static void copy_instruction(IRStmt** first, IRStmt** end, UInt nth) {
    const ULong pc = (*first)->Ist.IMark.addr;
    const UChar sizes[] = {(*first)->Ist.IMark.len, 0};
    describe(&pc, sizeof pc);
    describe(sizes, sizeof sizes);
    out.slot_count = out.description + out.described - 1;
    describe((const void*)pc, sizes[0]);

    struct Written written = {};
    IRStmt** effects_end = first + 1;
    Bool is_risky = False;
    for (IRStmt** at = first; at != end; ++at) {
        if (note_effects(*at, &written)) effects_end = at + 1;
        is_risky |= may_leave(*at);
    }
    // It would take sixteen slots to say what the instruction itself does.
    if (sizes[0] == 3 && VG_(memcmp)((const void*)pc, "\xc5\xf8\x77", 3) == 0)
        written = (struct Written){};

    if (is_risky && nth != 0 && effects_end != first + 1) note_completed(nth);
    if (tests_a_register((const UChar*)pc, sizes[0])) {
        written.integers[(GUEST(guest_RSP) - GUEST(guest_RAX)) / sizeof(ULong)] = False;
        copy_bit_test(first, effects_end);
    } else {
        for (IRStmt** at = first; at != effects_end; ++at) copy_statement(*at);
    }
    capture_registers(&written);
    for (IRStmt** at = effects_end; at != end; ++at) {
        if ((*at)->tag == Ist_Exit) note_completed(nth + 1);
        add(*at);
    }
}

/// Returns the constant that must be set to the item's size, once that is known.
static IRConst* start_item(void) {
    IRExpr* const cursor = constant((Addr)&channel_cursor);
    IRDirty* const sending = unsafeIRDirty_0_N(0, "send_chunk", send_chunk, mkIRExprVec_0());
    IRExpr* const limit = loaded(Ity_I64, constant((Addr)&channel_limit));
    sending->guard = computed(IRExpr_Binop(Iop_CmpLT64U, limit, loaded(Ity_I64, cursor)));
    sending->mFx = Ifx_Modify;
    sending->mAddr = cursor;
    sending->mSize = sizeof channel_cursor;
    add(IRStmt_Dirty(sending));

    IRConst* const size = IRConst_U64(0);
    out.item = loaded(Ity_I64, cursor);
    out.item_size = sizeof(UInt);
    store(cursor, computed(IRExpr_Binop(Iop_Add64, out.item, IRExpr_Const(size))));
    note_completed(0);
    return size;
}

static IRStmt** next_instruction(IRStmt** from, IRStmt** end) {
    while (from != end && (*from)->tag != Ist_IMark) ++from;
    return from;
}

IRSB* instrument(IRSB* block) {
    tl_assert2(++out.number < most_blocks, "The program has too much code.");
    out.code = deepCopyIRSBExceptStmts(block);
    out.described = 0;
    IRStmt** const end = block->stmts + block->stmts_used;
    IRStmt** at = next_instruction(block->stmts, end);
    // Valgrind's check for code that has been overwritten comes first.
    for (IRStmt** check = block->stmts; check != at; ++check) add(*check);

    IRConst* const size = start_item();
    UInt count = 0;
    // An instruction that Valgrind cannot run has no length, and ends the block.
    while (at != end && (*at)->Ist.IMark.len != 0) {
        IRStmt** const next = next_instruction(at + 1, end);
        copy_instruction(at, next, count++);
        at = next;
    }
    for (; at != end; ++at) add(*at);
    note_completed(count);

    tl_assert(out.item_size <= longest_item);
    size->Ico.U64 = out.item_size;
    send_message(message_code, NULL, 0, out.description, out.described);
    return out.code;
}
