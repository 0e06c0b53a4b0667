// Reads JaCoCo XML. A line is covered if any of its instructions ran.

#include "base/format.h"
#include "formats/naming.h"
#include "formats/reader.h"
#include "formats/xml_node.h"

namespace testscope::formats {
namespace {

Status ReadJacocoGroup(pugi::xml_node group, size_t depth, Coverage& coverage) {
  TRY(CheckNestingDepth(depth));
  for (const pugi::xml_node package : group.children("package")) {
    for (const pugi::xml_node source : package.children("sourcefile")) {
      FileCoverage file{.path = Format("{}/{}", TruncateName(GetAttribute(package, "name")),
                                       GetAttribute(source, "name"))};
      for (const pugi::xml_node line : source.children("line")) {
        (line.attribute("ci").as_int() > 0 ? file.covered : file.missed)
            .push_back(line.attribute("nr").as_uint());
      }
      coverage.push_back(std::move(file));
    }
  }
  for (const pugi::xml_node subgroup : group.children("group")) {
    TRY(ReadJacocoGroup(subgroup, depth + 1, coverage));
  }
  return {};
}

}  // namespace

const ReportFormat kJacoco = {
    .name = "JaCoCo XML",
    .syntax = Syntax::kXml,
    .content = ContentKind::kCoverage,
    .detection_pattern = "report",
    .read =
        [](const ParsedDocument& document, ReportFile& report) {
          return ReadJacocoGroup(document.xml, 0, report.job.coverage);
        },
};

}  // namespace testscope::formats
