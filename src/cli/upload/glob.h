#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace testscope::cli {

// Returns the sorted regular files that match `pattern`, which supports * ? [] {} and **. Also
// returns the files under a matching directory for which `should_include_nested` returns true.
// Hidden and dependency directories are searched only if `pattern` names them. Directory symlinks
// are followed only before the first "**".
std::vector<std::filesystem::path> ExpandGlob(
    const std::string& pattern,
    const std::function<bool(const std::filesystem::path&)>& should_include_nested);

}  // namespace testscope::cli
