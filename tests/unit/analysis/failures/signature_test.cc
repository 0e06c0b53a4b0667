#include "analysis/failures/signature.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace testscope::analysis {
namespace {

TEST(Signature, ReplacesVariableTokens) {
  for (const auto& [message, expected_signature] :
       {std::pair("Timeout after 1003 ms", "timeout after … ms"),
        {"Bad pointer 0x7FFE10 in \"parse\"", "bad pointer … in …"},
        {"Host 10.0.0.12 took 1.5s", "host ….… took …s"},
        {"Job 3fa85f64 lost", "job … lost"},
        {"Job deadbeef of req_12ab34 decade", "job … of req_… decade"},
        {"No user 550E8400-e29b-41d4-a716-446655440000.", "no user …."},
        {"Can't open 'a.txt'", "can't open …"},
        {"Got 'it's gone' and the users' files", "got … and the users' files"},
        {"L'été: ‘x’ “y” don’t", "l'été: … … don’t"},
        {"找不到'a.txt'文件", "找不到…文件"},
        {"Expected 200, got 500", "expected …, got …"},
        {"an \"open quote 7", "an \"open quote …"},
        {"\r\n  ÄRGER \t in\u00A0 here \r\n at line 3", "ärger in here"},
        {" \n ", ""}}) {
    EXPECT_EQ(ComputeSignature(message), expected_signature);
  }
}

TEST(Signature, TruncatesLongMessageToStoredHeadline) {
  const std::string message = std::string(299, 'x') + " and more";
  EXPECT_EQ(ComputeSignature(message), ComputeSignature(message.substr(0, 300)));
}

}  // namespace
}  // namespace testscope::analysis
