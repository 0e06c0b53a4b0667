#include "api/operations/split.h"

#include <absl/strings/str_split.h>

#include "api/core/registry.h"
#include "app/core/application.h"
#include "app/split/split.h"

namespace testscope::api {
namespace {

static_assert(kMaxShardCount == app::kMaxShards);

Result<SplitPlan> SplitFiles(const RequestContext& context, const SplitFilesRequest& request) {
  app::SplitRequest split{.shard_count = static_cast<size_t>(request.shards),
                          .cycles = request.cycle,
                          .key = request.key};
  for (const absl::string_view line :
       absl::StrSplit(request.body.bytes, absl::ByAnyChar("\r\n"), absl::SkipEmpty())) {
    if (split.files.size() > app::kMaxSplitFiles) break;
    split.files.emplace_back(line.data(), line.size());
  }
  app::SplitPlan plan = TRY(app::PlanShards(context.app.database(), context.app.projects(),
                                            context.project(), std::move(split), context.now));
  SplitPlan response{.new_files = plan.new_file_count};
  for (app::PlannedShard& shard : plan.shards) {
    response.shards.push_back({std::move(shard.files), shard.expected_duration});
  }
  return response;
}

}  // namespace

void RegisterSplitOperations(Registry& registry) { registry.Add(kSplitFiles, SplitFiles); }

}  // namespace testscope::api
