#include "formats/report_extension.h"

#include <re2/re2.h>

#include "base/text.h"

namespace testscope::formats {

std::string GetReportExtension(std::string_view file_name) {
  static const RE2 kExtension(R"((?i)\.(xml|trx|json|jsonl|ndjson|tap)(?:\.gz)?$)", RE2::Latin1);
  std::string extension;
  RE2::PartialMatch({file_name.data(), file_name.size()}, kExtension, &extension);
  return ToLower(extension);
}

}  // namespace testscope::formats
