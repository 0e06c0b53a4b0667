#pragma once

#include <boost/describe/bases.hpp>
#include <boost/describe/members.hpp>

#include <concepts>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "api/core/scalar_codecs.h"
#include "api/core/type_info.h"
#include "api/core/values.h"
#include "base/format.h"

// Derives JSON, URL parameters and JSON schemas from C++ types.
//
//   C++                                     Wire form
//   bool, integers, double, std::string     the JSON equivalent
//   RunId, TestId and other ids             a positive integer
//   BOOST_DESCRIBE_ENUM                     the enumerator's name, such as "product_bug"
//   Millis                                  whole milliseconds
//   Instant                                 epoch seconds; as a parameter, what ParseInstant reads
//   std::optional<T>, Omittable<T>          T, or else null or no key
//   std::vector<T>                          an array; as a parameter, its repetitions
//   std::map<std::string, T>                an object with arbitrary keys
//   std::variant<T...>                      the first alternative that matches
//   BOOST_DESCRIBE_STRUCT                   an object with the members of the struct and its bases
//
// A struct of a request can declare `static constexpr std::array kRequired = {"name"}`. Any struct
// can declare `static constexpr bool kCamelCase = true` for keys such as "receiptId".
namespace testscope::api {

template <class T>
concept DescribedStruct = boost::describe::has_describe_members<T>::value;

template <class T>
concept HasParameterForm = requires(const T& value) { Codec<T>::WriteParameter(value); };

// An empty parameter counts as absent, except for a flag and an optional text.
template <class T>
inline constexpr bool kAcceptsEmptyParameter =
    std::same_as<T, bool> || std::same_as<T, std::string>;

template <class T>
std::span<const FieldInfo> GetFields();

template <class T>
constexpr TypeInfo MakeTypeInfo() {
  TypeInfo info{
      .write_json =
          [](const void* value, std::string& out) {
            Codec<T>::WriteJson(*static_cast<const T*>(value), out);
          },
      .read_json =
          [](const json::value& json, std::string_view name, MessageKind kind, void* value) {
            return Codec<T>::ReadJson(json, name, kind, *static_cast<T*>(value));
          },
      .make_schema = Codec<T>::MakeSchema,
      .is_nullable = requires { Codec<T>::kIsNullable; }};
  if constexpr (HasParameterForm<T>) {
    info.write_parameter = [](const void* value) -> std::vector<std::string> {
      return {Codec<T>::WriteParameter(*static_cast<const T*>(value))};
    };
    info.read_parameter = [](std::span<const std::string_view> texts, std::string_view name,
                             MessageKind kind, void* value) -> Status {
      T& target = *static_cast<T*>(value);
      if constexpr (requires { Codec<T>::ReadParameters(texts, name, kind, target); }) {
        return Codec<T>::ReadParameters(texts, name, kind, target);
      } else {
        if (texts.front().empty() && !std::same_as<T, bool>) return {};
        return Codec<T>::ReadParameter(texts.front(), name, kind, target);
      }
    };
  }
  if constexpr (requires { Codec<T>::kIsOmittable; }) {
    info.is_omitted = [](const void* value) { return !*static_cast<const T*>(value); };
  }
  if constexpr (DescribedStruct<T>) info.get_fields = GetFields<T>;
  return info;
}

template <class T>
inline constexpr TypeInfo kTypeInfo = MakeTypeInfo<T>();

// Converts to any type, to count the members of an aggregate.
struct AnyInitializer {
  template <class T>
  operator T() const;
};

template <class T, size_t... Index>
consteval bool HasMoreElementsThan(std::index_sequence<Index...>) {
  return requires { T{AnyInitializer(), (void(Index), AnyInitializer())...}; };
}

template <class T>
std::span<const FieldInfo> GetFields() {
  namespace describe = boost::describe;
  using Bases = describe::describe_bases<T, describe::mod_public>;
  using OwnMembers = describe::describe_members<T, describe::mod_public>;
  static_assert(
      !HasMoreElementsThan<T>(std::make_index_sequence<boost::mp11::mp_size<Bases>() +
                                                       boost::mp11::mp_size<OwnMembers>()>()),
      "BOOST_DESCRIBE_STRUCT must list every base and member");

  static const auto fields = []<template <class...> class List, class... Member>(List<Member...>) {
    std::vector<FieldInfo> list{FieldInfo{
        .name = ToFieldName(
            Member::name, requires { T::kCamelCase; }),
        .type = &kTypeInfo<std::remove_cvref_t<decltype(std::declval<T>().*Member::pointer)>>,
        .get_address = [](void* object) -> void* {
          return &(static_cast<T*>(object)->*Member::pointer);
        }}...};
    if constexpr (requires { T::kRequired; }) {
      for (FieldInfo& field : list)
        field.is_required = std::ranges::contains(T::kRequired, field.name);
    }
    return list;
  }(describe::describe_members<T, describe::mod_public | describe::mod_inherited>());
  return fields;
}

template <DescribedStruct T>
struct Codec<T> {
  static void WriteJson(const T& value, std::string& out) {
    WriteObject(GetFields<T>(), &value, out);
  }
  static Status ReadJson(const json::value& json, std::string_view name, MessageKind kind,
                         T& value) {
    return ReadObject(GetFields<T>(), json, name, kind, &value);
  }
  static json::object MakeSchema(SchemaContext& context) {
    return MakeObjectSchema(GetFields<T>(), typeid(T), context);
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static constexpr bool kIsNullable = true;

  static void WriteJson(const std::optional<T>& value, std::string& out) {
    value ? Codec<T>::WriteJson(*value, out) : void(out += "null");
  }
  static Status ReadJson(const json::value& json, std::string_view name, MessageKind kind,
                         std::optional<T>& value) {
    return json.is_null() ? Status() : Codec<T>::ReadJson(json, name, kind, value.emplace());
  }
  static json::object MakeSchema(SchemaContext& context) {
    json::object schema = Codec<T>::MakeSchema(context);
    return context.is_parameter ? schema : MakeNullable(std::move(schema));
  }
  static Status ReadParameters(std::span<const std::string_view> texts, std::string_view name,
                               MessageKind kind, std::optional<T>& value) {
    if (texts.front().empty() && !kAcceptsEmptyParameter<T>) return {};
    return Codec<T>::ReadParameter(texts.front(), name, kind, value.emplace());
  }
  static std::vector<std::string> WriteParameter(const std::optional<T>& value)
    requires HasParameterForm<T> && requires { &Codec<T>::ReadParameter; }
  {
    if (!value) return {};
    return {Codec<T>::WriteParameter(*value)};
  }
};

template <class T>
struct Codec<Omittable<T>> : Codec<std::optional<T>> {
  static constexpr bool kIsOmittable = true;

  static json::object MakeSchema(SchemaContext& context) { return Codec<T>::MakeSchema(context); }
};

template <class T>
struct Codec<std::vector<T>> {
  static void WriteJson(const std::vector<T>& items, std::string& out) {
    out += '[';
    for (const T& item : items) {
      if (&item != items.data()) out += ',';
      Codec<T>::WriteJson(item, out);
    }
    out += ']';
  }
  static Status ReadJson(const json::value& json, std::string_view name, MessageKind kind,
                         std::vector<T>& items) {
    if (!json.is_array()) return InvalidInput("{} must be a JSON array", name);
    items.clear();
    for (const json::value& item : json.get_array()) {
      const Status status = Codec<T>::ReadJson(item, "the item", kind, items.emplace_back());
      if (!status) return AddErrorContext(Format("{}[{}]", name, items.size() - 1), status);
    }
    return {};
  }
  static json::object MakeSchema(SchemaContext& context) {
    return {{"type", "array"}, {"items", Codec<T>::MakeSchema(context)}};
  }
  static Status ReadParameters(std::span<const std::string_view> texts, std::string_view name,
                               MessageKind kind, std::vector<T>& items) {
    for (const std::string_view text : texts) {
      if (!text.empty()) TRY(Codec<T>::ReadParameter(text, name, kind, items.emplace_back()));
    }
    return {};
  }
  static std::vector<std::string> WriteParameter(const std::vector<T>& items)
    requires HasParameterForm<T>
  {
    std::vector<std::string> texts;
    texts.reserve(items.size());
    for (const T& item : items) texts.push_back(Codec<T>::WriteParameter(item));
    return texts;
  }
};

template <class T>
struct Codec<std::map<std::string, T>> {
  static void WriteJson(const std::map<std::string, T>& entries, std::string& out) {
    out += '{';
    std::string_view separator;
    for (const auto& [key, value] : entries) {
      AppendJsonString(key, out.append(std::exchange(separator, ",")));
      Codec<T>::WriteJson(value, out += ':');
    }
    out += '}';
  }
  static Status ReadJson(const json::value& json, std::string_view name, MessageKind kind,
                         std::map<std::string, T>& entries) {
    if (!json.is_object()) return InvalidInput("{} must be a JSON object", name);
    for (const auto& entry : json.get_object()) {
      TRY(Codec<T>::ReadJson(entry.value(), name, kind, entries[entry.key()]));
    }
    return {};
  }
  static json::object MakeSchema(SchemaContext& context) {
    return {{"type", "object"}, {"additionalProperties", Codec<T>::MakeSchema(context)}};
  }
};

template <class... Alternative>
struct Codec<std::variant<Alternative...>> {
  static void WriteJson(const std::variant<Alternative...>& value, std::string& out) {
    std::visit([&]<class T>(const T& held) { Codec<T>::WriteJson(held, out); }, value);
  }
  static Status ReadJson(const json::value& json, std::string_view name, MessageKind kind,
                         std::variant<Alternative...>& value) {
    Status status;
    (void)((status = Codec<Alternative>::ReadJson(json, name, kind,
                                                  value.template emplace<Alternative>())) ||
           ...);
    return status;
  }
  static json::object MakeSchema(SchemaContext& context) {
    json::array schemas;
    (schemas.emplace_back(Codec<Alternative>::MakeSchema(context)), ...);
    return {{"anyOf", std::move(schemas)}};
  }
};

template <class T>
std::string ToJson(const T& value) {
  std::string text;
  Codec<T>::WriteJson(value, text);
  return text;
}

// `name` stands for the whole of `text` in an error message.
template <class T>
Result<T> FromJson(std::string_view text, std::string_view name, MessageKind kind) {
  T value{};
  TRY(Codec<T>::ReadJson(TRY(AddErrorContext(name, ParseJson(text))), name, kind, value));
  return value;
}

}  // namespace testscope::api
