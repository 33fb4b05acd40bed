// The runtime's error numbers before CUDA 10.1 changed them to match the driver's. Older posts and books use them.

/** Names with consecutive numbers, keyed by the number of the first. */
const runs: Readonly<Record<number, string>> = {
  1: `MissingConfiguration MemoryAllocation InitializationError LaunchFailure PriorLaunchFailure LaunchTimeout
    LaunchOutOfResources InvalidDeviceFunction InvalidConfiguration InvalidDevice InvalidValue InvalidPitchValue
    InvalidSymbol MapBufferObjectFailed UnmapBufferObjectFailed InvalidHostPointer InvalidDevicePointer InvalidTexture
    InvalidTextureBinding InvalidChannelDescriptor InvalidMemcpyDirection AddressOfConstant TextureFetchFailed
    TextureNotBound SynchronizationError InvalidFilterSetting InvalidNormSetting MixedDeviceExecution CudartUnloading
    Unknown NotYetImplemented MemoryValueTooLarge InvalidResourceHandle NotReady InsufficientDriver SetOnActiveProcess
    InvalidSurface NoDevice ECCUncorrectable SharedObjectSymbolNotFound SharedObjectInitFailed UnsupportedLimit
    DuplicateVariableName DuplicateTextureName DuplicateSurfaceName DevicesUnavailable InvalidKernelImage
    NoKernelImageForDevice IncompatibleDriverContext PeerAccessAlreadyEnabled PeerAccessNotEnabled`,
  54: `DeviceAlreadyInUse ProfilerDisabled ProfilerNotInitialized ProfilerAlreadyStarted ProfilerAlreadyStopped Assert
    TooManyPeers HostMemoryAlreadyRegistered HostMemoryNotRegistered OperatingSystem PeerAccessUnsupported
    LaunchMaxDepthExceeded LaunchFileScopedTex LaunchFileScopedSurf SyncDepthExceeded LaunchPendingCountExceeded
    NotPermitted NotSupported HardwareStackError IllegalInstruction MisalignedAddress InvalidAddressSpace InvalidPc
    IllegalAddress InvalidPtx InvalidGraphicsContext NvlinkUncorrectable JitCompilerNotFound CooperativeLaunchTooLarge`,
};

export const oldCodes: ReadonlyMap<number, string> = new Map(
  Object.entries(runs).flatMap(([first, names]) =>
    names.split(/\s+/).map((name, index) => [Number(first) + index, `cudaError${name}`] as const),
  ),
);
