// The optimized executable allocates with tcmalloc, which lets any thread reuse memory that another
// thread freed.
#include <gperftools/malloc_extension.h>
#include <gperftools/tcmalloc.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

namespace {

constexpr size_t kHugePageBytes = 2 << 20;

// Grows tcmalloc's heap in huge pages. Most systems provide them only on request, and page faults
// on small pages take 20% of the time of a large upload.
class HugePageAllocator : public SysAllocator {
 public:
  explicit HugePageAllocator(SysAllocator& system) : system_(system) {}

  // tcmalloc holds a lock during this call.
  void* Alloc(size_t bytes, size_t* actual_bytes, size_t alignment) override {
    const size_t rounded_bytes = (bytes + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
    if (rounded_bytes < bytes) return nullptr;
    char* memory = static_cast<char*>(
        system_.Alloc(rounded_bytes, actual_bytes, std::max(alignment, kHugePageBytes)));
    if (memory == nullptr) return nullptr;
    madvise(memory, rounded_bytes, MADV_HUGEPAGE);
    if (heap_begin_ == nullptr || memory < heap_begin_) heap_begin_ = memory;
    heap_end_ = std::max(heap_end_.load(), memory + rounded_bytes);
    return memory;
  }

  // Withdraws the request for the existing heap. The kernel would otherwise refill released memory
  // in the background, to complete each huge page of which a part is still in use.
  static void DisableHugePages() {
    char* begin = heap_begin_;
    madvise(begin, heap_end_ - begin, MADV_NOHUGEPAGE);
  }

 private:
  SysAllocator& system_;
  static inline constinit std::atomic<char*> heap_begin_ = nullptr;
  static inline constinit std::atomic<char*> heap_end_ = nullptr;
};

// Returns the pages of a very large allocation to the system before it is freed. tcmalloc rarely
// reuses the parts that were written, so a request's body and the JSON parser's index would
// otherwise add to the peak of the write that follows them.
void ReleaseLargeAllocation(void* memory, size_t bytes) {
  constexpr size_t kMinReleasedBytes = 16 << 20;
  if (bytes >= kMinReleasedBytes) [[unlikely]]
    madvise(memory, bytes - bytes % getpagesize(), MADV_DONTNEED);
}

}  // namespace

// tcmalloc calls this hook once, before its first allocation and before static initializers run.
SysAllocator* tc_get_sysalloc_override(SysAllocator* system) {
  alignas(HugePageAllocator) static std::byte storage[sizeof(HugePageAllocator)];
  return new (storage) HugePageAllocator(*system);
}

// Requests huge pages again for a large allocation, which may reuse memory after malloc_trim.
void* operator new(size_t bytes) {
  char* memory = static_cast<char*>(tc_new(bytes));
  if (bytes >= kHugePageBytes) {
    madvise(memory - reinterpret_cast<uintptr_t>(memory) % getpagesize(), bytes, MADV_HUGEPAGE);
  }
  return memory;
}

void* operator new[](size_t bytes, const std::nothrow_t&) noexcept try {
  return operator new(bytes);
} catch (const std::bad_alloc&) {
  return nullptr;
}

void operator delete(void* memory) noexcept { tc_delete(memory); }

void operator delete(void* memory, size_t bytes) noexcept {
  ReleaseLargeAllocation(memory, bytes);
  tc_delete_sized(memory, bytes);
}

void operator delete[](void* memory) noexcept {
  ReleaseLargeAllocation(memory, tc_malloc_size(memory));
  tc_deletearray(memory);
}

void operator delete[](void* memory, size_t bytes) noexcept { operator delete(memory, bytes); }

int malloc_trim(size_t) noexcept {
  HugePageAllocator::DisableHugePages();
  MallocExtension::instance()->ReleaseFreeMemory();
  return 1;
}
