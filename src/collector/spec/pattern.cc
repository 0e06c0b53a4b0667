#include "collector/spec/pattern.h"

#include <re2/re2.h>

#include "base/format.h"

namespace testscope::collector {
namespace {

std::string ExpandUnicodeEscape(char letter, bool in_class) {
  if (letter == 'd') return R"(\p{Nd})";
  if (letter == 'D') return R"(\P{Nd})";
  const bool is_word_class = letter == 'w' || letter == 'W';
  const std::string_view members = is_word_class ? R"(\pL\pM\p{Nd}\p{Pc})" : R"(\s\v\x{85}\pZ)";
  if (letter == 'w' || letter == 's') {
    return in_class ? std::string(members) : Format("[{}]", members);
  }
  if ((letter == 'W' || letter == 'S') && !in_class) return Format("[^{}]", members);
  return {'\\', letter};
}

std::string ToRe2Syntax(std::string_view source) {
  static const RE2 kClassStart(R"((\[\^?\]?))");
  static const RE2 kNamedClass(R"((\[:\^?[a-z]+:\]))");
  static const RE2 kNamedGroup(R"(\(\?<(\w+>))");
  static const RE2 kQuoted(R"((?s)(\\Q.*?(?:\\E|$)))");
  std::string out;
  std::string token;
  bool in_class = false;
  for (re2::StringPiece remaining(source.data(), source.size()); !remaining.empty();) {
    if (!in_class && RE2::Consume(&remaining, kQuoted, &token)) {
      out += token;
    } else if (remaining[0] == '\\' && remaining.size() > 1) {
      out += ExpandUnicodeEscape(remaining[1], in_class);
      remaining.remove_prefix(2);
    } else if (RE2::Consume(&remaining, in_class ? kNamedClass : kClassStart, &token)) {
      out += token;
      in_class = true;
    } else if (!in_class && RE2::Consume(&remaining, kNamedGroup, &token)) {
      out += "(?P<" + token;
    } else {
      in_class = in_class && remaining[0] != ']';
      out += remaining[0];
      remaining.remove_prefix(1);
    }
  }
  return out;
}

}  // namespace

Result<Pattern> Pattern::Compile(std::string source) {
  RE2::Options options(RE2::Quiet);
  // A counted repetition of a Unicode class, such as \w{200}, compiles to a large RE2 program.
  options.set_max_mem(64 << 20);
  Pattern pattern;
  pattern.regex_ = std::make_shared<const RE2>(ToRe2Syntax(source), options);
  if (!pattern.regex_->ok())
    return InvalidInput("invalid regular expression: {}", pattern.regex_->error());
  pattern.source_ = std::move(source);
  return pattern;
}

bool Pattern::IsFullMatch(std::string_view text) const {
  return RE2::FullMatch({text.data(), text.size()}, *regex_);
}

bool Pattern::IsPartialMatch(std::string_view text) const {
  return RE2::PartialMatch({text.data(), text.size()}, *regex_);
}

}  // namespace testscope::collector
