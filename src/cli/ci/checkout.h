#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "model/job.h"

namespace testscope::cli {

// The source directory that a command runs in. It is thread-safe. ReadRawCommits, ReadRemoteUrl and
// ListModifiedFiles run git only once for the same arguments.
class Checkout {
 public:
  // Uses the first of these as the root: `workspace` if it is not empty, the git repository that
  // contains the working directory, the CI workspace that contains it, or the working directory
  // itself.
  explicit Checkout(const std::filesystem::path& workspace = {});

  const std::filesystem::path& root() const { return root_; }

  // Returns the commit and branch that git reports, if any. The commit is empty if a tracked file
  // is modified.
  Source ReadHead() const;

  // Returns the output of `git log --format` for HEAD, or an empty string outside a repository.
  std::string FormatHeadCommit(std::string_view format) const;

  // Returns `commit` and up to `max_count - 1` of its ancestors, each in git's raw format. The list
  // is empty if the repository lacks `commit`, which must be a hash.
  std::vector<std::string> ReadRawCommits(const std::string& commit, size_t max_count) const;

  // Returns the URL of the remote "origin", which may contain credentials, or an empty string.
  std::string ReadRemoteUrl() const;

  // Returns the files that git tracks, relative to the root. The list is empty outside a git
  // repository.
  std::vector<std::string> ListTrackedFiles() const;
  // Returns the tracked files and the untracked files that git does not ignore. Outside a git
  // repository, returns all files if a CODEOWNERS file exists, and none otherwise.
  std::vector<std::string> ListSourceFiles() const;

  struct ModifiedFiles {
    std::string base;  // The parent of HEAD, or HEAD if the clone has no parent.
    std::vector<std::string> paths;
  };
  // Returns the files that exist both in the base and in the working tree, with different contents.
  ModifiedFiles ListModifiedFiles() const;
  // Returns the unified diff of the file at `path` since `base`, with the whole file as context.
  std::string ReadDiff(const std::string& base, const std::string& path) const;

  // Returns the newest commit that HEAD shares with `branch` or its copy from "origin", or "HEAD".
  std::string FindMergeBase(const std::string& branch) const;
  // Returns the tracked files that the working tree has added, changed or deleted since `commit`.
  std::vector<std::string> ListChangedFiles(const std::string& commit) const;
  std::vector<std::string> ListUntrackedFiles() const;  // Without those that git ignores.
  // Returns nullopt if `commit` has no file at `path`.
  std::optional<std::string> ReadCommittedFile(const std::string& commit,
                                               const std::string& path) const;

  std::optional<std::filesystem::path> FindCodeowners() const;

 private:
  std::optional<std::string> RunGit(std::vector<std::string> git_arguments) const;
  std::optional<std::string> RunGitOnce(const std::vector<std::string>& git_arguments) const;

  std::filesystem::path root_;
  bool is_git_repository_ = false;
  mutable Mutex mutex_;
  mutable std::map<std::vector<std::string>, std::optional<std::string>> git_outputs_
      ABSL_GUARDED_BY(mutex_);
};

// Returns whether the name of `directory` marks it as hidden or as a dependency directory.
bool IsExcludedDirectory(const std::filesystem::path& directory);

// Returns the regular files under `directory`, sorted by path. Skips hidden and dependency
// directories unless `should_include` returns true for their name.
std::vector<std::filesystem::path> ListFilesRecursively(
    const std::filesystem::path& directory,
    const std::function<bool(const std::string&)>& should_include = {});

}  // namespace testscope::cli
