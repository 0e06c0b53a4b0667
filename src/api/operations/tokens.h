#pragma once

#include <string>

#include "api/core/operation.h"
#include "api/types/page.h"
#include "model/access.h"

namespace testscope::api {

struct Token {
  int64_t id = 0;
  std::string name;
  TokenScope scope{};
  std::string project;
  Rfc3339Instant created_at;
};
BOOST_DESCRIBE_STRUCT(Token, (), (id, name, scope, project, created_at))

inline constexpr Operation<NoParameters, List<Token>> kListTokens{{.name = "ListTokens",
                                                                   .path = "/api/v1/tokens",
                                                                   .access = Access::kAdmin,
                                                                   .summary = "List tokens"}};

struct NewToken {
  static constexpr std::array kRequired = {"scope"};

  std::string name;  // Defaults to the name of the scope.
  TokenScope scope{};
};
BOOST_DESCRIBE_STRUCT(NewToken, (), (name, scope))

struct CreateTokenRequest {
  NewToken body;
};
BOOST_DESCRIBE_STRUCT(CreateTokenRequest, (), (body))

struct IssuedToken : Token {
  std::string token;  // The secret, which no other response contains.
};
BOOST_DESCRIBE_STRUCT(IssuedToken, (Token), (token))

inline constexpr Operation<CreateTokenRequest, IssuedToken> kCreateToken{
    {.name = "CreateToken",
     .method = "POST",
     .path = "/api/v1/tokens",
     .access = Access::kAdmin,
     .summary = "Create a token from name and scope",
     .success_status = 201}};

struct RevokeTokenRequest {
  BoundedInteger<1> id;
};
BOOST_DESCRIBE_STRUCT(RevokeTokenRequest, (), (id))

inline constexpr Operation<RevokeTokenRequest, NoContent> kRevokeToken{
    {.name = "RevokeToken",
     .method = "DELETE",
     .path = "/api/v1/tokens/{id}",
     .access = Access::kAdmin,
     .summary = "Revoke a token"}};

}  // namespace testscope::api
