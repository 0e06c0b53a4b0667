#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"
#include "model/triage.h"
#include "store/sql/database.h"

// These functions store triage marks and CODEOWNERS. Every write that changes data increments the
// project's revision.
namespace testscope::store {

// Returns the marks of `project`, newest first.
Result<std::vector<Mark>> ListMarks(Connection& db, ProjectId project);
// Inserts `mark`, replacing any mark with the same cycle, signature, test and example failure.
Status PutMark(Connection& db, ProjectId project, const Mark& mark);
// Deletes the mark that PutMark would replace, and returns whether it existed.
Result<bool> DeleteMark(Connection& db, ProjectId project, const Mark& mark);

// Returns the CODEOWNERS content of `project`, or an empty string if it has none.
Result<std::string> ReadCodeowners(Connection& db, ProjectId project);
Status PutCodeowners(Connection& db, ProjectId project, std::string_view content);

}  // namespace testscope::store
