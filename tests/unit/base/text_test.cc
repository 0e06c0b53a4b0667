#include "base/text.h"

#include <gtest/gtest.h>

#include "base/compress.h"
#include "base/json.h"
#include "base/time.h"

namespace testscope {
namespace {

using namespace std::literals;

TEST(CleanText, RemovesEscapesAndReplacesInvalidUtf8) {
  EXPECT_EQ(ToCleanText("\x1b[31mred\x1b[39m\0 ✓\r\nnext\rlast"s), "red ✓\nnext\nlast");
  EXPECT_EQ(ToCleanText("\x1b]8;;http://x\x07link"), "link");
  EXPECT_EQ(ToCleanText("caf\xE9"), "caf\uFFFD");
}

TEST(Text, TrimsAndTruncatesAtCharacterBoundaries) {
  EXPECT_EQ(Trim("\uFEFF\u00A0 größe \u2003\n"), "größe");
  EXPECT_EQ(Truncate("aß", 2), "a");
  EXPECT_EQ(GetFirstLine("\n  one \ntwo"), "one");
  EXPECT_EQ(ToLower("ÜBER"), "über");
}

TEST(SplitWords, SplitsAtCaseChangesAndUnderscores) {
  using StringList = std::vector<std::string>;
  EXPECT_EQ(SplitWords("testHTTPServer_works 200"),
            (StringList{"test", "http", "server", "works", "200"}));
  EXPECT_EQ(SplitWords("Вход работает"), (StringList{"вход", "работает"}));
  EXPECT_EQ(SplitWords("登录ok"), (StringList{"登", "录", "ok"}));
}

TEST(ParseInstant, ParsesEightDigitsAsDate) {
  EXPECT_EQ(ParseInstant("20260301").value(), ParseInstant("2026-03-01").value());
}

TEST(ParseInstant, ParsesCommonFormats) {
  for (const char* text : {"2026-03-01T12:00:00Z", "2026-03-01t13:00:00+01:00", "1772366400",
                           "2026-03-01 12:00:00", "2026-03-01T12:00:00 UTC", " 2026-03-01T12:00 ",
                           "2026-03-01T04:00:00.000-0800", "Sun, 01 Mar 2026 12:00:00 GMT"}) {
    EXPECT_EQ(FormatInstant(ParseInstant(text).value_or(Instant())), "2026-03-01T12:00:00.000Z")
        << text;
  }
  for (const char* text : {"01/02/2026", "nan", "1772366400000", "infinite-future", ""}) {
    EXPECT_FALSE(ParseInstant(text)) << text;
  }
}

TEST(Duration, ParsesAndFormats) {
  for (const char* text : {"90", "90s", "1m30s", "1.5M", "1m 30s", "90000ms"}) {
    EXPECT_EQ(ParseDuration(text).value_or(0ms), 90s) << text;
  }
  EXPECT_FALSE(ParseDuration("-1s"));
  EXPECT_FALSE(ParseDuration("inf"));
  EXPECT_EQ(FormatDuration(59'990ms), "1m");
  EXPECT_EQ(FormatDuration(27h), "1d 3h");
}

TEST(Compression, RoundTripsAndEnforcesSizeLimit) {
  const std::string text(200'000, 'x');
  EXPECT_EQ(DecompressGzip(CompressGzip(text) + CompressGzip("y"), 200'001).value(), text + "y");
  EXPECT_EQ(DecompressGzip(CompressGzip(text), 199'999).error().kind, ErrorKind::kTooLarge);
  EXPECT_EQ(DecompressGzip(CompressGzip(text).substr(0, 40), 200'000).error().kind,
            ErrorKind::kInvalid);
  EXPECT_EQ(DecompressZstd(CompressZstd(text), 200'000).value(), text);
  EXPECT_EQ(DecompressZstd(CompressZstd(text), 10).error().kind, ErrorKind::kTooLarge);
}

TEST(Json, SerializesPlainDecimalsAndReportsErrorPosition) {
  const std::string text = R"({"a":[28.6,1,null,""],"b\n":{}})";
  EXPECT_EQ(SerializeJson(ParseJson(text).value()), text);
  EXPECT_TRUE(ParseJson("{\n  x}").error().message.contains("line 2, column 3"));
}

TEST(FormatNumber, InsertsThousandsSeparators) {
  EXPECT_EQ(FormatNumber(999), "999");
  EXPECT_EQ(FormatNumber(-123456), "-123,456");
  EXPECT_EQ(FormatNumber(1234567.25, 2), "1,234,567.25");
  EXPECT_EQ(FormatCount(1, "fix", "fixes"), "1 fix");
  EXPECT_EQ(FormatCount(2000, "run"), "2,000 runs");
}

}  // namespace
}  // namespace testscope
