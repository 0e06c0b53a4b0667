#pragma once

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace testscope::cli {

// Returns true if `stream` is a terminal, unless NO_COLOR is set or TERM is "dumb".
bool ShouldUseColor(std::FILE* stream = stdout);

enum class Color { kRed, kGreen, kYellow, kBold, kDim };

// Returns `text` with the ANSI codes for `color` if `stream` uses color, and otherwise unchanged.
std::string Colorize(Color color, std::string_view text, std::FILE* stream = stdout);

// Writes `text` to standard output unchanged.
void Print(std::string_view text);
// Each of these functions prints one line.
void PrintJson(const json::value& value);
void PrintWarning(std::string_view message);  // Writes to standard error.
void PrintError(std::string_view message);    // Writes to standard error.

// Prints `rows` in aligned columns. The first row is the header.
void PrintTable(const std::vector<std::vector<std::string>>& rows);

// Shows a progress line on standard error, and erases it on destruction. It prints nothing unless
// standard error is a terminal and the work takes at least 200 ms.
class ProgressIndicator {
 public:
  ProgressIndicator(std::string label, size_t total_count);
  ProgressIndicator(const ProgressIndicator&) = delete;
  ~ProgressIndicator();

  void Advance();

 private:
  std::string label_;
  size_t total_count_;
  size_t completed_count_ = 0;
  bool is_visible_ = false;
  std::chrono::steady_clock::time_point last_update_time_;
};

}  // namespace testscope::cli
