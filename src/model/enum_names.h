#pragma once

#include "base/enum_names.h"
#include "model/catalog.h"
#include "model/execution.h"
#include "model/triage.h"

// The external names of the model's enumerations, for GetEnumName and ParseEnum. They are part of
// the API, so renaming an enumerator is a breaking change.
namespace testscope {

BOOST_DESCRIBE_ENUM(Verdict, kSkipped, kPassed, kFlaky, kFailed)
BOOST_DESCRIBE_ENUM(Cause, kProductBug, kTestBug, kEnvironment, kOther, kUnmarked, kFlaky, kNoTests)
BOOST_DESCRIBE_ENUM(MarkScope, kFailureMode, kSignature, kKnownLocations)
BOOST_DESCRIBE_ENUM(StepKind, kOther, kStep, kHttp, kBrowser)
BOOST_DESCRIBE_ENUM(StepStatus, kUnset, kOk, kError)
BOOST_DESCRIBE_ENUM(LinkKind, kMoved, kRenamed, kMerged)

}  // namespace testscope
