#pragma once

#include <vector>

#include "api/types/attempt.h"
#include "model/run_detail.h"

namespace testscope::api {

FailureText ToFailureText(const Failure& failure);
std::vector<NamedValue> ToNamedValues(const Properties& properties);
TestAttempt ToTestAttempt(const AttemptDetail& attempt);

}  // namespace testscope::api
