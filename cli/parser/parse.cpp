#include <cstdio>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/assets.hpp"
#include "base/error.hpp"
#include "cli/parser/client_commands.hpp"
#include "cli/parser/command.hpp"
#include "cli/parser/completion.hpp"

namespace wheelyard {
namespace {

constexpr int kWorkFailed = 1;
constexpr int kWrongInput = 2;

struct AddArgument {
  CLI::App& app;
  const Argument& argument;

  CLI::Option* operator()(bool* flag) const { return app.add_flag(argument.name, *flag, argument.help); }
  CLI::Option* operator()(Strings* list) const { return app.add_option(argument.name, *list, argument.help); }
  CLI::Option* operator()(const TextReader& reader) const {
    return app.add_option_function<std::string>(argument.name, reader.read, argument.help)
        ->default_str(reader.shown_default);
  }
  CLI::Option* operator()(Path* path) const {
    return (*this)(TextReader{[path](const std::string& text) { *path = text; }, *path});
  }
  template <typename Value>
  CLI::Option* operator()(Value* value) const {
    return app.add_option(argument.name, *value, argument.help)->capture_default_str();
  }
};

void add_commands(CLI::App& parent, const std::vector<Command>& commands, const Command*& chosen) {
  if (!commands.empty()) parent.require_subcommand(1);
  for (const Command& command : commands) {
    CLI::App& app = *parent.add_subcommand(command.name, command.help);
    for (const Argument& argument : command.arguments) {
      std::visit(AddArgument{app, argument}, argument.target)->required(argument.required);
    }
    if (command.run) app.callback([&] { chosen = &command; });
    add_commands(app, command.subcommands, chosen);
  }
}

void require_known_command(const std::vector<Command>& commands, std::string_view word) {
  Strings names;
  for (const Command& command : commands) names.push_back(command.name);
  if (word.starts_with('-') || std::ranges::count(names, word) > 0) return;
  const auto nearest = nearest_spelling(word, names);
  throw InputError("there is no command " + quote(word),
                   nearest ? fmt::format("did you mean `{}`?", *nearest) : "use one of " + join(names, ", "));
}

}  // namespace

int report_error(const std::exception& error) {
  std::string text = fmt::format("error: {}\n", error.what());
  const auto* own = dynamic_cast<const Error*>(&error);
  if (own != nullptr && !own->hint().empty()) text += fmt::format("hint: {}\n", own->hint());
  std::fputs(text.c_str(), stderr);  // fmt would throw if it cannot write
  return dynamic_cast<const InputError*>(&error) != nullptr ? kWrongInput : kWorkFailed;
}

int run_command_line(const std::vector<Command>& commands, int argc, const char* const* argv) {
  if (argc > 1 && argv[1] == std::string_view("__complete")) {
    fmt::print("{}", completions(commands, Strings(argv + 2, argv + argc)));
    return 0;
  }
  CLI::App app("Builds PyTorch CUDA extension wheels, and hands each installer the one that fits.",
               "wheelyard");
  app.set_version_flag("--version", fmt::format("wheelyard {}", program_version()));
  const Command* chosen = nullptr;
  add_commands(app, commands, chosen);
  try {
    hand_on_to_client(argc, argv);
    if (argc > 1) require_known_command(commands, argv[1]);
    app.parse(argc, argv);
    const int status = chosen->run();
    if (status == 0 && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0))
      throw Error("the work is done, but its output could not be written", "check where the output goes");
    return status;
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    return report_error(InputError(error.what(), "run it with --help"));
  } catch (const std::exception& error) {
    return report_error(error);
  }
}

}  // namespace wheelyard
