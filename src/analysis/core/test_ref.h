#pragma once

#include <memory>
#include <string>

#include "model/catalog.h"
#include "model/ids.h"

namespace testscope::analysis {

// A reference to a test for display in lists, by default under its current name.
struct TestRef {
  TestId id{};
  std::shared_ptr<const Fingerprint> fingerprint;

  const std::string& cycle() const { return fingerprint->cycle; }
  std::string name() const;  // "title [params] #duplicate_index"
  const std::string& group() const { return fingerprint->name.suite; }          // May be empty.
  const std::string& file_path() const { return fingerprint->name.file_path; }  // May be empty.
  const std::string& key() const { return fingerprint->name.fingerprint; }
  std::string full_name() const { return FormatDisplayName(fingerprint->name); }  // "group > name"
};

TestRef MakeTestRef(const Catalog& catalog, TestId id);
// Returns a reference that uses the name of the fingerprint `id` instead of the current name.
TestRef MakeTestRef(const Catalog& catalog, FingerprintId id);

// Compares by cycle, name, group and id. Every test list uses this order to break ties.
bool operator<(const TestRef& a, const TestRef& b);

}  // namespace testscope::analysis
