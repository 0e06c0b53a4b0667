// Reads LCOV trace files. The totals in the file are ignored, because merge tools do not update
// them.

#include "base/text.h"
#include "formats/reader.h"
#include "formats/scan.h"

namespace testscope::formats {
namespace {

Status ReadLcov(const ParsedDocument& document, ReportFile& report) {
  std::optional<FileCoverage> file;
  std::string_view remaining = document.text;
  for (size_t input_line_number = 1; !remaining.empty(); ++input_line_number) {
    std::string_view line = Trim(ConsumeLine(remaining));
    const bool starts_record = line.starts_with("SF:");
    if (file && (starts_record || line == "end_of_record")) {
      report.job.coverage.push_back(*std::exchange(file, std::nullopt));
    }
    if (starts_record) file = FileCoverage{.path = std::string(line.substr(3))};
    if (!ConsumePrefix(line, "DA:")) continue;
    uint32_t line_number = 0;
    double hits = 0;
    const bool has_line_number = ConsumeNumber(line, line_number) && ConsumePrefix(line, ",");
    ConsumeSpaces(line);
    if (!file || !has_line_number || !ConsumeNumber(line, hits) ||
        !(line.empty() || ConsumePrefix(line, ","))) {
      return InvalidInput("line {} is not of the form DA:LINE,HITS within a record",
                          input_line_number);
    }
    (hits > 0 ? file->covered : file->missed).push_back(line_number);
  }
  if (file)
    return InvalidInput(
        "the last record has no end_of_record line; the file seems to be truncated");
  return {};
}

}  // namespace

const ReportFormat kLcov = {.name = "LCOV",
                            .syntax = Syntax::kLines,
                            .content = ContentKind::kCoverage,
                            .detection_pattern = R"(\A(?:\s|#.*)*(?:TN|SF):)",
                            .read = ReadLcov};

}  // namespace testscope::formats
