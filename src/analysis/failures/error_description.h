#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/failures/message_classifier.h"
#include "analysis/failures/stacks/stack_parser.h"

namespace testscope::analysis {

// The part of an error's text that is the same each time that the error occurs.
struct ErrorDescription {
  std::string type;     // Without its package or namespace; may be empty.
  std::string message;  // Normalized lines, separated by line feeds.
  std::vector<std::string> operands;
  MessageTraits traits;
};

// Describes `error`. `reported_type` is used if the message does not start with a type.
ErrorDescription DescribeError(const StackError& error, std::string_view reported_type);

}  // namespace testscope::analysis
