#pragma once

#include <cstddef>
#include <limits>
#include <string>

#include "analysis/summary/report.h"
#include "base/time_zone.h"
#include "report/document/document.h"

// These functions build the sections of the report document. Each list of tests has at most
// `row_limit` rows.
namespace testscope::report::sections {

using analysis::Report;
using analysis::TrendDay;
using enum Unit;
using enum Table::DisplayMode;
using enum Chart::Kind;

Section BuildOverviewSection(const Report& report, size_t row_limit);
Section BuildChangesSection(const Report& report, size_t row_limit);
Section BuildStabilitySection(const Report& report, size_t row_limit);
Section BuildDurationSection(const Report& report, size_t row_limit);
Section BuildCausesSection(const Report& report);
Section BuildFlakinessSection(const Report& report, size_t row_limit);
Section BuildTeamsSection(const analysis::Teams& teams, size_t row_limit);
Section BuildHygieneSection(const Report& report, size_t row_limit);
Section BuildPatternsSection(const Report& report, size_t row_limit);
Table BuildRepeatedErrorsTable(const analysis::Patterns& patterns, size_t row_limit);

inline constexpr size_t kNoRowLimit = std::numeric_limits<size_t>::max();

// Formats `instant` in the time zone of `report`.
std::string FormatLocalTime(const Report& report, Instant instant);
LocalInstant ToReportTime(const Report& report, Instant instant);
// Returns `previous_value`, or an empty cell if the previous period had no runs.
Cell MakePreviousValueCell(const Report& report, const Cell& previous_value);
Table BuildTestsTable(const char* title, const analysis::TestList& tests, size_t row_limit,
                      Table::DisplayMode display_mode = kRows);

}  // namespace testscope::report::sections
