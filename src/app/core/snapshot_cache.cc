#include "app/core/snapshot_cache.h"

#include <algorithm>
#include <ranges>

#include "app/gate/job_cache.h"
#include "base/text.h"
#include "store/tables/fingerprints.h"
#include "store/tables/runs.h"

namespace testscope::app {
namespace {

constexpr size_t kMaxCachedSnapshots = 16;

Result<store::Project> ChooseProject(store::Connection& db, std::string_view name) {
  if (!name.empty()) {
    if (auto project = TRY(store::FindProject(db, name))) return std::move(*project);
  }
  auto projects = TRY(store::ListProjects(db));
  if (projects.empty() && (name.empty() || name == kDefaultName)) {
    return store::Project{.name = std::string(kDefaultName)};
  }
  if (!name.empty())
    return Fail(ErrorKind::kNotFound, "there is no project \"{}\"", Truncate(name, 200));
  if (projects.size() == 1) return std::move(projects.front());
  return InvalidInput("there are several projects; specify one of: {}",
                      JoinText(projects | std::views::transform(&store::Project::name), ", "));
}

Result<SharedRunList> RefreshRuns(store::Connection& db, const store::Project& project,
                                  const ProjectSnapshot& previous) {
  if (project.removal_revision > previous.project.revision)
    return SharedRunList::Load(db, project.id);
  return previous.run_list.WithChanges(
      TRY(store::ListRunsChangedSince(db, project.id, previous.project.revision)));
}

Result<std::shared_ptr<const Catalog>> LoadLatestCatalog(store::Connection& db,
                                                         WriteQueue& write_queue,
                                                         const store::Project& project,
                                                         const ProjectSnapshot& previous) {
  if (!TRY(store::HasCatalogChanged(db, project, previous.project.revision, *previous.catalog)))
    return previous.catalog;
  if (auto writer_catalog = write_queue.CopyCatalog(project)) return writer_catalog;
  auto catalog = std::make_shared<Catalog>(*previous.catalog);
  TRY(store::RefreshCatalog(db, project, previous.project.revision, *catalog));
  return catalog;
}

Result<std::shared_ptr<const ProjectSnapshot>> RefreshSnapshot(store::Connection& db,
                                                               WriteQueue& write_queue,
                                                               store::Project project,
                                                               const ProjectSnapshot& previous) {
  ProjectSnapshot snapshot{std::move(project)};
  snapshot.catalog = TRY(LoadLatestCatalog(db, write_queue, snapshot.project, previous));
  snapshot.run_list = TRY(RefreshRuns(db, snapshot.project, previous));
  snapshot.job_cache = previous.job_cache;
  snapshot.default_branch = TRY(store::ReadDefaultBranch(db, snapshot.project));
  return std::make_shared<const ProjectSnapshot>(std::move(snapshot));
}

}  // namespace

Result<std::unique_ptr<ProjectView>> SnapshotCache::OpenView(std::string_view project) {
  std::string name(project);
  if (name.empty()) name = TRY(ChooseProject(*TRY(database_.BeginRead()), name)).name;
  // The lock is acquired before the transaction begins, so that no cached snapshot is newer than
  // the transaction, and a waiting reader holds no connection.
  const KeyedMutex::Lock lock(project_mutexes_, name);
  auto db = TRY(database_.BeginRead());
  store::Project selected_project = TRY(ChooseProject(*db, name));
  SnapshotPointer snapshot = GetSnapshot(selected_project.id);
  if (snapshot->project.revision != selected_project.revision) {
    snapshot = TRY(RefreshSnapshot(*db, write_queue_, std::move(selected_project), *snapshot));
    ReplaceSnapshot(snapshot);
  }
  return std::make_unique<ProjectView>(std::move(db), std::move(snapshot));
}

SnapshotCache::SnapshotPointer SnapshotCache::GetSnapshot(ProjectId project) {
  const MutexLock lock(mutex_);
  const auto* cached =
      snapshots_.Find([&](const auto& entry) { return entry->project.id == project; });
  if (cached != nullptr) return *cached;
  return std::make_shared<const ProjectSnapshot>(ProjectSnapshot{
      {.revision = -1}, std::make_shared<Catalog>(), {}, std::make_shared<JobCache>()});
}

void SnapshotCache::ReplaceSnapshot(SnapshotPointer snapshot) {
  // These are destroyed without the lock, because freeing a large snapshot is slow.
  std::optional<SnapshotPointer> previous_snapshot;
  std::list<SnapshotPointer> evicted_snapshots;
  const MutexLock lock(mutex_);
  previous_snapshot =
      snapshots_.Take([&](const auto& entry) { return entry->project.id == snapshot->project.id; });
  snapshots_.Insert(std::move(snapshot));
  snapshots_.EvictToBudget(
      kMaxCachedSnapshots, [](const auto&) { return size_t{1}; },
      /*min_entries=*/1, &evicted_snapshots);
}

}  // namespace testscope::app
