// The stretch of code that is being watched: a cell in the worker, or the whole life of any other program.
#pragma once

#include "runtime.h"

namespace icuda::watch::cell {

// A program outside the worker becomes a cell when it first turns to the runtime.
void adoptProgram();
bool isOpen();
bool inWorker();

// Takes note of how a call of the user's went.
void called(const Call& call, int status);
// Waits for the device, checks the guards and takes in the timings.
void settle();
// The context has gone, and waiting for the device would make another.
void lostContext();

}  // namespace icuda::watch::cell
