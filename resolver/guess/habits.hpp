// How each package's setup.py names the wheel that it guesses, from data/guesses.yaml.
#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"
#include "core/pep/names.hpp"
#include "core/torch/axes.hpp"

namespace wheelyard {

struct GuessHabit {
  std::string name;  // of the file, with placeholders
  // The first glob that matches a CUDA release gives the name's {cuda}.
  std::vector<std::pair<std::string, std::string>> cuda_tokens;

  // It may hold placeholders too.
  std::string cuda_token(Cuda cuda) const;
  bool says_cpu() const { return contains(name, "{arch}"); }
};

GuessHabit guess_habit(const PackageName& package, const Version& version);

}  // namespace wheelyard
