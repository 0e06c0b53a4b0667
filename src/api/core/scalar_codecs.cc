#include "api/core/scalar_codecs.h"

#include <re2/re2.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace testscope::api {

void Codec<bool>::WriteJson(bool value, std::string& out) { out += WriteParameter(value); }

Status Codec<bool>::ReadJson(const json::value& json, std::string_view name, MessageKind /*kind*/,
                             bool& value) {
  if (!json.is_bool()) return InvalidInput("{} must be true or false", name);
  value = json.get_bool();
  return {};
}

json::object Codec<bool>::MakeSchema(SchemaContext& /*context*/) { return {{"type", "boolean"}}; }

Status Codec<bool>::ReadParameter(std::string_view text, std::string_view name,
                                  MessageKind /*kind*/, bool& value) {
  value = text.empty() || TRY(ParseBoolean(name, text));
  return {};
}

std::string Codec<bool>::WriteParameter(bool value) { return value ? "true" : "false"; }

void Codec<double>::WriteJson(double value, std::string& out) {
  out += std::isfinite(value) ? FormatShortest(value) : "null";
}

Status Codec<double>::ReadJson(const json::value& json, std::string_view name, MessageKind /*kind*/,
                               double& value) {
  if (!json.is_number()) return InvalidInput("{} must be a number", name);
  value = json.to_number<double>();
  return {};
}

json::object Codec<double>::MakeSchema(SchemaContext& /*context*/) { return {{"type", "number"}}; }

void Codec<std::string>::WriteJson(const std::string& value, std::string& out) {
  AppendJsonString(value, out);
}

Status Codec<std::string>::ReadJson(const json::value& json, std::string_view name,
                                    MessageKind /*kind*/, std::string& value) {
  if (!json.is_string()) return InvalidInput("{} must be a string", name);
  value = json.get_string();
  return {};
}

json::object Codec<std::string>::MakeSchema(SchemaContext& /*context*/) {
  return {{"type", "string"}};
}

Status Codec<std::string>::ReadParameter(std::string_view text, std::string_view /*name*/,
                                         MessageKind /*kind*/, std::string& value) {
  value = text;
  return {};
}

std::string Codec<std::string>::WriteParameter(const std::string& value) { return value; }

void Codec<Instant>::WriteJson(Instant value, std::string& out) {
  out += FormatShortest(std::chrono::duration<double>(value.time_since_epoch()).count());
}

Status Codec<Instant>::ReadJson(const json::value& json, std::string_view name, MessageKind kind,
                                Instant& value) {
  double seconds = 0;
  TRY(Codec<double>::ReadJson(json, name, kind, seconds));
  value = FromEpochMillis(std::llround(seconds * 1000));
  return {};
}

json::object Codec<Instant>::MakeSchema(SchemaContext& context) {
  if (!context.is_parameter) return {{"type", "number"}, {"description", "Epoch seconds"}};
  return {{"type", "string"}, {"description", "RFC 3339, a date or epoch seconds"}};
}

Status Codec<Instant>::ReadParameter(std::string_view text, std::string_view name,
                                     MessageKind /*kind*/, Instant& value) {
  value = TRY(ParseTimeParameter(name, text));
  return {};
}

std::string Codec<Instant>::WriteParameter(Instant value) { return FormatInstant(value); }

void Codec<Rfc3339Instant>::WriteJson(Rfc3339Instant value, std::string& out) {
  AppendJsonString(FormatInstant(value.value), out);
}

Status Codec<Rfc3339Instant>::ReadJson(const json::value& json, std::string_view name,
                                       MessageKind kind, Rfc3339Instant& value) {
  std::string text;
  TRY(Codec<std::string>::ReadJson(json, name, kind, text));
  value.value = TRY(AddErrorContext(name, ParseInstant(text)));
  return {};
}

json::object Codec<Rfc3339Instant>::MakeSchema(SchemaContext& /*context*/) {
  return {{"type", "string"}, {"format", "date-time"}};
}

void AppendJsonInteger(int64_t value, std::string& out) {
  std::array<char, std::numeric_limits<int64_t>::digits10 + 2> digits;
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  out.append(digits.data(), end - digits.data());
}

Result<Instant> ParseTimeParameter(std::string_view name, std::string_view text,
                                   const TimeZone& time_zone) {
  // The plus sign of an offset that was typed into a URL arrives as a space.
  static const RE2 kSpaceBeforeOffset(R"((:.*) (\d\d:\d\d)$)");
  std::string corrected(text);
  RE2::Replace(&corrected, kSpaceBeforeOffset, R"(\1+\2)");
  return AddErrorContext(name, time_zone.ParseInstant(corrected));
}

json::object MakeEnumSchema(std::span<const Enumerator> enumerators) {
  json::array names;
  for (const Enumerator& enumerator : enumerators) names.emplace_back(enumerator.name);
  return {{"type", "string"}, {"enum", std::move(names)}};
}

}  // namespace testscope::api
