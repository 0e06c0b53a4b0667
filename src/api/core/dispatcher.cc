#include "api/core/dispatcher.h"

#include "api/core/audit_note.h"
#include "api/core/authorization.h"
#include "app/auth/audit.h"
#include "app/auth/login_manager.h"
#include "app/core/application.h"
#include "base/format.h"
#include "net/http/forwarded.h"

namespace testscope::api {
namespace {

Status WriteAuditEntry(const RequestContext& context, const AuditNote& note) {
  const std::string& actor = note.actor.empty() ? context.caller.name : note.actor;
  return AddErrorContext(Format("{} by {}", note.action, actor),
                         app::AddToAuditLog(context.app.database(), {.timestamp = context.app.now(),
                                                                     .actor = actor,
                                                                     .action = note.action,
                                                                     .project = note.project}));
}

}  // namespace

Dispatcher::Dispatcher(app::Application& application, DispatcherOptions options)
    : application_(application),
      options_(std::move(options)),
      authenticator_(application.database(), options_.exposure, options_.oidc != nullptr),
      login_manager_(std::make_unique<app::LoginManager>(
          application.database(), authenticator_, options_.print_setup_code, options_.oidc.get())),
      request_limiter_(options_.requests_per_minute) {}

Dispatcher::~Dispatcher() = default;

Result<LoginMode> Dispatcher::GetLoginMode() { return login_manager_->GetLoginMode(); }

Result<app::Caller> Dispatcher::Authorize(const net::Request& request, Access access) {
  if (access == Access::kHealth) return app::Caller();
  Result<app::Caller> caller = authenticator_.IdentifyCaller(request, application_.now());
  if (!caller) {
    const bool is_unauthenticated = caller.error().kind == ErrorKind::kUnauthorized;
    return is_unauthenticated && access == Access::kPublic ? app::Caller() : caller;
  }
  if (access == Access::kPublic) return caller;
  return AuthorizeCaller(application_.projects(), *std::move(caller), access,
                         net::FindField(request.query, "project").value_or(""));
}

Status Dispatcher::AuthorizeLargeBody(const RegisteredOperation& operation,
                                      const net::Request& head, const app::Caller& caller) {
  if (caller.kind != app::Caller::Kind::kAnonymous) return {};
  if (operation.check_head) return operation.check_head(application_, head);
  return Fail(ErrorKind::kTooLarge,
              "a request body without credentials is limited to 64 KiB and cannot be compressed");
}

DispatchResult Dispatcher::Dispatch(const RegisteredOperation& operation, net::Request& request,
                                    const net::Fields& path_parameters, const app::Caller& caller) {
  RequestContext context{.app = application_,
                         .login_manager = *login_manager_,
                         .http = request,
                         .caller = caller,
                         .now = application_.now(),
                         .in_process = in_process(),
                         .uses_tls = options_.tls || net::IsTlsAtProxy(request)};
  if (caller.kind == app::Caller::Kind::kToken || caller.kind == app::Caller::Kind::kUser) {
    if (const auto retry_after = request_limiter_.TryAcquire(caller.name, context.now)) {
      return {Fail(ErrorKind::kUnavailable,
                   "too many requests with these credentials; try again later"),
              retry_after};
    }
  }
  // The note is made first, because the handler may change which project an empty name refers to.
  std::optional<AuditNote> note = MakeDefaultAuditNote(operation.endpoint, context);
  DispatchResult result{operation.invoke(context, path_parameters), context.retry_after};
  if (!result.response) return result;
  result.response->headers.append_range(context.response_headers);
  if (!result.response->ok()) note.reset();
  if (context.audit) note = context.audit;
  if (note) result.audit_status = WriteAuditEntry(context, *note);
  return result;
}

}  // namespace testscope::api
