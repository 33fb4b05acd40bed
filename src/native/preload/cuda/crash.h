// Reports how the host's code came to a sudden end: a signal, an exception that nothing caught, or exit().
#pragma once

namespace icuda::watch::crash {

// In a program other than the worker, a signal that already has a handler keeps it.
void install(bool inWorker);

}  // namespace icuda::watch::crash
