#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/cache/digest_cache.h"
#include "analysis/failures/failure_mode_loader.h"
#include "model/triage.h"

namespace testscope::analysis {

// A mark with the properties that are derived from it on every read.
struct ResolvedMark : Mark {
  MarkScope scope = MarkScope::kSignature;
  std::optional<FailureMode> mode;  // The mode of `example`.

  // Returns whether the mark can cover a test in which it was not seen.
  bool SpansTests() const;
};

ResolvedMark ResolveMark(Mark mark, const Catalog& catalog);

// Returns whether `mark`, which must have a mode, covers a failure of `test` with `mode`. The
// cycle and Mark::test are not compared.
bool CoversFailureMode(const ResolvedMark& mark, const Catalog& catalog, TestId test,
                       const FailureMode& mode);

// An index of a project's triage marks. It selects the few marks that may cover a failure without
// loading the failure's mode. The catalog must outlive the index.
class MarkIndex {
 public:
  // `marks` must be ordered newest first.
  MarkIndex(std::vector<Mark> marks, const Catalog& catalog);

  bool empty() const { return marks_.empty(); }

  // Returns the marks that may cover a failure of `test`, in order of precedence: marks for one
  // test, then marks on a failure mode, then newer marks.
  std::vector<const ResolvedMark*> FindCandidates(TestId test, const FailureMessage& message) const;

 private:
  using Indexes = std::vector<size_t>;  // Indexes into `marks_`.

  const Catalog* catalog_;
  std::vector<ResolvedMark> marks_;  // In order of precedence.
  absl::flat_hash_map<uint64_t, Indexes> by_signature_hash_;
  absl::flat_hash_map<TestId, Indexes> by_example_test_;
  absl::flat_hash_map<std::string_view, Indexes> by_environment_error_;
};

// Finds the mark that covers a failure. Its arguments must outlive it. It is not thread-safe.
class MarkFinder {
 public:
  MarkFinder(const MarkIndex& index, const History& history, DigestCache& digests,
             FailureModeLoader& modes)
      : index_(index), history_(history), digests_(digests), modes_(modes) {}

  // Returns the mark of the failure of `test` in `run`, or null. The mark belongs to the index.
  Result<const ResolvedMark*> FindMark(const Run& run, TestId test, const FailureMessage& message);

 private:
  // The failures of one test that a mark covered when it was set.
  struct CoveredFailures {
    std::vector<std::pair<const Run*, std::shared_ptr<const FailureMessage>>> unloaded;
    std::vector<SharedFailureMode> modes;  // The modes of the others.
  };
  using CoveredTests = absl::flat_hash_map<TestId, CoveredFailures>;

  Result<bool> Covers(const ResolvedMark& mark, const Run& run, TestId test,
                      std::string_view message);
  Result<CoveredTests*> LoadCoveredTests(const ResolvedMark& mark);

  const MarkIndex& index_;
  const History& history_;
  DigestCache& digests_;
  FailureModeLoader& modes_;
  absl::flat_hash_map<const ResolvedMark*, CoveredTests> covered_tests_;
};

}  // namespace testscope::analysis
