// `allow`: what a request may add to a yard without anybody's approval.
#pragma once

#include "base/text.hpp"
#include "core/matrix/settings.hpp"
#include "core/pep/names.hpp"

namespace wheelyard {

struct Allow {
  bool recipes = false;
  Strings names;  // globs
  Strings urls;   // globs over git URLs

  bool empty() const { return !recipes && names.empty() && urls.empty(); }
  bool matches(const PackageName& package) const;
  bool matches(const Source& source) const;
};

// Throws InputError, as "FILE:LINE: cause".
Allow read_allow(const Yaml& list);

// Whether it is a git URL that can only mean what it seems to: without credentials, escapes or `..`.
bool is_plain_git_url(const Source& source);

}  // namespace wheelyard
