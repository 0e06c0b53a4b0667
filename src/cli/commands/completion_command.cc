// The completion scripts only pass the typed words back to this command, so all shells behave the
// same and a saved script never becomes outdated.

#include <algorithm>
#include <span>
#include <utility>

#include "base/format.h"
#include "cli/framework/command.h"
#include "cli/framework/terminal.h"

namespace testscope::cli {
namespace {

constexpr std::string_view kBashCompletion = R"sh(_testscope() {
  mapfile -t COMPREPLY < <(testscope completion bash -- "${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null)
}
complete -o bashdefault -o default -F _testscope testscope otel-test
)sh";

constexpr std::string_view kZshCompletion = R"sh(#compdef testscope otel-test
_testscope() {
  local -a offers=(${(f)"$(testscope completion zsh -- "${(@)words[1,CURRENT]}" 2>/dev/null)"})
  if (($#offers)); then _describe testscope offers; else _files; fi
}
if [[ $funcstack[1] == _testscope ]]; then _testscope "$@"; else compdef _testscope testscope otel-test; fi
)sh";

constexpr std::string_view kFishCompletion = R"sh(function __testscope_offers
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l words (commandline --current-process --cut-at-cursor --tokenize) "$typed"
    set -l offers (testscope completion fish -- $words 2>/dev/null)
    if set -q offers[1]
        printf '%s\n' $offers
    else
        __fish_complete_path "$typed"
    end
end
complete --command testscope --no-files --arguments '(__testscope_offers)'
complete --command otel-test --no-files --arguments '(__testscope_offers)'
)sh";

struct CompletionCandidate {
  std::string word;
  std::string_view help;
};

const Option* FindOptionWithValue(const Command& command, std::string_view word) {
  const auto match = std::ranges::find_if(command.options, [&](const Option& option) {
    return !IsPositional(option) && !IsSwitch(option) &&
           (word == GetLongName(option) || word == option.name.substr(0, option.name.find(',')));
  });
  return match == command.options.end() ? nullptr : &*match;
}

std::vector<CompletionCandidate> ListChoiceCandidates(const Option& option,
                                                      std::string_view prefix = "") {
  std::vector<CompletionCandidate> candidates;
  for (const std::string_view choice : option.choices) {
    candidates.push_back({Format("{}{}", prefix, choice), option.help});
  }
  return candidates;
}

// Returns all candidates that are valid after `previous_words`. They are not yet filtered by the
// prefix `current_word`.
std::vector<CompletionCandidate> ListCompletionCandidates(
    const Command& root, std::span<const std::string> previous_words,
    std::string_view current_word) {
  const Command* command = &root;
  const Option* awaiting_value = nullptr;
  for (const std::string& word : previous_words) {
    if (word == "--") return {};
    if (word == "=") continue;  // Bash passes "=" as a separate word.
    if (std::exchange(awaiting_value, nullptr)) continue;
    awaiting_value = FindOptionWithValue(*command, word);
    const auto child = std::ranges::find(command->subcommands, word, &Command::name);
    if (child != command->subcommands.end()) command = &*child;
  }
  if (awaiting_value) return ListChoiceCandidates(*awaiting_value);
  if (const size_t equals_index = current_word.find('='); equals_index != std::string_view::npos) {
    const Option* option = FindOptionWithValue(*command, current_word.substr(0, equals_index));
    return option ? ListChoiceCandidates(*option, current_word.substr(0, equals_index + 1))
                  : std::vector<CompletionCandidate>();
  }

  std::vector<CompletionCandidate> candidates;
  for (const Command& child : command->subcommands) {
    candidates.push_back({std::string(child.name), child.summary});
  }
  for (const Option& option : command->options) {
    if (IsPositional(option)) {
      std::ranges::move(ListChoiceCandidates(option), std::back_inserter(candidates));
    } else if (current_word.starts_with('-')) {
      candidates.push_back({GetLongName(option), option.help});
    }
  }
  if (current_word.starts_with('-')) candidates.push_back({"--help", "Show the help"});
  return candidates;
}

void PrintCompletionCandidates(std::string_view shell, std::vector<std::string> words) {
  if (words.size() < 2) return;
  if (words.back() == "=") words.emplace_back();
  const Command root = BuildRootCommand(words.front());
  const std::string& current_word = words.back();
  for (const CompletionCandidate& candidate : ListCompletionCandidates(
           root, std::span(words).subspan(1, words.size() - 2), current_word)) {
    if (!candidate.word.starts_with(current_word)) continue;
    Print(shell == "bash"
              ? candidate.word + '\n'
              : Format("{}{}{}\n", candidate.word, shell == "zsh" ? ':' : '\t', candidate.help));
  }
}

Result<int> RunCompletion(const Arguments& arguments) {
  const std::string shell = arguments.GetString("SHELL");
  if (arguments.Has("WORD")) {
    PrintCompletionCandidates(shell, arguments.GetStrings("WORD"));
  } else {
    Print(shell == "bash" ? kBashCompletion : shell == "zsh" ? kZshCompletion : kFishCompletion);
  }
  return kExitSuccess;
}

}  // namespace

Command CompletionCommand() {
  return {.name = "completion",
          .summary = "Print the script that makes a shell complete commands and options",
          .example =
              "source <(testscope completion bash)\n"
              "testscope completion fish > ~/.config/fish/completions/testscope.fish",
          .options = {{.name = "SHELL",
                       .help = "The shell",
                       .required = true,
                       .choices = {"bash", "zsh", "fish"}},
                      {.name = "WORD",
                       .help = "After --, a command line: print what its last word could become",
                       .repeatable = true}},
          .run = RunCompletion};
}

}  // namespace testscope::cli
