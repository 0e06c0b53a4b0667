#include "cli/ci/title_changes.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <string_view>

namespace testscope::cli {
namespace {

// Bounds the number of git processes and comparisons for a change that touches many test files.
constexpr size_t kMaxComparedFiles = 50;

using DiffLines = std::span<const std::string_view>;  // Each starts with ' ', '+' or '-'.

// Returns whether the block that `lines[0]` opens has no added or removed line. The block ends at
// the first line that is indented no deeper, unless that line continues the declaration.
bool IsBlockUnchanged(DiffLines lines) {
  const auto get_indentation = [](std::string_view line) {
    return line.find_first_not_of(" \t", 1);
  };
  const size_t block_indentation = get_indentation(lines[0]);
  for (const std::string_view line : lines.subspan(1)) {
    const size_t indentation = get_indentation(line);
    if (indentation == std::string_view::npos || line.starts_with('\\')) continue;
    if (indentation <= block_indentation && line[indentation] != '{' && line[indentation] != ')')
      return true;
    if (!line.starts_with(' ')) return false;
  }
  return true;
}

void AppendTitleChanges(std::string_view file_path, std::string_view diff,
                        const std::set<std::string_view>& titles, std::vector<TitleChange>& out) {
  std::vector<std::string_view> lines;
  for (const auto line : std::views::split(diff, '\n')) lines.emplace_back(line);
  for (size_t index = 2; index < lines.size(); ++index) {
    if (lines[index - 2].starts_with('-') || !lines[index - 1].starts_with('-') ||
        !lines[index].starts_with('+') || !IsBlockUnchanged(DiffLines(lines).subspan(index))) {
      continue;
    }
    const std::string_view before = lines[index - 1].substr(1);
    const std::string_view after = lines[index].substr(1);
    for (const std::string_view title : titles) {
      const size_t position = after.find(title);
      if (position == std::string_view::npos) continue;
      const std::string_view prefix = after.substr(0, position);
      const std::string_view suffix = after.substr(position + title.size());
      if (before.size() <= prefix.size() + suffix.size() || !before.starts_with(prefix) ||
          !before.ends_with(suffix)) {
        continue;
      }
      const auto previous_title =
          before.substr(prefix.size(), before.size() - prefix.size() - suffix.size());
      out.push_back({std::string(file_path), std::string(previous_title), std::string(title)});
    }
  }
}

}  // namespace

std::vector<TitleChange> FindTitleChanges(const Checkout& checkout,
                                          std::span<const Execution> executions) {
  if (executions.empty()) return {};
  const auto [base, modified_files] = checkout.ListModifiedFiles();
  if (modified_files.empty()) return {};
  const std::set<std::string_view> modified_paths(modified_files.begin(), modified_files.end());
  std::map<std::string_view, std::set<std::string_view>> titles_by_file;
  for (const Execution& execution : executions) {
    const TestName& name = execution.name;
    if (!name.title.empty() && modified_paths.contains(name.file_path))
      titles_by_file[name.file_path].insert(name.title);
  }
  std::vector<TitleChange> changes;
  for (const auto& [file_path, titles] : titles_by_file | std::views::take(kMaxComparedFiles))
    AppendTitleChanges(file_path, checkout.ReadDiff(base, std::string(file_path)), titles, changes);
  return changes;
}

}  // namespace testscope::cli
