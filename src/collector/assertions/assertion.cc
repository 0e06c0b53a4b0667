#include "collector/assertions/assertion.h"

#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "collector/assertions/item.h"

namespace testscope::collector {
namespace {

std::string FormatConditions(const std::vector<Condition>& conditions) {
  std::vector<std::string> parts;
  for (const Condition& condition : conditions) parts.push_back(FormatExpectation(condition));
  return JoinText(parts, " and ");
}

std::string FormatConditionSubject(const Condition& condition) {
  using enum Condition::Level;
  if (condition.level == kField) return condition.key;
  const std::string_view level = condition.level == kItem       ? "item "
                                 : condition.level == kScope    ? "scope "
                                 : condition.level == kResource ? "resource "
                                                                : "";
  return Format("{}attribute {}", level, condition.key);
}

}  // namespace

bool IsAbsenceAssertion(const Assertion& assertion) {
  using enum Assertion::Kind;
  if (assertion.kind == kEvery) {
    return std::ranges::count(assertion.conditions, Condition::Relation::kAbsent,
                              &Condition::relation) > 0;
  }
  return assertion.kind != kReceived && assertion.kind != kSome && assertion.kind != kIntact;
}

std::string FormatExpectation(const Condition& condition) {
  const std::string subject = FormatConditionSubject(condition);
  switch (condition.relation) {
    case Condition::Relation::kPresent:
      return subject + " is present";
    case Condition::Relation::kAbsent:
      return subject + " is absent";
    case Condition::Relation::kEquals:
      return Format("{} equals {}", subject, FormatTruncatedValue(condition.value));
    case Condition::Relation::kMatches:
      return Format("{} matches /{}/", subject, condition.pattern->source());
  }
  std::unreachable();
}

std::string FormatExpectation(const Assertion& assertion) {
  const std::string where =
      assertion.where.empty() ? "" : " where " + FormatConditions(assertion.where);
  const std::string exporter_clause = assertion.exporter.empty() ? "" : " at " + assertion.exporter;
  switch (assertion.kind) {
    case Assertion::Kind::kReceived:
      return Format("at least 1 item{}{}", exporter_clause, where);
    case Assertion::Kind::kDropped:
      return Format("dropped: no item at any exporter{}", where);
    case Assertion::Kind::kCount:
      return Format("count: exactly {}{}{}", FormatItemCount(assertion.count), exporter_clause,
                    where);
    case Assertion::Kind::kEvery:
      return Format("{} on every item{}{}", FormatConditions(assertion.conditions), exporter_clause,
                    where);
    case Assertion::Kind::kSome:
      return Format("{} on some item{}{}", FormatConditions(assertion.conditions), exporter_clause,
                    where);
    case Assertion::Kind::kNowhere:
      return Format(
          "{} appears nowhere{}{}",
          assertion.pattern ? '/' + assertion.pattern->source() + '/' : QuoteString(assertion.text),
          exporter_clause, where);
    case Assertion::Kind::kIntact:
      return Format("every input item{} arrives intact{}", where, exporter_clause);
    case Assertion::Kind::kGolden:
      return Format("the items{}{} are those of {}", exporter_clause, where,
                    assertion.golden_path.string());
  }
  std::unreachable();
}

}  // namespace testscope::collector
