#include "analysis/summary/report.h"

#include <algorithm>

namespace testscope::analysis {

void SortByCount(TestList& list) {
  std::ranges::sort(list, [](const ListedTest& a, const ListedTest& b) {
    return a.count != b.count ? a.count > b.count : a.test < b.test;
  });
}

std::string_view GetHealthGrade(int score) {
  if (score >= 90) return "A";
  if (score >= 80) return "B";
  if (score >= 70) return "C";
  return score >= 60 ? "D" : "F";
}

}  // namespace testscope::analysis
