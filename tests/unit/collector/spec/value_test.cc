#include "collector/spec/value.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "helpers.h"

namespace testscope::collector {
namespace {

TEST(Value, InfersTypesOfPlainScalars) {
  for (const auto& [text, type] :
       std::vector<std::pair<std::string, std::string>>{{"201", "int"},
                                                        {"0x1F", "int"},
                                                        {"49.95", "double"},
                                                        {"1e3", "double"},
                                                        {"True", "bool"},
                                                        {"'1111'", "string"},
                                                        {"198.51.100.0", "string"},
                                                        {"007", "string"},
                                                        {"yes", "string"},
                                                        {"9222f9e2", "string"},
                                                        {"!!str 5", "string"},
                                                        {"~", "empty"}}) {
    EXPECT_EQ(GetValueTypeName(ValueFromYaml(ParseTestYaml(text)).value()), type) << text;
  }
  EXPECT_FALSE(ValueFromYaml(ParseTestYaml("9223372036854775808")));
  EXPECT_FALSE(ValueFromYaml(ParseTestYaml("!secret x")));
}

RC_GTEST_PROP(Value, RoundTripsThroughYaml, (int64_t integer, double real)) {
  const std::vector<std::string> fragments = {"a",        " ",    ":",  "#", "-",    "\n", "\t",
                                              "\"",       "\\",   "'",  "1", "null", "é",  "\u2028",
                                              "\xc2\x85", "\x01", "<<", "{", "*",    ".",  "true"};
  const auto text = [&] {
    std::string joined;
    for (int i = *rc::gen::inRange(0, 5); i > 0; --i) joined += *rc::gen::elementOf(fragments);
    return joined;
  };
  json::object inner;
  inner[text()] = text();
  json::object outer;
  outer[text()] = json::array{integer, real, text(), inner, json::array(), nullptr};
  const Value value = outer;
  RC_ASSERT(FormatValue(ValueFromYaml(ParseTestYaml(SerializeYaml(ValueToYaml(value)))).value()) ==
            FormatValue(value));
}

}  // namespace
}  // namespace testscope::collector
