// Checks the rules that every registered operation must follow.
#include "api/core/registry.h"

#include <gmock/gmock.h>

#include <set>

#include "api/core/openapi.h"
#include "base/text.h"

namespace testscope::api {
namespace {

class RegistryTest : public testing::Test {
 protected:
  const json::object& GetDescription(const RegisteredOperation& operation) const {
    const Endpoint& endpoint = operation.endpoint;
    return document_.at("paths").at(endpoint.path).at(ToLower(endpoint.method)).as_object();
  }

  const Registry registry_ = MakeRegistry();
  const json::object document_ = MakeOpenApiDocument(registry_);
};

void ExpectSchemaForEachMediaType(const json::value& content) {
  EXPECT_FALSE(content.as_object().empty());
  for (const auto& media_type : content.as_object()) {
    EXPECT_FALSE(media_type.value().at("schema").as_object().empty()) << media_type.key();
    if (media_type.key() != kJsonMediaType) continue;
    EXPECT_NE(SerializeJson(media_type.value().at("schema")), R"({"type":"object"})")
        << "the JSON form has no C++ type";
  }
}

TEST_F(RegistryTest, NamesAndRoutesAreUnique) {
  std::set<std::string_view> names;
  std::set<std::pair<std::string_view, std::string_view>> routes;
  for (const RegisteredOperation& operation : registry_.operations()) {
    const Endpoint& endpoint = operation.endpoint;
    SCOPED_TRACE(endpoint.path);
    EXPECT_THAT(std::string(endpoint.name), testing::MatchesRegex("[A-Z][A-Za-z]+"));
    EXPECT_FALSE(endpoint.summary.empty());
    EXPECT_TRUE(names.insert(endpoint.name).second);
    EXPECT_TRUE(routes.emplace(endpoint.method, endpoint.path).second);
  }
  EXPECT_TRUE(names.contains("ListTokens"));
}

TEST_F(RegistryTest, EveryPlaceholderIsBoundAndParameterNamesAreUnique) {
  for (const RegisteredOperation& operation : registry_.operations()) {
    SCOPED_TRACE(operation.endpoint.name);
    std::set<std::string> names;
    int64_t path_parameter_count = 0;
    for (const json::value& parameter : GetDescription(operation).at("parameters").as_array()) {
      EXPECT_TRUE(names.emplace(parameter.at("name").as_string()).second)
          << SerializeJson(parameter);
      if (parameter.at("in") == "path") ++path_parameter_count;
    }
    EXPECT_EQ(path_parameter_count, std::ranges::count(operation.endpoint.path, '{'));
  }
}

TEST_F(RegistryTest, EveryBodyHasSchema) {
  for (const RegisteredOperation& operation : registry_.operations()) {
    SCOPED_TRACE(operation.endpoint.name);
    const json::object& description = GetDescription(operation);
    if (const json::value* body = description.if_contains("requestBody")) {
      ExpectSchemaForEachMediaType(body->at("content"));
    }
    for (const auto& response : description.at("responses").as_object()) {
      if (response.key() != "204") ExpectSchemaForEachMediaType(response.value().at("content"));
    }
  }
}

// MakeObjectSchema appends "Conflict" if two types have the same name, or if one type has different
// schemas in a request and a response.
TEST_F(RegistryTest, SchemaNamesDoNotConflict) {
  const json::object& schemas = document_.at("components").at("schemas").as_object();
  EXPECT_TRUE(schemas.contains("ErrorResponse"));
  for (const auto& schema : schemas) {
    EXPECT_THAT(std::string(schema.key()), testing::Not(testing::EndsWith("Conflict")));
  }
}

}  // namespace
}  // namespace testscope::api
