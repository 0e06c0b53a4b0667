#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/failures/marks.h"
#include "app/core/project_repository.h"
#include "model/triage.h"

namespace testscope::app {

// Returns the marks of `cycle`, newest first. An empty `cycle` selects all cycles.
Result<std::vector<analysis::ResolvedMark>> ListMarks(const ProjectView& view,
                                                      std::string_view cycle = {});

// Stores `mark` and returns the stored value. If it has a signature or an example message, it
// covers that signature. Otherwise it covers the mode of the latest failure of `failed_test` (in
// `mark.run`, if set). It replaces a mark on the same signature or mode with the same Mark::test.
// An empty cycle is taken from the test or the run, or is the project's only cycle.
Result<analysis::ResolvedMark> SetMark(store::Database& database, ProjectRepository& projects,
                                       std::string_view project, Mark mark,
                                       TestId failed_test = {});

// Identifies a mark by its failure mode or, if that is empty, by its signature or example message.
struct MarkSelector {
  std::string cycle;
  std::string signature;
  std::string failure_mode;
  TestId test{};  // Mark::test
};

// Deletes the selected mark, or returns kNotFound. A signature selects a mark on a failure mode
// only if no other mark has that signature.
Status ClearMark(store::Database& database, ProjectRepository& projects, std::string_view project,
                 const MarkSelector& selector);

}  // namespace testscope::app
