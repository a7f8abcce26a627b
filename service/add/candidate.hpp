// One package that `add` considers.
#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "core/plan/pins.hpp"

namespace wheelyard {

struct AddCandidate {
  enum class Result {
    open,
    added,
    present,    // the matrix has it already
    installed,  // it needs no compiling, so installers take it as it is
    skipped,
    failed,
  };

  std::string text;  // in pip's syntax
  std::string
      where;  // in a file, from which only what needs compiling is taken; empty if it was asked for by name
  Result result = Result::open;
  std::string reason;
  bool is_mistaken = false;  // it failed for what it says, and not for what it is

  PackageSpec spec;
  Description description;
  Pins pins;                       // for the yard, if it is added
  std::optional<size_t> position;  // among the matrix's packages

  void settle(Result how, std::string why) {
    result = how;
    reason = std::move(why);
  }
  void fail(const Error& error) {
    settle(Result::failed, error.sentence());
    is_mistaken = dynamic_cast<const InputError*>(&error) != nullptr;
  }
};

}  // namespace wheelyard
