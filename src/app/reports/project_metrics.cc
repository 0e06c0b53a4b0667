#include "app/reports/project_metrics.h"

#include <absl/strings/str_replace.h>

#include <optional>
#include <string_view>

#include "app/core/analysis_cache.h"
#include "app/reports/project_figures_cache.h"
#include "base/text.h"

namespace testscope::app {
namespace {

using GaugeValue = std::optional<double>;
using GaugeFigures = analysis::ProjectFigures;

// A gauge has no sample for a project whose value is unknown, because 0 would read as healthy.
struct ProjectGauge {
  std::string_view name;
  std::string_view help;
  GaugeValue (*get_value)(const GaugeFigures&);
};

GaugeValue PercentToRatio(analysis::Percent percent) {
  return percent ? GaugeValue(*percent / 100) : std::nullopt;
}

constexpr ProjectGauge kProjectGauges[] = {
    {"failing", "1 if a lane of the default branch is red, and otherwise 0.",
     [](const GaugeFigures& figures) { return GaugeValue(figures.status.is_failing); }},
    {"unfinished", "1 if the latest run of a lane of the default branch is unfinished.",
     [](const GaugeFigures& figures) { return GaugeValue(figures.status.is_unfinished); }},
    {"skipped", "1 if the latest run of a lane of the default branch skipped all of its tests.",
     [](const GaugeFigures& figures) { return GaugeValue(figures.status.is_skipped); }},
    {"tests", "Tests in the suite of the default branch.",
     [](const GaugeFigures& figures) { return GaugeValue(figures.test_count); }},
    {"open_failures", "Tests that fail on the default branch and are not fixed yet.",
     [](const GaugeFigures& figures) {
       return figures.status.is_failing.has_value() ? GaugeValue(figures.delivery.open_failures)
                                                    : std::nullopt;
     }},
    {"flaky_tests", "Tests that flaked in the last two weeks.",
     [](const GaugeFigures& figures) { return GaugeValue(figures.flaky_count); }},
    {"flaky_cost_seconds", "CI time that flaky tests wasted in the last week.",
     [](const GaugeFigures& figures) { return GaugeValue(figures.flaky_minutes * 60); }},
    {"median_fix_seconds", "Median time to fix a failure in the last week.",
     [](const GaugeFigures& figures) { return GaugeValue(figures.delivery.median_fix_s); }},
    {"red_ratio", "Part of the last week in which the default branch was red.",
     [](const GaugeFigures& figures) { return PercentToRatio(figures.delivery.red_pct); }},
    {"coverage_ratio", "Latest line coverage of the last week.",
     [](const GaugeFigures& figures) { return PercentToRatio(figures.status.coverage_pct); }},
    {"last_run_timestamp_seconds", "Start of the latest run.",
     [](const GaugeFigures& figures) {
       const auto& start = figures.last_run_start;
       return start ? GaugeValue(ToEpochMillis(*start) / 1000) : std::nullopt;
     }},
};

std::string FormatGaugeHeader(std::string_view name, std::string_view help) {
  return Format("# HELP testscope_project_{0} {1}\n# TYPE testscope_project_{0} gauge\n", name,
                help);
}

std::string FormatGaugeSample(std::string_view name, const store::Project& project, double value) {
  const std::string label =
      absl::StrReplaceAll(project.name, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}});
  return Format("testscope_project_{}{{project=\"{}\"}} {}\n", name, label, FormatShortest(value));
}

}  // namespace

std::string FormatProjectMetrics(ProjectRepository& repository, AnalysisCache& cache,
                                 std::span<const store::Project> projects, Instant now) {
  const std::vector<SharedProjectFigures> entries =
      cache.project_figures().Load(repository, cache, projects, now);
  const auto has_figures = [&](size_t index) {
    return entries[index] != nullptr && entries[index]->figures.has_value();
  };

  std::string text = FormatGaugeHeader(
      "up", "1 if the project's other gauges are present, 0 if they are pending or unreadable.");
  for (size_t index = 0; index < projects.size(); ++index)
    text += FormatGaugeSample("up", projects[index], has_figures(index) ? 1 : 0);
  for (const ProjectGauge& gauge : kProjectGauges) {
    text += FormatGaugeHeader(gauge.name, gauge.help);
    for (size_t index = 0; index < projects.size(); ++index) {
      if (!has_figures(index)) continue;
      if (const GaugeValue value = gauge.get_value(*entries[index]->figures))
        text += FormatGaugeSample(gauge.name, projects[index], *value);
    }
  }
  return text;
}

}  // namespace testscope::app
