#include "store/upkeep/retention.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace wheelyard {
namespace {

// Makes an attempt as needed, as young and as recently used as its wheels, so that no rule takes it first.
void tie_logs_to_wheels(std::vector<StoredItem>& items) {
  std::map<AttemptId, StoredItem*> logs;
  for (StoredItem& item : items) {
    if (item.kind == StoredItem::Kind::log) logs[item.id] = &item;
  }
  for (const StoredItem& wheel : items) {
    if (!wheel.attempt || !logs.contains(*wheel.attempt)) continue;
    StoredItem& log = *logs[*wheel.attempt];
    log.needed = log.needed || wheel.needed;
    log.made = std::max(log.made, wheel.made);
    log.used = std::max(log.used, wheel.used);
  }
}

std::optional<Garbage::Reason> expiry(const StoredItem& item, const Retention& retention, UnixTime now) {
  if (retention.older_than && now - item.made < *retention.older_than) return std::nullopt;
  if (retention.unused_for && now - item.used < *retention.unused_for) return std::nullopt;
  if (retention.unused_for) return Garbage::Reason::unused;
  return retention.older_than ? std::optional(Garbage::Reason::old) : std::nullopt;
}

}  // namespace

std::string to_string(Garbage::Reason reason) {
  constexpr std::array kNames{"old", "unused", "over-budget"};
  return kNames.at(static_cast<size_t>(reason));
}

std::vector<Garbage> choose_garbage(std::vector<StoredItem> items, const Retention& retention, UnixTime now) {
  for (StoredItem& item : items) {
    if (!(item.kind == StoredItem::Kind::wheel ? retention.wheels : retention.logs)) item.needed = true;
  }
  tie_logs_to_wheels(items);
  std::ranges::sort(items, {}, [](const StoredItem& one) { return std::tuple(one.used, one.kind, one.id); });

  std::int64_t left = 0;
  for (const StoredItem& item : items) {
    if (item.needed || !expiry(item, retention, now)) left += item.size;
  }
  std::vector<Garbage> garbage;
  for (StoredItem& item : items) {
    if (item.needed) continue;
    auto reason = expiry(item, retention, now);
    if (!reason && retention.max_size && left > *retention.max_size) {
      reason = Garbage::Reason::over_budget;
      left -= item.size;
    }
    if (reason) garbage.push_back({std::move(item), *reason});
  }
  return garbage;
}

}  // namespace wheelyard
