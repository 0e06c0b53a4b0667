#pragma once

#include <array>

#include "api/core/operation.h"
#include "api/core/values.h"

namespace testscope::api {

// The test that has the edited test's current name after a merge or split.
struct RelinkedTest {
  TestId id{};
};
BOOST_DESCRIBE_STRUCT(RelinkedTest, (), (id))

struct MergeSource {
  static constexpr std::array kRequired = {"previous_id"};

  TestId previous_id{};
};
BOOST_DESCRIBE_STRUCT(MergeSource, (), (previous_id))

struct MergeTestsRequest {
  TestId id{};
  MergeSource body;
};
BOOST_DESCRIBE_STRUCT(MergeTestsRequest, (), (id, body))

inline constexpr Operation<MergeTestsRequest, RelinkedTest> kMergeTests{
    {.name = "MergeTests",
     .method = "POST",
     .path = "/api/v1/tests/{id}/merge",
     .access = Access::kWrite,
     .summary = "Let a test carry on another's history"}};

struct LinkToRemove {
  static constexpr std::array kRequired = {"fingerprint_id"};

  FingerprintId fingerprint_id{};  // The link's `next` fingerprint.
};
BOOST_DESCRIBE_STRUCT(LinkToRemove, (), (fingerprint_id))

struct SplitTestRequest {
  TestId id{};
  LinkToRemove body;
};
BOOST_DESCRIBE_STRUCT(SplitTestRequest, (), (id, body))

inline constexpr Operation<SplitTestRequest, RelinkedTest> kSplitTest{
    {.name = "SplitTest",
     .method = "POST",
     .path = "/api/v1/tests/{id}/split",
     .access = Access::kWrite,
     .summary = "Undo a move, rename or merge"}};

}  // namespace testscope::api
