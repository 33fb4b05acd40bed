// Building and launching graphs. A node's handle is its place in its graph, counted from 1.
#include "graphs.h"

namespace icuda::cpu {
namespace {

using Node = cudaGraphNode_t;

auto& executables() { return neverDestroyed<Handles<cudaGraphExec_t, Graph>>(); }

size_t indexOf(Node node) { return reinterpret_cast<size_t>(node) - 1; }

// Makes a node of what `enqueue` submits to a stream.
using Enqueue = std::function<cudaError_t(cudaStream_t)>;

cudaError_t setNode(Graph* graph, size_t index, const Enqueue& enqueue) {
  if (!graph || index >= graph->size()) return cudaErrorInvalidValue;
  cudaStream_t stream;
  cudaGraph_t captured;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  cudaError_t error = enqueue(stream);
  cudaStreamEndCapture(stream, &captured);
  const Graph& work = *graphs().find(captured);
  if (!error) (*graph)[index] = work.empty() ? Work([] {}) : work[0];
  cudaGraphDestroy(captured);
  cudaStreamDestroy(stream);
  return error;
}

cudaError_t addNode(Node* node, cudaGraph_t handle, const Enqueue& enqueue) {
  return call([&] {
    Graph* graph = graphs().find(handle);
    if (!graph || !node) return cudaErrorInvalidValue;
    graph->emplace_back();
    cudaError_t error = setNode(graph, graph->size() - 1, enqueue);
    if (error) graph->pop_back();
    return error ? error : storeTo(node, reinterpret_cast<Node>(graph->size()));
  });
}

Enqueue launching(const cudaKernelNodeParams* p) {
  return [p](cudaStream_t stream) {
    if (!p) return cudaErrorInvalidValue;
    return cudaLaunchKernel(p->func, p->gridDim, p->blockDim, p->kernelParams, p->sharedMemBytes, stream);
  };
}

}  // namespace

ICUDA_API cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned) {
  return call([&] { return graphs().add(graph, {}); });
}

ICUDA_API cudaError_t cudaGraphClone(cudaGraph_t* copy, cudaGraph_t original) {
  return call(
      [&] { return graphs().find(original) ? graphs().add(copy, *graphs().find(original)) : cudaErrorInvalidValue; });
}

ICUDA_API cudaError_t cudaGraphAddEmptyNode(Node* node, cudaGraph_t graph, const Node*, size_t) {
  return addNode(node, graph, [](cudaStream_t) { return cudaSuccess; });
}

ICUDA_API cudaError_t cudaGraphAddKernelNode(Node* node, cudaGraph_t graph, const Node*, size_t,
                                             const cudaKernelNodeParams* p) {
  return addNode(node, graph, launching(p));
}

ICUDA_API cudaError_t cudaGraphAddHostNode(Node* node, cudaGraph_t graph, const Node*, size_t,
                                           const cudaHostNodeParams* p) {
  return addNode(node, graph, [&](cudaStream_t stream) {
    return p ? cudaLaunchHostFunc(stream, p->fn, p->userData) : cudaErrorInvalidValue;
  });
}

ICUDA_API cudaError_t cudaGraphAddMemcpyNode(Node* node, cudaGraph_t graph, const Node*, size_t,
                                             const cudaMemcpy3DParms* p) {
  return addNode(node, graph, [&](cudaStream_t stream) { return cudaMemcpy3DAsync(p, stream); });
}

ICUDA_API cudaError_t cudaGraphAddMemcpyNode1D(Node* node, cudaGraph_t graph, const Node*, size_t, void* to,
                                               const void* from, size_t bytes, cudaMemcpyKind kind) {
  return addNode(node, graph, [&](cudaStream_t stream) { return cudaMemcpyAsync(to, from, bytes, kind, stream); });
}

ICUDA_API cudaError_t cudaGraphAddMemsetNode(Node* node, cudaGraph_t graph, const Node*, size_t,
                                             const cudaMemsetParams* p) {
  return addNode(node, graph, [&](cudaStream_t stream) {
    if (!p || p->elementSize > 4) return cudaErrorInvalidValue;
    for (unsigned byte = 1; byte < p->elementSize; byte++)
      if (u8(p->value >> 8 * byte) != u8(p->value)) return unsupported("a memset node whose value's bytes differ");
    return cudaMemset2DAsync(p->dst, p->pitch, p->value, p->width * p->elementSize, p->height, stream);
  });
}

ICUDA_API cudaError_t cudaGraphAddDependencies(cudaGraph_t, const Node* from, const Node* to,
#if CUDART_VERSION >= 13000
                                               const cudaGraphEdgeData*,
#endif
                                               size_t count) {
  for (size_t i = 0; i < count; i++)
    if (from[i] >= to[i]) return setLastError(unsupported("a graph node that depends on one added after it"));
  return cudaSuccess;
}

ICUDA_API cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, Node node,
                                                       const cudaKernelNodeParams* p) {
  return call([&] { return setNode(executables().find(executable), indexOf(node), launching(p)); });
}

ICUDA_API cudaError_t cudaGraphGetNodes(cudaGraph_t handle, Node* nodes, size_t* count) {
  return call([&] {
    Graph* graph = graphs().find(handle);
    if (!graph || !count) return cudaErrorInvalidValue;
    for (size_t i = 0; nodes && i < *count; i++) nodes[i] = reinterpret_cast<Node>(i < graph->size() ? i + 1 : 0);
    return storeTo(count, nodes ? std::min(*count, graph->size()) : graph->size());
  });
}

ICUDA_API cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t handle, unsigned long long) {
  return call([&] {
    Graph* graph = graphs().find(handle);
    return graph ? executables().add(executable, *graph) : cudaErrorInvalidValue;
  });
}

ICUDA_API cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                                    unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

ICUDA_API cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t handle,
                                          cudaGraphExecUpdateResultInfo* result) {
  return call([&] {
    Graph *old = executables().find(executable), *graph = graphs().find(handle);
    if (!old || !graph || !result) return cudaErrorInvalidValue;
    bool fits = old->size() == graph->size();
    *result = {fits ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged};
    if (fits) *old = *graph;
    return fits ? cudaSuccess : cudaErrorGraphExecUpdateFailure;
  });
}

ICUDA_API cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t) {
  return call([&] { return executables().find(executable) ? cudaSuccess : cudaErrorInvalidValue; });
}

ICUDA_API cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return call([&] {
    Graph* graph = executables().find(executable);
    if (!graph) return cudaErrorInvalidValue;
    for (const Work& work : *graph)
      if (cudaError_t error = submit(stream, work)) return error;
    return cudaSuccess;
  });
}

ICUDA_API cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&] { return graphs().remove(graph, cudaErrorInvalidValue); });
}

ICUDA_API cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call([&] { return executables().remove(executable, cudaErrorInvalidValue); });
}

}  // namespace icuda::cpu
