#include "analysis/duration/file_durations.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>

#include "analysis/core/run_rules.h"
#include "analysis/core/statistics.h"

namespace testscope::analysis {
namespace {

constexpr size_t kSamplesPerFile = 11;

// Maps a test to the index of the input file, directory or package that contains it.
class FileMatcher {
 public:
  static constexpr size_t kNoFile = SIZE_MAX;

  explicit FileMatcher(std::span<const std::string> files) {
    for (size_t i = 0; i < files.size(); ++i) {
      std::string path = NormalizePath(files[i]);
      if (path.ends_with('/')) path.pop_back();
      index_by_path_.emplace(path, i);
      // A class whose source file is unknown is recorded as its name with dots replaced by slashes.
      index_by_path_.emplace(absl::StrReplaceAll(path, {{".", "/"}}), i);
      for (const std::string& name : {path, path.substr(0, path.rfind('.'))}) {
        for (size_t start = 0; start != std::string::npos; start = FindNextSegment(name, start)) {
          const auto [entry, inserted] = index_by_suffix_.emplace(name.substr(start), i);
          if (entry->second != i) entry->second = kNoFile;
        }
      }
    }
  }

  size_t FindFileIndex(const TestName& name) const {
    const size_t file_index = name.file_path.empty() ? FindByClassName(name.suite)
                                                     : FindByPath(NormalizePath(name.file_path));
    if (file_index != kNoFile) return file_index;
    const auto package = index_by_path_.find(name.suite);
    return package != index_by_path_.end() ? package->second : kNoFile;
  }

 private:
  size_t FindByPath(std::string path) const {
    if (const auto match = index_by_path_.find(path); match != index_by_path_.end())
      return match->second;
    if (const auto match = index_by_suffix_.find(path); match != index_by_suffix_.end())
      return match->second;
    for (size_t end = path.size(); end != std::string::npos; end = path.rfind('/')) {
      path.resize(end);
      for (size_t start = 0; start != std::string::npos; start = FindNextSegment(path, start)) {
        const auto match = index_by_path_.find(path.substr(start));
        if (match != index_by_path_.end()) return match->second;
      }
    }
    return kNoFile;
  }

  static size_t FindNextSegment(const std::string& path, size_t start) {
    const size_t slash = path.find('/', start);
    return slash == std::string::npos ? slash : slash + 1;
  }

  // Maps a class name to its file, for example "tests.test_cart.TestTotals" to "tests/test_cart.py"
  // and "shop.CartTest$Empty" to "src/test/java/shop/CartTest.java".
  size_t FindByClassName(std::string name) const {
    std::ranges::replace_if(name, [](char c) { return c == '.' || c == '$'; }, '/');
    for (size_t end = name.size(); end != std::string::npos; end = name.rfind('/')) {
      name.resize(end);
      if (const auto match = index_by_suffix_.find(name); match != index_by_suffix_.end())
        return match->second;
    }
    return kNoFile;
  }

  absl::flat_hash_map<std::string, size_t> index_by_path_;
  absl::flat_hash_map<std::string, size_t>
      index_by_suffix_;  // kNoFile if several files share the suffix.
};

// Collects the most recent durations of each file in one cycle.
class FileDurationSampler {
 public:
  FileDurationSampler(const Catalog& catalog, const FileMatcher& matcher)
      : catalog_(catalog), matcher_(matcher), file_index_by_test_(catalog.id_limit()) {}

  // Requires more runs when each run covers only a small part of the suite.
  bool HasEnoughSamples() const {
    constexpr size_t kMinRunCount = 30;
    return run_count_ >= kMinRunCount && result_count_ >= kSamplesPerFile * test_count_;
  }

  void AddRun(const Results& results) {
    ++run_count_;
    result_count_ += results.size();
    absl::flat_hash_map<size_t, int64_t> sums;
    for (size_t i = 0; i < results.size(); ++i) {
      const size_t file_index = GetFileIndex(catalog_.test_of(results.fingerprint[i]));
      if (file_index != FileMatcher::kNoFile) sums[file_index] += results.duration_ms[i];
    }
    for (const auto& [file_index, sum] : sums) {
      if (auto& durations = samples_[file_index]; durations.size() < kSamplesPerFile)
        durations.emplace_back(sum);
    }
  }

  void AddMedians(std::vector<int64_t>& durations_ms) const {
    for (const auto& [file_index, durations] : samples_) {
      durations_ms[file_index] +=
          std::max<int64_t>(1, ComputeMedian(durations).value_or(Millis()).count());
    }
  }

 private:
  size_t GetFileIndex(TestId test) {
    std::optional<size_t>& file_index = file_index_by_test_[ToUnderlying(test)];
    if (!file_index) {
      file_index = matcher_.FindFileIndex(catalog_.test(test).name);
      ++test_count_;
    }
    return *file_index;
  }

  const Catalog& catalog_;
  const FileMatcher& matcher_;
  std::vector<std::optional<size_t>> file_index_by_test_;  // Filled lazily; indexed by TestId.
  absl::flat_hash_map<size_t, std::vector<Millis>> samples_;
  size_t run_count_ = 0, result_count_ = 0, test_count_ = 0;
};

}  // namespace

Result<std::vector<int64_t>> EstimateFileDurations(const History& history,
                                                   std::span<const std::string> files,
                                                   std::span<const std::string> cycles) {
  Query query{.until = Instant::max()};
  query.cycles.assign(cycles.begin(), cycles.end());
  std::vector<const Run*> runs = SelectEligibleRuns(history, query);
  std::erase_if(runs, [&](const Run* run) {
    return !query.HasCycle(run->cycle) || !run->complete() || run->crashed || run->partial_rerun ||
           IsOutage(*run);
  });
  const FileMatcher matcher(files);
  std::map<std::string_view, FileDurationSampler> samplers;
  Results results;
  for (const Run* run : runs | std::views::reverse) {
    if (runs.back()->start - run->start >= kKnownTestLifetime) break;
    FileDurationSampler& sampler =
        samplers.try_emplace(run->cycle, history.catalog(), matcher).first->second;
    if (sampler.HasEnoughSamples()) continue;
    TRY(history.ReadResults(*run, results));
    sampler.AddRun(results);
  }
  std::vector<int64_t> durations_ms(files.size());
  for (auto& [cycle, sampler] : samplers) sampler.AddMedians(durations_ms);
  return durations_ms;
}

std::vector<size_t> MatchTestsToFiles(const Catalog& catalog, std::span<const TestId> tests,
                                      std::span<const std::string> files) {
  const FileMatcher matcher(files);
  std::vector<size_t> file_indexes;
  file_indexes.reserve(tests.size());
  for (const TestId test : tests) {
    file_indexes.push_back(std::min(matcher.FindFileIndex(catalog.test(test).name), files.size()));
  }
  return file_indexes;
}

}  // namespace testscope::analysis
