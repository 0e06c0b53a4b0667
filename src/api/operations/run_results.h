#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/core/operation.h"
#include "api/types/attempt.h"
#include "api/types/large_page.h"
#include "api/types/mark.h"
#include "api/types/page.h"
#include "api/types/run_result.h"

namespace testscope::api {

enum class ResultSort : uint8_t { kVerdict, kDuration };
BOOST_DESCRIBE_ENUM(ResultSort, kVerdict, kDuration)

struct ListResultsRequest {
  RunId id{};
  std::optional<Verdict> verdict;
  std::string q;
  std::optional<std::string> signature;  // If empty, selects the failures that have no message.
  std::string failure_mode;
  ResultSort sort = ResultSort::kVerdict;
  // If true, a page may end before its limit once kMaxPageSize of its items have attempts.
  bool attempts = false;
  LargePageRequest page;
};
BOOST_DESCRIBE_STRUCT(ListResultsRequest, (),
                      (id, verdict, q, signature, failure_mode, sort, attempts, page))

// Has `signature` and `attempts` only if the request asks for attempts, and they contain more than
// one verdict and duration.
struct RunResultItem : RunResult {
  Omittable<std::string> failure_mode;  // Present if the result has a failed attempt.
  Omittable<std::string> signature;
  Omittable<std::vector<TestAttempt>> attempts;
};
BOOST_DESCRIBE_STRUCT(RunResultItem, (RunResult), (failure_mode, signature, attempts))

inline constexpr Operation<ListResultsRequest, Page<RunResultItem>> kListResults{
    {.name = "ListResults",
     .path = "/api/v1/runs/{id}/results",
     .summary = "A run's tests, the failed ones first"}};

struct GetResultRequest {
  RunId id{};
  TestId test_id{};
};
BOOST_DESCRIBE_STRUCT(GetResultRequest, (), (id, test_id))

struct RunResultDetail : RunResult {
  std::optional<std::string> failure_mode;  // Set if the result has a failed attempt.
  bool spans_tests = false;                 // The mode is not specific to this test.
  std::optional<FailureMark> mark;
  std::string signature;
  std::vector<TestAttempt> attempts;
};
BOOST_DESCRIBE_STRUCT(RunResultDetail, (RunResult),
                      (failure_mode, spans_tests, mark, signature, attempts))

inline constexpr Operation<GetResultRequest, RunResultDetail> kGetResult{
    {.name = "GetResult",
     .path = "/api/v1/runs/{id}/results/{test_id}",
     .summary = "A test's attempts in a run, with steps and artifacts"}};

}  // namespace testscope::api
