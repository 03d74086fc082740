// Makes each block of the program write its own run into the channel.
#pragma once

#include "core.h"

/// Set by every atomic instruction.
extern UChar has_run_an_atomic;

/// Makes Valgrind keep each instruction's effects apart, and in their order.
void keep_instructions_apart(void);

IRSB* instrument(IRSB* block);

/// Of a register's place among Valgrind's, from rax on.
extern const UChar dwarf_numbers[];
