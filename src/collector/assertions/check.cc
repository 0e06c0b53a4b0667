#include "collector/assertions/check.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/format.h"
#include "base/text.h"
#include "collector/assertions/golden.h"
#include "collector/assertions/item_diff.h"
#include "collector/spec/input_resolution.h"

namespace testscope::collector {
namespace {

constexpr size_t kMaxViolations = 5;

struct LookupResult {
  const Value* value = nullptr;
  std::string_view level;
};

LookupResult LookUpValue(const Condition& condition, const Item& item) {
  using enum Condition::Level;
  if (condition.level == kField) return {item.fields.if_contains(condition.key), ""};
  for (const auto& [level, name, map] :
       {std::tuple(kItem, "item", &item.attributes), std::tuple(kScope, "scope", item.scope.get()),
        std::tuple(kResource, "resource", item.resource.get())}) {
    if (condition.level != kAny && condition.level != level) continue;
    if (const Value* value = map->if_contains(condition.key)) return {value, name};
  }
  return {};
}

bool IsEqualToExpected(const Condition& condition, const Value& value) {
  // The producer decides whether a data point is an integer or a double, so both types compare
  // equal.
  const bool ignores_number_type = condition.key == "value" || condition.key == "sum";
  if (condition.level == Condition::Level::kField && ignores_number_type && value.is_number() &&
      condition.value.is_number() && value.is_double() != condition.value.is_double()) {
    return value.to_number<double>() == condition.value.to_number<double>();
  }
  return value == condition.value;
}

bool IsSatisfied(const Condition& condition, const Item& item) {
  const Value* value = LookUpValue(condition, item).value;
  switch (condition.relation) {
    case Condition::Relation::kPresent:
      return value != nullptr;
    case Condition::Relation::kAbsent:
      return value == nullptr;
    case Condition::Relation::kEquals:
      return value && IsEqualToExpected(condition, *value);
    case Condition::Relation::kMatches:
      return value && value->is_string() && condition.pattern->IsFullMatch(value->get_string());
  }
  std::unreachable();
}

const Condition* FindViolatedCondition(const std::vector<Condition>& conditions, const Item& item) {
  const auto violated = std::ranges::find_if(
      conditions, [&](const Condition& condition) { return !IsSatisfied(condition, item); });
  return violated == conditions.end() ? nullptr : &*violated;
}

std::string FormatLabelWithExporter(const Item& item) {
  return Format("{} at {}", FormatItemLabel(item), item.exporter);
}

std::string DescribeViolation(const Condition& condition, const Item& item) {
  const auto [value, level] = LookUpValue(condition, item);
  if (!value) return Format("{}: {} is missing", FormatLabelWithExporter(item), condition.key);
  std::string text = Format("{}: {} is {}", FormatLabelWithExporter(item), condition.key,
                            FormatTruncatedValue(*value));
  if (!level.empty()) text += Format(" ({} attribute)", level);
  const std::string_view expected_type =
      condition.pattern ? "string" : GetValueTypeName(condition.value);
  if (condition.relation != Condition::Relation::kAbsent &&
      GetValueTypeName(*value) != expected_type) {
    text += Format(", of type {}, not {}", GetValueTypeName(*value), expected_type);
  }
  return text;
}

// Searches the keys and values of an item recursively for the text or pattern of a `nowhere`
// assertion.
class TextSearch {
 public:
  explicit TextSearch(const Assertion& assertion) : assertion_(assertion) {}

  // Returns a description of the first match in `item`, or an empty string.
  std::string FindInItem(const Item& item) const {
    for (const auto& [name, value] : item.fields) {
      if (IsSearchableField(name) && MatchesValue(value, name != "body"))
        return FormatMatch("", name, value);
    }
    for (const auto& [level, map] : {std::pair("attribute ", &item.attributes),
                                     std::pair("scope attribute ", item.scope.get()),
                                     std::pair("resource attribute ", item.resource.get())}) {
      for (const auto& [name, value] : *map) {
        if (MatchesText(name) || MatchesValue(value, false)) return FormatMatch(level, name, value);
      }
    }
    for (const auto& [name, value] : item.search_only) {
      if (MatchesValue(value, false)) return FormatMatch("", name, value);
    }
    return "";
  }

 private:
  // Returns whether `field` contains text from the sender. The other fields contain IDs,
  // measurements or Testscope's names for OTLP enum values.
  static bool IsSearchableField(std::string_view field) {
    static constexpr auto kSearchableFields = std::to_array<std::string_view>(
        {"name", "body", "status_message", "severity_text", "description", "unit", "trace_state",
         "scope_name", "scope_version", "events", "links"});
    return std::ranges::count(kSearchableFields, field) > 0;
  }

  static std::string FormatMatch(std::string_view level, std::string_view name,
                                 const Value& value) {
    return Format("{}{} is {}", level, name, FormatTruncatedValue(value));
  }

  bool MatchesText(std::string_view text) const {
    return assertion_.pattern ? assertion_.pattern->IsPartialMatch(text)
                              : text.contains(assertion_.text);
  }

  // Searches `value` recursively. If `skip_outer_keys` is set, the keys of the outermost maps,
  // which Testscope generates, and the IDs of links are not searched.
  bool MatchesValue(const Value& value, bool skip_outer_keys) const {
    if (const auto* text = value.if_string()) return MatchesText(*text);
    if (const auto* array = value.if_array()) {
      return std::ranges::any_of(
          *array, [&](const Value& part) { return MatchesValue(part, skip_outer_keys); });
    }
    const auto* map = value.if_object();
    if (!map) return !value.is_null() && MatchesText(FormatValue(value));
    return std::ranges::any_of(*map, [&](const json::key_value_pair& pair) {
      const std::string_view key = pair.key();
      if (skip_outer_keys && key.ends_with("_id")) return false;
      if (key == kBytesKey && pair.value().is_string()) {
        if (const auto bytes = FromHex(pair.value().get_string())) return MatchesText(*bytes);
      }
      return (!skip_outer_keys && MatchesText(key)) || MatchesValue(pair.value(), false);
    });
  }

  const Assertion& assertion_;
};

void CheckItemCount(const Assertion& assertion, const ItemSelection& items,
                    AssertionResult& result) {
  const bool accepts_any_count = assertion.kind == Assertion::Kind::kReceived;
  result.passed = accepts_any_count ? !items.empty() : items.size() == assertion.count;
  result.actual = FormatItemCount(items.size());
  for (const Item* item : items) {
    std::string& violation = result.violations.emplace_back(FormatLabelWithExporter(*item));
    // The data points of a metric differ only in their attributes.
    if (item->signal == Signal::kMetrics)
      violation += ": " + FormatTruncatedValue(item->attributes);
  }
}

void CheckEachItem(const Assertion& assertion, const ItemSelection& items,
                   AssertionResult& result) {
  if (items.empty()) {
    result.actual = "no item arrived to check";
    return;
  }
  for (const Item* item : items) {
    if (assertion.kind == Assertion::Kind::kNowhere) {
      const std::string location = TextSearch(assertion).FindInItem(*item);
      if (!location.empty())
        result.violations.push_back(Format("{}: {}", FormatLabelWithExporter(*item), location));
    } else if (const Condition* violated = FindViolatedCondition(assertion.conditions, *item)) {
      result.violations.push_back(DescribeViolation(*violated, *item));
    }
  }
  const size_t violation_count = result.violations.size();
  result.passed = assertion.kind == Assertion::Kind::kSome ? violation_count < items.size()
                                                           : violation_count == 0;
  result.actual = Format("not so for {} of {}", violation_count, FormatItemCount(items.size()));
}

void CheckIntact(const Assertion& assertion, const std::vector<Item>& captured, const Test& test,
                 const Config& config, AssertionResult& result) {
  std::map<std::string, ItemSelection> expected_by_exporter;
  for (const Input& input : test.inputs) {
    for (const std::string& exporter : assertion.exporter.empty()
                                           ? FindReachableExporters(input, config)
                                           : std::set{assertion.exporter}) {
      for (const Item& item : input.items) expected_by_exporter[exporter].push_back(&item);
    }
  }
  // Unselected items are paired too. Otherwise one of them could be paired with a selected item
  // that was dropped.
  const auto is_selected = [&](const Item* item) {
    return item != nullptr && FindViolatedCondition(assertion.where, *item) == nullptr;
  };
  std::erase_if(expected_by_exporter,
                [&](const auto& entry) { return std::ranges::none_of(entry.second, is_selected); });
  for (const auto& [exporter, sent_items] : expected_by_exporter) {
    for (ItemDiff& diff : DiffItems(sent_items, FilterByExporter(exporter, captured))) {
      if (!is_selected(diff.before)) continue;
      std::erase_if(diff.changes, [&](const FieldChange& change) {
        return IsAddition(change) || std::ranges::count(assertion.ignored_names, change.name) > 0;
      });
      for (const std::string& line : FormatItemDiff(diff, "did not arrive", "")) {
        result.violations.push_back(Format("at {}: {}", exporter, line));
      }
    }
  }
  result.passed = !expected_by_exporter.empty() && result.violations.empty();
  result.actual = expected_by_exporter.empty() ? "no such input item can reach an exporter"
                                               : "data was lost or altered";
}

void CheckGolden(const Assertion& assertion, const ItemSelection& items, AssertionResult& result) {
  auto differences = DiffGoldenFile(assertion, items);
  result.passed = differences && differences->empty();
  result.actual =
      differences ? "they differ; accept that with --update" : differences.error().message;
  if (differences) result.violations = *std::move(differences);
}

}  // namespace

ItemSelection SelectItems(const Assertion& assertion, const std::vector<Item>& captured) {
  ItemSelection items = FilterByExporter(assertion.exporter, captured);
  std::erase_if(items, [&](const Item* item) {
    return FindViolatedCondition(assertion.where, *item) != nullptr;
  });
  return items;
}

bool IsSelectorUnmatched(const Assertion& assertion, const std::vector<Item>& captured,
                         const Test& test) {
  const auto is_selected = [&](const Item& item) {
    return !FindViolatedCondition(assertion.where, item);
  };
  const auto has_selected = [&](const Input& input) {
    return std::ranges::any_of(input.items, is_selected);
  };
  return std::ranges::none_of(captured, is_selected) &&
         std::ranges::none_of(test.inputs, has_selected);
}

AssertionResult CheckAssertion(const Assertion& assertion, const std::vector<Item>& captured,
                               const Test& test, const Config& config) {
  using enum Assertion::Kind;
  AssertionResult result{FormatExpectation(assertion), FormatLocation(assertion.location)};
  switch (assertion.kind) {
    case kReceived:
    case kDropped:
    case kCount:
      CheckItemCount(assertion, SelectItems(assertion, captured), result);
      break;
    case kEvery:
    case kSome:
    case kNowhere:
      CheckEachItem(assertion, SelectItems(assertion, captured), result);
      break;
    case kIntact:
      CheckIntact(assertion, captured, test, config, result);
      break;
    case kGolden:
      CheckGolden(assertion, SelectItems(assertion, captured), result);
      break;
  }
  if (result.passed) return {result.expected, result.location, true};
  TruncateLines(result.violations, kMaxViolations);
  return result;
}

void TruncateLines(std::vector<std::string>& lines, size_t max_lines) {
  if (lines.size() <= max_lines) return;
  const size_t omitted_count = lines.size() - max_lines;
  lines.resize(max_lines);
  lines.push_back(Format("and {} more", omitted_count));
}

}  // namespace testscope::collector
