#include "analysis/search/name_search.h"

#include <gtest/gtest.h>

namespace testscope::analysis {
namespace {

TEST(NameSearch, MatchesAllWordsInAnyFieldIgnoringCase) {
  const TestName name{
      .file_path = "Cart/totals.py", .suite = "Été", .title = "Adds", .params = "EUR"};
  for (const char* words : {"", "ADDS cart/", "été > adds", "[eur]", "ÉT .PY"}) {
    EXPECT_TRUE(NameSearch(words).Matches(name)) << words;
  }
  for (const char* words : {"adds usd", "[adds]", "ete"}) {
    EXPECT_FALSE(NameSearch(words).Matches(name)) << words;
  }
  EXPECT_TRUE(NameSearch("ADD #2").Matches({.title = "adds", .duplicate_index = 2}));
  EXPECT_TRUE(NameSearch("a > [x").Matches({.suite = "A", .title = "b", .params = "X"}));
}

}  // namespace
}  // namespace testscope::analysis
