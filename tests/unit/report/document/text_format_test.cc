#include "report/document/text_format.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "report/document/rounding.h"
#include "report/document/summary_sentences.h"
#include "report/writers/markdown.h"

namespace testscope::report {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(TextFormat, NeverRoundsPercentToZeroOrHundred) {
  EXPECT_EQ(FormatPercent(100), "100%");
  EXPECT_EQ(FormatPercent(99.99), ">99.9%");
  EXPECT_EQ(FormatPercent(0.01), "<0.1%");
  EXPECT_EQ(FormatPercent(0), "0%");
  EXPECT_EQ(FormatPercent(33.333), "33.3%");
}

TEST(Rounding, RoundsPercentAwayFromZeroAndHundred) {
  EXPECT_EQ(RoundPercent(100.0 * 4000 / 4001), 99.99);
  EXPECT_EQ(RoundPercent(100.0 / 4001), 0.01);
  EXPECT_EQ(RoundPercent(100), 100);
  EXPECT_EQ(RoundPercent(0), 0);
  EXPECT_EQ(RoundPercent(78.049), 78);
}

TEST(TextFormat, MeasuresWidthInTerminalColumns) {
  EXPECT_EQ(TruncateToWidth("日本語です", 10), "日本語です");
  EXPECT_EQ(TruncateToWidth("日本語です", 6), "日本…");
  EXPECT_THAT(WrapText("one two three", 7), ElementsAre("one two", "three"));
  EXPECT_EQ(ToSingleLine("a\r\nb\x1b[31m\tc\uFFFF"), "a b c\uFFFD");
}

TEST(Markdown, EscapesListMarkersAndLinks) {
  EXPECT_EQ(EscapeMarkdown("1. one"), "1\\. one");
  EXPECT_EQ(EscapeMarkdown("- 1.5"), "\\- 1.5");
  EXPECT_EQ(EscapeMarkdown("http://www.e.test"), "http\\://www\\.e.test");
  EXPECT_EQ(FormatMarkdownCode("a ``b`` |", true), "``` a ``b`` \\| ```");
}

TEST(SummarySentences, ComparesWithPreviousPeriod) {
  analysis::Report report;
  EXPECT_THAT(BuildSummarySentences(report), ElementsAre(HasSubstr("No runs were recorded")));
  report.cycles.resize(2);
  report.kpis = {.pass_rate = 97.5, .prev_pass_rate = 98, .runs = 4, .green_runs = 3, .fixed = 1};
  report.delivery.default_branch = "main";
  report.delivery.red_pct = 0;
  report.delivery.prev_red_pct = 12.5;
  const std::vector<std::string> sentences = BuildSummarySentences(report);
  for (const char* expected :
       {"3 of 4 runs in 2 cycles were green (75%).", "The pass rate was 97.5%, down from 98%.",
        "1 test passes again.", "The main branch was never red (12.5% in the period before)."}) {
    EXPECT_THAT(sentences, Contains(expected));
  }
}

}  // namespace
}  // namespace testscope::report
