// Names the cause of a failure from its log. The causes are data: data/causes.yaml.
#pragma once

#include <memory>

#include "core/state/attempt.hpp"

namespace wheelyard {

// Whom a remedy is for: an operator, in matrix.yaml's terms, or someone building on their own machine.
enum class Audience { yard, own_machine };

// Takes a log in blocks of any size, in bounded memory.
class Diagnoser {
 public:
  Diagnoser();
  ~Diagnoser();

  void feed(std::string_view block);
  Diagnosis finish(Audience audience);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Throws InputError for a log that starts as UTF-16 or an archive does, which would read as one with no
// error.
void require_plain_text(std::string_view start, const std::string& source);

// For a cause that is known without a log, as the gate's are.
Diagnosis describe_cause(std::string_view cause, Strings evidence, Audience audience);

}  // namespace wheelyard
