#include "model/catalog.h"

#include <algorithm>
#include <utility>

namespace testscope {
namespace {

constexpr auto kGetLinkOrder = [](const Link& link) {
  return std::pair(link.linked_at, link.next);
};

}  // namespace

FingerprintId Catalog::Add(Fingerprint fingerprint) {
  return AddShared(std::make_shared<const Fingerprint>(std::move(fingerprint)));
}

FingerprintId Catalog::AddShared(std::shared_ptr<const Fingerprint> fingerprint) {
  const auto id = static_cast<FingerprintId>(fingerprints_.size());
  const Fingerprint* last_fingerprint = fingerprints_.back().get();
  const bool in_same_group = last_fingerprint != nullptr &&
                             last_fingerprint->name.file_path == fingerprint->name.file_path &&
                             last_fingerprint->labels == fingerprint->labels;
  label_groups_.push_back(in_same_group ? label_groups_.back() : ++last_label_group_);
  fingerprints_.push_back(std::move(fingerprint));
  test_ids_.push_back(TestId{ToUnderlying(id)});
  current_fingerprints_.push_back(id);
  successors_.emplace_back();
  return id;
}

void Catalog::SetLabels(FingerprintId id, Properties labels) {
  const Fingerprint& old_fingerprint = fingerprint(id);
  label_groups_[ToUnderlying(id)] = ++last_label_group_;
  fingerprints_[ToUnderlying(id)] = std::make_shared<const Fingerprint>(Fingerprint{
      old_fingerprint.cycle, old_fingerprint.name, std::move(labels), old_fingerprint.predecessor});
}

FingerprintId Catalog::FollowSuccessors(FingerprintId id) const {
  while (true) {
    const FingerprintId next = successors_[ToUnderlying(id)];
    if (next == FingerprintId{} || next == id) return id;
    id = next;
  }
}

void Catalog::SetLinks(std::vector<Link> links) {
  for (const Link& link : links_) {
    for (const FingerprintId id : {link.previous, link.next}) {
      test_ids_[ToUnderlying(id)] = TestId{ToUnderlying(id)};
      current_fingerprints_[ToUnderlying(id)] = id;
      successors_[ToUnderlying(id)] = {};
    }
  }
  links_ = std::move(links);
  if (!std::ranges::is_sorted(links_, {}, kGetLinkOrder))
    std::ranges::sort(links_, {}, kGetLinkOrder);

  // Each fingerprint first points to its predecessor, and then, by path compression, to the oldest.
  for (const Link& link : links_) {
    test_ids_[ToUnderlying(link.next)] = TestId{ToUnderlying(link.previous)};
    FingerprintId& successor = successors_[ToUnderlying(link.previous)];
    if (!link.reverted) successor = link.next;
    if (successor == FingerprintId{}) successor = link.previous;
  }
  std::vector<bool> is_current_set(id_limit());
  for (const Link& link : links_) {
    TestId oldest = test_of(link.next);
    while (test_ids_[ToUnderlying(oldest)] != oldest) oldest = test_ids_[ToUnderlying(oldest)];
    for (TestId id{ToUnderlying(link.next)}; id != oldest;)
      id = std::exchange(test_ids_[ToUnderlying(id)], oldest);
    if (is_current_set[ToUnderlying(oldest)]) continue;
    is_current_set[ToUnderlying(oldest)] = true;
    current_fingerprints_[ToUnderlying(oldest)] =
        FollowSuccessors(FingerprintId{ToUnderlying(oldest)});
  }
}

void Catalog::AddLinks(std::vector<Link> links) {
  std::ranges::sort(links, {}, kGetLinkOrder);
  for (auto link = links.begin(); link != links.end(); ++link) {
    const bool is_newest = links_.empty() || kGetLinkOrder(links_.back()) < kGetLinkOrder(*link);
    if (!is_newest || link->reverted || successors_[ToUnderlying(link->next)] != FingerprintId{}) {
      links.erase(links.begin(), link);
      links.insert(links.begin(), links_.begin(), links_.end());
      SetLinks(std::move(links));
      return;
    }
    links_.push_back(*link);
    const TestId test = test_of(link->previous);
    test_ids_[ToUnderlying(link->next)] = test;
    successors_[ToUnderlying(link->previous)] = link->next;
    FingerprintId& current = current_fingerprints_[ToUnderlying(test)];
    current = current == link->previous ? link->next
                                        : FollowSuccessors(FingerprintId{ToUnderlying(test)});
  }
}

}  // namespace testscope
