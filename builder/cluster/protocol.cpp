#include "builder/cluster/protocol.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/json.hpp"
#include "store/columns.hpp"

namespace wheelyard {

NLOHMANN_JSON_SERIALIZE_ENUM(Arch, {{Arch::x86_64, "x86_64"}, {Arch::aarch64, "aarch64"}})
NLOHMANN_JSON_SERIALIZE_ENUM(GpuUse, {{GpuUse::none, "none"}, {GpuUse::later, "later"}, {GpuUse::now, "now"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Source::Kind, {{Source::Kind::index, "index"},
                                            {Source::Kind::path, "path"},
                                            {Source::Kind::git, "git"},
                                            {Source::Kind::url, "url"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PodNeeds, arch, gpu, cores, memory_mb)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bounds, time_limit_minutes, disk_limit_mb, cache_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Terms, needs, killed_at_mb, bounds, use_cache)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, kind, location, ref, subdir, sha256)

namespace {

template <typename Parser>
auto parsed(const Parser& parse, const Json& text) {
  auto value = parse(text.get<std::string>());
  if (!value) throw InputError(quote(text.get<std::string>()) + " cannot be read");
  return *std::move(value);
}

template <typename Value>
std::vector<Value> parsed_list(const Json& texts) {
  std::vector<Value> values;
  for (const Json& text : texts) values.push_back(parsed(Value::parse, text));
  return values;
}

// Patches may hold any bytes, and JSON only UTF-8.
Json patch_json(const Patch& patch) {
  return {{"name", patch.name}, {"bytes", std::vector<std::uint8_t>(patch.text.begin(), patch.text.end())}};
}

Json settings_json(const BuildSettings& settings) {
  // Naming every member makes a new one fail to compile until pods get it too.
  const auto& [source, env, system, requirements, patches, toolkit, gcc, links_torch, join_files,
               reuse_across_torch, test, gpu_test] = settings;
  Json json = {{"source", source},         {"env", env},   {"system", system},
               {"requires", requirements}, {"test", test}, {"gpu_test", gpu_test},
               {"patches", Json::array()}};
  for (const Patch& patch : patches) json["patches"].push_back(patch_json(patch));
  if (toolkit) json["toolkit"] = toolkit->str();
  if (gcc) json["gcc"] = *gcc;
  if (links_torch) json["links_torch"] = *links_torch;
  if (join_files) json["join_files"] = *join_files;
  json["reuse_across_torch"] = reuse_across_torch;
  return json;
}

BuildSettings read_settings(const Json& json) {
  BuildSettings settings{.source = json.at("source").get<Source>(),
                         .env = json.at("env").get<Environment>(),
                         .system = json.at("system").get<Strings>(),
                         .requirements = json.at("requires").get<Strings>(),
                         .test = json.at("test").get<std::string>(),
                         .gpu_test = json.at("gpu_test").get<std::string>()};
  for (const Json& patch : json.at("patches")) {
    const auto bytes = patch.at("bytes").get<std::vector<std::uint8_t>>();
    settings.patches.push_back(
        {patch.at("name").get<std::string>(), std::string(bytes.begin(), bytes.end())});
  }
  if (json.contains("toolkit")) settings.toolkit = parsed(Cuda::parse, json["toolkit"]);
  if (json.contains("gcc")) settings.gcc = json["gcc"].get<int>();
  if (json.contains("links_torch")) settings.links_torch = json["links_torch"].get<bool>();
  if (json.contains("join_files")) settings.join_files = json["join_files"].get<bool>();
  settings.reuse_across_torch = json.at("reuse_across_torch").get<bool>();
  return settings;
}

Json spec_json(const Spec& spec) {
  return {{"cell", spec.cell.str()},
          {"key", spec.key()},
          {"cxx11abi", spec.cxx11abi},
          {"settings", settings_json(*spec.settings)},
          {"source_digest", spec.source_digest},
          {"gpus", spellings(spec.gpus)},
          {"default_gpus", spec.default_gpus}};
}

Spec read_spec(const Json& json) {
  Spec spec{.cell = parsed(Cell::parse, json.at("cell")),
            .cxx11abi = json.at("cxx11abi").get<bool>(),
            .settings = std::make_shared<const BuildSettings>(read_settings(json.at("settings"))),
            .source_digest = json.at("source_digest").get<std::string>(),
            .gpus = parsed_list<Gpu>(json.at("gpus")),
            .default_gpus = json.at("default_gpus").get<bool>()};
  if (json.at("key") != spec.key()) throw InputError("the spec does not have its key");
  return spec;
}

Json catalogue_json(const Catalogue& catalogue) {
  Json json = {{"builds", Json::array()}, {"releases", Json::array()}};
  for (const TorchBuild& build : catalogue.builds) {
    json["builds"].push_back({{"flavour", build.flavour.str()},
                              {"arch", build.arch},
                              {"pythons", spellings(build.pythons)},
                              {"cxx11abi", build.cxx11abi},
                              {"is_default", build.is_default},
                              {"min_gcc", build.min_gcc},
                              {"gpus", spellings(build.gpus)},
                              {"index", build.index},
                              {"wheels", Strings(build.wheels.begin(), build.wheels.end())}});
  }
  for (const CudaRelease& release : catalogue.releases) {
    json["releases"].push_back({{"cuda", release.cuda.str()},
                                {"gcc", release.gcc},
                                {"max_gcc", release.max_gcc},
                                {"has_toolkit", release.has_toolkit},
                                {"gpus", spellings(release.gpus)}});
  }
  return json;
}

Catalogue read_catalogue(const Json& json) {
  Catalogue catalogue = Catalogue::shipped();
  for (const Json& build : json.at("builds")) {
    const auto wheels = build.at("wheels").get<Strings>();
    catalogue.put(TorchBuild{.flavour = parsed(Flavour::parse, build.at("flavour")),
                             .arch = build.at("arch").get<Arch>(),
                             .pythons = parsed_list<Python>(build.at("pythons")),
                             .cxx11abi = build.at("cxx11abi").get<bool>(),
                             .is_default = build.at("is_default").get<bool>(),
                             .min_gcc = build.at("min_gcc").get<int>(),
                             .gpus = parsed_list<Gpu>(build.at("gpus")),
                             .index = build.at("index").get<std::string>(),
                             .wheels = std::vector<Path>(wheels.begin(), wheels.end())});
  }
  for (const Json& release : json.at("releases")) {
    catalogue.put(CudaRelease{.cuda = parsed(Cuda::parse, release.at("cuda")),
                              .gcc = release.at("gcc").get<int>(),
                              .max_gcc = release.at("max_gcc").get<int>(),
                              .has_toolkit = release.at("has_toolkit").get<bool>(),
                              .gpus = parsed_list<Gpu>(release.at("gpus"))});
  }
  return catalogue;
}

Json wheel_json(const WheelRecord& wheel) {
  const Fit& fit = wheel.fit;
  return {{"filename", wheel.filename}, {"sha256", wheel.sha256},   {"provenance", wheel.provenance},
          {"cell", fit.cell.str()},     {"cxx11abi", fit.cxx11abi}, {"evidence", to_string(fit.evidence)},
          {"notes", fit.notes},         {"spec_key", fit.spec_key}, {"test_key", fit.test_key}};
}

WheelRecord read_wheel_record(const Json& json) {
  if (contains(json.at("filename").get<std::string>(), "/")) throw InputError("a wheel's name has a slash");
  WheelRecord wheel;
  wheel.filename = parsed(WheelName::parse, json.at("filename")).str();
  wheel.sha256 = json.at("sha256").get<std::string>();
  wheel.provenance = json.value("provenance", "");
  wheel.fit.cell = parsed(Cell::parse, json.at("cell"));
  wheel.fit.cxx11abi = json.value("cxx11abi", true);
  wheel.fit.evidence = parsed(parse_evidence, json.at("evidence"));
  wheel.fit.notes = json.value("notes", Strings());
  wheel.fit.spec_key = json.value("spec_key", "");
  wheel.fit.test_key = json.value("test_key", "");
  return wheel;
}

// The lists and records of an attempt travel in the form that the yard keeps them in.
// Members are assigned, since g++ 12 frees a nested aggregate twice if a later initializer throws.
WorkReport read_report(const Json& json) {
  WorkReport report;
  Attempt& attempt = report.attempt;
  attempt.outcome = parsed(parse_outcome, json.at("outcome"));
  attempt.progress.step = json.value("step", "");
  attempt.progress.files_done = json.value("files_done", 0);
  attempt.progress.files_total = json.value("files_total", 0);
  attempt.reason = json.value("reason", "");
  attempt.steps = decode_steps(json.value("steps", "[]"));
  attempt.toolchain = json.value("toolchain", Environment());
  attempt.repairs = json.value("repairs", Strings());
  attempt.shortcuts = json.value("shortcuts", std::map<std::string, int>());
  report.out_of_memory = json.value("out_of_memory", false);
  report.is_the_server_s = json.value("is_the_server_s", false);
  if (json.contains("diagnosis"))
    report.attempt.diagnosis = decode_diagnosis(json["diagnosis"].get<std::string>());
  if (json.contains("wheel")) report.wheel = read_wheel_record(json["wheel"]);
  return report;
}

WorkOrder read_order(const Json& json) {
  WorkOrder order{.token = json.at("token").get<std::string>(),
                  .spec = read_spec(json.at("spec")),
                  .catalogue = read_catalogue(json.at("catalogue")),
                  .terms = json.at("terms").get<Terms>(),
                  .repairs = json.at("repairs").get<Strings>(),
                  .pythons_left = json.at("pythons_left").get<int>(),
                  .least_build_number = json.at("least_build_number").get<std::int64_t>()};
  for (const Json& wheel : json.at("wheels")) order.wheels.push_back(read_wheel_record(wheel));
  return order;
}

template <typename Reader>
auto read_message(std::string_view message, const Reader& read) {
  constexpr int kDeepest = 16;
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kDeepest) throw InputError("it is nested too deeply");
    return true;
  };
  try {
    return read(Json::parse(message, limit_depth));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("a message between server and worker cannot be read: {}", error.what()),
                     "run the same version of wheelyard in the server and in the pod template");
  }
}

}  // namespace

std::string to_message(const Terms& terms) {
  return dump(Json(terms));
}

std::string to_message(const WorkOrder& order) {
  Json wheels = Json::array();
  for (const WheelRecord& wheel : order.wheels) wheels.push_back(wheel_json(wheel));
  return dump({{"token", order.token},
               {"spec", spec_json(order.spec)},
               {"catalogue", catalogue_json(order.catalogue)},
               {"terms", order.terms},
               {"repairs", order.repairs},
               {"pythons_left", order.pythons_left},
               {"least_build_number", order.least_build_number},
               {"wheels", wheels}});
}

std::string to_message(const WorkReport& report) {
  const Attempt& attempt = report.attempt;
  Json json = {{"outcome", to_string(attempt.outcome)},
               {"step", attempt.progress.step},
               {"files_done", attempt.progress.files_done},
               {"files_total", attempt.progress.files_total},
               {"reason", attempt.reason},
               {"steps", encode(attempt.steps)},
               {"toolchain", attempt.toolchain},
               {"repairs", attempt.repairs},
               {"shortcuts", attempt.shortcuts},
               {"out_of_memory", report.out_of_memory},
               {"is_the_server_s", report.is_the_server_s}};
  if (attempt.diagnosis) json["diagnosis"] = *encode(attempt.diagnosis);
  if (report.wheel) json["wheel"] = wheel_json(*report.wheel);
  return dump(json);
}

Terms parse_terms(std::string_view message) {
  return read_message(message, [](const Json& json) { return json.get<Terms>(); });
}

WorkOrder parse_order(std::string_view message) {
  return read_message(message, read_order);
}

WorkReport parse_report(std::string_view message) {
  return read_message(message, read_report);
}

Attempt with_report(Attempt attempt, const WorkReport& report, const Terms& terms) {
  Attempt merged = report.is_the_server_s ? attempt : report.attempt;
  merged.id = attempt.id;
  merged.cell = attempt.cell;
  merged.spec_key = attempt.spec_key;
  merged.test_key = attempt.test_key;
  merged.started = attempt.started;
  merged.outcome = report.attempt.outcome;
  merged.reason = report.attempt.reason;
  std::erase_if(merged.repairs, is_memory_repair);
  const int killed_at_mb =
      report.out_of_memory ? terms.needs.memory_mb / terms.needs.cores : terms.killed_at_mb;
  if (killed_at_mb > 0) merged.repairs.push_back(memory_repair(killed_at_mb));
  return merged;
}

}  // namespace wheelyard
