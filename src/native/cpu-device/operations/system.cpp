// The functions that the driver supplies to device code: printf, assert, malloc and free.
#include <driver_types.h>

#include <cstdio>
#include <cstring>
#include <mutex>

#include "lanes.h"
#include "request.h"

namespace icuda::cpu {
namespace {
namespace services {

std::mutex outputMutex;

auto& pendingOutput() { return neverDestroyed<std::string>(); }

// One lane's view of memory through generic pointers, checked like any other access.
struct Reader {
  const Instruction* in;
  Warp& warp;
  int lane;

  template <class T>
  T value(u64 address) const {
    Target target;
    locate(in, warp, lane, Space::generic, address, sizeof(T), AccessKind::read, target);
    return *reinterpret_cast<T*>(target.data);
  }

  std::string text(u64 address, size_t most = std::string::npos) const {
    std::string result;
    for (char c; result.size() < most && (c = value<char>(address + result.size()));) result += c;
    return result;
  }
};

// printf's arguments, each aligned to its size. One that was not passed reads as 0, since a GPU does not fault on it.
struct Arguments {
  const Reader& memory;
  u64 next;
  int taken = 0;

  template <class T>
  T take() {
    u64 address = (next + sizeof(T) - 1) & ~(sizeof(T) - 1);
    next = address + sizeof(T);
    taken++;
    try {
      return memory.value<T>(address);
    } catch (const Finding&) {
      return 0;
    }
  }
};

template <class T>
void appendFormatted(std::string& text, const std::string& specification, T value) {
  int length = snprintf(nullptr, 0, specification.c_str(), value);
  if (length <= 0) return;
  size_t end = text.size();
  text.resize(end + length);
  snprintf(&text[end], length + 1, specification.c_str(), value);
}

// Appends the conversion that starts at `percent`, and returns its end.
const char* appendConversion(std::string& text, const char* percent, Arguments& arguments) {
  std::string specification = "%";
  const char* c = percent + 1;
  for (; *c && strchr("#0- +123456789.*", *c); c++)
    specification += *c == '*' ? std::to_string(arguments.take<s32>()) : std::string(1, *c);
  size_t sizeLength = strspn(c, "hlzjt");
  std::string size(c, sizeLength);
  bool wide = !size.empty() && size[0] != 'h';
  c += sizeLength;
  if (!*c) {
    text += percent;
    return c;
  }

  if (*c == '%') {
    text += '%';
  } else if (strchr("diouxX", *c)) {
    if (wide)
      appendFormatted(text, specification + "ll" + *c, arguments.take<long long>());
    else
      appendFormatted(text, specification + size + *c, arguments.take<s32>());
  } else if (strchr("fFeEgGaA", *c)) {
    appendFormatted(text, specification + *c, arguments.take<double>());
  } else if (*c == 'c') {
    appendFormatted(text, specification + *c, arguments.take<s32>());
  } else if (*c == 'p') {
    appendFormatted(text, specification + *c, reinterpret_cast<void*>(arguments.take<u64>()));
  } else if (*c == 's') {
    u64 pointer = arguments.take<u64>();
    size_t dot = specification.find('.');
    size_t most = dot == std::string::npos ? dot : strtoul(&specification[dot + 1], nullptr, 10);
    appendFormatted(text, specification + *c, pointer ? arguments.memory.text(pointer, most).c_str() : "(null)");
  } else {
    text.append(percent, c + 1);
  }
  return c + 1;
}

const Instruction* print(const Instruction* in, Warp& warp) {
  std::string text;
  for (int lane : EachLane{warp.active}) {
    Reader memory{in, warp, lane};
    u64 pointer = input<u64>(in, warp, 0)[lane];
    Arguments arguments{memory, input<u64>(in, warp, 1)[lane]};
    std::string format = pointer ? memory.text(pointer) : "";
    for (const char* c = format.c_str(); *c;) {
      if (*c == '%')
        c = appendConversion(text, c, arguments);
      else
        text += *c++;
    }
    output<s32>(in, warp)[lane] = pointer ? arguments.taken : -1;
  }
  constexpr size_t kMostPending = 8 << 20;
  std::unique_lock lock(outputMutex);
  bool full = (pendingOutput() += text).size() > kMostPending;
  lock.unlock();
  if (full) flushDeviceOutput();
  return in + 1;
}

const Instruction* failAssertion(const Instruction* in, Warp& warp) {
  int lane = firstLane(warp.active);
  std::string condition = Reader{in, warp, lane}.text(input<u64>(in, warp, 0)[lane]);
  throw Finding("assert", cudaErrorAssert, in, warp, lane).with("condition", condition.c_str());
}

const Instruction* allocate(const Instruction* in, Warp& warp) {
  for (int lane : EachLane{warp.active})
    output<u64>(in, warp)[lane] = memory::heapAllocate(input<u64>(in, warp, 0)[lane], warp.launch->heapLimit);
  return in + 1;
}

const Instruction* release(const Instruction* in, Warp& warp) {
  for (int lane : EachLane{warp.active}) {
    u64 pointer = input<u64>(in, warp, 0)[lane];
    if (pointer && !memory::heapFree(pointer))
      throw Finding("invalid-access", cudaErrorIllegalAddress, in, warp, lane)
          .access(AccessKind::write, Space::global, pointer, 1);
  }
  warp.worker->forgetRegions();
  return in + 1;
}

const Operations registered{
    {"vprintf", print}, {"__assertfail", failAssertion}, {"malloc", allocate}, {"free", release}};

}  // namespace services
}  // namespace

void flushDeviceOutput() {
  std::lock_guard lock(services::outputMutex);
  std::string& text = services::pendingOutput();
  if (text.empty()) return;
  fwrite(text.data(), 1, text.size(), stdout);
  fflush(stdout);
  text.clear();
}

}  // namespace icuda::cpu
