#include "cli/upload/glob.h"

#include <glob.h>
#include <re2/re2.h>

#include <algorithm>

#include "cli/ci/checkout.h"

namespace testscope::cli {
namespace {

namespace fs = std::filesystem;

std::string ConvertGlobToRegex(std::string_view glob) {
  std::string pattern;
  int open_braces = 0;
  for (size_t i = 0; i < glob.size(); ++i) {
    const std::string_view rest = glob.substr(i);
    if (rest.starts_with("**")) {
      const bool matches_directories = rest.starts_with("**/");
      pattern += matches_directories ? "(?:.*/)?" : ".*";
      i += matches_directories ? 2 : 1;
    } else if (rest[0] == '*' || rest[0] == '?') {
      pattern += rest[0] == '*' ? "[^/]*" : "[^/]";
    } else if (const size_t closing_bracket = rest.find(']');
               rest[0] == '[' && closing_bracket != rest.npos) {
      pattern.append(rest[1] == '!' ? "[^" : "[")
          .append(rest.substr(0, closing_bracket + 1).substr(rest[1] == '!' ? 2 : 1));
      i += closing_bracket;
    } else if (rest[0] == '{' || (open_braces > 0 && (rest[0] == ',' || rest[0] == '}'))) {
      pattern += rest[0] == '{' ? "(?:" : rest[0] == ',' ? "|" : ")";
      open_braces += static_cast<int>(rest[0] == '{') - static_cast<int>(rest[0] == '}');
    } else {
      pattern += RE2::QuoteMeta({rest.data(), 1});
    }
  }
  return pattern;
}

std::vector<fs::path> ExpandPosixGlob(const std::string& pattern) {
  glob_t glob_result{};
  std::vector<fs::path> paths;
  if (::glob(pattern.c_str(), GLOB_BRACE | GLOB_NOESCAPE | GLOB_NOSORT, nullptr, &glob_result) ==
      0) {
    paths.assign(glob_result.gl_pathv, glob_result.gl_pathv + glob_result.gl_pathc);
  }
  globfree(&glob_result);
  return paths;
}

// Returns the paths to start searching from: the matches of the longest prefix of `pattern` that
// glob(3) supports.
std::vector<fs::path> FindGlobRoots(const std::string& pattern) {
  const size_t globstar_index = pattern.find("**");
  if (globstar_index == std::string::npos) return ExpandPosixGlob(pattern);
  const size_t slash_index = pattern.rfind('/', std::min(globstar_index, pattern.find('{')));
  if (slash_index == std::string::npos) return {fs::path()};
  return ExpandPosixGlob(pattern.substr(0, slash_index + 1));
}

}  // namespace

std::vector<fs::path> ExpandGlob(
    const std::string& pattern, const std::function<bool(const fs::path&)>& should_include_nested) {
  const std::string normalized_pattern = fs::path(pattern).lexically_normal();
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  const RE2 path_regex(
      ConvertGlobToRegex(normalized_pattern.ends_with('/')
                             ? normalized_pattern.substr(0, normalized_pattern.size() - 1)
                             : normalized_pattern) +
          "(/.*)?",
      options);
  // As in a shell, a wildcard matches a hidden directory only if the path component starts with a
  // dot.
  std::string hidden_pattern;
  for (const fs::path& component : fs::path(normalized_pattern)) {
    if (component.native().starts_with('.'))
      hidden_pattern += ConvertGlobToRegex(component.native()) + '|';
  }
  const RE2 hidden_regex(hidden_pattern, options);
  const auto is_named_in_pattern = [&](const std::string& name) {
    // glob(3) matches "." and ".." with the pattern ".*".
    if (name == "." || name == "..") return normalized_pattern.starts_with(name + '/');
    return normalized_pattern.contains(name) || RE2::FullMatch(name, hidden_regex);
  };
  const auto is_excluded = [&](const fs::path& component) {
    return IsExcludedDirectory(component) && !is_named_in_pattern(component.native());
  };

  std::vector<fs::path> files;
  std::error_code ignored_error;
  for (const fs::path& root : FindGlobRoots(normalized_pattern)) {
    if (std::any_of(root.begin(), root.end(), is_excluded)) continue;
    if (fs::is_regular_file(root, ignored_error)) files.push_back(root);
    for (fs::path& file :
         ListFilesRecursively(root.empty() ? fs::path(".") : root, is_named_in_pattern)) {
      re2::StringPiece nested_path;
      if (RE2::FullMatch(file.native(), path_regex, &nested_path) &&
          (nested_path.empty() || should_include_nested(file))) {
        files.push_back(std::move(file));
      }
    }
  }
  std::ranges::sort(files, {}, [](const fs::path& file) -> const auto& { return file.native(); });
  return files;
}

}  // namespace testscope::cli
