#include "builder/attempt/compile.hpp"

#include <nlohmann/json.hpp>

#include "builder/host/step_user.hpp"

namespace wheelyard {

Json describe_build(const BuildRequest& request, const FetchedSource& source,
                    const std::string& compilers_id) {
  const BuildInputs& inputs = request.inputs;
  const Recipe& recipe = *inputs.recipe;
  const int jobs = request.job_count();

  Environment env;
  for (const Environment& templates : {recipe.env, inputs.has_cuda() ? recipe.cuda_env : Environment()}) {
    for (const auto& [name, value] : templates) env[name] = inputs.filled({value}, jobs).front();
  }
  for (const auto& [name, value] : recipe.literal_env) env[name] = value;
  if (request.workarounds.jobs) env["MAX_JOBS"] = std::to_string(jobs);

  Json gpus = Json::array();
  for (const Gpu& gpu : inputs.gpus)
    gpus.push_back({{"code", gpu.code()}, {"version", Gpu{gpu.number, gpu.suffix}.str()}, {"ptx", gpu.ptx}});
  const std::optional<int> standard = request.workarounds.cxx_standard;
  return {{"version", inputs.cell.version.str()},
          {"subdir", recipe.source.subdir},
          {"backend", source.backend},
          {"backend_path", source.backend_path},
          {"build_requires", source.build_requirements},
          {"env", env},
          {"torch_id", inputs.cell.flavour.str()},
          {"arch", to_string(inputs.cell.arch)},
          {"is_cross", inputs.cell.arch != host_arch()},
          {"triplet", gcc_triplet(inputs.cell.arch)},
          {"compilers_id", compilers_id},
          {"has_cuda", inputs.has_cuda()},
          {"has_torch", recipe.links_torch},
          {"gpus", gpus},
          {"jobs", jobs},
          {"memory_per_job_mb", recipe.memory_per_job_mb},
          {"cxx_standard", standard ? Json(*standard) : Json()},
          {"use_cache", request.use_cache},
          {"unity_build", request.use_cache && recipe.join_files},
          {"pythons_left", request.pythons_left}};
}

std::variant<Compiled, MissingRequirements> compile(StepContext& context, const BuildRequest& request,
                                                    const FetchedSource& source, const Toolchain& toolchain) {
  // Per package, since a package's code can write to it.
  const Path objects = context.cache / "objects" / request.inputs.cell.package.str();
  make_step_folder(objects.parent_path());
  context.leases->add(objects);
  make_step_folder(objects);

  Step step{
      .program = "compile.py", .mounts = toolchain.mounts, .wheel_folder = context.scratch / "compiled"};
  step.mounts.push_back({source.folder, Place::source});
  step.mounts.push_back({objects, Place::objects, true});
  const Json result = run_step(context, step, describe_build(request, source, toolchain.compilers_id));
  if (result.contains("error") && result.contains("missing"))
    return MissingRequirements{result.at("missing").get<Strings>()};
  require_success(result);

  Compiled compiled{result.at("wheel").get<std::string>()};
  // The package's code could have written the result, so only known names are taken from it.
  for (const char* name :
       {"cached", "device_code", "joined", "machine_code", "precompiled_header", "without_python"}) {
    const int files = result.value("shortcuts", Json::object()).value(name, 0);
    if (files > 0) compiled.shortcuts[name] = files;
  }
  return compiled;
}

}  // namespace wheelyard
