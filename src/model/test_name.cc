#include "model/test_name.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/hash.h"
#include "base/text.h"

namespace testscope {

std::string FormatDisplayName(const TestName& name) {
  constexpr std::string_view kSeparator = " > ";
  std::string text;
  if (!name.suite.empty()) {
    text.reserve(name.suite.size() + kSeparator.size() + name.title.size());
    text.append(name.suite).append(kSeparator);
  }
  text += name.title;
  const std::string_view variant = name.params.empty() ? name.params_hash : name.params;
  if (!variant.empty() && !name.title.contains(variant)) text.append(" [").append(variant) += ']';
  if (name.duplicate_index > 1) text += " #" + std::to_string(name.duplicate_index);
  return text;
}

std::string NormalizePath(std::string_view path) {
  std::string normalized(path);
  std::ranges::replace(normalized, '\\', '/');
  return normalized.erase(0,
                          normalized.find_first_not_of('/', normalized.starts_with("./") ? 2 : 0));
}

std::string ComputeFingerprint(const TestName& name) {
  std::string text = ToLower(NormalizePath(name.file_path));
  text.reserve(text.size() + name.suite.size() + name.title.size() + name.params_hash.size() + 3);
  for (const std::string_view part :
       {Trim(name.suite), Trim(name.title), std::string_view(name.params_hash)}) {
    text.append(1, ' ').append(part);
  }
  return "sha256:" + ComputeSha256Hex(text);
}

std::string FormatEnvironment(const Properties& pairs) {
  const auto strip_separators = [](std::string text) {
    std::ranges::replace_if(text, [](char c) { return c == ',' || c == '=' || c == '\n'; }, ' ');
    return std::string(Trim(text));
  };
  std::map<std::string, std::string> sorted_pairs;
  for (const auto& [name, value] : pairs) {
    sorted_pairs[strip_separators(ToLower(name))] = strip_separators(value);
  }
  std::string text;
  for (const auto& [name, value] : sorted_pairs) {
    if (name.empty() || value.empty()) continue;
    text.append(text.empty() ? "" : ", ").append(name).append("=").append(value);
  }
  return text;
}

Properties ParseEnvironment(std::string_view text) {
  Properties pairs;
  for (const auto range : std::views::split(text, ',')) {
    const std::string_view part(range.begin(), range.end());
    if (Trim(part).empty()) continue;
    const size_t equals_index = std::min(part.find('='), part.size());
    pairs.push_back({std::string(Trim(part.substr(0, equals_index))),
                     std::string(Trim(part.substr(std::min(equals_index + 1, part.size()))))});
  }
  return pairs;
}

}  // namespace testscope
