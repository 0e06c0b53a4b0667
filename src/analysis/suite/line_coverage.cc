#include "analysis/suite/line_coverage.h"

#include <map>
#include <string_view>

#include "analysis/core/statistics.h"

namespace testscope::analysis {
namespace {

using CoverageByCycle = std::map<std::string_view, double>;

CoverageByCycle FindLatestCoverageByCycle(std::span<const Entry* const> entries) {
  CoverageByCycle latest;
  for (const Entry* entry : entries) {
    if (!entry->has_coverage || !entry->on_trunk || !entry->is_complete) continue;
    if (entry->partial && entry->has_results()) continue;
    const Run& run = *entry->run;
    if (const Percent percent = GetCoveragePercent(run)) latest[run.cycle] = *percent;
  }
  return latest;
}

Percent ComputeMeanCoverage(const CoverageByCycle& cycles) {
  if (cycles.empty()) return std::nullopt;
  double sum = 0;
  for (const auto& [cycle, percent] : cycles) sum += percent;
  return sum / static_cast<double>(cycles.size());
}

}  // namespace

Percent GetCoveragePercent(const Run& run) {
  return ComputePercent(run.coverage.covered, run.coverage.total);
}

Percent ComputeLatestCoverage(std::span<const Entry* const> entries) {
  return ComputeMeanCoverage(FindLatestCoverageByCycle(entries));
}

void AddCoverageTrend(const Timeline& timeline, const std::vector<Entries>& days, Report& report) {
  CoverageByCycle latest = FindLatestCoverageByCycle(timeline.all.GetEntriesIn(Period::kPrevious));
  std::map<std::string_view, std::vector<Percent>> series_by_cycle;
  for (size_t day = 0; day < days.size(); ++day) {
    const CoverageByCycle measured = FindLatestCoverageByCycle(days[day]);
    for (const auto& [cycle, percent] : measured) {
      latest[cycle] = percent;
      series_by_cycle.try_emplace(cycle, days.size()).first->second[day] = percent;
    }
    if (!measured.empty()) report.trend[day].coverage_pct = ComputeMeanCoverage(latest);
  }
  for (auto& [cycle, series] : series_by_cycle) {
    report.patterns.coverage.push_back({std::string(cycle), std::move(series)});
  }
}

}  // namespace testscope::analysis
