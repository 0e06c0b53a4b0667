#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/process/spawn.h"
#include "formats/report.h"
#include "runners/command.h"

// An adapter knows one test runner. It plans processes and reads their results; the executor
// (execution/executor.h) starts them. Each adapter is one file in adapters/ that defines
//
//   std::unique_ptr<RunnerAdapter> RecognizeName(const RunnerCommand& command);
//
// and has one line in adapters.inc. That function is called for every `testscope run`, so it must
// be fast and start no process. It returns null for another program, and for a command that
// executes no tests or never ends, such as --version, a listing or a watch mode.
namespace testscope::runners {

// A test as its runner identifies it. The adapter chooses the meaning of each field. The identity
// must be unique in the suite, sufficient to select the test, and the same in every process,
// whichever other tests are selected. It therefore contains no scratch path or repetition number.
struct RunnerTest {
  std::string container;  // Such as a file, package, class or executable. It may be empty.
  std::string name;       // The name within `container`.
  std::string variant;    // Anything else that selection needs, such as a project. Often empty.
  // 1-based among the tests whose other fields are equal. If the runner cannot select one of these
  // duplicates, the adapter runs all of them, so that their numbers do not change.
  uint32_t occurrence = 1;
  // The name that the runner's users know and type, such as a pytest node id. It is not part of the
  // identity.
  std::string display_name;

  auto key() const { return std::tie(container, name, variant, occurrence); }
  bool operator==(const RunnerTest& other) const { return key() == other.key(); }
  std::strong_ordering operator<=>(const RunnerTest& other) const { return key() <=> other.key(); }
};

// The optional features of an adapter. A RunRequest uses only those that are declared.
struct Capabilities {
  bool can_list = false;     // PlanListing and ReadListing are implemented.
  bool can_repeat = false;   // RunRequest::repeat_count, within one process.
  bool can_order = false;    // TestOrder::kAsGiven.
  bool can_shuffle = false;  // TestOrder::kShuffled.
  bool has_workers = false;  // WorkerMode::kMany runs tests concurrently.
  // The variable that seeds the iteration order of hash tables, such as "PYTHONHASHSEED", if any.
  std::string hash_seed_variable;
  bool can_run_all = true;   // RunRequest::tests may be nullopt.
  Millis repeat_overhead{};  // The rough time that each repetition adds to that of its tests.
  // Each RunnerTest::container is a worker of its own, as a Go package is.
  bool has_isolated_containers = false;
  bool reports_durations = true;  // Those of single tests.
};

enum class TestOrder : uint8_t {
  // The runner's own order. If the first run was shuffled, the adapter reuses its seed.
  kDefault,
  kAsGiven,   // The order of RunRequest::tests, in as few processes as the runner allows.
  kShuffled,  // An order that is determined by RunRequest::shuffle_seed.
};

enum class WorkerMode : uint8_t { kAsConfigured, kOne, kMany };

// Describes a later run: a retry, a repetition or an experiment.
struct RunRequest {
  // The tests to run, which come from this adapter's results or listing. They replace the command's
  // own selection and sharding. Other tests run only where the runner cannot separate them, such as
  // a parent, subtests or duplicates. nullopt means all tests that the user's command selects. The
  // list is never empty.
  std::optional<std::vector<RunnerTest>> tests;
  // How often each test runs. An adapter without `can_repeat` always receives 1, because the
  // executor then repeats the whole plan.
  uint32_t repeat_count = 1;
  TestOrder order = TestOrder::kDefault;
  uint32_t shuffle_seed = 0;
  WorkerMode workers = WorkerMode::kAsConfigured;
  // "NAME=value" entries. The executor adds them to each process and to the reproduction command,
  // so an adapter reads them only if its runner does not pass its environment on to the tests.
  std::vector<std::string> env;
  // Set if `tests` is nullopt and the run only looks for the tests that the first run did not
  // execute. The adapter may then omit any test that has a result from the first run.
  bool may_omit_executed_tests = false;
  // Asks for all test files to be loaded, as in the first run, because loading one can leak state.
  // Only a runner that loads them into one process needs to honor it.
  bool loads_all_files = false;
};

// Which output of a process the adapter needs in FinishedProcess.
enum class OutputCapture : uint8_t {
  kNone,      // The runner writes directly to the user's terminal.
  kSeparate,  // Both streams are captured, and are shown on their own streams.
  kMerged,    // Both streams are captured as standard output, which preserves their order.
};

// Converts one line of captured standard output, including its line feed, to the text that the user
// sees. It may keep state. After the last line it is called once with an empty string.
using OutputFilter = std::function<std::string(std::string_view line)>;

struct ProcessPlan {
  ProcessOptions process;  // From BuildFirstProcess or BuildProcess.
  OutputCapture capture = OutputCapture::kNone;
  OutputFilter output_filter;  // If empty, captured output is shown unchanged.
  // Files or directories of the user, such as reports, that this process would overwrite. They are
  // absent when it starts, and are restored after its results were read. Empty in a first run.
  std::vector<std::filesystem::path> preserved_paths;
  // The executor ignores the remaining fields. They pass information on to ReadResults.
  std::filesystem::path report_path;
  std::vector<RunnerTest> tests;
  std::string context;
};

// A file that the executor writes before the first process, creating its parent directories.
struct ScratchFile {
  std::filesystem::path path;  // Absolute, below the scratch directory.
  std::string content;
};

struct RunPlan {
  std::vector<ScratchFile> files;
  std::vector<ProcessPlan> processes;  // They run one after another, even if one fails.
};

struct FinishedProcess {
  const ProcessPlan& plan;
  std::filesystem::path scratch_directory;
  // A report in the project is from this process only if it was modified at or after this time.
  std::filesystem::file_time_type start_time;
  ExitStatus status;
  std::string stdout_text;  // As the process wrote it. Set according to ProcessPlan::capture.
  std::string stderr_text;
};

// Links one execution in ProcessResults::reports to its test.
struct TestResult {
  RunnerTest test;
  size_t report_index = 0;
  size_t execution_index = 0;  // In `job.executions` of that report.
  // Tests with the same value ran one after another and could share state, as in one xdist worker,
  // Go package or JVM. The check for leaked state repeats the tests with this value.
  std::string worker;
};

struct ProcessResults {
  // The results, with the test names that `ingest` gives for the runner's usual report. If a
  // `file_name` is in the project, source paths are resolved from it, and otherwise from the
  // working directory.
  //
  // The test during which the process crashed is a failed execution. `job.errors` has every reason
  // for a failure of the process that is not a failed test, such as a missed coverage threshold, an
  // unhandled error or a crash outside any known test. Retries never clear these errors, and a
  // reason that is omitted here lets a passing retry hide it.
  std::vector<formats::ReportFile> reports;
  // One element for each execution, in the order in which they ran. Repetitions and the runner's
  // own retries have the same `test`, and its last execution in the reports decides its verdict. A
  // failed execution without an element cannot be retried and stays failed.
  std::vector<TestResult> tests;
  // The tests that never ran because of fail-fast or a crash, including any that `reports` lists as
  // skipped for that reason. It is an empty list only if the process certainly ran all of its
  // tests. With nullopt, a failed first run is followed by a listing or, without `can_list`, by a
  // run of all tests.
  std::optional<std::vector<RunnerTest>> unexecuted_tests;
  // Code did not compile or load, or the command line is invalid. Nothing is retried then.
  bool has_build_error = false;
};

// One object serves one user command. It may remember what it read, such as a seed or the paths of
// executables, but PlanRun and PlanListing must also work without a first run. `scratch_directory`
// is absolute, empty and different for each plan, and exists until the executor is destroyed. No
// plan changes a file of the project or passes a test name through a shell.
class RunnerAdapter {
 public:
  explicit RunnerAdapter(RunnerCommand command) : command_(std::move(command)) {}
  RunnerAdapter(const RunnerAdapter&) = delete;
  virtual ~RunnerAdapter() = default;

  const RunnerCommand& command() const { return command_; }
  virtual std::string_view name() const = 0;  // Such as "pytest" or "go test".
  virtual Capabilities GetCapabilities() const = 0;

  // Plans the user's command as one process that also gives machine-readable results. Its
  // selection, fail-fast setting, exit code, visible output and the user's own reports are
  // unchanged. If this fails, the command runs as it was typed and is not retried.
  virtual Result<RunPlan> PlanFirstRun(const std::filesystem::path& scratch_directory) = 0;

  // Plans `request` with the user's other options. Fail-fast, result caches, coverage thresholds
  // and, where possible, the runner's own retries are off. The user's reports, coverage data and
  // snapshots are not overwritten. There may be several processes, for example one for each package
  // or because of kMaxArgumentBytes.
  virtual Result<RunPlan> PlanRun(const RunRequest& request,
                                  const std::filesystem::path& scratch_directory) = 0;

  // Reads the results of one process of PlanFirstRun or PlanRun. A crash or build error is a
  // result, even without a report. An error means that the results are unknown.
  virtual Result<ProcessResults> ReadResults(const FinishedProcess& process) = 0;

  // Plans processes that list the tests that the user's command selects, and execute none.
  virtual Result<RunPlan> PlanListing(const std::filesystem::path& /*scratch_directory*/) {
    return InvalidInput("{} cannot list its tests", name());
  }

  // Returns the tests of one process of PlanListing in their default order, or fails if the list
  // may be incomplete. Subtests may be omitted if they run with their parent. An element with an
  // empty `name` stands for all tests of its `container`; PlanRun must then accept it, and the
  // container counts as executed once it has any result.
  virtual Result<std::vector<RunnerTest>> ReadListing(const FinishedProcess& /*process*/) {
    return InvalidInput("{} cannot list its tests", name());
  }

  // Returns processes that a person can run to repeat `request`. They use no scratch file and
  // request no report. Executor::FormatCommand joins them into one shell line.
  virtual std::vector<ProcessOptions> PlanReproduction(const RunRequest& request) const = 0;

  // Returns the work other than tests that the user's command omits after a failed test, such as
  // Maven's later phases. These processes run once retries have passed, and each must succeed.
  virtual std::vector<ProcessOptions> PlanRemainingSteps() const {
    return command_.remaining_steps;
  }

 private:
  RunnerCommand command_;
};

}  // namespace testscope::runners
