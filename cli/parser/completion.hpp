// Shell completion, from the commands' own descriptions. The scripts in packaging/completion ask for it.
#pragma once

#include "cli/parser/command.hpp"

namespace wheelyard {

// `words` follow the program's name, and the last is being typed. Gives a line, WORD<tab>HELP, for each
// command or flag that fits there; none where a value belongs.
std::string completions(const std::vector<Command>& commands, Strings words);

}  // namespace wheelyard
