#include "api/operations/triage.h"

#include "api/convert/mark.h"
#include "api/core/registry.h"
#include "api/types/page.h"
#include "app/core/application.h"
#include "app/triage/triage.h"

namespace testscope::api {
namespace {

TriageMark ToTriageMark(const analysis::ResolvedMark& mark) {
  return {*ToFailureMark(&mark), mark.cycle,           std::string(GetCauseLabel(mark.cause)),
          mark.example_message,  NullIfZero(mark.run), NullIfEmpty(mark.marked_by),
          mark.marked_at};
}

// Returns Id{} if `member` is absent.
template <class Id>
Result<Id> ParseIdMember(std::string_view name, const std::optional<IdOrDigits<Id>>& member) {
  if (!member) return Id{};
  if (const Id* id = std::get_if<Id>(&*member)) return *id;
  const auto number = TRY(ParseBoundedInteger(name, std::get<std::string>(*member), 1, UINT32_MAX));
  if (!number) return InvalidInput("{} must be a positive number", name);
  return static_cast<Id>(*number);
}

Result<TriageMarkList> ListMarks(const RequestContext& context, const ListMarksRequest& request) {
  const auto view = TRY(context.app.projects().OpenView(context.project()));
  return TriageMarkList{ConvertItems(TRY(app::ListMarks(*view, request.cycle)), ToTriageMark)};
}

Result<TriageMark> SetMark(const RequestContext& context, const SetMarkRequest& request) {
  const NewTriageMark& body = request.body;
  const std::optional<Cause> cause = ParseMarkCause(body.cause);
  if (!cause) {
    return InvalidInput(
        "'{}' is not a cause; use product_bug, test_bug, environment, flaky or other",
        std::string_view(body.cause));
  }
  const TestId test = TRY(ParseIdMember("test_id", body.test_id));
  const RunId run = TRY(ParseIdMember("run_id", body.run_id));
  if (body.only_this_test && test == TestId{})
    return InvalidInput("only_this_test needs a test_id");
  // Only a local caller, which has no authenticated name, may set `marked_by`.
  const bool is_local = context.caller.kind == app::Caller::Kind::kLocal;
  Mark mark{.cycle = body.cycle,
            .signature = body.signature,
            .test = body.only_this_test ? test : TestId{},
            .cause = *cause,
            .note = body.note,
            .example_message = body.message,
            .run = run,
            .marked_by = is_local && !body.marked_by.empty() ? body.marked_by : context.caller.name,
            .marked_at = context.now};
  return ToTriageMark(TRY(app::SetMark(context.app.database(), context.app.projects(),
                                       context.project(), std::move(mark), test)));
}

Result<NoContent> ClearMark(const RequestContext& context, const ClearMarkRequest& request) {
  if (request.signature.empty() && request.failure_mode.empty()) {
    return InvalidInput("the parameter signature or failure_mode is required to identify the mark");
  }
  TRY(app::ClearMark(context.app.database(), context.app.projects(), context.project(),
                     {.cycle = request.cycle,
                      .signature = request.signature,
                      .failure_mode = request.failure_mode,
                      .test = request.test_id.value_or(TestId{})}));
  return NoContent();
}

}  // namespace

json::object Codec<MarkCauseName>::MakeSchema(SchemaContext& /*context*/) {
  std::vector<Enumerator> causes(std::from_range, GetEnumerators<Cause>());
  std::erase_if(causes, [](const Enumerator& cause) { return !ParseMarkCause(cause.name); });
  return MakeEnumSchema(causes);
}

void RegisterTriageOperations(Registry& registry) {
  registry.Add(kListMarks, ListMarks);
  registry.Add(kSetMark, SetMark);
  registry.Add(kClearMark, ClearMark);
}

}  // namespace testscope::api
