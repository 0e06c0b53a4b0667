#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/test_name.h"

namespace testscope::analysis {

// Matches the tests whose display name or file path contains every word of a search text, ignoring
// case.
class NameSearch {
 public:
  explicit NameSearch(std::string_view text);

  bool Matches(const TestName& name) const { return words_.empty() || ContainsAllWords(name); }

 private:
  struct Word {
    std::string text;  // In lower case.
    // True if the word can occur in a display name although no part of that name contains it.
    bool may_span_parts = false;
  };

  bool ContainsAllWords(const TestName& name) const;

  std::vector<Word> words_;
};

}  // namespace testscope::analysis
