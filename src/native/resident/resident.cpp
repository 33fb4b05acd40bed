// A fork server, preloaded into one of nvcc's tools. The tool runs as usual until it is about to read what differs
// from one build to the next. There it waits, and for each byte on its standard input a fork of it does the rest.
//
//   ICUDA_PAUSE_PATH    it waits before opening the first file whose path starts so,
//   ICUDA_PAUSE_OFFSET  or, if this is set, after reading so many bytes of that file
//   ICUDA_PAUSE_MARK    printed on both output streams with `paused`, and with the exit status after each run
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

bool reached = false;
// Shared with the forks. Null in a tool that never paused.
bool* reported = nullptr;
// Copies of the output streams, since a tool may close its own.
int streams[2];

template <class Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

void announce(const char* word) {
  for (int stream : streams) dprintf(stream, "%s%s\n", getenv("ICUDA_PAUSE_MARK"), word);
}

// A fork reports its status here, since process teardown takes milliseconds. Registered first, this runs last.
void reportExit(int status, void*) {
  if (!reported) return;
  fflush(nullptr);
  *reported = true;
  announce(status == 0 ? "ok" : "failed");
}

__attribute__((constructor)) void start() { on_exit(reportExit, nullptr); }

// Forking is then unsafe: the forks would share the file and its position.
bool hasFileOpenForWriting() {
  struct stat state;
  for (int file = STDERR_FILENO + 1; file < 64; file++) {
    if (fstat(file, &state) == 0 && S_ISREG(state.st_mode) && (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY)
      return true;
  }
  return false;
}

// Returns in each fork. Where forking would not be safe it returns at once, and the tool runs just this one time.
void serve() {
  void* shared = mmap(nullptr, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED || hasFileOpenForWriting()) return;
  reported = static_cast<bool*>(shared);
  streams[0] = dup(STDOUT_FILENO);
  streams[1] = dup(STDERR_FILENO);
  announce("paused");
  for (char request; read(STDIN_FILENO, &request, 1) == 1;) {
    *reported = false;
    const pid_t child = fork();
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      return;
    }
    int status = 1;
    if (child > 0) waitpid(child, &status, 0);
    if (!*reported) announce(status == 0 ? "ok" : "failed");
  }
  _exit(0);
}

bool isPausePath(const char* path) {
  const char* start = getenv("ICUDA_PAUSE_PATH");
  if (reached || !start || !path || strncmp(path, start, strlen(start)) != 0) return false;
  return reached = true;
}

// The file that is read in two parts. Each fork opens it anew, and finds other text after the same beginning.
struct {
  char* path;
  int file;
  off_t position, pauseAt;
} input;

ssize_t readInput(void*, char* buffer, size_t size) {
  if (input.position == input.pauseAt) {
    close(input.file);
    input.pauseAt = -1;
    serve();
    input.file = open(input.path, O_RDONLY);
  }
  if (input.pauseAt >= 0 && size > size_t(input.pauseAt - input.position)) size = input.pauseAt - input.position;
  const ssize_t count = pread(input.file, buffer, size, input.position);
  if (count > 0) input.position += count;
  return count;
}

FILE* openStream(const char* function, const char* path, const char* mode) {
  const char* offset = getenv("ICUDA_PAUSE_OFFSET");
  if (isPausePath(path)) {
    if (offset) {
      input = {strdup(path), open(path, O_RDONLY), 0, atol(offset)};
      return fopencookie(nullptr, mode, {readInput, nullptr, nullptr, nullptr});
    }
    serve();
  }
  return original<FILE*(const char*, const char*)>(function)(path, mode);
}

int openFile(const char* path, int flags, va_list rest) {
  const mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  if (isPausePath(path)) serve();
  return openat(AT_FDCWD, path, flags, mode);
}

}  // namespace

extern "C" {

FILE* fopen(const char* path, const char* mode) { return openStream("fopen", path, mode); }

FILE* fopen64(const char* path, const char* mode) { return openStream("fopen64", path, mode); }

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = openFile(path, flags, rest);
  va_end(rest);
  return file;
}

int open64(const char* path, int flags, ...) __attribute__((alias("open")));
}
