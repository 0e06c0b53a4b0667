#include "store/tables/failures.h"

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "store/tables/projects.h"

namespace testscope::store {
namespace {

class FailureBlocksTest : public testing::Test {
 protected:
  // Returns `count` small and `count` large failures. The first ones are the same in each call.
  FailureBlocks MakeBlocks(int count) {
    FailureBlocks blocks;
    for (int number = 0; number < count; ++number) {
      for (const size_t stack_bytes : {10, 5000}) {
        const Failure failure{"Error", std::to_string(number), std::string(stack_bytes, 'x')};
        failures_[blocks.Add(failure)] = failure;
      }
    }
    EXPECT_TRUE(blocks.CompressNew(*database_, "shop"));
    return blocks;
  }

  void WriteAndVerify(const FailureBlocks& blocks) {
    ASSERT_TRUE(database_->WriteProject("shop", [&](Connection& db) -> Status {
      const ProjectId project = TRY(EnsureProject(db, "shop")).id;
      TRY(blocks.Write(db, project));
      for (const auto& [id, failure] : failures_)
        EXPECT_EQ(ReadFailure(db, project, id).value(), failure);
      std::vector<int64_t> hashes = {0};
      std::vector<Failure> expected = {{}};
      for (const auto& [id, failure] : failures_) {
        hashes.insert(hashes.end(), 2, ToUnderlying(id));
        expected.insert(expected.end(), 2, failure);
      }
      EXPECT_EQ(ReadFailures(db, project, hashes).value(), expected);
      hashes.push_back(2);  // No failure has an even hash.
      EXPECT_EQ(ReadFailures(db, project, hashes).error().kind, ErrorKind::kCorrupt);
      EXPECT_EQ(db.QueryInteger("SELECT COUNT(*) FROM failures").value(), std::ssize(failures_));
      return {};
    }));
  }

  std::unique_ptr<Database> database_ = OpenDatabase({}).value();
  std::map<FailureId, Failure> failures_;
};

TEST_F(FailureBlocksTest, StoresEachFailureOnce) {
  for (const int count : {0, 1, 16, 17, 50}) WriteAndVerify(MakeBlocks(count));
}

TEST_F(FailureBlocksTest, StoresFailuresThatWereDeletedAfterTheLookup) {
  WriteAndVerify(MakeBlocks(40));
  const FailureBlocks blocks = MakeBlocks(40);
  ASSERT_TRUE(database_->Write(
      [](Connection& db) { return db.Execute("DELETE FROM failures WHERE hash > 0"); }));
  WriteAndVerify(blocks);
}

}  // namespace
}  // namespace testscope::store
