// Valgrind's interface for tools, and the few names of its core that we need beyond that.
#pragma once

#include <pub_tool_basics.h>
// The others need that one first.
#include <libvex_guest_amd64.h>
#include <pub_tool_aspacemgr.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_options.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

/// Moves a descriptor out of the program's reach, and closes it on `exec`.
extern Int VG_(safe_fd)(Int descriptor);
extern SysRes VG_(am_shared_mmap_file_float_valgrind)(SizeT size, UInt access, Int descriptor,
                                                      Off64T offset);
extern Bool VG_(clo_trace_children);
extern UWord* VG_(client_auxv);

#define GUEST(member) ((Int)offsetof(VexGuestAMD64State, member))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
