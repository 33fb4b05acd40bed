// Gives each device variable of the notebook one home, though every cell's module has a copy of it.
#pragma once

#include <string>
#include <vector>

#include "runtime.h"

namespace icuda::watch::variables {

// These see the calls by which a module registers, and by which host code first touches a managed variable.
void noteVariable(const Call&);
int registerManaged(Call&);
int endRegistration(Call&);
int initializeModule(Call&);

// Makes a call that names a device variable mean its home.
void redirect(Call&);
// `module` is 0 for a graph.
void beforeLaunch(Word module, cudaStream_t stream);
void afterDeviceReset();

bool isModuleHandle(Word);

}  // namespace icuda::watch::variables
