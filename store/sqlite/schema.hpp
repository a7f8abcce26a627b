// The format of yard.db. Its SQL is in data/formats.
#pragma once

#include "store/sqlite/database.hpp"

namespace wheelyard {

// The SQL that leads from each format to the next, starting from an empty file. A yard's format is how many
// of these it has had. Released ones never change, and none rewrites chunks.
std::span<const std::string> migrations();

// 0 for an empty file. Throws Error if it is something else, or of a format after `newest`.
size_t checked_format(Database& database, size_t newest = migrations().size());

// Makes an empty file a yard, or brings a yard to the last format, in one transaction. Throws Error before
// any write if the file is something else, or of a later format.
void migrate(Database& database, std::span<const std::string> steps = migrations());

}  // namespace wheelyard
