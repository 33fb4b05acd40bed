// The socket to the kernel. runtime/message-server.ts reads what this writes.
#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "preload/hooks.h"
#include "preload/interpose.h"

namespace icuda::native {
namespace {

struct Header {
  uint16_t kindBytes;
  uint16_t wantsReply;
  uint32_t jsonBytes;
  uint64_t payloadBytes;
};

pthread_mutex_t sharedLock = PTHREAD_MUTEX_INITIALIZER;
int shared = -1;

// Read once, since a cell may change its environment.
const char*& prefix() {
  static const char* value = strdup(getenv("ICUDA_CHANNEL") ?: "");
  return value;
}

__attribute__((constructor)) void prepare() {
  prefix();
  pthread_atfork(nullptr, nullptr, [] {
    if (shared >= 0) close(shared);
    shared = -1;
    sharedLock = PTHREAD_MUTEX_INITIALIZER;
  });
}

int dial() {
  sockaddr_un address{AF_UNIX, {}};
  if (!*prefix() || strlen(prefix()) + sizeof ".sock" > sizeof address.sun_path) return -1;
  strcat(strcpy(address.sun_path, prefix()), ".sock");
  int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  while (line >= 0 && connect(line, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    if (errno != EINTR) return close(line), -1;
  }
  return line;
}

bool put(int line, std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t sent = send(line, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

bool get(int line, void* into, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t got = recv(line, static_cast<char*>(into) + done, size - done, 0);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    if (got > 0) done += got;
  }
  return true;
}

std::string_view bytesOf(const Header& header) { return {reinterpret_cast<const char*>(&header), sizeof header}; }

std::vector<std::string> exchange(int line, std::string_view kind, const Record& fields, std::string_view payload,
                                  bool wantsReply) {
  std::string json = fields.json();
  Header header{uint16_t(kind.size()), wantsReply, uint32_t(json.size()), payload.size()};
  if (!put(line, std::string(bytesOf(header)).append(kind).append(json)) || !put(line, payload)) return {};

  uint32_t count = 0;
  if (!wantsReply || !get(line, &count, sizeof count)) return {};
  std::vector<std::string> reply(count);
  for (std::string& part : reply) {
    uint32_t size;
    if (!get(line, &size, sizeof size)) return {};
    part.resize(size);
    if (!get(line, part.data(), size)) return {};
  }
  return reply;
}

std::vector<std::string> exchangeShared(Kind kind, const Record& fields, std::string_view payload, bool asks) {
  int before = errno;
  pthread_mutex_lock(&sharedLock);
  if (shared < 0) shared = dial();
  auto reply = exchange(shared, kind.name, fields, payload, asks);
  pthread_mutex_unlock(&sharedLock);
  errno = before;
  return reply;
}

}  // namespace

bool connected() { return *prefix(); }

std::string channelPath(const char* ending) { return connected() ? std::string(prefix()) + ending : ""; }

int channelDescriptor() { return shared; }

void useChannel(const std::string& path) {
  prefix() = strdup(path.c_str());
  setenv("ICUDA_CHANNEL", prefix(), true);
}

void flushOutput() {
  // Flushing the stream itself could throw, if the user has asked it to.
  if (std::cout.rdbuf()) std::cout.rdbuf()->pubsync();
  fflush(stdout);
}

Message::Message(Kind kind, Record fields) : kind_(kind), fields_(std::move(fields)) {}

Message& Message::payload(const void* data, size_t size) {
  payload_ = {static_cast<const char*>(data), size};
  return *this;
}

Message& Message::withStack() { return addStack(fields_), *this; }
Message& Message::withDeviceState() { return addDeviceState(fields_), *this; }

void Message::send() { exchangeShared(kind_, fields_, payload_, false); }

std::vector<std::string> Message::ask() {
  flushOutput();
  return exchangeShared(kind_, fields_, payload_, true);
}

std::vector<std::string> askApart(Kind kind, const Record& fields) {
  int line = dial();
  if (line < 0) return {};
  auto reply = exchange(line, kind.name, fields, {}, true);
  close(line);
  return reply;
}

void sendFromSignal(const char* json, size_t size) {
  int line = dial();
  if (line < 0) return;
  uint32_t count;
  if (put(line, bytesOf({0, true, uint32_t(size), 0})) && put(line, {json, size})) get(line, &count, sizeof count);
  close(line);
}

}  // namespace icuda::native
