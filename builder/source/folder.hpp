// A source that is a folder on this machine.
#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace wheelyard {

// The paths of its files and links, relative and sorted. Version control, virtual environments, yards and
// what earlier builds left are not part of it. Throws InputError if it cannot be read.
Strings source_files(const Path& folder);

// Changes with any name, content or execute bit among `source_files`, and with nothing else.
std::string folder_digest(const Path& folder);
// Much cheaper, from sizes and times: if it has not changed, neither has the digest.
std::string folder_fingerprint(const Path& folder);

void copy_source(const Path& folder, const Path& to);

}  // namespace wheelyard
