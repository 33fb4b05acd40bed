// Texture and surface objects. A handle is an index into a table that changes only between launches.
#pragma once

#include <driver_types.h>
#include <texture_types.h>

#include <optional>
#include <vector>

#include "../executor/instruction.h"

namespace icuda::cpu {

struct Texture {
  u64 address;
  u64 size[3];  // in texels
  u64 pitch;
  cudaChannelFormatDesc format;
  cudaResourceDesc resource;
  cudaTextureDesc sampling;
};

inline u32 texelBytes(const cudaChannelFormatDesc& format) { return (format.x + format.y + format.z + format.w) / 8; }

// Entry 0 stays empty, since no object has that handle.
std::vector<std::optional<Texture>>& textures();

}  // namespace icuda::cpu
