#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <span>
#include <vector>

namespace testscope::site {

// A set of ids in insertion order.
template <class Id>
class IdQueue {
 public:
  void Add(Id id) {
    if (seen_ids_.insert(id).second) ids_.push_back(id);
  }
  void AddAll(std::span<const Id> ids) {
    for (const Id id : ids) Add(id);
  }

  // The results of these two are valid until the next insertion.
  std::span<const Id> ids() const { return ids_; }
  std::span<const Id> GetFirstIds(size_t count) const {
    return ids().first(std::min(count, ids_.size()));
  }

 private:
  std::set<Id> seen_ids_;
  std::vector<Id> ids_;
};

}  // namespace testscope::site
