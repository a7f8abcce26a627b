// What the kernel knows of the client at the other end of a TCP socket.
#pragma once

#include <chrono>

namespace wheelyard {

// Also true of a client that has closed only its sending half.
bool has_left(int socket);

// The kernel takes megabytes at once, so a slow client goes on receiving long after a write has ended.
std::chrono::steady_clock::time_point last_sent(int socket);

// Probes keep a silent connection alive in a NAT, and find a client whose machine has gone.
void probe_while_silent(int socket);

}  // namespace wheelyard
