// Reads Cobertura XML. The totals in the report are ignored, because classes of one source file can
// share lines.

#include "base/text.h"
#include "formats/naming.h"
#include "formats/reader.h"
#include "formats/xml_node.h"

namespace testscope::formats {
namespace {

Status ReadCobertura(const ParsedDocument& document, ReportFile& report) {
  // With several <source> elements, the directory of a file is ambiguous, so none is prepended.
  const pugi::xml_node source = document.xml.child("sources").child("source");
  std::string source_directory(
      source.next_sibling("source") ? "" : TruncateName(Trim(source.child_value())));
  if (!source_directory.empty() && !source_directory.ends_with('/') &&
      !source_directory.ends_with('\\'))
    source_directory += '/';

  for (const pugi::xml_node package : document.xml.child("packages").children()) {
    for (const pugi::xml_node node : package.child("classes").children("class")) {
      const std::string name(GetAttribute(node, "filename"));
      const bool is_absolute = name.starts_with('/') || name.contains(':');
      FileCoverage file{.path = is_absolute ? name : source_directory + name};
      for (const pugi::xml_node line : node.child("lines").children("line")) {
        (line.attribute("hits").as_double() > 0 ? file.covered : file.missed)
            .push_back(line.attribute("number").as_uint());
      }
      report.job.coverage.push_back(std::move(file));
    }
  }
  return {};
}

}  // namespace

const ReportFormat kCobertura = {.name = "Cobertura XML",
                                 .syntax = Syntax::kXml,
                                 .content = ContentKind::kCoverage,
                                 .detection_pattern = "coverage",
                                 .read = ReadCobertura};

}  // namespace testscope::formats
