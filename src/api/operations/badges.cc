#include "api/operations/badges.h"

#include "api/core/registry.h"
#include "app/core/application.h"
#include "app/reports/badges.h"
#include "base/format.h"

namespace testscope::api {
namespace {

BadgePaths MakeBadgePaths(std::string_view key) {
  const auto make_path = [&](std::string_view name) {
    return Format("/badge/{}/{}.svg", key, name);
  };
  return {make_path("status"), make_path("tests"), make_path("flaky"), make_path("coverage")};
}

Result<BadgePaths> GetBadgePaths(const RequestContext& context, NoParameters /*request*/) {
  const auto key = TRY(app::GetBadgeKey(*TRY(context.app.projects().OpenView(context.project()))));
  return key ? MakeBadgePaths(*key) : BadgePaths();
}

Result<BadgePaths> EnableBadges(const RequestContext& context, NoParameters /*request*/) {
  return MakeBadgePaths(
      TRY(app::EnableBadges(context.app.database(), context.app.projects(), context.project())));
}

Result<NoContent> DisableBadges(const RequestContext& context, NoParameters /*request*/) {
  TRY(app::DisableBadges(context.app.database(), context.app.projects(), context.project()));
  return NoContent();
}

Result<RawResponse<>> GetBadge(const RequestContext& context, const GetBadgeRequest& request) {
  constexpr std::string_view kSuffix = ".svg";
  std::string_view name = request.name;
  if (name.ends_with(kSuffix)) name.remove_suffix(kSuffix.size());
  const std::string project = TRY(app::FindProjectByBadgeKey(context.app.database(), request.key));
  const auto view = TRY(context.app.projects().OpenView(project));
  net::Response response = net::MakeResponse(
      200, "image/svg+xml",
      TRY(app::MakeBadge(context.app.analysis_cache(), *view, name, request.cycle, context.now)));
  response.headers.push_back({"Cache-Control", "public, max-age=120"});
  return response;
}

}  // namespace

void RegisterBadgesOperations(Registry& registry) {
  registry.Add(kGetBadgePaths, GetBadgePaths);
  registry.Add(kEnableBadges, EnableBadges);
  registry.Add(kDisableBadges, DisableBadges);
  registry.Add(kGetBadge, GetBadge);
}

}  // namespace testscope::api
