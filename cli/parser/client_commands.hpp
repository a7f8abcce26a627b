// The client's script has the same name as this program, and either may come first on PATH.
#pragma once

namespace wheelyard {

// Returns only if the command is not the client's. Throws InputError if it is, and PATH has no client.
void hand_on_to_client(int argc, const char* const* argv);

}  // namespace wheelyard
