#include "store/sql/postgres.h"

#include <absl/container/flat_hash_map.h>
#include <endian.h>
#include <libpq-fe.h>

#include <array>
#include <atomic>
#include <vector>

#include "base/format.h"
#include "base/hash.h"
#include "base/keyed_mutex.h"
#include "base/mask.h"
#include "base/text.h"
#include "store/sql/pooled_connection.h"

namespace testscope::store {
namespace {

// These type OIDs are fixed in PostgreSQL's system catalog.
constexpr Oid kByteaOid = 17;
constexpr Oid kBigintOid = 20;
constexpr Oid kTextOid = 25;
constexpr Oid kNumericOid = 1700;

constexpr std::string_view kDiskFullSqlState = "53100";
constexpr int kBinaryFormat = 1;
// Readers and writers have separate limits, so that neither can exhaust the other's connections.
// Each scope uses at most one write connection, and the listeners limit the reads of each client.
constexpr ptrdiff_t kMaxPostgresReaders = 32;
constexpr ptrdiff_t kMaxPostgresWriters = 12;
constexpr size_t kMaxIdlePostgresConnections = 16;
constexpr std::chrono::seconds kPostgresConnectionTimeout{8};
constexpr int kMaxEnqueuedStatements = 1000;

constexpr const char* kBeginReadSql = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
// In READ COMMITTED, each statement after an advisory lock sees the commit of the lock's previous
// holder. The lock timeout is shorter than the timeout of OTLP exporters, and the idle timeout
// releases the locks of a hung server.
constexpr std::string_view kBeginWriteSql =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '8s';"
    "SET LOCAL idle_in_transaction_session_timeout = '2min'; SET LOCAL synchronous_commit = on";
// Every writer holds this lock: exclusively if its scope is the whole store, and otherwise shared.
constexpr std::string_view kStoreLockKeySql = "hashtext('testscope'), hashtext(current_schema())";

// Returns the key of an advisory lock. It is stable across releases, which may share a database.
int64_t GetAdvisoryLockKey(std::string_view lock_name) {
  return static_cast<int64_t>(ComputeHash64(lock_name) >> 1);
}

// Returns a call of the advisory lock `function` for `key_sql` in the current schema.
std::string MakeAdvisoryLockCall(std::string_view function, std::string_view key_sql) {
  return Format("{}({}::bigint # hashtext(current_schema()))", function, key_sql);
}

std::string MakeBeginWriteSql(std::optional<std::string_view> lock_name) {
  if (!lock_name) {
    return Format("{}; SELECT pg_advisory_xact_lock({})", kBeginWriteSql, kStoreLockKeySql);
  }
  return Format("{}; SELECT pg_advisory_xact_lock_shared({}); SELECT {}", kBeginWriteSql,
                kStoreLockKeySql,
                MakeAdvisoryLockCall("pg_advisory_xact_lock",
                                     std::to_string(GetAdvisoryLockKey(*lock_name))));
}

using PostgresResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

int64_t DecodeBigEndianInteger(std::string_view bytes) {
  uint64_t number = !bytes.empty() && (bytes[0] & 0x80) != 0 ? UINT64_MAX : 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return static_cast<int64_t>(number);
}

// Decodes the integer part of a NUMERIC, which is the type of SUM over BIGINT. The format is 16-bit
// words for the digit count, weight, sign and scale, followed by base-10,000 digits.
int64_t DecodeNumericAsInteger(std::string_view bytes) {
  const auto read_word = [&](int64_t index) {
    return DecodeBigEndianInteger(bytes.substr(2 * index, 2));
  };
  int64_t number = 0;
  for (int64_t digit = 0; digit <= read_word(1); ++digit) {
    number = number * 10'000 + (digit < read_word(0) ? read_word(4 + digit) : 0);
  }
  return read_word(2) != 0 ? -number : number;
}

class PostgresRow final : public Row {
 public:
  PostgresRow(const PGresult* result, int index) : result_(result), index_(index) {}

  bool IsNull(int column) const override { return PQgetisnull(result_, index_, column) != 0; }
  int64_t GetInteger(int column) const override {
    const bool is_numeric = PQftype(result_, column) == kNumericOid && !IsNull(column);
    return is_numeric ? DecodeNumericAsInteger(GetBytes(column))
                      : DecodeBigEndianInteger(GetBytes(column));
  }
  std::string_view GetBytes(int column) const override {
    return {PQgetvalue(result_, index_, column),
            static_cast<size_t>(PQgetlength(result_, index_, column))};
  }

 private:
  const PGresult* result_;
  int index_;
};

// Converts statement parameters to libpq's binary format.
struct PostgresParams {
  explicit PostgresParams(std::span<const Param> params) : formats(params.size(), kBinaryFormat) {
    numbers.reserve(params.size());
    for (const Param& param : params) {
      if (const auto* number = std::get_if<int64_t>(&param.value)) {
        const uint64_t& big_endian = numbers.emplace_back(htobe64(*number));
        Add(kBigintOid, {reinterpret_cast<const char*>(&big_endian), sizeof big_endian});
      } else if (const auto* text = std::get_if<std::string_view>(&param.value)) {
        Add(kTextOid, *text);
      } else if (const auto* blob = std::get_if<Blob>(&param.value)) {
        Add(kByteaOid, blob->bytes);
      } else {
        Add(InvalidOid, {});
        values.back() = nullptr;
      }
    }
  }

  void Add(Oid type, std::string_view bytes) {
    types.push_back(type);
    values.push_back(bytes.empty() ? "" : bytes.data());
    lengths.push_back(static_cast<int>(bytes.size()));
  }

  std::vector<uint64_t> numbers;
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;
};

// Owns one server connection and its prepared statements.
class PostgresSession {
 public:
  explicit PostgresSession(std::atomic<int64_t>& disk_full_count)
      : disk_full_count_(disk_full_count) {}

  // The session increments `disk_full_count` whenever a statement fails for lack of disk space.
  static Result<std::unique_ptr<PostgresSession>> Open(const std::string& url,
                                                       std::atomic<int64_t>& disk_full_count) {
    // Settings in `url` override the defaults that precede it in this list.
    const std::array<const char*, 7> names = {"connect_timeout", "tcp_user_timeout",
                                              "keepalives_idle", "fallback_application_name",
                                              "dbname",          "client_encoding"};
    const std::array<const char*, 7> values = {"5",         "30000",     "30",
                                               "testscope", url.c_str(), "UTF8"};
    auto session = std::make_unique<PostgresSession>(disk_full_count);
    session->handle_.reset(PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/1));
    if (PQstatus(session->handle_.get()) != CONNECTION_OK) return session->MakeError(nullptr);
    PQsetNoticeProcessor(session->handle_.get(), [](void*, const char*) {}, nullptr);
    // The server compresses large values again, and its default method takes a fifth of an upload's
    // time. A server without LZ4 refuses this setting and only works more slowly.
    std::ignore = session->RunScript("SET default_toast_compression = lz4");
    return session;
  }

  // The statement shares one round trip with those that are enqueued.
  Result<int64_t> RunStatement(std::string_view sql, std::span<const Param> params,
                               const RowVisitor& visit) {
    TRY(SendStatement(sql, params));
    return ReceiveResults(visit);
  }

  Status EnqueueStatement(std::string_view sql, std::span<const Param> params) {
    TRY(SendStatement(sql, params));
    return enqueued_count_ < kMaxEnqueuedStatements ? Status() : Flush();
  }

  Status RunScript(std::string_view sql) {
    TRY(Flush());
    const PostgresResult result(PQexec(handle_.get(), std::string(sql).c_str()), PQclear);
    return IsSuccess(result.get()) ? Status() : MakeError(result.get());
  }

  // Waits for all enqueued statements and returns the first failure.
  Status Flush() {
    if (PQpipelineStatus(handle_.get()) != PQ_PIPELINE_OFF) TRY(ReceiveResults({}));
    return {};
  }

  Status AcquireLock(std::string_view name) {
    const std::array<Param, 1> key = {GetAdvisoryLockKey(name)};
    TRY(RunStatement("SELECT " + MakeAdvisoryLockCall("pg_advisory_xact_lock", "$1"), key, {}));
    return {};
  }

  Result<bool> TryAcquireLock(std::string_view name) {
    const std::array<Param, 1> key = {GetAdvisoryLockKey(name)};
    bool is_acquired = false;
    TRY(RunStatement("SELECT " + MakeAdvisoryLockCall("pg_try_advisory_xact_lock", "$1"), key,
                     [&](const Row& row) -> Status {
                       is_acquired = row.GetAs<bool>(0);
                       return {};
                     }));
    return is_acquired;
  }

  Status Commit() {
    TRY(Flush());
    // PostgreSQL handles the COMMIT of a failed transaction by rolling back without reporting an
    // error.
    if (PQtransactionStatus(handle_.get()) != PQTRANS_INTRANS) {
      return Fail(ErrorKind::kUnavailable, "the database failed: the transaction was aborted");
    }
    return RunScript("COMMIT");
  }

  // Rolls back any open transaction and returns whether the session is reusable.
  bool RollBack() {
    std::ignore = Flush();
    return PQtransactionStatus(handle_.get()) == PQTRANS_IDLE || RunScript("ROLLBACK");
  }

  // Returns whether the server is reachable but has aborted the transaction.
  bool in_failed_transaction() const {
    return PQtransactionStatus(handle_.get()) == PQTRANS_INERROR;
  }

 private:
  static bool IsSuccess(const PGresult* result) {
    const ExecStatusType status = PQresultStatus(result);
    return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK ||
           status == PGRES_SINGLE_TUPLE || status == PGRES_EMPTY_QUERY;
  }

  // Adds the statement to the pipeline without waiting for the server.
  Status SendStatement(std::string_view sql, std::span<const Param> params) {
    const PostgresParams bound_params(params);
    const std::string name = TRY(PrepareStatement(sql, bound_params.types));
    if (PQenterPipelineMode(handle_.get()) == 0 ||
        PQsendQueryPrepared(handle_.get(), name.c_str(), bound_params.values.size(),
                            bound_params.values.data(), bound_params.lengths.data(),
                            bound_params.formats.data(), kBinaryFormat) == 0) {
      return MakeError(nullptr);
    }
    ++enqueued_count_;
    return {};
  }

  // Ends the pipeline and calls `visit` for the rows of its last statement. Returns the first
  // failure, or else the number of rows that the last statement changed.
  Result<int64_t> ReceiveResults(const RowVisitor& visit) {
    PGconn* handle = handle_.get();
    if (PQpipelineSync(handle) == 0) return MakeError(nullptr);
    Result<int64_t> run_result = 0;
    for (; enqueued_count_ > 0; --enqueued_count_) {
      const bool is_visited = visit && enqueued_count_ == 1;
      if (is_visited) PQsetSingleRowMode(handle);
      // libpq requires consuming every result, even after a failure.
      while (const PostgresResult result{PQgetResult(handle), PQclear}) {
        if (run_result) run_result = ReadResult(result.get(), is_visited ? &visit : nullptr);
      }
    }
    PQclear(PQgetResult(handle));  // Consumes the pipeline sync result.
    if (PQexitPipelineMode(handle) == 0 && run_result) return MakeError(nullptr);
    return run_result;
  }

  Result<int64_t> ReadResult(PGresult* result, const RowVisitor* visit) const {
    if (!IsSuccess(result)) return MakeError(result);
    for (int index = 0; visit != nullptr && index < PQntuples(result); ++index)
      TRY((*visit)(PostgresRow(result, index)));
    return ParseInteger(PQcmdTuples(result)).value_or(0);
  }

  Result<std::string> PrepareStatement(std::string_view sql, const std::vector<Oid>& types) {
    std::string key(sql);
    for (const Oid type : types) key += static_cast<char>(type);
    if (const auto cached = statements_.find(key); cached != statements_.end())
      return cached->second;
    TRY(Flush());
    std::string name = Format("s{}", statements_.size());
    const PostgresResult result(PQprepare(handle_.get(), name.c_str(), std::string(sql).c_str(),
                                          types.size(), types.data()),
                                PQclear);
    if (!IsSuccess(result.get())) return MakeError(result.get());
    return statements_[key] = std::move(name);
  }

  std::unexpected<Error> MakeError(const PGresult* result) const {
    const char* sql_state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char* primary_message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    std::string message(
        GetFirstLine(primary_message != nullptr ? primary_message : PQerrorMessage(handle_.get())));
    MaskSecrets(message);
    // SQLSTATE classes 22 and 54 indicate values that PostgreSQL cannot store, so they are not
    // retryable.
    const std::string_view code = sql_state != nullptr ? sql_state : "";
    if (code.starts_with("22") || code.starts_with("54")) {
      return InvalidInput("the database refused a value: {}", message);
    }
    if (code == kDiskFullSqlState) ++disk_full_count_;
    return Fail(code.starts_with("XX") ? ErrorKind::kCorrupt : ErrorKind::kUnavailable,
                "the database failed: {}", message);
  }

  std::atomic<int64_t>& disk_full_count_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> handle_{nullptr, PQfinish};
  absl::flat_hash_map<std::string, std::string> statements_;
  int enqueued_count_ = 0;
};

class PostgresDatabase final : public Database {
 public:
  explicit PostgresDatabase(std::string url) : url_(std::move(url)) {}

  Result<std::unique_ptr<Connection>> BeginRead() override {
    return TRY(BeginTransaction(reader_permits_, kBeginReadSql));
  }

  Status RunWriteTransaction(std::optional<std::string_view> lock_name,
                             const std::function<Status(Connection&)>& transaction_body) override {
    const KeyedMutex::Lock lock(scope_mutexes_, lock_name.value_or(""));
    const auto transaction = TRY(BeginTransaction(writer_permits_, MakeBeginWriteSql(lock_name)));
    TRY(transaction_body(*transaction));
    return transaction->session().Commit();
  }

  bool has_concurrent_writers() const override { return true; }

  Status CheckAvailability() override {
    // The transaction is never committed, and it does not wait for a write connection.
    auto transaction = TRY(BeginTransaction(reader_permits_, kBeginWriteSql));
    // This changes no row, but fails on a standby or a read-only database.
    if (Status status = transaction->RunScript("UPDATE projects SET revision = 0 WHERE FALSE");
        !status) {
      // Idle sessions would stay connected to the standby, or keep the read-only setting.
      transaction.reset();
      while (idle_sessions_.TakeIdle() != nullptr) {
      }
      return status;
    }
    int64_t failure_count = disk_full_count_;
    if (failure_count == 0) return {};
    // Only a statement that allocates disk space shows whether there is some again.
    Status probe_status = transaction->RunScript(Format(
        "CREATE TABLE write_probe_{} AS SELECT generate_series(1, 30000)", GenerateRandomHex(8)));
    // Any other failure of the probe, such as a missing privilege, says nothing about the disk.
    if (disk_full_count_.compare_exchange_strong(failure_count, 0)) return {};
    return probe_status;
  }

 private:
  using Transaction = PooledConnection<PostgresSession>;

  Result<std::unique_ptr<Transaction>> BeginTransaction(std::counting_semaphore<>& permits,
                                                        std::string_view sql) {
    if (!permits.try_acquire_for(kPostgresConnectionTimeout)) {
      return Fail(ErrorKind::kUnavailable, "no database connection became free within {} s",
                  kPostgresConnectionTimeout.count());
    }
    ConnectionPermit permit(&permits);
    for (;;) {
      std::unique_ptr<PostgresSession> session = idle_sessions_.TakeIdle();
      const bool is_new_session = session == nullptr;
      if (is_new_session) session = TRY(PostgresSession::Open(url_, disk_full_count_));
      const Status begin_status = session->RunScript(sql);
      if (begin_status) {
        return std::make_unique<Transaction>(idle_sessions_, std::move(session), std::move(permit));
      }
      // A server restart may have closed an idle session. In that case the loop tries another
      // session.
      if (is_new_session || session->in_failed_transaction())
        return std::unexpected(begin_status.error());
    }
  }

  std::string url_;
  // The number of statements that found the disk full since CheckAvailability last found space.
  std::atomic<int64_t> disk_full_count_ = 0;
  // The writers of one scope wait here rather than each holding a connection to the server.
  KeyedMutex scope_mutexes_;
  std::counting_semaphore<> reader_permits_{kMaxPostgresReaders};
  std::counting_semaphore<> writer_permits_{kMaxPostgresWriters};
  Pool<PostgresSession> idle_sessions_{kMaxIdlePostgresConnections};
};

}  // namespace

Result<std::unique_ptr<Database>> OpenPostgres(std::string url) {
  // libpq's error message is not used because it may contain the password.
  PQconninfoOption* options = PQconninfoParse(url.c_str(), nullptr);
  if (options == nullptr) {
    return InvalidInput(
        "the database's URL must look like postgresql://USER:PASSWORD@HOST/NAME, with "
        "special characters percent-encoded");
  }
  PQconninfoFree(options);
  return std::make_unique<PostgresDatabase>(std::move(url));
}

}  // namespace testscope::store
