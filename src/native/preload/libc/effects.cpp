// Interposes the C library's calls that run commands, change the file system or seed random numbers.
#include "effects.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <mutex>

#include "never-destroyed.h"

namespace icuda::native {
namespace {

std::atomic<pid_t> watchedProcess;
std::atomic<int> seedsLeft;

template <class Act>
int change(const void* caller, int folder, const char* path, Act act, const char* target = nullptr) {
  if (!path || !isWatched(caller)) return act();
  Record what = Record().add("path", absolutePath(folder, path));
  if (target) what.add("movedTo", absolutePath(AT_FDCWD, target));
  return once(what, act);
}

void noteSeed(const void* caller, const char* source, long value) {
  if (seedsLeft <= 0 || !isWatched(caller)) return;
  seedsLeft--;
  Message(kind::effectSeed, Record().add("source", source).add("value", std::to_string(value))).send();
}

// A stream to or from a command. In a replay there is no command, and `output` holds what it printed.
struct Pipe {
  FILE* command;
  std::string id, output;
};

std::mutex pipesLock;
auto& pipes() { return neverDestroyed<std::map<FILE*, Pipe*>>(); }

ssize_t readPipe(void* cookie, char* into, size_t size) {
  Pipe& pipe = *static_cast<Pipe*>(cookie);
  if (!pipe.command) {
    size_t count = pipe.output.copy(into, size);
    pipe.output.erase(0, count);
    return count;
  }
  ssize_t count = read(fileno(pipe.command), into, size);
  if (count > 0) Message(kind::effectPiped, Record().add("id", pipe.id)).payload(into, count).send();
  return count;
}

ssize_t writePipe(void* cookie, const char* from, size_t size) {
  FILE* command = static_cast<Pipe*>(cookie)->command;
  return !command || (fwrite(from, 1, size, command) == size && fflush(command) == 0) ? size : 0;
}

}  // namespace

void watchEffects(bool on) {
  watchedProcess = on ? getpid() : 0;
  seedsLeft = 16;
}

bool isWatched(const void* caller) {
  Dl_info info;
  bool isInCell = watchedProcess && watchedProcess == getpid();
  if (!(isInCell || inUserThread()) || !dladdr(caller, &info) || !info.dli_fname) return false;
  for (const char* foreign : {"/libcu", "/libnv", "/libicuda", "sanitizer", "nsight", "Injection", "/libdl."}) {
    if (strstr(info.dli_fname, foreign)) return false;
  }
  return true;
}

std::string absolutePath(int folder, const char* path) {
  if (*path == '/') return path;
  char base[PATH_MAX] = "";
  std::string link = folder == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/" + std::to_string(folder);
  return readlink(link.c_str(), base, sizeof base - 1) < 0 ? path : std::string(base) + "/" + path;
}

}  // namespace icuda::native

using namespace icuda::native;

#pragma GCC visibility push(default)
extern "C" {

int remove(const char* path) {
  return change(ICUDA_CALLER, AT_FDCWD, path, [&] { return ICUDA_NEXT(remove)(path); });
}

int unlink(const char* path) {
  return change(ICUDA_CALLER, AT_FDCWD, path, [&] { return ICUDA_NEXT(unlink)(path); });
}

int unlinkat(int folder, const char* path, int flags) {
  return change(ICUDA_CALLER, folder, path, [&] { return ICUDA_NEXT(unlinkat)(folder, path, flags); });
}

int rmdir(const char* path) {
  return change(ICUDA_CALLER, AT_FDCWD, path, [&] { return ICUDA_NEXT(rmdir)(path); });
}

int mkdir(const char* path, mode_t mode) {
  return change(ICUDA_CALLER, AT_FDCWD, path, [&] { return ICUDA_NEXT(mkdir)(path, mode); });
}

int truncate(const char* path, off_t size) {
  return change(ICUDA_CALLER, AT_FDCWD, path, [&] { return ICUDA_NEXT(truncate)(path, size); });
}

int chmod(const char* path, mode_t mode) {
  return change(ICUDA_CALLER, AT_FDCWD, path, [&] { return ICUDA_NEXT(chmod)(path, mode); });
}

int symlink(const char* target, const char* path) {
  return change(ICUDA_CALLER, AT_FDCWD, path, [&] { return ICUDA_NEXT(symlink)(target, path); });
}

int rename(const char* from, const char* to) {
  return change(ICUDA_CALLER, AT_FDCWD, from, [&] { return ICUDA_NEXT(rename)(from, to); }, to);
}

int system(const char* command) {
  auto run = [&] { return ICUDA_NEXT(system)(command); };
  return command && isWatched(ICUDA_CALLER) ? once(Record(), run) : run();
}

FILE* popen(const char* command, const char* mode) {
  if (!isWatched(ICUDA_CALLER)) return ICUDA_NEXT(popen)(command, mode);
  auto reply = Message(kind::effectPipe).ask();
  bool isReplayed = reply.size() > 1;
  FILE* real = isReplayed ? nullptr : ICUDA_NEXT(popen)(command, mode);
  if (reply.empty() || (!isReplayed && !real)) return real;

  auto* pipe = new Pipe{real, reply[0], isReplayed ? reply[1] : ""};
  FILE* stream = fopencookie(pipe, mode, {readPipe, writePipe, nullptr, nullptr});
  std::lock_guard guard(pipesLock);
  pipes()[stream] = pipe;
  return stream;
}

int pclose(FILE* stream) {
  std::unique_lock guard(pipesLock);
  auto found = pipes().extract(stream);
  guard.unlock();
  if (!found) return ICUDA_NEXT(pclose)(stream);
  fclose(stream);
  FILE* command = found.mapped()->command;
  delete found.mapped();
  return once(Record(), [&] { return command ? ICUDA_NEXT(pclose)(command) : 0; });
}

// In a replay the child ends at once, so that its parent still has something to wait for.
pid_t fork() {
  bool isReplayed = isWatched(ICUDA_CALLER) && !Message(kind::effectChild).ask().empty();
  pid_t child = ICUDA_NEXT(fork)();
  if (child == 0 && isReplayed) _exit(0);
  return child;
}

void srand(unsigned seed) {
  noteSeed(ICUDA_CALLER, "srand", seed);
  ICUDA_NEXT(srand)(seed);
}

void srandom(unsigned seed) {
  noteSeed(ICUDA_CALLER, "srandom", seed);
  ICUDA_NEXT(srandom)(seed);
}

void srand48(long seed) {
  noteSeed(ICUDA_CALLER, "srand48", seed);
  ICUDA_NEXT(srand48)(seed);
}

time_t time(time_t* into) {
  time_t now = ICUDA_NEXT(time)(into);
  noteSeed(ICUDA_CALLER, "time", now);
  return now;
}
}
#pragma GCC visibility pop
