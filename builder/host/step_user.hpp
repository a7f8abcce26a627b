// The user that steps run as, and its files.
#pragma once

#include "base/files.hpp"

namespace wheelyard {

struct User {
  unsigned uid = 0;
  unsigned gid = 0;
};

// This program's user or, in place of root, nobody.
User step_user();
// Makes a folder that steps can write to. Throws Fault.
void make_step_folder(const Path& folder);
// Hands a file or a whole folder that this program wrote to the steps' user.
void give_to_steps(const Path& path);

}  // namespace wheelyard
