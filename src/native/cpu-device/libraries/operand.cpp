#include "operand.h"

#include "../checks/shadow.h"

namespace icuda::cpu {

void* LibraryCall::locate(const char* argument, const void* pointer, u64 size, bool writes) {
  if (!size) return nullptr;
  u64 address = reinterpret_cast<u64>(pointer);
  auto region = memory::find(address);
  if (region && region->holds(address, size)) {
    if (writes && region->shadow) region->shadow->markWritten(address - region->begin, size);
    bytes += size;
    return region->at(address);
  }
  native::Record fields;
  fields.add("call", name).add("argument", argument).add("needed", size);
  if (region) fields.add("left", region->begin + region->bytes - address);
  fields.add("points", !pointer ? "null" : memory::inDeviceRange(pointer) ? "nowhere" : "host");
  native::Message(native::kind::cpuBadOperand, fields).withStack().ask();
  throw Rejected{};
}

cudaError_t submitLibraryCall(const char* name, cudaStream_t stream, std::function<void(LibraryCall&)> work) {
  return call([&] {
    return submit(stream, [name, work = std::move(work)] {
      LibraryCall running(name);
      double started = now();
      try {
        work(running);
        activity::recordCall(name, running.bytes, now() - started);
      } catch (LibraryCall::Rejected) {
        device().pendingFault = cudaErrorIllegalAddress;
      }
    });
  });
}

}  // namespace icuda::cpu
