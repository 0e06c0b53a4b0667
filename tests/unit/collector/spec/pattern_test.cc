#include "collector/spec/pattern.h"

#include <gtest/gtest.h>

#include <string>

namespace testscope::collector {
namespace {

TEST(Pattern, FullMatchSupportsUnicodeClasses) {
  const auto matches = [](const char* source, const char* text) {
    return Pattern::Compile(source).value().IsFullMatch(text);
  };
  EXPECT_TRUE(matches("a|ab", "ab"));
  EXPECT_FALSE(matches("a", "ab"));
  EXPECT_TRUE(matches(R"(\w+\s[\d\w-]+)", "Zoë\u00a0٣-é"));
  EXPECT_FALSE(matches(R"(\W)", "é"));
  EXPECT_TRUE(
      matches(R"((?i)(?<name>A)\\w[[:alpha:]\]]\w{64})", ("a\\w]" + std::string(64, 'f')).c_str()));
  EXPECT_FALSE(Pattern::Compile("(?=a)"));
}

TEST(Pattern, PreservesQuotedLiterals) {
  EXPECT_TRUE(Pattern::Compile(R"(\Qa[\E\w)").value().IsPartialMatch("a[b] c"));
  EXPECT_TRUE(Pattern::Compile(R"(\Q\d)").value().IsFullMatch(R"(\d)"));
}

}  // namespace
}  // namespace testscope::collector
