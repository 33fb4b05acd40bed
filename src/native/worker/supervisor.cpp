#include "supervisor.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace icuda::native {

void forkFromSupervisor() {
  constexpr int report = 3;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  pid_t worker = fork();
  if (worker < 0) perror("icuda could not start its worker"), _exit(1);
  // Both do this, so that the group exists whichever runs first.
  setpgid(worker, worker);
  if (worker == 0) return void(close(report));

  for (int stream = 0; stream < report; stream++) close(stream);
  dprintf(report, "%d\n", worker);
  int status;
  for (pid_t ended; (ended = wait(&status)) > 0 || errno == EINTR;) {
    if (ended > 0)
      dprintf(report, "%d %d %d\n", ended, WEXITSTATUS(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0);
  }
  _exit(0);
}

}  // namespace icuda::native
