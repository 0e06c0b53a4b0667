#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace testscope::cli {

inline constexpr int kExitSuccess = 0;
inline constexpr int kExitBlocked = 1;
inline constexpr int kExitBadInput = 2;
// A server or database is unreachable or rejects access.
inline constexpr int kExitUnavailable = 3;

int GetExitCode(ErrorKind kind);

// A command-line option. `name` is "--base-branch", "-o,--out", or a positional such as "PATH". A
// long option that is not given is read from its environment variable, such as
// TESTSCOPE_BASE_BRANCH.
struct Option {
  std::string_view name;
  std::string_view value_name;  // Placeholder in the help, such as "DIR". Empty for a switch.
  std::string_view help;
  std::string_view default_value = {};
  bool repeatable = false;  // A repeatable positional also takes everything after "--".
  bool required = false;
  std::vector<std::string_view> choices = {};
};
using Options = std::vector<Option>;

// Returns the long name of `option`: "--out" for "-o,--out".
std::string GetLongName(const Option& option);
bool IsPositional(const Option& option);
bool IsSwitch(const Option& option);
// These format `option` for the help: its choices or value placeholder, and its description with
// the default value.
std::string FormatValueName(const Option& option);
std::string FormatHelpText(const Option& option);

// Concatenates two option lists: `Options{...} + MakeBackendOptions()`.
Options operator+(Options first, const Options& second);

// The parsed values, keyed by an option's long name with its dashes ("--out") or by a positional's
// name.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;
  explicit Arguments(Values values, std::vector<std::string> names_from_environment = {})
      : values_(std::move(values)), names_from_environment_(std::move(names_from_environment)) {}

  // For a switch, returns whether it is on. For other options, returns whether there is a given or
  // default value.
  bool Has(std::string_view name) const;
  // Returns the last value of the option `name`, or an empty string if it has none.
  std::string GetString(std::string_view name) const;
  std::vector<std::string> GetStrings(std::string_view name) const;
  // Parses the option `name` as an integer from `min` to `max`. The error message names the option.
  Result<std::optional<int64_t>> GetInteger(std::string_view name, int64_t min, int64_t max) const;
  // Returns whether the value came from an environment variable, so that a conflicting flag can
  // override it.
  bool IsFromEnvironment(std::string_view name) const;

 private:
  Values values_;
  std::vector<std::string> names_from_environment_;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view example;  // One or more complete command lines.
  Options options = {};
  // Runs the command and returns its exit code. A returned error is printed, and its kind
  // determines the exit code. May be empty if the command has subcommands.
  std::function<Result<int>(const Arguments&)> run = {};
  std::vector<Command> subcommands = {};
};

// Returns the tree of all commands, or only `collector` if `program_name` is otel-test.
Command BuildRootCommand(std::string_view program_name);

// Parses the command line and runs the command that it names.
int RunCommandLine(int argc, char** argv);

}  // namespace testscope::cli
