#include <algorithm>
#include <filesystem>

#include "cli/framework/command.h"

namespace testscope::cli {

#define COMMAND(Name) Command Name();
#include "cli/commands/commands.inc"
#undef COMMAND

Command BuildRootCommand(std::string_view program_name) {
  std::vector<Command> commands = {
#define COMMAND(Name) Name(),
#include "cli/commands/commands.inc"
#undef COMMAND
  };
  const auto collector = std::ranges::find(commands, "collector", &Command::name);
  if (std::filesystem::path(program_name).filename() == "otel-test" &&
      collector != commands.end()) {
    collector->name = "otel-test";
    return *collector;
  }
  return {.name = "testscope",
          .summary = "Testscope tells you whether your tests can be trusted.",
          .example = "testscope ingest junit.xml\ntestscope flaky\ntestscope serve",
          .subcommands = std::move(commands)};
}

}  // namespace testscope::cli
