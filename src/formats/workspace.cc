#include "formats/workspace.h"

#include <re2/re2.h>

#include <algorithm>

namespace testscope::formats {
namespace {

std::string ToForwardSlashes(std::string_view path) {
  if (path.starts_with("file://")) path.remove_prefix(7);
  std::string text(path);
  std::ranges::replace(text, '\\', '/');
  return text;
}

bool IsAbsolute(std::string_view path) {
  return path.starts_with('/') || (path.size() > 2 && path.substr(1, 2) == ":/");
}

// Returns the length of the checkout directory prefix of the absolute `path`, or 0 if there is
// none.
size_t GetCiPrefixLength(const std::string& path) {
  static const RE2 kKnownCheckoutPrefix(
      R"((?i)\A((?:/?[a-z]:)?(?:)"
      R"((?:.*?/(?:runner/work|vsts/work|_work|__w)|/a)/[^/]+/[^/]+)"  // GitHub and Azure
      R"(|/github/workspace|/_)"                                  // Actions in Docker; .NET builds
      R"(|.*?/buildkite(?:-agent)?/builds/[^/]+/[^/]+/[^/]+)"     //
      R"(|.*?/builds/[^/]+/\d+/[^/]+/[^/]+|/builds/[^/]+/[^/]+)"  // GitLab
      R"(|(?:/home/circleci|/root|/Users/distiller)/(?:project|repo))"
      R"(|/opt/atlassian/pipelines/agent/build|/codebuild/output/[^/]+/src)"
      R"(|.*?/buildAgent/work/[^/]+|/home/travis/build/[^/]+/[^/]+)"
      R"(|.*?jenkins.*?/workspace/[^/]+)"
      R"()/))",
      RE2::Latin1);
  // The fallback is the last directory above the sources whose name ends in a job number.
  static const RE2 kNumberedDirectory(
      R"((?i)\A(.*/(?:[^/]*[-_@]|job|build|run|ws|workspace|agent|executor)?\d+/)"
      R"(|.*/workspace/))",
      RE2::Latin1);
  static const RE2 kSourceParentPrefix(
      R"((?i)\A(.*?/)(?:(?:src|tests?|specs?|e2e|__tests__|packages|apps|services|features)/|[^/]*\z))",
      RE2::Latin1);
  re2::StringPiece prefix;
  re2::StringPiece source_parent;
  const bool has_prefix = RE2::PartialMatch(path, kKnownCheckoutPrefix, &prefix) ||
                          (RE2::PartialMatch(path, kSourceParentPrefix, &source_parent) &&
                           RE2::PartialMatch(source_parent, kNumberedDirectory, &prefix));
  return has_prefix ? prefix.size() : 0;
}

}  // namespace

std::string MakeRelativeToWorkspace(std::string_view path, std::string_view workspace) {
  std::string text = ToForwardSlashes(path);
  if (IsAbsolute(text)) {
    std::string root = ToForwardSlashes(workspace);
    if (!root.ends_with('/')) root += '/';
    text.erase(0, root != "/" && text.starts_with(root) ? root.size() : GetCiPrefixLength(text));
  }
  return NormalizePath(text);
}

void MakePathsRelative(std::string_view workspace, Job& job) {
  std::string cached_path;
  std::string cached_relative_path;
  for (Execution& execution : job.executions) {
    std::string& path = execution.name.file_path;
    if (path != cached_path) {
      cached_path = path;
      cached_relative_path = MakeRelativeToWorkspace(path, workspace);
    }
    path = cached_relative_path;
  }
  for (FileCoverage& file : job.coverage) file.path = MakeRelativeToWorkspace(file.path, workspace);
}

}  // namespace testscope::formats
