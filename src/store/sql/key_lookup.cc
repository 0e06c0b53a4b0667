#include "store/sql/key_lookup.h"

#include <algorithm>
#include <vector>

#include "base/format.h"

namespace testscope::store {
namespace {

constexpr size_t kKeysPerStatement = 16;
// With fewer keys, a statement for each is faster than one that is padded.
constexpr size_t kMinBatchedKeys = 4;

}  // namespace

KeyLookup::KeyLookup(std::string_view query_prefix, size_t shared_param_count)
    : single_key_statement_(Format("{}${}", query_prefix, shared_param_count + 1)),
      batch_statement_(single_key_statement_) {
  for (size_t key_number = 2; key_number <= kKeysPerStatement; ++key_number)
    batch_statement_ += Format(" UNION ALL {}${}", query_prefix, shared_param_count + key_number);
}

Status KeyLookup::SelectRows(Connection& db, Params shared_values, std::span<const int64_t> keys,
                             const RowVisitor& visit) const {
  std::vector<Param> params;
  while (!keys.empty()) {
    const bool is_batch = keys.size() >= kMinBatchedKeys;
    const size_t key_param_count = is_batch ? kKeysPerStatement : 1;
    const size_t key_count = std::min(keys.size(), key_param_count);
    params = shared_values;
    params.append_range(keys.first(key_count));
    params.resize(shared_values.size() + key_param_count, int64_t{0});
    TRY(db.RunStatement(is_batch ? batch_statement_ : single_key_statement_, params, visit));
    keys = keys.subspan(key_count);
  }
  return {};
}

}  // namespace testscope::store
