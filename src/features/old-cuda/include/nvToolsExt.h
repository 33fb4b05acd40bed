// NVTX has moved into a folder.
#pragma once

#include <nvtx3/nvToolsExt.h>
