#include "cli/upload/commit_upload.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "api/operations/commits.h"
#include "app/history/commit_history.h"
#include "base/mask.h"
#include "base/text.h"
#include "cli/upload/secret_variables.h"

namespace testscope::cli {
namespace {

// Parses one commit in git's raw format. Unlike any other format, it lists the parents of the
// oldest commit of a shallow clone.
api::UploadedCommit ParseRawCommit(const std::string& record) {
  static const RE2 kHeader(R"(^(commit|parent) ([0-9a-f]+))", RE2::Latin1);
  static const RE2 kPerson(R"(^(author|committer) (.*?) ?<.*> (\d+) )", RE2::Latin1);
  api::UploadedCommit commit;
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(record, absl::MaxSplits("\n\n", 1));
  commit.subject = GetFirstLine(parts.second);
  for (const auto& part : absl::StrSplit(parts.first, '\n')) {
    const std::string line(part);
    std::string key, value;
    uint32_t epoch_seconds = 0;
    if (RE2::PartialMatch(line, kHeader, &key, &value)) {
      if (key == "commit") commit.sha = value;
      if (key == "parent" && commit.parents.size() < kMaxCommitParents)
        commit.parents.push_back(value);
    } else if (RE2::PartialMatch(line, kPerson, &key, &value, &epoch_seconds)) {
      if (key == "author") commit.author = value;
      if (key == "committer") commit.committed_at = Instant(std::chrono::seconds(epoch_seconds));
    }
  }
  return commit;
}

std::vector<std::string> ReadCommitsToSend(const Checkout& checkout, const Source& source,
                                           bool has_failure) {
  // A range is shown only after a failure, so a job without one sends few commits.
  constexpr size_t kCommitCountWithoutFailure = 10;
  const std::string hash = ToLower(source.commit);
  if (!IsCommitHash(hash) || (IsPullRequest(source) && !IsMergeQueue(source))) return {};
  return checkout.ReadRawCommits(hash,
                                 has_failure ? kMaxUploadedCommits : kCommitCountWithoutFailure);
}

}  // namespace

void PrefetchCommitMetadata(const Checkout& checkout, const Source& source) {
  if (!ReadCommitsToSend(checkout, source, /*has_failure=*/false).empty()) checkout.ReadRemoteUrl();
}

Status SendCommitMetadata(Backend& backend, const Checkout& checkout, const Source& source,
                          const api::UploadReceipt& receipt) {
  constexpr size_t kMaxSentTextBytes = 1000;
  const std::vector<std::string> records =
      ReadCommitsToSend(checkout, source, receipt.counts.failed > 0);
  if (records.empty()) return {};

  const SecretValues secret_values = TRY(LoadSecretValues());
  api::UploadedCommits body{.repository_url = app::GetRepositoryPageUrl(checkout.ReadRemoteUrl())};
  for (const std::string& record : records) {
    api::UploadedCommit& commit = body.commits.emplace_back(ParseRawCommit(record));
    for (std::string* text : {&commit.author, &commit.subject}) {
      CleanText(*text);
      secret_values.MaskText(*text);
      MaskSecrets(*text);
      text->resize(Truncate(*text, kMaxSentTextBytes).size());
    }
  }
  secret_values.MaskName(body.repository_url);

  // Spans can name their project, so it may differ from the backend's.
  net::Request request =
      api::WriteRequest(api::kRecordCommits.endpoint, api::RecordCommitsRequest{std::move(body)});
  request.query.push_back({"project", receipt.project});
  TRY(backend.Send(std::move(request), api::kRecordCommits.endpoint.idempotent));
  return {};
}

}  // namespace testscope::cli
