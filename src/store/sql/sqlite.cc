#include "store/sql/sqlite.h"

#include <absl/container/flat_hash_map.h>
#include <sqlite3.h>
#include <sys/file.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "base/directory.h"
#include "base/format.h"
#include "base/hash.h"
#include "base/keyed_mutex.h"
#include "store/sql/pooled_connection.h"
#include "store/sql/space_reserve.h"
#include "store/sql/sqlite_file.h"

namespace testscope::store {
namespace {

// This is shorter than the 10 s timeout of OTLP exporters, so that they receive the 503 response.
constexpr int kBusyTimeoutMs = 8000;
constexpr size_t kMaxIdleReaders = 4;

struct SqliteDeleter {
  void operator()(sqlite3* handle) const { sqlite3_close_v2(handle); }
  void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
};

class SqliteRow final : public Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  bool IsNull(int column) const override {
    return sqlite3_column_type(statement_, column) == SQLITE_NULL;
  }
  int64_t GetInteger(int column) const override { return sqlite3_column_int64(statement_, column); }
  std::string_view GetBytes(int column) const override {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3_stmt* statement_;
};

int BindParam(sqlite3_stmt* statement, int index, const Param& param) {
  // SQLite binds a null pointer as NULL, and the data pointer of an empty view may be null.
  const auto get_non_null_data = [](std::string_view bytes) {
    return bytes.empty() ? "" : bytes.data();
  };
  if (const auto* number = std::get_if<int64_t>(&param.value)) {
    return sqlite3_bind_int64(statement, index, *number);
  }
  if (const auto* text = std::get_if<std::string_view>(&param.value)) {
    return sqlite3_bind_text64(statement, index, get_non_null_data(*text), text->size(),
                               SQLITE_STATIC, SQLITE_UTF8);
  }
  if (const auto* blob = std::get_if<Blob>(&param.value)) {
    return sqlite3_bind_blob64(statement, index, get_non_null_data(blob->bytes), blob->bytes.size(),
                               SQLITE_STATIC);
  }
  return sqlite3_bind_null(statement, index);
}

class SqliteConnection final : public Connection {
 public:
  static Result<std::unique_ptr<SqliteConnection>> Open(const std::string& name) {
    auto connection = std::make_unique<SqliteConnection>();
    sqlite3* handle = nullptr;
    const int code = sqlite3_open_v2(
        name.c_str(), &handle,
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI,
        nullptr);
    connection->handle_.reset(handle);
    if (code != SQLITE_OK) return connection->GetLastError();
    sqlite3_busy_timeout(handle, kBusyTimeoutMs);
    return connection;
  }

  Result<int64_t> RunStatement(std::string_view sql, std::span<const Param> params,
                               const RowVisitor& visit) override {
    sqlite3_stmt* statement = TRY(PrepareStatement(sql));
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> reset_guard(statement,
                                                                              sqlite3_reset);
    for (int index = 0; const Param& param : params) {
      if (BindParam(statement, ++index, param) != SQLITE_OK) return GetLastError();
    }
    int code = SQLITE_ROW;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
      if (visit) TRY(visit(SqliteRow(statement)));
    }
    if (code != SQLITE_DONE) return GetLastError();
    return sqlite3_changes64(handle_.get());
  }

  Status RunScript(std::string_view sql) override {
    const int code =
        sqlite3_exec(handle_.get(), std::string(sql).c_str(), nullptr, nullptr, nullptr);
    return code == SQLITE_OK ? Status() : GetLastError();
  }

  // Rolls back any open transaction and returns whether the connection is now outside a
  // transaction.
  bool RollBack() { return sqlite3_get_autocommit(handle_.get()) != 0 || Execute("ROLLBACK"); }

  // Writes the changed pages of the open transaction to the write-ahead log.
  Status WriteChangedPages() {
    const int code = sqlite3_db_cacheflush(handle_.get());
    if (code == SQLITE_OK) return {};
    return Fail(ErrorKind::kUnavailable, "the database failed: {}", sqlite3_errstr(code));
  }

  // Returns whether a statement failed to read or write a file since the previous call.
  bool TakeStorageFailure() { return std::exchange(has_storage_failure_, false); }

 private:
  Result<sqlite3_stmt*> PrepareStatement(std::string_view sql) {
    auto& statement = statements_[absl::string_view(sql.data(), sql.size())];
    if (statement) return statement.get();
    // SQLite numbers "$2" by order of first appearance, but always treats "?2" as parameter 2.
    std::string numbered_sql(sql);
    std::ranges::replace(numbered_sql, '$', '?');
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v3(handle_.get(), numbered_sql.c_str(), -1, SQLITE_PREPARE_PERSISTENT,
                           &prepared, nullptr) != SQLITE_OK) {
      return GetLastError();
    }
    statement.reset(prepared);
    return prepared;
  }

  std::unexpected<Error> GetLastError() {
    const int code = sqlite3_errcode(handle_.get());
    has_storage_failure_ |= code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_READONLY;
    const bool is_corrupt = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    return Fail(is_corrupt ? ErrorKind::kCorrupt : ErrorKind::kUnavailable,
                "the database failed: {}", sqlite3_errmsg(handle_.get()));
  }

  std::unique_ptr<sqlite3, SqliteDeleter> handle_;
  absl::flat_hash_map<std::string, std::unique_ptr<sqlite3_stmt, SqliteDeleter>> statements_;
  bool has_storage_failure_ = false;
};

// Acquires an exclusive lock on `directory`, which lasts until the returned descriptor is closed.
Result<FileDescriptor> LockSqliteDirectory(const std::filesystem::path& directory) {
  FileDescriptor descriptor = OpenDirectory(directory);
  if (descriptor.get() < 0) return MakeErrnoError("cannot open the data directory");
  const auto deadline = std::chrono::steady_clock::now() + Millis(kBusyTimeoutMs);
  // The lock is polled because flock has no timeout.
  while (flock(descriptor.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return MakeErrnoError("cannot lock the data directory");
    if (std::chrono::steady_clock::now() > deadline) {
      return Fail(ErrorKind::kUnavailable,
                  "the database is locked: another process has been writing for over {} ms",
                  kBusyTimeoutMs);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  return descriptor;
}

class SqliteDatabase final : public Database {
 public:
  // `directory` is empty for an in-memory database.
  SqliteDatabase(std::string name, const std::filesystem::path& directory,
                 std::unique_ptr<SqliteConnection> writer)
      : name_(std::move(name)), directory_(directory), writer_(std::move(writer)) {
    if (!directory.empty()) reserve_.emplace(directory);
  }

  Result<std::unique_ptr<Connection>> BeginRead() override {
    std::unique_ptr<SqliteConnection> session = idle_readers_.TakeIdle();
    if (session == nullptr) session = TRY(SqliteConnection::Open(name_));
    auto reader =
        std::make_unique<PooledConnection<SqliteConnection>>(idle_readers_, std::move(session));
    TRY(reader->Execute("BEGIN"));
    return reader;
  }

  Status RunWriteTransaction(std::optional<std::string_view> /*lock_name*/,
                             const std::function<Status(Connection&)>& transaction_body) override {
    return RunAsOnlyWriter([&]() -> Status {
      TRY(writer_->Execute("BEGIN IMMEDIATE"));
      const int64_t initial_bytes = TRY(ReadDatabaseBytes());
      TRY(transaction_body(*writer_));
      // A transaction that does not grow the database, such as a deletion, may use the reserve.
      const int64_t final_bytes = TRY(ReadDatabaseBytes());
      if (reserve_ && final_bytes > initial_bytes) TRY(reserve_->ResizeForDatabase(final_bytes));
      return writer_->Execute("COMMIT");
    });
  }

  bool has_concurrent_writers() const override { return false; }

  Status CheckAvailability() override {
    TRY(TRY(BeginRead())->QueryInteger("SELECT 1 FROM projects LIMIT 1"));
    if (!reserve_) return {};
    if (access(name_.c_str(), W_OK) != 0) return MakeErrnoError("cannot write the database file");
    if (!is_storage_suspect_ && !reserve_->IsDiskAlmostFull()) return {};
    return RunAsOnlyWriter([&]() -> Status {
      // This transaction allocates disk space as an upload would, but is never committed.
      TRY(writer_->RunScript("BEGIN IMMEDIATE; INSERT INTO migrations VALUES (zeroblob(65536))"));
      TRY(reserve_->ResizeForDatabase(TRY(ReadDatabaseBytes())));
      TRY(writer_->WriteChangedPages());
      is_storage_suspect_ = false;
      return {};
    });
  }

  Status Compact() override {
    // The vacuum runs in batches so that other writers can acquire the lock in between.
    int64_t previous_free_pages = INT64_MAX;
    for (bool is_done = false; !is_done;) {
      TRY(RunAsOnlyWriter([&]() -> Status {
        const int64_t free_pages = TRY(writer_->QueryInteger("PRAGMA freelist_count")).value_or(0);
        is_done = free_pages == 0 || free_pages >= std::exchange(previous_free_pages, free_pages);
        if (!is_done) return writer_->RunScript("PRAGMA incremental_vacuum(2000)");
        TRY(TruncateWriteAheadLog());
        RestoreReserve();
        return {};
      }));
    }
    return {};
  }

  Status EraseDeletedContent() {
    return RunAsOnlyWriter([&]() -> Status {
      // The temporary copy has the size of the database, so it must not be in memory.
      Status vacuum_status = writer_->RunScript("PRAGMA temp_store = FILE; VACUUM");
      TRY(writer_->RunScript("PRAGMA temp_store = MEMORY"));
      TRY(std::move(vacuum_status));
      if (TRY(writer_->QueryInteger("PRAGMA wal_checkpoint(TRUNCATE)")) == 0) return {};
      return Fail(ErrorKind::kUnavailable,
                  "a long read keeps deleted data in the files of {}; repeat the request", name_);
    });
  }

  Status CheckIntegrity() override {
    const auto check_result = TRY(TRY(BeginRead())->QueryBytes("PRAGMA integrity_check(1)"));
    if (check_result == "ok") return {};
    return Fail(ErrorKind::kCorrupt, "{} is damaged: {}", name_, check_result.value_or(""));
  }

 private:
  // Runs `action` while no other thread or process writes or checkpoints, and then rolls back
  // whatever it did not commit. SQLite's own locks let a checkpoint overlap with another
  // connection's write, which can corrupt the database before version 3.51.3 (the WAL-reset bug).
  Status RunAsOnlyWriter(const std::function<Status()>& action) {
    const KeyedMutex::Lock thread_lock(writer_mutex_, "");
    const FileDescriptor process_lock =
        reserve_ ? TRY(LockSqliteDirectory(directory_)) : FileDescriptor(-1);
    writer_->RollBack();  // An exception may have interrupted the previous rollback.
    const bool is_disk_almost_full = reserve_ && reserve_->IsDiskAlmostFull();
    if (is_disk_almost_full) {
      reserve_->Release();
      std::ignore = TruncateWriteAheadLog();
    }
    const auto finish_write = [&] {
      writer_->RollBack();
      if (writer_->TakeStorageFailure()) is_storage_suspect_ = true;
      if (!is_disk_almost_full) return;
      std::ignore = TruncateWriteAheadLog();
      RestoreReserve();
    };
    try {
      Status status = action();
      finish_write();
      return status;
    } catch (...) {
      finish_write();
      throw;
    }
  }

  Result<int64_t> ReadDatabaseBytes() {
    if (page_bytes_ == 0) page_bytes_ = TRY(writer_->QueryInteger("PRAGMA page_size")).value_or(0);
    return page_bytes_ * TRY(writer_->QueryInteger("PRAGMA page_count")).value_or(0);
  }

  Status TruncateWriteAheadLog() {
    // The timeout is short because waiting for readers here would block all writers.
    Status checkpoint_status =
        writer_->RunScript("PRAGMA busy_timeout = 100; PRAGMA wal_checkpoint(TRUNCATE)");
    TRY(writer_->RunScript(Format("PRAGMA busy_timeout = {}", kBusyTimeoutMs)));
    return checkpoint_status;
  }

  // A reserve that remains too small makes the next transaction that grows the database fail.
  void RestoreReserve() {
    const Result<int64_t> database_bytes = ReadDatabaseBytes();
    if (reserve_ && database_bytes) std::ignore = reserve_->ResizeForDatabase(*database_bytes);
  }

  std::string name_;
  std::filesystem::path directory_;
  std::optional<SpaceReserve> reserve_;  // Unset for an in-memory database.
  // Whether a write has failed in the file system since CheckAvailability last succeeded.
  std::atomic<bool> is_storage_suspect_ = false;
  // Guards `writer_` and `page_bytes_`. It has one key, and is used because it is fair.
  KeyedMutex writer_mutex_;
  std::unique_ptr<SqliteConnection> writer_;
  int64_t page_bytes_ = 0;
  Pool<SqliteConnection> idle_readers_{kMaxIdleReaders};
};

Result<std::string> PrepareDatabasePath(const std::filesystem::path& directory) {
  namespace fs = std::filesystem;
  if (directory.empty()) return "file:/" + GenerateRandomHex(8) + "?vfs=memdb";
  std::error_code error;
  if (fs::create_directories(directory, error))
    fs::permissions(directory, fs::perms::owner_all, error);
  if (error) {
    return Fail(ErrorKind::kUnavailable, "cannot create the data directory {}: {}",
                directory.string(), error.message());
  }
  const fs::path file = fs::absolute(directory) / kSqliteFileName;
  TRY(EnsureSqliteFile(file));
  return file.string();
}

Status ConfigureWriter(SqliteConnection& writer) {
  // auto_vacuum can be enabled only on a new database file.
  if (TRY(writer.QueryInteger("PRAGMA page_count")) == 0) {
    TRY(writer.RunScript("PRAGMA auto_vacuum = INCREMENTAL"));
  }
  // If several processes create a store concurrently, this pragma fails without waiting for the
  // busy timeout, so it is retried.
  for (int attempt = 0; attempt < 100 && !writer.RunScript("PRAGMA journal_mode = WAL");
       ++attempt) {
    std::this_thread::sleep_for(Millis(10));
  }
  return writer.RunScript(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -16000;"
      "PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432;"
      "PRAGMA temp_store = MEMORY");
}

}  // namespace

Status EraseDeletedContent(Database& database) {
  auto* sqlite_database = dynamic_cast<SqliteDatabase*>(&database);
  return sqlite_database != nullptr ? sqlite_database->EraseDeletedContent() : Status();
}

Result<std::unique_ptr<Database>> OpenSqlite(const std::filesystem::path& directory) {
  // Memory statistics would make every allocation of every connection take one global lock.
  [[maybe_unused]] static const int kConfigCode = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  std::string name = TRY(PrepareDatabasePath(directory));
  if (!directory.empty()) SpaceReserve(directory).ReleaseSpaceForOpening();
  auto writer = TRY(AddErrorContext(name, SqliteConnection::Open(name)));
  TRY(AddErrorContext(name, ConfigureWriter(*writer)));
  return std::make_unique<SqliteDatabase>(std::move(name), directory, std::move(writer));
}

}  // namespace testscope::store
