
#include "base/format.h"
#include "report/writers/csv_escape.h"
#include "report/writers/writers.h"

namespace testscope::report {
namespace {

std::string_view GetCsvUnitName(Unit unit) {
  if (unit == Unit::kPercent) return "percent";
  if (unit == Unit::kMinutes) return "minutes";
  return unit == Unit::kSeconds ? "seconds" : "";
}

struct CsvRowKey {
  std::string section;
  std::string table;
  size_t row = 0;
  std::string item;
};

void AppendCsvValue(const CsvRowKey& row_key, const std::string& field, const Cell& cell, Unit unit,
                    std::string& out) {
  out += Format(
      "{},{},{},{},{},{},{}\r\n", EscapeCsvField(row_key.section), EscapeCsvField(row_key.table),
      row_key.row, EscapeCsvField(row_key.item), EscapeCsvField(field),
      cell.number ? FormatShortest(RoundCellNumber(*cell.number, unit)) : EscapeCsvField(cell.text),
      GetCsvUnitName(unit));
}

void AppendCsvSection(const Section& section, std::string& out) {
  size_t row_number = 0;
  for (const auto& [label, unit, value, previous_value] : section.metrics) {
    const CsvRowKey row_key{section.title, "Figures", ++row_number, label};
    AppendCsvValue(row_key, "Value", value, unit, out);
    if (previous_value.number) AppendCsvValue(row_key, "Before", previous_value, unit, out);
  }
  for (const Table& table : section.tables) {
    row_number = 0;
    for (const Row& row : table.rows) {
      const CsvRowKey row_key{section.title, table.title, ++row_number, row[0].text};
      for (size_t i = 1; i < row.size(); ++i) {
        AppendCsvValue(row_key, table.columns[i].heading, row[i], table.columns[i].unit, out);
      }
    }
  }
}

}  // namespace

std::string WriteCsv(const Document& document) {
  // Excel needs the byte order mark to read UTF-8.
  std::string out = "\uFEFFsection,table,row,item,field,value,unit\r\n";
  AppendCsvValue({"Summary", "Heading", 1, document.title}, "Scope", document.subtitle, Unit::kText,
                 out);
  size_t row_number = 0;
  for (const std::string& sentence : document.summary) {
    AppendCsvValue({"Summary", "Sentences", ++row_number}, "Text", sentence, Unit::kText, out);
  }
  for (const Section& section : document.sections) AppendCsvSection(section, out);
  return out;
}

}  // namespace testscope::report
