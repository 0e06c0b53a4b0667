#include "api/operations/tokens.h"

#include "api/core/registry.h"
#include "app/auth/tokens.h"
#include "app/core/application.h"
#include "base/format.h"

namespace testscope::api {
namespace {

Token ToToken(const store::Token& token) {
  return {token.id, token.name, token.scope, token.project, {token.created_at}};
}

AuditNote MakeTokenAuditNote(std::string_view verb, const store::Token& token) {
  return {Format("{} {} token {} ({})", verb, GetEnumName(token.scope), token.id, token.name),
          token.project};
}

Result<List<Token>> ListTokens(const RequestContext& context, NoParameters /*request*/) {
  const auto tokens = TRY(app::ListTokens(context.app.database(), context.project()));
  return List<Token>{ConvertItems(tokens, ToToken)};
}

Result<IssuedToken> CreateToken(RequestContext& context, const CreateTokenRequest& request) {
  std::string project = TRY(context.app.projects().ResolveName(context.project()));
  const app::IssuedToken issued =
      TRY(app::CreateToken(context.app.database(), std::move(project), request.body.name,
                           request.body.scope, context.now));
  context.audit = MakeTokenAuditNote("Create", issued.token);
  return IssuedToken{ToToken(issued.token), issued.secret};
}

Result<NoContent> RevokeToken(RequestContext& context, const RevokeTokenRequest& request) {
  const store::Token token =
      TRY(app::RevokeToken(context.app.database(), context.project(), request.id, context.now));
  context.audit = MakeTokenAuditNote("Revoke", token);
  return NoContent();
}

}  // namespace

void RegisterTokensOperations(Registry& registry) {
  registry.Add(kListTokens, ListTokens);
  registry.Add(kCreateToken, CreateToken);
  registry.Add(kRevokeToken, RevokeToken);
}

}  // namespace testscope::api
