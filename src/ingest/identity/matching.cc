#include "ingest/identity/matching.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "base/hash.h"
#include "base/text.h"
#include "ingest/identity/masked_names.h"
#include "ingest/identity/name_normalization.h"
#include "ingest/identity/title_index.h"
#include "model/variable_values.h"

namespace testscope::ingest {
namespace {

using FingerprintIds = std::vector<FingerprintId>;

struct CandidateGroup {
  FingerprintIds removed;
  FingerprintIds added;
};

// Returns the tokenized titles of `candidates.removed`, followed by those of `candidates.added`.
// Word ids ascend with the number of pairs of a removed and an added title that share the word.
std::vector<TitleTokens> TokenizeTitles(const Catalog& catalog, const CandidateGroup& candidates) {
  std::vector<TitleTokens> titles;
  absl::flat_hash_map<std::string, uint32_t> word_ids;
  std::vector<std::array<uint64_t, 2>> counts_by_side;
  for (const FingerprintIds* side : {&candidates.removed, &candidates.added}) {
    for (const FingerprintId id : *side) {
      TitleTokens& title = titles.emplace_back();
      for (std::string& word : SplitWords(catalog.fingerprint(id).name.title)) {
        const auto [entry, is_new] = word_ids.try_emplace(std::move(word), word_ids.size());
        if (is_new) counts_by_side.emplace_back();
        ++counts_by_side[entry->second][side == &candidates.added];
        title.push_back(entry->second);
      }
    }
  }
  std::vector<std::pair<uint64_t, uint32_t>> words_by_pair_count;
  words_by_pair_count.reserve(counts_by_side.size());
  for (const auto& [removed_count, added_count] : counts_by_side)
    words_by_pair_count.emplace_back(removed_count * added_count, words_by_pair_count.size());
  std::ranges::sort(words_by_pair_count);
  std::vector<uint32_t> ranks(words_by_pair_count.size());
  for (uint32_t rank = 0; const auto& [count, word_id] : words_by_pair_count)
    ranks[word_id] = rank++;

  for (TitleTokens& title : titles) {
    for (uint32_t& word_id : title) word_id = ranks[word_id];
    std::ranges::sort(title);
    title.erase(std::ranges::unique(title).begin(), title.end());
  }
  return titles;
}

void MatchRenames(const Catalog& catalog, const CandidateGroup& candidates,
                  RenameEvidence& evidence, std::vector<Link>& links) {
  const std::vector<TitleTokens> titles = TokenizeTitles(catalog, candidates);
  const auto removed = std::span(titles).first(candidates.removed.size());
  const auto added = std::span(titles).subspan(candidates.removed.size());
  const TitleIndex removed_index(removed);
  const TitleIndex added_index(added);
  for (size_t index = 0; index < added.size(); ++index) {
    const auto removed_match = removed_index.FindUniqueMatch(added[index]);
    if (!removed_match || added_index.FindUniqueMatch(removed[*removed_match]) != index) continue;
    const Link link{candidates.removed[*removed_match], candidates.added[index],
                    LinkKind::kRenamed};
    // A replaced word often makes a different test, as with "creates a user" and "deletes a user".
    if (std::ranges::includes(added[index], removed[*removed_match]) ||
        std::ranges::includes(removed[*removed_match], added[index]) ||
        evidence.MatchesPositionAndDuration(link.previous, link.next)) {
      links.push_back(link);
    }
  }
}

// Removes the tests of `links` from `candidates`.
void EraseLinkedTests(std::span<const Link> links, CandidateGroup& candidates) {
  if (links.empty()) return;
  size_t id_limit = 0;
  for (const Link& link : links)
    id_limit = std::max<size_t>(id_limit, ToUnderlying(std::max(link.previous, link.next)) + 1);
  std::vector<bool> is_linked(id_limit);
  for (const Link& link : links)
    is_linked[ToUnderlying(link.previous)] = is_linked[ToUnderlying(link.next)] = true;
  for (FingerprintIds* side : {&candidates.removed, &candidates.added}) {
    std::erase_if(*side, [&](FingerprintId id) {
      return ToUnderlying(id) < id_limit && is_linked[ToUnderlying(id)];
    });
  }
}

// Links the tests of `candidates`, which share a file, whose titles git shows to have changed, and
// removes them from `candidates`.
void MatchTitleChanges(const Catalog& catalog, std::span<const TitleChange> sorted_changes,
                       CandidateGroup& candidates, std::vector<Link>& links) {
  const auto changes = std::ranges::equal_range(
      sorted_changes, catalog.fingerprint(candidates.added[0]).name.file_path, {},
      &TitleChange::file_path);
  if (changes.empty()) return;
  absl::flat_hash_map<std::string_view, FingerprintId> removed_by_title, added_by_title;
  for (const FingerprintId id : candidates.removed)
    removed_by_title.try_emplace(catalog.fingerprint(id).name.title, id);
  for (const FingerprintId id : candidates.added)
    added_by_title.try_emplace(catalog.fingerprint(id).name.title, id);
  const size_t first_link = links.size();
  for (const TitleChange& change : changes) {
    const auto removed = removed_by_title.find(change.previous_title);
    const auto added = added_by_title.find(change.title);
    if (removed == removed_by_title.end() || added == added_by_title.end()) continue;
    links.push_back({removed->second, added->second, LinkKind::kRenamed});
    removed_by_title.erase(removed);
    added_by_title.erase(added);
  }
  EraseLinkedTests(std::span(links).subspan(first_link), candidates);
}

// Hashes the parts of names. With 128 bits, equal hashes stand for equal parts.
class NameHasher {
 public:
  using Hash = std::pair<uint64_t, uint64_t>;

  // Hashes the suite, parameters and duplicate index and, if requested, the file and title.
  Hash HashName(const TestName& name, bool by_file, bool by_title) {
    return HashParts(by_file ? HashPath(name.file_path) : 0, name.suite,
                     by_title ? std::string_view(name.title) : "", name.params_hash,
                     name.duplicate_index);
  }

  // Hashes all parts of `name`, without the values that may differ in every run.
  Hash HashStableParts(const TestName& full_name) {
    const TestName name = RemoveFirstRepetitionNumber(full_name);
    return HashParts(
        HashPath(name.file_path), RemovePossiblyVariableValues(name.suite),
        RemovePossiblyVariableValues(name.title),
        name.params.empty() ? name.params_hash : RemovePossiblyVariableValues(name.params),
        name.duplicate_index);
  }

  // Hashes `path` without regard to case. Consecutive tests usually share it.
  uint64_t HashPath(const std::string& path) {
    if (path != last_path_) {
      last_path_ = path;
      last_path_hash_ = ComputeHash64(ToLower(path));
    }
    return last_path_hash_;
  }

 private:
  static Hash HashParts(uint64_t path_hash, std::string_view suite, std::string_view title,
                        std::string_view parameters, uint32_t duplicate_index) {
    return ComputeHash128(
        title, ComputeHash64(suite, ComputeHash64(parameters, path_hash + duplicate_index)));
  }

  std::string last_path_;
  uint64_t last_path_hash_ = ComputeHash64("");
};

// Returns a link of `kind` for each hash that exactly one removed and one added test have.
template <class HashFunction>
std::vector<Link> MatchUniqueHashes(const Catalog& catalog, const CandidateGroup& candidates,
                                    LinkKind kind, HashFunction hash_name) {
  struct Match {
    FingerprintId next{};
    FingerprintId previous{};
    bool is_ambiguous = false;
  };
  std::vector<Link> links;
  if (candidates.removed.empty() || candidates.added.empty()) return links;
  std::vector<Match> matches;
  matches.reserve(candidates.added.size());
  absl::flat_hash_map<NameHasher::Hash, uint32_t> match_indexes;
  match_indexes.reserve(candidates.added.size());
  for (const FingerprintId id : candidates.added) {
    const auto [entry, is_new] =
        match_indexes.try_emplace(hash_name(catalog.fingerprint(id).name), matches.size());
    if (is_new) matches.push_back({.next = id});
    if (!is_new) matches[entry->second].is_ambiguous = true;
  }
  for (const FingerprintId id : candidates.removed) {
    const auto entry = match_indexes.find(hash_name(catalog.fingerprint(id).name));
    if (entry == match_indexes.end()) continue;
    Match& match = matches[entry->second];
    match.is_ambiguous |= std::exchange(match.previous, id) != FingerprintId{};
  }
  links.reserve(std::min(matches.size(), candidates.removed.size()));
  for (const auto& [next, previous, is_ambiguous] : matches) {
    if (!is_ambiguous && previous != FingerprintId{}) links.push_back({previous, next, kind});
  }
  return links;
}

// Groups tests by file, suite and parameters. Returns only groups with both removed and added
// tests.
std::vector<CandidateGroup> GroupByFileAndSuite(const Catalog& catalog,
                                                const CandidateGroup& all_candidates) {
  NameHasher hasher;
  const auto hash_test = [&](FingerprintId id) {
    return hasher.HashName(catalog.fingerprint(id).name, /*by_file=*/true, /*by_title=*/false);
  };
  absl::flat_hash_map<NameHasher::Hash, CandidateGroup> groups;
  for (const FingerprintId id : all_candidates.added) groups[hash_test(id)].added.push_back(id);
  for (const FingerprintId id : all_candidates.removed) {
    if (const auto group = groups.find(hash_test(id)); group != groups.end())
      group->second.removed.push_back(id);
  }
  std::vector<CandidateGroup> candidate_groups;
  for (auto& [hash, candidates] : groups) {
    if (!candidates.removed.empty()) candidate_groups.push_back(std::move(candidates));
  }
  return candidate_groups;
}

std::vector<Link> MatchMoves(const Catalog& catalog, const CandidateGroup& candidates,
                             bool by_file) {
  NameHasher hasher;
  return MatchUniqueHashes(catalog, candidates, LinkKind::kMoved, [&](const TestName& name) {
    return hasher.HashName(name, by_file, /*by_title=*/true);
  });
}

// Matches the tests whose names differ only in values that may change in every run. If another
// test in `results` also differs only in such values, they are constants, and no match is made.
std::vector<Link> MatchVariableValues(const Catalog& catalog, CandidateGroup candidates,
                                      const Results& results) {
  NameHasher hasher;
  const auto hash_path = [&](FingerprintId id) {
    return hasher.HashPath(catalog.fingerprint(id).name.file_path);
  };
  // Regular expressions are slow, so they are applied only in files that have both kinds of tests.
  const auto keep_tests_in_files_of = [&](const FingerprintIds& others, FingerprintIds& ids) {
    absl::flat_hash_set<uint64_t> paths;
    for (const FingerprintId id : others) paths.insert(hash_path(id));
    std::erase_if(ids, [&](FingerprintId id) { return !paths.contains(hash_path(id)); });
  };
  keep_tests_in_files_of(candidates.added, candidates.removed);
  keep_tests_in_files_of(candidates.removed, candidates.added);
  const auto hash_name = [&](const TestName& name) { return hasher.HashStableParts(name); };
  std::vector<Link> links = MatchUniqueHashes(catalog, candidates, LinkKind::kRenamed, hash_name);
  if (links.empty()) return links;

  const absl::flat_hash_set<FingerprintId> added_ids(candidates.added.begin(),
                                                     candidates.added.end());
  FingerprintIds other_ids = results.fingerprint;
  std::erase_if(other_ids, [&](FingerprintId id) { return added_ids.contains(id); });
  keep_tests_in_files_of(candidates.added, other_ids);
  if (other_ids.empty()) return links;
  absl::flat_hash_set<NameHasher::Hash> other_hashes;
  for (const FingerprintId id : other_ids)
    other_hashes.insert(hash_name(catalog.fingerprint(id).name));
  std::erase_if(links, [&](const Link& link) {
    return other_hashes.contains(hash_name(catalog.fingerprint(link.next).name));
  });
  return links;
}

}  // namespace

std::vector<Link> MatchTests(const Catalog& catalog, std::span<const FingerprintId> removed,
                             std::span<const FingerprintId> added, bool across_files,
                             RenameEvidence& evidence) {
  std::vector<Link> links;
  CandidateGroup unmatched{{removed.begin(), removed.end()}, {added.begin(), added.end()}};
  const auto add_links = [&](const std::vector<Link>& matches) {
    EraseLinkedTests(matches, unmatched);
    links.append_range(matches);
  };
  add_links(MatchMoves(catalog, unmatched, /*by_file=*/true));
  if (across_files) add_links(MatchMoves(catalog, unmatched, /*by_file=*/false));
  add_links(MatchMaskedParameters(catalog, unmatched.removed, unmatched.added));
  add_links(MatchVariableValues(catalog, unmatched, evidence.results()));
  for (CandidateGroup& candidates : GroupByFileAndSuite(catalog, unmatched)) {
    MatchTitleChanges(catalog, evidence.title_changes(), candidates, links);
    MatchRenames(catalog, candidates, evidence, links);
  }
  return links;
}

}  // namespace testscope::ingest
