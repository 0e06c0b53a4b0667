#pragma once

#include <format>
#include <string>
#include <string_view>

namespace testscope {

// std::vformat, compiled once. Use it directly only for a `format` that is not a constant.
std::string FormatArguments(std::string_view format, std::format_args arguments);

// Use this in place of std::format. It has the same checks and results, but std::format compiles
// and inlines the whole formatting engine in each translation unit, which multiplies build time.
template <class... Args>
std::string Format(std::format_string<const Args&...> format, const Args&... args) {
  return FormatArguments(format.get(), std::make_format_args(args...));
}

}  // namespace testscope
