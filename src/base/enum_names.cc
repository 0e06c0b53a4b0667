#include "base/enum_names.h"

#include <ranges>

#include "base/text.h"

namespace testscope {

std::string ToEnumeratorName(std::string_view identifier) {
  return JoinText(SplitWords(identifier.substr(1)), "_");
}

Result<int64_t> ParseEnumerator(std::span<const Enumerator> enumerators, std::string_view parameter,
                                std::string_view text) {
  const auto match = std::ranges::find(enumerators, ToLower(text), &Enumerator::name);
  if (match != enumerators.end()) return match->value;
  return InvalidInput("{} is \"{}\", not one of {}", parameter, Truncate(text, 40),
                      JoinText(enumerators | std::views::transform(&Enumerator::name), ", "));
}

}  // namespace testscope
