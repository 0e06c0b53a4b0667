#pragma once

#include <algorithm>
#include <charconv>
#include <string_view>

// Scanning helpers for line-based formats, where regular expressions would dominate the run time.
// Each function removes its match from the start of `text`; a bool result indicates whether it
// matched.
namespace testscope::formats {

inline bool ConsumePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline bool ConsumeSpaces(std::string_view& text) {
  const size_t original_size = text.size();
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  return text.size() < original_size;
}

template <class Number>
bool ConsumeNumber(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc()) return false;
  text = {end, text.end()};
  return true;
}

// Removes the first line from `text` and returns it without its line terminator.
inline std::string_view ConsumeLine(std::string_view& text) {
  // Searches in chunks, so that a text with only one kind of line terminator is not scanned to its
  // end for every line.
  constexpr size_t kChunkSize = 256;
  size_t end = 0;
  for (size_t length = kChunkSize; length == kChunkSize; end += length) {
    std::string_view chunk = text.substr(end, kChunkSize);
    chunk = chunk.substr(0, chunk.find('\n'));
    length = std::min(chunk.find('\r'), chunk.size());
  }
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  return line;
}

}  // namespace testscope::formats
