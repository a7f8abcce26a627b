#pragma once

namespace wheelyard {

// A seccomp program, as bwrap reads it. Like Docker's own profile, it denies what namespaces do not cover:
// the user's keyrings, sockets to a hypervisor, further namespaces, and the kernel's widest doors.
// It is written to the start of an empty file. Throws Fault.
void write_system_call_filter(int descriptor);

}  // namespace wheelyard
