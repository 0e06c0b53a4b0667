#include "store/sql/migrations.h"

#include <gtest/gtest.h>

#include <array>

#include "store/sql/sqlite.h"

namespace testscope::store {
namespace {

constexpr std::array<EmbeddedFile, 3> kFiles = {{
    {"001.sql", "CREATE TABLE t (n BIGINT); INSERT INTO t VALUES (1);"},
    {"002.sql", "UPDATE t SET n = n + 1;"},
    {"003.sql", "UPDATE t SET n = 100; UPDATE missing SET n = 0;"},
}};

class MigrateTest : public testing::Test {
 protected:
  Status MigrateTo(size_t file_count) {
    return ApplyMigrations(*database_, std::span(kFiles).first(file_count));
  }
  int64_t ReadStoredNumber() {
    return database_->BeginRead().value()->QueryInteger("SELECT n FROM t").value().value();
  }

  std::unique_ptr<Database> database_ = OpenSqlite({}).value();
};

TEST_F(MigrateTest, AppliesEachFileOnce) {
  ASSERT_TRUE(MigrateTo(1) && MigrateTo(2) && MigrateTo(2));
  EXPECT_EQ(ReadStoredNumber(), 2);
}

TEST_F(MigrateTest, RollsBackFailedUpgrade) {
  ASSERT_TRUE(MigrateTo(1));
  EXPECT_TRUE(MigrateTo(3).error().message.starts_with("003.sql: "));
  EXPECT_EQ(ReadStoredNumber(), 1);
}

TEST_F(MigrateTest, RejectsNewerStore) {
  ASSERT_TRUE(MigrateTo(2));
  EXPECT_TRUE(MigrateTo(1).error().message.contains("newer Testscope"));
  EXPECT_EQ(ReadStoredNumber(), 2);
}

}  // namespace
}  // namespace testscope::store
