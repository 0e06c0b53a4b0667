
#include <algorithm>
#include <array>

#include "base/format.h"
#include "base/text.h"
#include "collector/assertions/assertion.h"
#include "collector/assertions/item.h"

namespace testscope::collector {
namespace {

using KeyNames = std::vector<std::string_view>;

// These arrays follow the order of Condition::Relation and Condition::Level.
constexpr std::array<std::string_view, 4> kRelationKeys = {"present", "absent", "equals",
                                                           "matches"};
constexpr std::array<std::string_view, 4> kLevelNames = {"any", "item", "scope", "resource"};
// Each of these keys selects its own Assertion::Kind.
constexpr std::array<std::string_view, 5> kKindKeys = {"dropped", "count", "nowhere", "intact",
                                                       "golden"};

KeyNames FindPresentKeys(const Field& field, std::span<const std::string_view> candidates) {
  KeyNames present_keys;
  for (const std::string_view key : candidates) {
    if (field.Find(key)) present_keys.push_back(key);
  }
  return present_keys;
}

KeyNames GetConditionKeys() {
  KeyNames keys = {"attribute", "level"};
  std::ranges::copy(kRelationKeys, std::back_inserter(keys));
  std::ranges::copy(kAssertableFields, std::back_inserter(keys));
  return keys;
}

void RequireTrue(const Field& field, std::string_view hint) {
  if (field.ReadBool() != false) return;
  field.AddError(Format("`{}: false` is not supported; {}", field.key(), hint));
}

std::optional<Pattern> ReadPattern(const Field& field) {
  if (!field.node().is_scalar() || field.node().is_null()) {
    field.AddError("expected a regular expression; quote one that starts with [ or {");
    return std::nullopt;
  }
  auto pattern = Pattern::Compile(field.node().text);
  if (pattern) return *std::move(pattern);
  field.AddError(pattern.error().message);
  return std::nullopt;
}

Value ReadExpectedValue(const Field& field, const Condition& condition) {
  const bool is_field_condition = condition.level == Condition::Level::kField;
  if (const auto names = GetEnumValueNames(condition.key); is_field_condition && !names.empty()) {
    return Value(names[field.ReadEnumIndex(names).value_or(0)]);
  }
  if (!field.node().is_scalar() || field.node().is_null()) {
    field.AddError("expected a string, number or boolean");
    return {};
  }
  if (is_field_condition && IsTextField(condition.key)) return Value(field.node().text);
  return field.ReadValue().value_or(Value());
}

// Reads the relation into `condition`. `parent` must have exactly one of the keys present, absent,
// equals and matches.
void ReadRelation(const Field& parent, Condition& condition) {
  const KeyNames present_keys = FindPresentKeys(parent, kRelationKeys);
  if (present_keys.size() != 1) {
    return parent.AddError(Format(
        "{} assertion needs exactly one of `present`, `absent`, `equals` or `matches` (found {})",
        condition.level == Condition::Level::kField ? condition.key : "attribute",
        present_keys.empty() ? "none" : JoinText(present_keys, ", ")));
  }
  using enum Condition::Relation;
  const Field field = *parent.Find(present_keys[0]);
  condition.relation = static_cast<Condition::Relation>(
      std::ranges::find(kRelationKeys, present_keys[0]) - kRelationKeys.begin());
  if (condition.relation == kPresent) RequireTrue(field, "write `absent: true`");
  if (condition.relation == kAbsent) RequireTrue(field, "write `present: true`");
  if (condition.relation == kEquals) condition.value = ReadExpectedValue(field, condition);
  if (condition.relation == kMatches) condition.pattern = ReadPattern(field);
}

Condition ReadFieldCondition(const Field& field) {
  Condition condition{.key = field.key(), .level = Condition::Level::kField};
  if (field.node().is_map()) {
    field.ExpectMapWithKeys({kRelationKeys.begin(), kRelationKeys.end()});
    ReadRelation(field, condition);
  } else {
    condition.value = ReadExpectedValue(field, condition);
  }
  return condition;
}

std::vector<Condition> ReadConditions(const Field& parent) {
  std::vector<Condition> conditions;
  if (const auto attribute = parent.Find("attribute")) {
    Condition& condition = conditions.emplace_back(attribute->ReadText().value_or(""));
    if (const auto level = parent.GetOptional("level")) {
      condition.level =
          static_cast<Condition::Level>(level->ReadEnumIndex(kLevelNames).value_or(0));
    }
    ReadRelation(parent, condition);
  } else if (const KeyNames relation_keys = FindPresentKeys(parent, kRelationKeys);
             !relation_keys.empty() || parent.Find("level")) {
    parent.AddError(
        Format("`{}` needs `attribute`", relation_keys.empty() ? "level" : relation_keys[0]));
  }
  for (const std::string_view key : FindPresentKeys(parent, kAssertableFields)) {
    conditions.push_back(ReadFieldCondition(*parent.Find(key)));
  }
  return conditions;
}

std::vector<Condition> ReadSelector(const Field& where) {
  std::vector<Condition> conditions;
  for (const Field& part : where.GetElementsOrSelf()) {
    if (!part.ExpectMapWithKeys(GetConditionKeys())) continue;
    if (part.node().children.empty()) part.AddError("must not be empty");
    std::ranges::move(ReadConditions(part), std::back_inserter(conditions));
  }
  return conditions;
}

void ReadKind(const Field& field, const std::filesystem::path& directory, Assertion& assertion) {
  using enum Assertion::Kind;
  if (field.key() == "dropped") {
    assertion.kind = kDropped;
    RequireTrue(field, "assert where telemetry should arrive with `exporter:`");
  } else if (field.key() == "count") {
    assertion.kind = kCount;
    assertion.count = field.ReadCount().value_or(0);
  } else if (field.key() == "intact") {
    assertion.kind = kIntact;
    RequireTrue(field, "assert the change that you expect");
  } else if (field.key() == "golden") {
    assertion.kind = kGolden;
    assertion.golden_path = (directory / field.ReadText().value_or("")).lexically_normal();
  } else if (assertion.kind = kNowhere; !field.node().is_map()) {
    assertion.text = field.ReadText().value_or("");
  } else if (const auto matches = field.GetRequired("matches");
             field.ExpectMapWithKeys({"matches"}) && matches) {
    assertion.pattern = ReadPattern(*matches);
  }
}

// Returns the error message for the first invalid key combination in `field`, or an empty string.
std::string FindKeyConflict(const Field& field, const Assertion& assertion) {
  using enum Assertion::Kind;
  const KeyNames kinds = FindPresentKeys(field, kKindKeys);
  const bool has_conditions = !assertion.conditions.empty();
  const bool has_scope = field.Find("exporter") || field.Find("where");
  if (kinds.size() > 1) return Format("`{}` cannot be combined with `{}`", kinds[0], kinds[1]);
  if (!kinds.empty() && has_conditions) {
    return Format("`{}` cannot be combined with `{}`; put that under `where`", kinds[0],
                  field.Find("attribute") ? "attribute" : assertion.conditions[0].key);
  }
  if (assertion.kind == kDropped && field.Find("exporter")) {
    return "`dropped` cannot be combined with `exporter`; write `count: 0` for one exporter";
  }
  if (assertion.kind == kCount && !has_scope) return "`count` needs `exporter` or `where`";
  if (field.Find("some") && !has_conditions) return "`some` needs `attribute` or a field to check";
  if (field.Find("ignore") && assertion.kind != kGolden && assertion.kind != kIntact) {
    return "`ignore` needs `golden` or `intact`";
  }
  if (assertion.kind == kReceived && !has_scope) {
    return "the assertion is empty; give `attribute`, `exporter` or `dropped`";
  }
  return "";
}

}  // namespace

std::optional<Assertion> ReadAssertion(const Field& field, const std::filesystem::path& directory) {
  const size_t initial_error_count = field.error_count();
  KeyNames keys = {"exporter", "where", "some", "ignore"};
  std::ranges::copy(kKindKeys, std::back_inserter(keys));
  std::ranges::copy(GetConditionKeys(), std::back_inserter(keys));
  if (!field.ExpectMapWithKeys(keys)) return std::nullopt;

  Assertion assertion{
      .conditions = ReadConditions(field), .location = field.node().location, .path = field.path()};
  if (const auto exporter = field.Find("exporter")) {
    assertion.exporter = exporter->ReadText().value_or("");
  }
  if (const auto where = field.Find("where")) assertion.where = ReadSelector(*where);
  if (const auto ignore = field.GetOptional("ignore")) {
    for (const Field& name : ignore->GetElementsOrSelf()) {
      assertion.ignored_names.push_back(name.ReadText().value_or(""));
    }
  }
  if (!assertion.conditions.empty()) {
    const auto some_field = field.Find("some");
    assertion.kind = some_field && some_field->ReadBool() == true ? Assertion::Kind::kSome
                                                                  : Assertion::Kind::kEvery;
  }
  for (const std::string_view key : FindPresentKeys(field, kKindKeys)) {
    ReadKind(*field.Find(key), directory, assertion);
  }
  if (field.error_count() > initial_error_count) return std::nullopt;
  const std::string conflict = FindKeyConflict(field, assertion);
  if (conflict.empty()) return assertion;
  field.AddError(conflict);
  return std::nullopt;
}

}  // namespace testscope::collector
