#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"

namespace re2 {
class RE2;
}

namespace testscope::collector {

// A regular expression in RE2 syntax, except that \d, \w and \s match Unicode characters and
// (?<name>...) is accepted for named groups. Copies are cheap.
class Pattern {
 public:
  static Result<Pattern> Compile(std::string source);

  const std::string& source() const { return source_; }
  bool IsFullMatch(std::string_view text) const;
  bool IsPartialMatch(std::string_view text) const;

 private:
  std::string source_;
  std::shared_ptr<const re2::RE2> regex_;
};

}  // namespace testscope::collector
