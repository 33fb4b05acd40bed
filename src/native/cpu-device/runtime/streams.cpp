// Streams, events, and the capture of graphs.
#include <algorithm>
#include <memory>
#include <vector>

#include "../executor/launch.h"
#include "graphs.h"

namespace icuda::cpu {
namespace {

struct Capture {
  cudaStream_t origin;
  cudaStreamCaptureMode mode;
  Graph graph;
  bool invalidated = false;
};

struct Stream {
  unsigned flags = 0;
  int priority = 0;
  std::shared_ptr<Capture> capture;
};

struct Event {
  unsigned flags = 0;
  double time = -1;  // until it is recorded
  std::weak_ptr<Capture> capture;
};

struct Objects {
  Stream legacy, perThread;
  Handles<cudaStream_t, Stream> streams;
  Handles<cudaEvent_t, Event> events;
  std::vector<std::shared_ptr<Capture>> captures;
};

Objects& objects() { return neverDestroyed<Objects>(); }

bool isLegacy(cudaStream_t stream) { return !stream || stream == cudaStreamLegacy; }

Stream* findStream(cudaStream_t stream) {
  if (isLegacy(stream)) return &objects().legacy;
  return stream == cudaStreamPerThread ? &objects().perThread : objects().streams.find(stream);
}

template <class Body>
cudaError_t withStream(cudaStream_t handle, Body body) {
  return call([&]() -> cudaError_t {
    Stream* stream = findStream(handle);
    return stream ? body(*stream) : cudaErrorInvalidResourceHandle;
  });
}

template <class Body>
cudaError_t withEvent(cudaEvent_t handle, Body body) {
  return call([&]() -> cudaError_t {
    Event* event = objects().events.find(handle);
    return event ? body(*event) : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t waitFor(Stream& stream) {
  if (!stream.capture) return synchronize();
  stream.capture->invalidated = true;
  return cudaErrorStreamCaptureUnsupported;
}

cudaError_t waitFor(Event& event) { return event.capture.expired() ? synchronize() : cudaErrorCapturedEvent; }

}  // namespace

cudaError_t submit(cudaStream_t handle, Work work) {
  Stream* stream = findStream(handle);
  if (!stream) return cudaErrorInvalidResourceHandle;
  if (stream->capture) {
    if (stream->capture->invalidated) return cudaErrorStreamCaptureInvalidated;
    stream->capture->graph.push_back(std::move(work));
    return cudaSuccess;
  }
  // The legacy stream would have to wait for a blocking stream that is capturing.
  for (auto& capture : objects().captures) {
    Stream* origin = findStream(capture->origin);
    if (!isLegacy(handle) || !origin || origin->flags & cudaStreamNonBlocking) continue;
    capture->invalidated = true;
    return cudaErrorStreamCaptureImplicit;
  }
  if (!device().pendingFault) work();
  return cudaSuccess;
}

bool isCapturing(cudaStream_t handle) { return findStream(handle) && findStream(handle)->capture; }

cudaError_t forbidDuringCapture() {
  cudaError_t error = cudaSuccess;
  for (auto& capture : objects().captures) {
    if (capture->mode == cudaStreamCaptureModeRelaxed) continue;
    capture->invalidated = true;
    error = cudaErrorStreamCaptureUnsupported;
  }
  return error;
}

ICUDA_API cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([&] {
    return flags > cudaStreamNonBlocking ? cudaErrorInvalidValue : objects().streams.add(stream, {flags, priority});
  });
}

ICUDA_API cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

ICUDA_API cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithPriority(stream, 0, 0); }

ICUDA_API cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&] { return objects().streams.remove(stream, cudaErrorInvalidResourceHandle); });
}

ICUDA_API cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return withStream(handle, [&](Stream& stream) { return storeTo(flags, stream.flags); });
}

ICUDA_API cudaError_t cudaStreamGetPriority(cudaStream_t handle, int* priority) {
  return withStream(handle, [&](Stream& stream) { return storeTo(priority, stream.priority); });
}

ICUDA_API cudaError_t cudaStreamGetDevice(cudaStream_t handle, int* number) {
  return withStream(handle, [&](Stream&) { return storeTo(number, 0); });
}

ICUDA_API cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return withStream(handle, [](Stream& stream) { return waitFor(stream); });
}

ICUDA_API cudaError_t cudaStreamQuery(cudaStream_t handle) { return cudaStreamSynchronize(handle); }

ICUDA_API cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void*, size_t, unsigned) {
  return withStream(handle, [](Stream&) { return cudaSuccess; });
}

ICUDA_API cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t awaited, unsigned) {
  return withEvent(awaited, [&](Event& event) {
    return withStream(handle, [&](Stream& stream) {
      if (auto capture = event.capture.lock()) stream.capture = capture;
      return cudaSuccess;
    });
  });
}

ICUDA_API cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call([&] { return submit(stream, [=] { flushDeviceOutput(), function(data); }); });
}

ICUDA_API cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned) {
  return call([&] { return submit(stream, [=] { flushDeviceOutput(), callback(stream, cudaSuccess, data); }); });
}

ICUDA_API cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&] { return objects().events.add(event, {flags}); });
}

ICUDA_API cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

ICUDA_API cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&] { return objects().events.remove(event, cudaErrorInvalidResourceHandle); });
}

ICUDA_API cudaError_t cudaEventRecordWithFlags(cudaEvent_t recorded, cudaStream_t handle, unsigned flags) {
  return withEvent(recorded, [&](Event& event) {
    return withStream(handle, [&](Stream& stream) {
      event.capture = flags & cudaEventRecordExternal ? nullptr : stream.capture;
      if (!event.capture.expired()) return cudaSuccess;
      return submit(handle, [recorded] {
        if (Event* stillThere = objects().events.find(recorded)) stillThere->time = now();
      });
    });
  });
}

ICUDA_API cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, 0);
}

ICUDA_API cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return withEvent(handle, [](Event& event) { return waitFor(event); });
}

ICUDA_API cudaError_t cudaEventQuery(cudaEvent_t handle) { return cudaEventSynchronize(handle); }

// The time that the emulation took, which says nothing about a GPU's.
ICUDA_API cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t first, cudaEvent_t second) {
  return withEvent(first, [&](Event& start) {
    return withEvent(second, [&](Event& end) {
      if (device().pendingFault) return synchronize();
      bool timed = start.time >= 0 && end.time >= 0 && !((start.flags | end.flags) & cudaEventDisableTiming);
      return timed ? storeTo(milliseconds, (end.time - start.time) * 1e3) : cudaErrorInvalidResourceHandle;
    });
  });
}

ICUDA_API cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return withStream(handle, [&](Stream& stream) {
    if (isLegacy(handle)) return cudaErrorStreamCaptureUnsupported;
    if (stream.capture) return cudaErrorIllegalState;
    stream.capture = objects().captures.emplace_back(std::make_shared<Capture>(Capture{handle, mode}));
    return cudaSuccess;
  });
}

ICUDA_API cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return withStream(handle, [&](Stream& stream) {
    std::shared_ptr<Capture> capture = stream.capture;
    if (!capture) return cudaErrorIllegalState;
    if (capture->origin != handle) return cudaErrorStreamCaptureUnmatched;
    auto& captures = objects().captures;
    captures.erase(std::find(captures.begin(), captures.end(), capture));
    if (objects().perThread.capture == capture) objects().perThread.capture = nullptr;
    for (auto& [_, joined] : objects().streams.items)
      if (joined.capture == capture) joined.capture = nullptr;
    if (graph) *graph = nullptr;
    return capture->invalidated ? cudaErrorStreamCaptureInvalidated : graphs().add(graph, std::move(capture->graph));
  });
}

ICUDA_API cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return withStream(handle, [&](Stream& stream) {
    return storeTo(status, !stream.capture               ? cudaStreamCaptureStatusNone
                           : stream.capture->invalidated ? cudaStreamCaptureStatusInvalidated
                                                         : cudaStreamCaptureStatusActive);
  });
}

ICUDA_API cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return withStream(handle, [&](Stream&) { return storeTo(id, reinterpret_cast<u64>(handle)); });
}

// Its attributes are hints about scheduling and caches.
ICUDA_API cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID, const cudaStreamAttrValue*) {
  return withStream(handle, [](Stream&) { return cudaSuccess; });
}

}  // namespace icuda::cpu
