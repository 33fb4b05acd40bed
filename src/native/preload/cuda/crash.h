// Reports how host code ended abruptly: a signal, an uncaught exception, or exit().
#pragma once

namespace icuda::watch::crash {

// In a program other than the worker, a signal that already has a handler keeps it.
void install(bool inWorker);

}  // namespace icuda::watch::crash
