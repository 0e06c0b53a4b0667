#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace testscope::collector {

struct SourceLocation {
  std::shared_ptr<const std::string> file;  // Null for generated text.
  int line = 0;                             // One-based; 0 if unknown.
};

// Returns "file:line", omitting the parts of `location` that are unknown.
std::string FormatLocation(const SourceLocation& location);

// Collects validation errors, so that one run can report all errors of a file.
class ErrorList {
 public:
  // Adds an error. `path` identifies the value in the document, such as "tests[0].timeout", and may
  // be empty.
  void Add(const SourceLocation& location, std::string_view path, std::string_view message);

  bool empty() const { return messages_.empty(); }
  size_t size() const { return messages_.size(); }

  // Returns `heading` followed by one line per error.
  std::string FormatErrors(std::string_view heading) const;

 private:
  std::vector<std::string> messages_;
};

}  // namespace testscope::collector
