#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "builder/cache/trim.hpp"
#include "builder/import_scratch.hpp"
#include "cli/amounts.hpp"
#include "cli/survey.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "store/audit.hpp"
#include "store/collect.hpp"

namespace wheelyard {
namespace {

constexpr const char* kDefaultUnused = "90d";

struct GcOptions {
  CommonOptions common;
  Strings kinds;
  std::string older_than;
  std::string unused_for;
  std::string max_size;
  std::string cache_budget;
  bool dry_run = false;

  bool takes(std::string_view kind) const { return kinds.empty() || std::ranges::count(kinds, kind) > 0; }
};

struct GcReport {
  Collection collection;
  Trimmed cache;
  std::int64_t being_read = 0;
};

std::optional<std::int64_t> age_option(std::string_view flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  return read_seconds(flag, text);
}

Retention read_retention(const GcOptions& options) {
  const Strings known{"wheels", "logs", "cache"};
  for (const std::string& kind : options.kinds) {
    if (std::ranges::count(known, kind) > 0) continue;
    throw InputError("gc does not collect " + quote(kind), "name any of " + join(known, ", "));
  }
  const bool has_rule =
      !(options.older_than + options.unused_for + options.max_size + options.cache_budget).empty();
  return {.older_than = age_option("--older-than", options.older_than),
          .unused_for = age_option("--unused-for", has_rule ? options.unused_for : kDefaultUnused),
          .max_size = options.max_size.empty() ? std::nullopt
                                               : std::optional(read_size("--max-size", options.max_size)),
          .wheels = options.takes("wheels"),
          .logs = options.takes("logs")};
}

// The cache knows only when an entry was last used, so that stands for its age too.
TrimRules read_cache_rules(const GcOptions& options, const Retention& retention) {
  TrimRules rules{.dry_run = options.dry_run};
  if (const auto age = std::max(retention.older_than, retention.unused_for))
    rules.unused_since = now() - *age + 1;
  if (!options.cache_budget.empty()) rules.budget = read_cache_budget(options.cache_budget);
  return rules;
}

std::int64_t freed_bytes(const GcReport& report) {
  std::int64_t bytes = report.cache.bytes_before - report.cache.bytes_after;
  for (const Garbage& garbage : report.collection.garbage) bytes += garbage.holding.size;
  return bytes;
}

Json to_json(const GcReport& report, bool dry_run) {
  Json view = {{"dry_run", dry_run},
               {"wheels", Json::array()},
               {"logs", Json::array()},
               {"cache", Json::array()},
               {"freed_bytes", freed_bytes(report)},
               {"kept_bytes", report.collection.kept_bytes},
               {"being_read", report.being_read}};
  for (const auto& [holding, reason] : report.collection.garbage) {
    Json entry = {
        {"size", holding.size}, {"last_used", format_time(holding.used)}, {"reason", to_string(reason)}};
    const bool is_wheel = holding.kind == Holding::Kind::wheel;
    entry[is_wheel ? "filename" : "cell"] = holding.name;
    if (!is_wheel) entry["attempt_id"] = holding.id;
    view[is_wheel ? "wheels" : "logs"].push_back(std::move(entry));
  }
  for (const auto& [name, bytes, used] : report.cache.removed) {
    view["cache"].push_back({{"name", name}, {"size", bytes}, {"last_used", format_time(used)}});
  }
  return view;
}

void print(const GcReport& report, const Retention& retention, bool dry_run) {
  const char* verb = dry_run ? "would collect" : "collected";
  for (const auto& [holding, reason] : report.collection.garbage) {
    const std::string what = holding.kind == Holding::Kind::wheel
                                 ? holding.name
                                 : fmt::format("attempt {} at {}", holding.id, holding.name);
    fmt::print("{} {} ({}, {})\n", verb, what, format_size(holding.size), to_string(reason));
  }
  for (const TrimmedEntry& entry : report.cache.removed) {
    fmt::print("{} cache/{} ({})\n", verb, entry.name, format_size(entry.bytes));
  }
  const std::int64_t kept = report.collection.kept_bytes;
  fmt::print("{} {} in all; {} of wheels and logs stay\n", verb, format_size(freed_bytes(report)),
             format_size(kept));
  if (retention.max_size && kept > *retention.max_size) {
    fmt::print("that is over --max-size: a wheel that a cell serves stays until it is replaced or yanked\n");
  }
  if (report.being_read > 0) {
    fmt::print("wheels still being downloaded: {}; the next gc or publish frees their space\n",
               report.being_read);
  }
}

int gc(const GcOptions& options) {
  const Retention retention = read_retention(options);
  const TrimRules cache_rules = read_cache_rules(options, retention);
  require_yard(options.common.data);
  Yard yard(options.common.data);
  GcReport report{find_garbage(yard, retention)};
  // First, since on a full disk this makes the room that the rest needs.
  if (options.takes("cache")) report.cache = trim_cache(yard.folder() / "cache", cache_rules);
  if (!options.dry_run) {
    if (const size_t entries = report.cache.removed.size(); entries > 0) {
      record_act(yard, local_actor(), "gc", fmt::format("entries of the cache: {}", entries));
    }
    ImportScratch::sweep(yard.folder());
    report.collection = remove_garbage(yard, std::move(report.collection));
    report.being_read = reclaim_space(yard);
  }
  if (options.common.json) {
    fmt::print("{}\n", dump(to_json(report, options.dry_run), 2));
  } else {
    print(report, retention, options.dry_run);
  }
  return 0;
}

}  // namespace

Command gc_command() {
  const auto options = std::make_shared<GcOptions>();
  return {
      "gc",
      "Delete superseded and yanked wheels, old logs and cache entries; never a wheel that a cell serves",
      {{"KIND", &options->kinds, "Only these: wheels, logs, cache"},
       {"--older-than", &options->older_than, "Take what was made this long ago, as in 30d"},
       {"--unused-for", &options->unused_for,
        fmt::format("Take what nobody has used for this long. Without any other rule: {}", kDefaultUnused)},
       {"--max-size", &options->max_size,
        "Take the least recently used until wheels and logs fit, as in 200GB"},
       {"--cache-budget", &options->cache_budget, "The same for the cache, as in 50GB"},
       {"-n,--dry-run", &options->dry_run, "Only list what would go"},
       options->common.data_argument(),
       options->common.json_argument()},
      [options] { return gc(*options); }};
}

}  // namespace wheelyard
