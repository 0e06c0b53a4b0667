#include "analysis/failures/call_path.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "analysis/failures/stacks/stack_text.h"

namespace testscope::analysis {
namespace {

constexpr auto kTestFileMarkers =
    std::to_array<std::string_view>({"test", "Test", "spec", "Spec", ".cy.", "IT."});

std::string_view GetUnqualifiedName(std::string_view name) {
  return name.substr(name.find_last_of(".:#/ ") + 1);
}

// Returns how strongly `frame` appears to be the body of `test`, or 0 if it does not.
int ScoreTestFrame(const StackFrame& frame, const TestName& test) {
  if (frame.is_library) return 0;
  const std::string_view file_name = GetFileName(frame.file);
  const std::string_view stem = file_name.substr(0, file_name.find('.'));
  const std::string_view title = test.title;
  const std::string_view function = GetUnqualifiedName(frame.function);
  int score = ContainsAny(file_name, kTestFileMarkers) ? 1 : 0;
  if (!stem.empty() &&
      (file_name == GetFileName(test.file_path) || stem == GetUnqualifiedName(test.suite))) {
    score = 2;
  }
  if (!function.empty() &&
      function == GetUnqualifiedName(title.substr(0, title.find_first_of("[(")))) {
    score += score > 0 ? 2 : 1;
  }
  return score;
}

}  // namespace

CallPath FindCallPath(const StackError& error, const TestName& test) {
  CallPath path;
  int best_score = 1;
  for (const StackFrame& frame : error.frames) {
    if (path.origin_frame == nullptr && !frame.is_library) path.origin_frame = &frame;
    // The outermost frame wins a tie, since the test calls its helpers.
    if (const int score = ScoreTestFrame(frame, test); score >= best_score) {
      best_score = score;
      path.test_frame = &frame;
    }
  }
  // A check that prints a single location is in the test, whatever the name of its file.
  if (path.test_frame == nullptr && error.is_assertion) path.test_frame = path.origin_frame;
  if (path.test_frame == nullptr) return path;

  if (path.test_frame != error.frames.data()) path.callee_frame = path.test_frame - 1;
  for (const StackFrame* frame = error.frames.data(); frame <= path.test_frame; ++frame) {
    if (frame->file == path.test_frame->file) path.test_lines.push_back(frame->line);
  }
  return path;
}

std::string GetStableFrameName(const StackFrame* frame) {
  if (frame == nullptr) return {};
  const std::string_view function = GetUnqualifiedName(frame->function);
  // The names of a library's bundled files change with its version.
  std::string name(function.empty() && !frame->is_library ? GetFileName(frame->file) : function);
  std::erase_if(name, absl::ascii_isdigit);
  return name;
}

}  // namespace testscope::analysis
