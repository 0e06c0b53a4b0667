#pragma once

#include <concepts>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "api/core/type_info.h"
#include "api/core/values.h"
#include "base/setting.h"
#include "base/time_zone.h"

// The codecs of single values. codec.h has those of containers and structs.
namespace testscope::api {

// A specialization has WriteJson, ReadJson and MakeSchema. If the type can be a path or query
// parameter, it also has ReadParameter and WriteParameter.
template <class T>
struct Codec;

template <>
struct Codec<bool> {
  static void WriteJson(bool value, std::string& out);
  static Status ReadJson(const json::value& json, std::string_view name, MessageKind kind,
                         bool& value);
  static json::object MakeSchema(SchemaContext& context);
  static Status ReadParameter(std::string_view text, std::string_view name, MessageKind kind,
                              bool& value);
  static std::string WriteParameter(bool value);
};

template <>
struct Codec<double> {
  static void WriteJson(double value, std::string& out);
  static Status ReadJson(const json::value& json, std::string_view name, MessageKind kind,
                         double& value);
  static json::object MakeSchema(SchemaContext& context);
};

template <>
struct Codec<std::string> {
  static void WriteJson(const std::string& value, std::string& out);
  static Status ReadJson(const json::value& json, std::string_view name, MessageKind kind,
                         std::string& value);
  static json::object MakeSchema(SchemaContext& context);
  static Status ReadParameter(std::string_view text, std::string_view name, MessageKind kind,
                              std::string& value);
  static std::string WriteParameter(const std::string& value);
};

template <>
struct Codec<Instant> {
  static void WriteJson(Instant value, std::string& out);
  static Status ReadJson(const json::value& json, std::string_view name, MessageKind kind,
                         Instant& value);
  static json::object MakeSchema(SchemaContext& context);
  static Status ReadParameter(std::string_view text, std::string_view name, MessageKind kind,
                              Instant& value);
  static std::string WriteParameter(Instant value);
};

template <>
struct Codec<Rfc3339Instant> {
  static void WriteJson(Rfc3339Instant value, std::string& out);
  static Status ReadJson(const json::value& json, std::string_view name, MessageKind kind,
                         Rfc3339Instant& value);
  static json::object MakeSchema(SchemaContext& context);
};

// Reads a time parameter. A date and time without an offset is a local time of `time_zone`.
Result<Instant> ParseTimeParameter(std::string_view name, std::string_view text,
                                   const TimeZone& time_zone = {});

void AppendJsonInteger(int64_t value, std::string& out);

// The codec of a type `T` that holds an integer within [Min, Max].
template <class T, int64_t Min, int64_t Max>
struct IntegerCodec {
  static void WriteJson(const T& value, std::string& out) {
    AppendJsonInteger(ToInteger(value), out);
  }
  static Status ReadJson(const json::value& json, std::string_view name, MessageKind /*kind*/,
                         T& value) {
    value = static_cast<T>(TRY(ReadInteger(json, name, Min, Max)));
    return {};
  }
  static json::object MakeSchema(SchemaContext& /*context*/) { return MakeIntegerSchema(Min, Max); }
  static Status ReadParameter(std::string_view text, std::string_view name, MessageKind /*kind*/,
                              T& value) {
    value = static_cast<T>(*TRY(ParseBoundedInteger(name, text, Min, Max)));
    return {};
  }
  static std::string WriteParameter(const T& value) { return std::to_string(ToInteger(value)); }

 private:
  static int64_t ToInteger(const T& value) {
    if constexpr (std::same_as<T, Millis>) {
      return value.count();
    } else {
      return static_cast<int64_t>(value);
    }
  }
};

template <class T>
inline constexpr int64_t kMaxInteger = std::min<uint64_t>(std::numeric_limits<T>::max(), INT64_MAX);

template <class T>
  requires std::integral<T> && (!std::same_as<T, bool>)
struct Codec<T> : IntegerCodec<T, std::numeric_limits<T>::min(), kMaxInteger<T>> {};

template <class Id>
  requires std::same_as<Id, RunId> || std::same_as<Id, JobId> || std::same_as<Id, TestId> ||
           std::same_as<Id, FingerprintId>
struct Codec<Id> : IntegerCodec<Id, 1, kMaxInteger<std::underlying_type_t<Id>>> {};

template <>
struct Codec<Millis> : IntegerCodec<Millis, INT64_MIN, INT64_MAX> {};

template <int64_t Min, int64_t Max>
struct Codec<BoundedInteger<Min, Max>> : IntegerCodec<BoundedInteger<Min, Max>, Min, Max> {};

template <>
struct Codec<PageSize> : IntegerCodec<PageSize, 1, kMaxPageSize> {
  // Each page sorts the whole list again, so a static export of a long list needs larger pages.
  static Status ReadParameter(std::string_view text, std::string_view name, MessageKind kind,
                              PageSize& value) {
    return kind == MessageKind::kInProcessRequest
               ? IntegerCodec<PageSize, 1, INT32_MAX>::ReadParameter(text, name, kind, value)
               : IntegerCodec::ReadParameter(text, name, kind, value);
  }
};

json::object MakeEnumSchema(std::span<const Enumerator> enumerators);

template <DescribedEnum Enum>
struct Codec<Enum> {
  static void WriteJson(Enum value, std::string& out) { AppendJsonString(GetEnumName(value), out); }
  static Status ReadJson(const json::value& json, std::string_view name, MessageKind kind,
                         Enum& value) {
    std::string text;
    TRY(Codec<std::string>::ReadJson(json, name, kind, text));
    return ReadParameter(text, name, kind, value);
  }
  static json::object MakeSchema(SchemaContext& /*context*/) {
    return MakeEnumSchema(GetEnumerators<Enum>());
  }
  static Status ReadParameter(std::string_view text, std::string_view name, MessageKind /*kind*/,
                              Enum& value) {
    value = TRY(ParseEnum<Enum>(name, text));
    return {};
  }
  static std::string WriteParameter(Enum value) { return std::string(GetEnumName(value)); }
};

}  // namespace testscope::api
