#include "cli/ci/checkout.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/process/process.h"
#include "base/text.h"
#include "cli/ci/ci_detection.h"

namespace testscope::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> SplitOnNul(const std::optional<std::string>& text) {
  return absl::StrSplit(text.value_or(""), '\0', absl::SkipEmpty());
}

std::optional<fs::path> FindRepositoryRoot(fs::path directory) {
  for (std::error_code ignored_error; !fs::exists(directory / ".git", ignored_error);
       directory = directory.parent_path()) {
    if (directory == directory.parent_path()) return std::nullopt;
  }
  return directory;
}

fs::path FindCiWorkspace(const fs::path& directory) {
  for (const std::string& workspace : ListCiWorkspaces()) {
    if (directory.string().starts_with(workspace + '/')) return workspace;
  }
  return directory;
}

}  // namespace

Checkout::Checkout(const fs::path& workspace) {
  std::error_code ignored_error;
  const fs::path working_directory = fs::current_path(ignored_error);
  const auto repository = FindRepositoryRoot(working_directory);
  is_git_repository_ = repository.has_value();
  root_ = workspace.empty() ? repository.value_or(FindCiWorkspace(working_directory))
                            : (working_directory / workspace / "").lexically_normal().parent_path();
  is_git_repository_ = is_git_repository_ || FindRepositoryRoot(root_).has_value();
}

std::optional<std::string> Checkout::RunGit(std::vector<std::string> git_arguments) const {
  if (!is_git_repository_) return std::nullopt;
  git_arguments.insert(git_arguments.begin(), {"git", "--no-optional-locks", "-C", root_.string()});
  auto output = Process::Start({std::move(git_arguments)}).and_then([](const auto& git) {
    return git->WaitForOutput(std::chrono::minutes(10));
  });
  if (!output) return std::nullopt;
  return *std::move(output);
}

std::optional<std::string> Checkout::RunGitOnce(
    const std::vector<std::string>& git_arguments) const {
  const MutexLock lock(mutex_);
  const auto [entry, is_new] = git_outputs_.try_emplace(git_arguments);
  if (is_new) entry->second = RunGit(git_arguments);
  return entry->second;
}

Source Checkout::ReadHead() const {
  static const RE2 kCommitPattern(R"((?m)^# branch\.oid ([0-9a-f]+)$)");
  static const RE2 kBranchPattern(R"((?m)^# branch\.head ([^(\n].*)$)", RE2::Latin1);
  static const RE2 kChangedFilePattern("(?m)^[12u] ", RE2::Latin1);
  const std::string status =
      RunGit({"status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=no"})
          .value_or("");
  Source source;
  if (!RE2::PartialMatch(status, kChangedFilePattern))
    RE2::PartialMatch(status, kCommitPattern, &source.commit);
  RE2::PartialMatch(status, kBranchPattern, &source.branch);
  return source;
}

std::string Checkout::FormatHeadCommit(std::string_view format) const {
  const auto output =
      RunGit({"log", "-1", "--no-show-signature", "--format=" + std::string(format)});
  return std::string(Trim(output.value_or("")));
}

std::vector<std::string> Checkout::ReadRawCommits(const std::string& commit,
                                                  size_t max_count) const {
  // Disallowing all protocols keeps a partial clone from fetching an unknown commit.
  return SplitOnNul(RunGitOnce({"-c", "protocol.allow=never", "log", "-z", "--pretty=raw",
                                "--encoding=UTF-8", "--no-abbrev-commit", "--no-color",
                                "--no-decorate", "--no-notes", "--no-show-signature",
                                "--max-count=" + std::to_string(max_count), commit, "--"}));
}

std::string Checkout::ReadRemoteUrl() const {
  return RunGitOnce({"config", "--get", "remote.origin.url"}).value_or("");
}

std::vector<std::string> Checkout::ListTrackedFiles() const {
  return SplitOnNul(RunGit({"ls-files", "-z"}));
}

std::vector<std::string> Checkout::ListSourceFiles() const {
  const auto git_output = RunGit({"ls-files", "-z", "--cached", "--others", "--exclude-standard"});
  std::vector<std::string> files = SplitOnNul(git_output);
  if (git_output || !FindCodeowners()) return files;
  for (const fs::path& file : ListFilesRecursively(root_))
    files.push_back(file.lexically_relative(root_));
  return files;
}

Checkout::ModifiedFiles Checkout::ListModifiedFiles() const {
  for (const char* base : {"HEAD^", "HEAD"}) {
    if (const auto paths = RunGitOnce({"diff-index", "--name-only", "-z", "--relative",
                                       "--diff-filter=M", "--ignore-submodules", base, "--"})) {
      return {base, SplitOnNul(paths)};
    }
  }
  return {};
}

std::string Checkout::ReadDiff(const std::string& base, const std::string& path) const {
  // Disallowing all protocols keeps a partial clone from fetching the old contents.
  return RunGit({"-c", "protocol.allow=never", "diff-index", "--unified=1000000", base, "--",
                 ":(literal)" + path})
      .value_or("");
}

std::string Checkout::FindMergeBase(const std::string& branch) const {
  std::vector<std::string> git_arguments = {"merge-base", "HEAD"};
  for (const std::string& ref : {"refs/remotes/origin/" + branch, "refs/heads/" + branch}) {
    if (RunGit({"show-ref", "--verify", ref})) git_arguments.push_back(ref);
  }
  return std::string(Trim(RunGit(std::move(git_arguments)).value_or("HEAD")));
}

std::vector<std::string> Checkout::ListChangedFiles(const std::string& commit) const {
  return SplitOnNul(RunGit(
      {"diff-index", "--name-only", "-z", "--relative", "--ignore-submodules", commit, "--"}));
}

std::vector<std::string> Checkout::ListUntrackedFiles() const {
  return SplitOnNul(RunGit({"ls-files", "-z", "--others", "--exclude-standard"}));
}

std::optional<std::string> Checkout::ReadCommittedFile(const std::string& commit,
                                                       const std::string& path) const {
  return RunGit({"cat-file", "blob", commit + ":./" + path});
}

std::optional<fs::path> Checkout::FindCodeowners() const {
  for (const char* directory : {".github", "", "docs", ".gitlab"}) {
    fs::path file = root_ / directory / "CODEOWNERS";
    if (std::error_code ignored_error; fs::is_regular_file(file, ignored_error)) return file;
  }
  return std::nullopt;
}

bool IsExcludedDirectory(const fs::path& directory) {
  const std::string name = directory.filename();
  if (name == ".vitest") return false;  // Vitest writes its report files there by default.
  return name.starts_with('.') || name == "node_modules" || name == "site-packages" ||
         name == "__pycache__" || name == "vendor" || name == "allure-report";
}

std::vector<fs::path> ListFilesRecursively(
    const fs::path& directory, const std::function<bool(const std::string&)>& should_include) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(directory, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    std::error_code ignored_error;
    if (entry->is_regular_file(ignored_error)) {
      files.push_back(entry->path().lexically_normal());
    } else if (IsExcludedDirectory(entry->path()) &&
               !(should_include && should_include(entry->path().filename().string()))) {
      entry.disable_recursion_pending();
    }
  }
  std::ranges::sort(files, {}, [](const fs::path& file) -> const auto& { return file.native(); });
  return files;
}

}  // namespace testscope::cli
