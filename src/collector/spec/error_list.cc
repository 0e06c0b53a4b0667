#include "collector/spec/error_list.h"

#include "base/format.h"

namespace testscope::collector {

std::string FormatLocation(const SourceLocation& location) {
  if (!location.file) return "";
  return location.line > 0 ? Format("{}:{}", *location.file, location.line) : *location.file;
}

void ErrorList::Add(const SourceLocation& location, std::string_view path,
                    std::string_view message) {
  std::string line = path.empty() ? std::string(message) : Format("{}: {}", path, message);
  if (location.file) line += Format(" ({})", FormatLocation(location));
  messages_.push_back(std::move(line));
}

std::string ErrorList::FormatErrors(std::string_view heading) const {
  std::string text = Format("{}:", heading);
  for (const std::string& line : messages_) text += Format("\n  - {}", line);
  return text;
}

}  // namespace testscope::collector
