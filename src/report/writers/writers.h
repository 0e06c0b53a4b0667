#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "report/document/document.h"

// There is one writer for each output format. Each escapes the document's text, so that it is never
// interpreted as markup or a formula.
namespace testscope::report {

std::string WriteText(const Document& document, size_t width, bool use_color);
std::string WriteMarkdown(const Document& document);
// Writes one value per row, so that all tables share one header.
std::string WriteCsv(const Document& document);
Result<std::string> WriteXlsx(const Document& document);
Result<std::string> WritePptx(const Document& document);

// Returns the tables of `section` for formats without images. Each chart becomes a table without
// headings, whose rows hold a label, a character chart and a value.
std::vector<Table> BuildTextTables(const Section& section);

}  // namespace testscope::report
