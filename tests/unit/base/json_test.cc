#include "base/json.h"

#include <gtest/gtest.h>

namespace testscope {
namespace {

TEST(SerializeJson, RoundTripsAnyCharacterInKeysAndStrings) {
  for (int code = 0; code < 0x80; ++code) {
    const std::string text = std::string("a") + static_cast<char>(code) + "é";
    json::object object;
    object[text] = json::array{text, INT64_MIN, UINT64_MAX, 0.5, true, nullptr};
    EXPECT_EQ(ParseJson(SerializeJson(object)).value(), json::value(object)) << code;
  }
}

}  // namespace
}  // namespace testscope
