// Decides what `gc` takes. Pure: store/upkeep/collect.cpp gathers the facts and acts.
#pragma once

#include "core/state/wheel_index.hpp"

namespace wheelyard {

struct Retention {
  // In seconds. With both, a thing must be that old and that long unused.
  std::optional<std::int64_t> older_than;
  std::optional<std::int64_t> unused_for;
  // For wheels and logs together. Beyond it the least recently used go, whatever their age.
  std::optional<std::int64_t> max_size;
  bool wheels = true;
  bool logs = true;
};

// A wheel, or an attempt with its log.
struct StoredItem {
  enum class Kind { wheel, log };
  Kind kind = Kind::wheel;
  std::int64_t id = 0;
  std::string name;  // a wheel's file name, or an attempt's cell
  std::int64_t size = 0;
  UnixTime made = 0;
  UnixTime used = 0;
  bool needed = false;               // no rule takes it
  std::optional<AttemptId> attempt;  // that built the wheel, and stays as long as it does
};

struct Garbage {
  enum class Reason { old, unused, over_budget };
  StoredItem item;
  Reason reason = Reason::old;
};

std::string to_string(Garbage::Reason reason);  // "over-budget"

// Least recently used first.
std::vector<Garbage> choose_garbage(std::vector<StoredItem> items, const Retention& retention, UnixTime now);

}  // namespace wheelyard
