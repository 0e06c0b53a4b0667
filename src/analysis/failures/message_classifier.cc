#include "analysis/failures/message_classifier.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <string>
#include <vector>

namespace testscope::analysis {
namespace {

struct EnvironmentError {
  std::string_view name;
  const char* pattern;
};

constexpr auto kEnvironmentErrors = std::to_array<EnvironmentError>({
    {"connection refused", "connection[ _]?refused|econnrefused|actively refused"},
    {"connection reset", "connection[ _]?reset|econnreset|socket hang up"},
    {"connection timed out", "connect(ion)?[ _]timed[ _]out|etimedout"},
    {"host not resolved",
     "no such host|unknownhost|enotfound |eai_again|name_not_resolved|name or service not known|"
     "failure in name resolution"},
    {"network unreachable", "network is unreachable|no route to host|e(net|host)unreach"},
    {"address in use", "address already in use|eaddrinuse"},
    {"disk full", "no space left on device|enospc"},
    {"too many open files", "too many open files|emfile\\b"},
});

struct TraitPattern {
  bool MessageTraits::* trait;
  const char* pattern;
};

constexpr auto kTraitPatterns = std::to_array<TraitPattern>({
    {&MessageTraits::is_assertion,
     R"(assert|\bexpect|comparisonfailure|multiplefailures|\bwant(ed)?\b|\bgot\b|but was|\bshould|)"
     R"(\bactual\b|not equal|mismatch \(|did not raise| [=!]= |^(require|check)\w*[:(])"},
    {&MessageTraits::is_inequality,
     R"((less|greater|more|fewer|longer) ?than|\b(below|above|under|within)\b|at (least|most)|)"
     R"(close ?to| [<>]=? )"},
    {&MessageTraits::is_timeout, "time[d ]*out|deadline exceeded"},
    {&MessageTraits::is_generic_error,
     R"(null ?(pointer|reference)|nil pointer|nil:nilclass|for nil\b|nonetype|on null|`none` value|)"
     R"((of|is) (undefined|null)|out ?of ?(range|bounds)|(divi\w+|/) by zero|with overflow|)"
     R"(classcast|stackoverflow|recursion|call stack size|concurrentmodification|nosuchelement|)"
     R"(segmentation|sig(segv|abrt)|exit(ed)? (with |status|code)|non-zero exit|never ended|)"
     R"(explicit panic|not (yet )?implemented|unreachable code)"},
});

// The indexes are those of kEnvironmentErrors, followed by those of kTraitPatterns.
RE2::Set CompileMessagePatterns() {
  RE2::Set patterns(RE2::Latin1, RE2::UNANCHORED);
  for (const EnvironmentError& error : kEnvironmentErrors) patterns.Add(error.pattern, nullptr);
  for (const TraitPattern& trait : kTraitPatterns) patterns.Add(trait.pattern, nullptr);
  patterns.Compile();
  return patterns;
}

// Words of one or two letters are always boilerplate.
constexpr std::string_view kBoilerplateWords =
    "above actual and any are array been below boolean but call called calls check code condition "
    "contain contains deep deeply defined did diff difference different does empty equal equality "
    "equals err error errors evaluates exception exit exited fail failed failure false falsey "
    "falsy for found from got greater has have instance items least left length less match "
    "matches message messages more most must never nil none not nothing null number object option "
    "output panic panicked raise raised received require result right same serializes should size "
    "status strict strictly string test than that the these throw thrown true truthy type "
    "undefined unexpected unwrap value values want wanted was were which with";

// Matches "assertEquals", "expected", and the names of matchers such as "toBeVisible".
bool IsAssertionName(std::string_view word, std::string_view lower_word) {
  return lower_word.starts_with("assert") || lower_word.starts_with("expect") ||
         (word.starts_with("to") && absl::ascii_isupper(word[2]));
}

size_t CountSpecificWords(std::string_view message, std::string_view lower_message) {
  static const auto boilerplate = [] {
    absl::flat_hash_set<std::string_view> words;
    for (const auto word : std::views::split(kBoilerplateWords, ' ')) words.emplace(word);
    return words;
  }();
  const auto is_letter = [&](size_t index) {
    return absl::ascii_isalpha(message[index]) || !absl::ascii_isascii(message[index]);
  };
  size_t count = 0;
  for (size_t begin = 0, end = 0; begin < message.size(); begin = end + 1) {
    end = begin;
    while (end < message.size() && is_letter(end)) ++end;
    const std::string_view word = message.substr(begin, end - begin);
    const std::string_view lower_word = lower_message.substr(begin, end - begin);
    if (word.size() <= 2 || word == "…") continue;
    count += boilerplate.contains(lower_word) || IsAssertionName(word, lower_word) ? 0 : 1;
  }
  return count;
}

}  // namespace

bool MessageTraits::IsInformative() const {
  if (!environment_error.empty()) return true;
  return !is_assertion && !is_timeout && !is_generic_error && specific_word_count >= 2;
}

MessageTraits ClassifyMessage(std::string_view type, std::string_view message) {
  static const RE2::Set patterns = CompileMessagePatterns();
  std::string text(type);
  if (!text.empty()) text += ": ";
  text += message;
  absl::AsciiStrToLower(&text);

  MessageTraits traits;
  traits.specific_word_count =
      CountSpecificWords(message, std::string_view(text).substr(text.size() - message.size()));
  std::vector<int> indexes;
  patterns.Match(text, &indexes);
  std::ranges::sort(indexes, std::greater());
  for (const size_t index : indexes) {
    if (index < kEnvironmentErrors.size()) {
      traits.environment_error = kEnvironmentErrors[index].name;
    } else {
      traits.*kTraitPatterns[index - kEnvironmentErrors.size()].trait = true;
    }
  }
  // In `expected error "connection refused"`, the phrase is an operand and the error did not occur.
  if (traits.is_assertion && !traits.environment_error.empty()) {
    static const RE2 kExpectedPhrase(
        R"(\b(expected|want|to (be|equal|contain|throw)|==)( error)?:? [<"'`]\w)");
    if (RE2::PartialMatch(text, kExpectedPhrase)) traits.environment_error = {};
  }
  return traits;
}

}  // namespace testscope::analysis
