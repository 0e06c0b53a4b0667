#include "analysis/core/test_ref.h"

#include <algorithm>
#include <tuple>

namespace testscope::analysis {

TestRef MakeTestRef(const Catalog& catalog, TestId id) {
  return MakeTestRef(catalog, catalog.current_fingerprint(id));
}

TestRef MakeTestRef(const Catalog& catalog, FingerprintId id) {
  return {catalog.test_of(id), catalog.GetSharedFingerprint(id)};
}

std::string TestRef::name() const {
  const TestName& test_name = fingerprint->name;
  return FormatDisplayName({.title = test_name.title,
                            .params_hash = test_name.params_hash,
                            .params = test_name.params,
                            .duplicate_index = test_name.duplicate_index});
}

bool operator<(const TestRef& a, const TestRef& b) {
  if (const int order = a.cycle().compare(b.cycle())) return order < 0;
  const TestName &a_name = a.fingerprint->name, &b_name = b.fingerprint->name;
  // A name starts with its title, so comparing the titles is almost always sufficient.
  const size_t common_length = std::min(a_name.title.size(), b_name.title.size());
  if (const int order = a_name.title.compare(0, common_length, b_name.title, 0, common_length))
    return order < 0;
  const auto is_only_title = [](const TestName& name) {
    return name.params.empty() && name.params_hash.empty() && name.duplicate_index <= 1;
  };
  if (is_only_title(a_name) && is_only_title(b_name))
    return std::tie(a_name.title, a.group(), a.id) < std::tie(b_name.title, b.group(), b.id);
  return std::forward_as_tuple(a.name(), a.group(), a.id) <
         std::forward_as_tuple(b.name(), b.group(), b.id);
}

}  // namespace testscope::analysis
