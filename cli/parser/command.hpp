// A command describes its arguments as data, so that only parse.cpp has to compile CLI11.
#pragma once

#include <functional>
#include <variant>

#include "base/files.hpp"
#include "base/text.hpp"

namespace wheelyard {

// For a value with a syntax of its own. `read` keeps it, or throws InputError.
struct TextReader {
  std::function<void(const std::string&)> read;
  std::string shown_default;
};

struct Argument {
  std::string name;  // "--retry", "-f,--follow", or "SELECTOR" for a positional one
  std::variant<bool*, int*, std::string*, Path*, Strings*, TextReader> target;  // holds the default on entry
  std::string help;
  bool required = false;
};

// Its targets live in an object that `run` owns.
struct Command {
  std::string name;
  std::string help;
  std::vector<Argument> arguments;
  std::function<int()> run;  // returns the exit status
  std::vector<Command> subcommands;
};

// The options that most commands share.
struct CommonOptions {
  Path matrix = "matrix.yaml";
  Path data = "yard";
  bool json = false;

  Argument matrix_argument() { return {"--matrix", &matrix, "The matrix file"}; }
  Argument data_argument() { return {"--data", &data, "The data folder, which holds yard.db and cache/"}; }
  Argument json_argument() { return {"--json", &json, "Print JSON"}; }
};

// Runs the command that the arguments name, prints any error, and returns the exit status.
int run_command_line(const std::vector<Command>& commands, int argc, const char* const* argv);

// As "error: ..." and "hint: ..." on standard error. Returns the exit status that it calls for.
int report_error(const std::exception& error);

}  // namespace wheelyard
