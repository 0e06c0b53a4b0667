#pragma once

#include <cstddef>
#include <string_view>

namespace testscope::analysis {

// What the wording of an error says about its cause.
struct MessageTraits {
  // A failure of the environment that the message names, such as "connection refused", or empty.
  std::string_view environment_error;
  // A check failed: "assert 4 == 3" or "got 4, want 3".
  bool is_assertion = false;
  // The check was a bound: "expected 512 to be less than 500".
  bool is_inequality = false;
  // A time limit expired.
  bool is_timeout = false;
  // Unrelated bugs produce this error: a null dereference, an invalid index or a non-zero exit.
  bool is_generic_error = false;
  // The number of words that are not the boilerplate of a test framework.
  size_t specific_word_count = 0;

  // Returns whether the message identifies a cause without a location.
  bool IsInformative() const;
};

// Classifies an error by its `type`, which may be empty, and its normalized `message`.
MessageTraits ClassifyMessage(std::string_view type, std::string_view message);

}  // namespace testscope::analysis
