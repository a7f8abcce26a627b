#include "cli/build_options.hpp"

#include <fmt/core.h>

#include "cli/signals.hpp"
#include "core/error.hpp"
#include "core/quantity.hpp"
#include "core/sha256.hpp"

namespace wheelyard {

void require_range(const char* flag, int value, int least, int most) {
  if (value >= least && value <= most) return;
  throw InputError(fmt::format("{} {} is out of range", flag, value),
                   fmt::format("give a number from {} to {}", least, most));
}

std::int64_t read_size(std::string_view flag, const std::string& text) {
  if (const auto bytes = parse_size(text)) return *bytes;
  throw InputError(fmt::format("{} {} is not a size", flag, quote(text)), "write it like 500MB or 1.5TB");
}

std::int64_t read_cache_budget(const std::string& text) {
  return read_size("--cache-budget", parse_count(text) ? text + "GB" : text);
}

std::string owner_label(const Yard& yard) {
  return sha256_hex(yard.id() + yard.folder().string()).substr(0, 16);
}

void BuildOptions::add_arguments(std::vector<Argument>& arguments) {
  arguments.insert(
      arguments.end(),
      {{"--cores", &capacity.cores, "Cores that builds plan for"},
       {"--memory", &capacity.memory_mb, "Memory for builds, in MiB"},
       {"--time-limit", &time_limit_minutes, "Minutes after which a step is stopped"},
       {"--disk-limit", &disk_limit_mb, "What a step may write, in MiB"},
       {"--cache-budget", &cache_budget, "What the cache is trimmed to after each attempt"},
       {"--no-cache", &no_cache, "Take no shortcut: share no object or wheel, and join no files"},
       sandbox.kind_argument(),
       sandbox.base_argument()});
}

void BuildOptions::check() const {
  require_range("--cores", capacity.cores, 1, 4096);
  require_range("--memory", capacity.memory_mb, 256, 100'000'000);
  require_range("--time-limit", time_limit_minutes, 1, 1'000'000);
  require_range("--disk-limit", disk_limit_mb, 100, 100'000'000);
  read_cache_budget(cache_budget);
  sandbox.choice();
}

std::unique_ptr<Executor> BuildOptions::make_executor(Yard& yard) const {
  const Path cache = usable_cache(yard.folder());
  const Limits limits = step_limits(capacity, bounds());
  return std::make_unique<LocalExecutor>(
      yard, open_sandbox(sandbox.choice(), cache, owner_label(yard), StopSignal::has_come), limits,
      !no_cache);
}

}  // namespace wheelyard
