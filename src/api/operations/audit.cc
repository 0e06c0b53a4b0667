#include "app/auth/audit.h"

#include "api/core/registry.h"
#include "api/types/page.h"
#include "app/core/application.h"

namespace testscope::api {
namespace {

struct AuditEntry {
  int64_t id = 0;
  Rfc3339Instant at;
  std::string actor;
  std::string action;
  std::optional<std::string> project;
};
BOOST_DESCRIBE_STRUCT(AuditEntry, (), (id, at, actor, action, project))

// The cursor is the id of the last entry of the previous page.
constexpr Operation<PageRequest, List<AuditEntry>> kListAuditEntries{
    {.name = "ListAuditEntries",
     .path = "/api/v1/audit",
     .access = Access::kAdmin,
     .summary = "The audit log, newest first"}};

AuditEntry ToAuditEntry(const store::AuditEntry& entry) {
  return {entry.id, {entry.timestamp}, entry.actor, entry.action, NullIfEmpty(entry.project)};
}

Result<List<AuditEntry>> ListAuditEntries(const RequestContext& context,
                                          const PageRequest& request) {
  const app::AuditPage page = TRY(app::ReadAuditLog(context.app.database(), context.project(),
                                                    request.cursor, request.limit.value_or(100)));
  return List<AuditEntry>{
      ConvertItems(page.entries, ToAuditEntry),
      page.next_cursor.transform([](int64_t id) { return std::to_string(id); })};
}

}  // namespace

void RegisterAuditOperations(Registry& registry) {
  registry.Add(kListAuditEntries, ListAuditEntries);
}

}  // namespace testscope::api
