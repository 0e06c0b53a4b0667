#include "app/gate/job_loader.h"

#include "app/history/test_links.h"
#include "store_fixture.h"

namespace testscope::app {
namespace {

class JobLoaderTest : public StoreTest {
 protected:
  // Returns the sizes of `tests`, `passed` and `failed` for each job of the first run.
  std::vector<size_t> CountFirstRunTests() {
    const auto view = service_->projects().OpenView("").value();
    std::vector<size_t> counts;
    const analysis::Jobs jobs = LoadJobResults(*view, view->runs().first(1)).value();
    for (const analysis::JobResults& job : jobs) {
      EXPECT_EQ(job.run, view->runs().front());
      counts.insert(counts.end(), {job.tests.size(), job.passed.size(), job.failed.size()});
    }
    return counts;
  }
};

TEST_F(JobLoaderTest, ReloadsCachedLargeRunAfterItsJobsOrLinksChange) {
  SubmitJob(AddFillerTests(MakeJob(1, {"a/first", "!b/second", "-c/third"}), 5000));
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(CountFirstRunTests(), (std::vector<size_t>{5003, 5001, 1}));

  Job second_job = MakeJob(1, {"!d/fourth"});
  second_job.details.stage = "later";
  SubmitJob(std::move(second_job));
  EXPECT_EQ(CountFirstRunTests(), (std::vector<size_t>{5003, 5001, 1, 1, 0, 1}));

  TestLinkEditor editor(service_->projects(), service_->write_queue());
  ASSERT_TRUE(editor.MergeTests("", TestId{2}, TestId{1}, kFirstDay));
  EXPECT_EQ(CountFirstRunTests(), (std::vector<size_t>{5002, 5000, 1, 1, 0, 1}));
}

}  // namespace
}  // namespace testscope::app
