#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "api/core/operation.h"
#include "api/core/scalar_codecs.h"
#include "api/types/mark.h"

namespace testscope::api {

struct TriageMark : FailureMark {
  std::string cycle;
  std::string label;
  std::string example_message;
  std::optional<RunId> run_id;
  std::optional<std::string> marked_by;
  Instant marked_at;
};
BOOST_DESCRIBE_STRUCT(TriageMark, (FailureMark),
                      (cycle, label, example_message, run_id, marked_by, marked_at))

struct TriageMarkList {
  std::vector<TriageMark> causes;
};
BOOST_DESCRIBE_STRUCT(TriageMarkList, (), (causes))

struct ListMarksRequest {
  std::string cycle;
};
BOOST_DESCRIBE_STRUCT(ListMarksRequest, (), (cycle))

inline constexpr Operation<ListMarksRequest, TriageMarkList> kListMarks{
    {.name = "ListMarks", .path = "/api/v1/triage", .summary = "Triage marks, newest first"}};

// One of the causes that a mark can assign, in any spelling that ParseMarkCause accepts.
struct MarkCauseName : std::string {};

template <>
struct Codec<MarkCauseName> : Codec<std::string> {
  static json::object MakeSchema(SchemaContext& context);
};

// An id as a number or as its decimal digits.
template <class Id>
using IdOrDigits = std::variant<std::string, Id>;

struct NewTriageMark {
  static constexpr std::array kRequired = {"cause"};

  MarkCauseName cause;
  std::string cycle;
  std::string message;
  std::string signature;
  std::optional<IdOrDigits<TestId>> test_id;
  std::optional<IdOrDigits<RunId>> run_id;
  bool only_this_test = false;
  std::string note;
  std::string marked_by;  // Ignored if the caller has an authenticated name.
};
BOOST_DESCRIBE_STRUCT(NewTriageMark, (),
                      (cause, cycle, message, signature, test_id, run_id, only_this_test, note,
                       marked_by))

struct SetMarkRequest {
  NewTriageMark body;
};
BOOST_DESCRIBE_STRUCT(SetMarkRequest, (), (body))

inline constexpr Operation<SetMarkRequest, TriageMark> kSetMark{
    {.name = "SetMark",
     .method = "PUT",
     .path = "/api/v1/triage",
     .access = Access::kWrite,
     .idempotent = true,
     .summary = "Mark the cause of a failure"}};

// Needs `signature` or `failure_mode`.
struct ClearMarkRequest {
  std::string cycle;
  std::string signature;
  std::string failure_mode;
  std::optional<TestId> test_id;
};
BOOST_DESCRIBE_STRUCT(ClearMarkRequest, (), (cycle, signature, failure_mode, test_id))

inline constexpr Operation<ClearMarkRequest, NoContent> kClearMark{{.name = "ClearMark",
                                                                    .method = "DELETE",
                                                                    .path = "/api/v1/triage",
                                                                    .access = Access::kWrite,
                                                                    .summary = "Clear a mark"}};

}  // namespace testscope::api
