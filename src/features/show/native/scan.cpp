// Walks arrays of any size through small buffers.
#include <cuda_runtime_api.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>

#include "job.h"
#include "memory.h"

namespace icuda::display {
namespace {

constexpr size_t chunkBytes = 2 << 20;
constexpr size_t maxThreads = 8;

size_t divideUp(size_t total, size_t part) { return (total + part - 1) / part; }

size_t usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// A staging buffer. Pinned memory takes milliseconds to allocate, and then copies several times as fast.
class Buffer {
 public:
  Buffer(size_t bytes, bool pinned) {
    pinned_ = pinned && bytes > 0 && cudaMallocHost(&data_, bytes) == cudaSuccess;
    if (!pinned_) data_ = operator new(bytes);
  }
  ~Buffer() { pinned_ ? void(cudaFreeHost(data_)) : operator delete(data_); }
  Buffer(const Buffer&) = delete;
  char* data() const { return static_cast<char*>(data_); }

 private:
  void* data_;
  bool pinned_;
};

// The staging bytes needed to hold one chunk of each of these views.
size_t bufferBytes(const std::vector<const View*>& views, size_t perChunk) {
  size_t total = views[0]->count(), most = 0;
  for (size_t first = 0; first < total; first += perChunk) {
    size_t bytes = 0;
    for (const View* view : views) bytes += view->onDevice ? view->span(first, std::min(perChunk, total - first)) : 0;
    most = std::max(most, bytes);
  }
  return most;
}

}  // namespace

View::View(ArgumentReader& words) {
  address = reinterpret_cast<const char*>(words.number());
  onDevice = words.number();
  for (size_t* number : {&depth, &rows, &columns, &slicePitch, &rowPitch, &stride}) *number = words.number();
  for (size_t remaining = words.number(); remaining > 0; remaining--) {
    std::string family = words.text();
    size_t bytes = words.number(), offset = words.number();
    fields.push_back({family, bytes, offset, loaderOf(family, bytes), remainderLoaderOf(family, bytes)});
    reach = std::max(reach, offset + bytes);
  }
}

size_t View::offsetOf(size_t index) const {
  size_t row = index / columns;
  return row / rows * slicePitch + row % rows * rowPitch + index % columns * stride;
}

void Chunk::load(Load loader, size_t fieldOffset, size_t index, size_t count, double* out) const {
  bool dense = view->rowPitch == view->columns * view->stride && view->slicePitch == view->rows * view->rowPitch;
  size_t start = view->offsetOf(first);
  for (size_t done = 0; done < count;) {
    size_t length = dense ? count : std::min(count - done, view->columns - (index + done) % view->columns);
    loader(bytes + (view->offsetOf(index + done) - start) + fieldOffset, view->stride, length, out + done);
    done += length;
  }
}

Tiling::Tiling(ArgumentReader& words, const View& view) : view(view) {
  for (size_t* number : {&depth, &rows, &columns}) *number = words.number();
  slices = divideUp(view.depth, depth);
  down = divideUp(view.rows, rows);
  across = divideUp(view.columns, columns);
}

std::pair<size_t, size_t> Tiling::touched(size_t first, size_t end) const {
  size_t top = first / view.columns, bottom = (end - 1) / view.columns;
  size_t from = firstTileOf(top), to = firstTileOf(bottom), perSlice = down * across;
  if (top == bottom) return {from + first % view.columns / columns, to + (end - 1) % view.columns / columns + 1};
  if (top / view.rows == bottom / view.rows) return {from, to + across};
  return {from / perSlice * perSlice, (to / perSlice + 1) * perSlice};
}

void scan(const std::vector<const View*>& views,
          const std::function<void(const std::vector<Chunk>&, size_t, size_t)>& visit) {
  size_t total = views[0]->count(), bytesPerElement = 0;
  for (const View* view : views) {
    if (!view->onDevice && !hostCanRead(view->address, view->span(0, total))) throw Unreadable();
    bytesPerElement += divideUp(view->span(0, total), total);
  }
  size_t perChunk = divideUp(chunkBytes, bytesPerElement), chunkCount = divideUp(total, perChunk);
  size_t threadCount = std::min({usableCores(), maxThreads, chunkCount});
  size_t perThread = bufferBytes(views, perChunk);
  Buffer buffer(perThread * threadCount, chunkCount > 16);

  int device = 0;
  cudaGetDevice(&device);
  std::atomic<size_t> next{0};
  std::atomic<bool> failed{false};
  std::mutex copyMutex;  // Copies would queue anyway, and a thread that waits inside the runtime spins.
  auto work = [&](size_t thread) {
    native::InternalCalls internal;
    if (thread > 0 && perThread > 0) cudaSetDevice(device);
    for (size_t first; !failed && (first = next++ * perChunk) < total;) {
      size_t count = std::min(perChunk, total - first);
      char* room = buffer.data() + thread * perThread;
      std::vector<Chunk> chunks;
      for (const View* view : views) {
        const char* source = view->address + view->offsetOf(first);
        chunks.push_back({view, view->onDevice ? room : source, first});
        if (!view->onDevice) continue;
        std::lock_guard lock(copyMutex);
        if (!copyToHost(room, source, view->span(first, count), true)) failed = true;
        room += view->span(first, count);
      }
      if (!failed) visit(chunks, first, first + count);
    }
  };

  std::vector<std::thread> helpers;
  try {
    for (size_t thread = 1; thread < threadCount; thread++) helpers.emplace_back(work, thread);
  } catch (const std::system_error&) {
    // The threads that did start take the remaining chunks.
  }
  work(0);
  for (std::thread& helper : helpers) helper.join();
  if (failed) throw Unreadable();
}

// Reads elements as text. The arguments are the view, then runs of elements, each as a first index and a length.
Answer readElements(ArgumentReader& words) {
  View view(words);
  std::vector<native::Record> values;
  while (!words.done()) {
    size_t first = words.number(), count = words.number();
    std::string bytes(view.span(first, count), '\0');
    if (!copyToHost(bytes.data(), view.address + view.offsetOf(first), bytes.size(), view.onDevice)) throw Unreadable();
    for (size_t index = first; index < first + count; index++) {
      const char* element = bytes.data() + (view.offsetOf(index) - view.offsetOf(first));
      for (const Field& field : view.fields) {
        values.push_back(native::Record().add("text", scalarText(field.family, field.bytes, element + field.offset)));
      }
    }
  }
  return {native::Record().add("values", values), {}};
}

}  // namespace icuda::display
