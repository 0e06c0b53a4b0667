#include "store/tables/fingerprints.h"

#include <gtest/gtest.h>

#include <string>

namespace testscope::store {
namespace {

TEST(RefreshCatalog, LoadsManyBatchesAndDetectsMissingRows) {
  constexpr uint32_t kTestCount = 9000;
  const auto database = OpenDatabase({}).value();
  ASSERT_TRUE(database->WriteProject("shop", [&](Connection& db) -> Status {
    const Project project = TRY(EnsureProject(db, "shop"));
    Catalog written, loaded;
    std::vector<RunId> origins;
    for (const uint32_t test_count : {0U, 1U, 4097U, kTestCount}) {
      const size_t first_id = written.id_limit();
      while (written.id_limit() <= test_count)
        written.Add({.name = {.title = std::to_string(written.id_limit())}});
      TRY(InsertFingerprints(db, project, written, first_id, RunId{test_count}));
      TRY(RefreshCatalog(db, project, /*revision=*/0, loaded, &origins));
      EXPECT_EQ(loaded.id_limit(), written.id_limit());
      for (auto id = static_cast<uint32_t>(first_id); id < loaded.id_limit(); ++id) {
        EXPECT_EQ(loaded.fingerprint(FingerprintId{id}).name.title, std::to_string(id));
        EXPECT_EQ(origins.at(id), RunId{test_count});
      }
    }
    TRY(db.Execute("DELETE FROM fingerprints WHERE id = 4096"));
    Catalog incomplete;
    EXPECT_EQ(RefreshCatalog(db, project, /*revision=*/0, incomplete).error().kind,
              ErrorKind::kCorrupt);
    return {};
  }));
}

}  // namespace
}  // namespace testscope::store
