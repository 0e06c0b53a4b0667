#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/ids.h"
#include "model/test_name.h"

namespace testscope {

struct Fingerprint {
  std::string cycle;
  TestName name;
  Properties labels;  // The most recently reported labels.
  // The test that preceded this one in its file when it was first reported, or 0 if it came first.
  // It is unset if the position was not recorded.
  std::optional<FingerprintId> predecessor;
};

// The numeric values are persisted and must not change.
enum class LinkKind : uint8_t { kMoved = 0, kRenamed = 1, kMerged = 2 };

// Records that the fingerprint `next` continues the history of `previous`.
struct Link {
  FingerprintId previous{};
  FingerprintId next{};
  LinkKind kind = LinkKind::kMoved;
  RunId run{};  // The run that detected it; 0 for a manual merge.
  Instant linked_at;
  // True if the test was last reported as `previous`, for example because the rename is not merged
  // yet.
  bool reverted = false;

  bool operator==(const Link&) const = default;
};

// Stores a project's fingerprints and maps them to tests. Copies share the Fingerprint objects.
class Catalog {
 public:
  // Returns the highest FingerprintId or TestId plus one, which is the size of an array indexed by
  // either.
  size_t id_limit() const { return fingerprints_.size(); }

  const Fingerprint& fingerprint(FingerprintId id) const {
    return *fingerprints_[ToUnderlying(id)];
  }
  // Returns a shared pointer to the fingerprint, which may outlive the catalog.
  const std::shared_ptr<const Fingerprint>& GetSharedFingerprint(FingerprintId id) const {
    return fingerprints_[ToUnderlying(id)];
  }
  // Fingerprints in one label group have the same file and labels. Consecutive ids usually share a
  // group.
  uint32_t label_group_of(FingerprintId id) const { return label_groups_[ToUnderlying(id)]; }
  TestId test_of(FingerprintId id) const { return test_ids_[ToUnderlying(id)]; }
  // Returns the fingerprint that currently identifies the test `id`.
  FingerprintId current_fingerprint(TestId id) const {
    return current_fingerprints_[ToUnderlying(id)];
  }
  const Fingerprint& test(TestId id) const { return fingerprint(current_fingerprint(id)); }
  std::span<const Link> links() const { return links_; }

  // Adds `fingerprint` and returns its id, which is the next in sequence.
  FingerprintId Add(Fingerprint fingerprint);
  FingerprintId AddShared(std::shared_ptr<const Fingerprint> fingerprint);
  void SetLabels(FingerprintId id, Properties labels);
  // Replaces all links. `links` must be acyclic, and their `next` values must be unique.
  void SetLinks(std::vector<Link> links);
  // Adds `links`, with the same requirements. If they are the newest links and lead to fingerprints
  // that have none yet, the time does not depend on the number of existing links.
  void AddLinks(std::vector<Link> links);

 private:
  FingerprintId FollowSuccessors(FingerprintId id) const;

  std::vector<std::shared_ptr<const Fingerprint>> fingerprints_{nullptr};
  std::vector<uint32_t> label_groups_{0};
  uint32_t last_label_group_ = 0;
  std::vector<TestId> test_ids_{TestId{}};
  std::vector<FingerprintId> current_fingerprints_{FingerprintId{}};
  std::vector<Link> links_;  // Oldest first.
  // For each fingerprint with links from it, the target of the newest one that is not reverted, or
  // else the fingerprint itself. It is 0 for any other fingerprint.
  std::vector<FingerprintId> successors_{FingerprintId{}};
};

}  // namespace testscope
