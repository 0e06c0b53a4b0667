#include "app/demo/demo.h"

#include <algorithm>
#include <utility>

#include "app/demo/pipelines.h"
#include "app/quarantine/quarantine.h"
#include "app/triage/codeowners.h"
#include "app/triage/triage.h"

namespace testscope::app {
namespace {

using demo::Test;

class DemoLoader {
 public:
  DemoLoader(store::Database& database, ProjectRepository& projects, ResultWriter& result_writer,
             std::string_view project, Instant now)
      : database_(database),
        projects_(projects),
        result_writer_(result_writer),
        project_(project),
        now_(now) {}

  Result<DemoReceipt> Load() {
    TRY(RequireEmptyProject());
    demo::ApplyScenario(suites_);
    demo::RandomGenerator random;
    const std::vector<demo::Pipeline> pipelines = demo::PlanPipelines(suites_, now_, random);
    std::vector<const Test*> pending_quarantines = ListTestsToQuarantine();
    for (const demo::Pipeline& pipeline : pipelines) {
      for (; !pending_quarantines.empty() &&
             *pending_quarantines.back()->quarantined_from >= pipeline.age;
           pending_quarantines.pop_back()) {
        TRY(FlushJobs());
        TRY(AddQuarantine(*pending_quarantines.back()));
      }
      demo::RunPipeline(pipeline, suites_, random, jobs_);
      if (jobs_.size() >= kJobBatchSize) TRY(FlushJobs());
    }
    TRY(FlushJobs());
    TRY(SetCodeowners(database_, projects_, project_, std::string(demo::GetShopCodeowners())));
    TRY(MarkCauses());

    const auto view = TRY(projects_.OpenView(project_));
    DemoReceipt receipt{project_, std::ssize(view->runs())};
    for (const Run* run : view->runs()) receipt.result_count += run->counts.tests();
    return receipt;
  }

 private:
  static constexpr size_t kJobBatchSize = 400;

  Status RequireEmptyProject() {
    const auto view = projects_.OpenView(project_);
    if (!view && view.error().kind != ErrorKind::kNotFound) return std::unexpected(view.error());
    if (!view || (*view)->runs().empty()) return {};
    return InvalidInput(
        "the project \"{}\" has runs already; name a new one for the demo with --project",
        project_);
  }

  std::vector<std::pair<const char*, const std::vector<Test>*>> ListCycles() const {
    return {{"unit", &suites_.unit}, {"api", &suites_.api}, {"e2e", &suites_.e2e}};
  }

  // Returns the tests to quarantine, with the earliest quarantine last.
  std::vector<const Test*> ListTestsToQuarantine() const {
    std::vector<const Test*> selected_tests;
    for (const auto& [cycle, tests] : ListCycles()) {
      for (const Test& test : *tests) {
        if (test.quarantined_from) selected_tests.push_back(&test);
      }
    }
    std::ranges::sort(selected_tests, {}, [](const Test* test) { return *test->quarantined_from; });
    return selected_tests;
  }

  Status FlushJobs() {
    for (Job& job : jobs_) job.details.project = project_;
    if (!jobs_.empty()) TRY(result_writer_.SubmitJobs(std::exchange(jobs_, {})));
    return {};
  }

  Result<TestId> FindTestId(const Test& test) {
    const auto view = TRY(projects_.OpenView(project_));
    const Catalog& catalog = view->catalog();
    const std::string fingerprint = ComputeFingerprint(test.name);
    for (uint32_t id = 1; id < catalog.id_limit(); ++id) {
      if (catalog.fingerprint(FingerprintId{id}).name.fingerprint == fingerprint) return TestId{id};
    }
    return Fail(ErrorKind::kNotFound, "the demo has not run {}", FormatDisplayName(test.name));
  }

  Status AddQuarantine(const Test& test) {
    const TestId id = TRY(FindTestId(test));
    TRY(QuarantineEditor(database_, projects_, [this] { return now_; })
            .QuarantineTest(project_, id,
                            {.started_at = demo::AgeToInstant(now_, *test.quarantined_from),
                             .expires_at = now_ + std::chrono::days(14),
                             .reason = "Fails on main until its team has time for it",
                             .added_by = "demo"}));
    return {};
  }

  Status MarkCauses() {
    const auto add_mark = [&](const char* cycle, std::string_view message, Cause cause,
                              const std::string& note, double age) {
      return SetMark(database_, projects_, project_,
                     {.cycle = cycle,
                      .cause = cause,
                      .note = note,
                      .example_message = std::string(message),
                      .marked_by = "demo",
                      .marked_at = demo::AgeToInstant(now_, std::min(age, demo::kHistoryDays))});
    };
    for (const auto& [cycle, tests] : ListCycles()) {
      for (const Test& test : *tests) {
        for (const demo::Fault& fault : test.faults) {
          const std::optional<Cause> cause = ParseMarkCause(fault.cause);
          if (cause)
            TRY(add_mark(cycle, fault.failure.message, *cause, fault.note,
                         fault.age_range.from - 0.2));
        }
      }
    }
    TRY(add_mark("api", demo::kOutageMessage, Cause::kEnvironment, "The test database was down",
                 22));
    TRY(add_mark("api", demo::kBackupMessage, Cause::kEnvironment, "Overlaps the nightly backup",
                 60));
    return {};
  }

  store::Database& database_;
  ProjectRepository& projects_;
  ResultWriter& result_writer_;
  std::string project_;
  Instant now_;
  demo::Suites suites_ = demo::CreateShopTests();
  std::vector<Job> jobs_;
};

}  // namespace

Result<DemoReceipt> LoadDemo(store::Database& database, ProjectRepository& projects,
                             ResultWriter& result_writer, std::string_view project, Instant now) {
  return DemoLoader(database, projects, result_writer, project.empty() ? kDemoProject : project,
                    now)
      .Load();
}

}  // namespace testscope::app
